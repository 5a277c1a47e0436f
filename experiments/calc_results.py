"""Score the calcification detector: the tables of docs/calc.md and lesson 12.

Makes: data/results/calc-mias, data/results/calc-ladder.csv, data/results/calc-ladder-curves.csv,
data/results/calc-ablations.csv, data/results/calc-machines.csv

Run calc_model first. `--only` takes one of mias, ladder, ablations and machines.
calc_benchmark.py describes the development images.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cadlib
from cadlib import learners
from cadlib.batch import cross_validate
from cadlib.batch.candidates import Proposal
from cadlib.calc import CalcDetector
from cadlib.calc.teaching import spot_examples
from cadlib.datasets.dataset import Dataset
from cadlib.detector import Detector
from cadlib.evaluation import Report, compare
from cadlib.evaluation.protocol import Protocol
from cadlib.evaluation.truth import Truth
from cadlib.mammogram import Mammogram
from cadlib.methods import get_detector
from cadlib.parameters import check_choice
from cadlib.paths import RESULTS
from cadlib.steps import Steps
from experiments import CBIS, INBREAST, MIAS, MINI_DDSM, OVERLAYS, SAMPLES_WHEEL
from experiments.calc_benchmark import (
    CHANGES,
    development_sets,
    digital_set,
    fine_set,
    with_clusters,
)
from experiments.calc_model import full_size_samples
from experiments.storing import store_report

FPI = 0.6
CURVE_FPIS = np.linspace(0, 3, 61)
MEAN_FPIS = np.geomspace(0.1, 2, 14)  # a mean over these is steadier than any one point
#: Each of these turns one step off.
ABLATIONS = {
    "grey_bands": 1,
    "adapt": 0.0,
    "glare": 0.0,
    "fat_weight": 1.0,
    "most_spots": 3,
    "vessel_weight": 1.0,
    "coarse_weight": 1.0,
    "merge_mm": 0.0,
}
#: The ladder below its top rung, with the threshold that suits those higher scores.
NO_BENIGN_SHAPES = {"vessel_weight": 1.0, "coarse_weight": 1.0, "merge_mm": 0.0, "threshold": 0.5}


def mias(data: Path) -> None:
    """Store the report that `cadlib evaluate MIAS --method calc` gives."""
    report = cadlib.evaluate(data / MIAS, "calc", jobs=1)
    store_report(report, "calc-mias")
    print(report)


def ladder(data: Path) -> None:
    """Add one idea at a time, from bare peaks to the shipped detector."""
    cohort = cadlib.load_dataset(data / MIAS).select(
        lambda c: Protocol("calcification").in_cohort(c.lesions)
    )
    sets = _development(data) | {"mini-MIAS": cohort}
    rows, curves = [], []
    for name, reports in _scored(_rungs(full_size_samples(data / SAMPLES_WHEEL)), sets).items():
        below = next(iter(reports.values()))
        for rung, report in reports.items():
            gain = compare(report, below, [FPI]).iloc[0]
            gains = {"gain": gain["difference"], "gain_low": gain["low"], "gain_high": gain["high"]}
            rows.append({"films": name, "rung": rung, **_figures(report), **gains})
            curves += [(name, rung, fpi, report.sensitivity(fpi)) for fpi in CURVE_FPIS]
            below = report
    _store(pd.DataFrame(curves, columns=["films", "rung", "fpi", "sensitivity"]), "ladder-curves")
    print(_store(pd.DataFrame(rows), "ladder").to_string())


def ablations(data: Path) -> None:
    """Turn off one step of the shipped detector at a time, on the development images."""
    detectors = {
        f"{name}={value}": get_detector("calc", **{name: value})
        for name, value in ABLATIONS.items()
    }
    detectors["no benign shapes"] = get_detector("calc", **NO_BENIGN_SHAPES)
    detectors["shipped"] = get_detector("calc")
    sets = _development(data) | {"digital": digital_set(data / INBREAST)}
    rows = [
        {"films": name, "setting": setting, **_figures(report)}
        for name, reports in _scored(detectors, sets).items()
        for setting, report in reports.items()
    ]
    print(_store(pd.DataFrame(rows), "ablations").to_string())


def machines(data: Path) -> None:
    """Score the same simulated clusters after each simulated change of machine."""
    films, rows = list(fine_set(cadlib.load_dataset(data / MINI_DDSM))), []
    for name, change in CHANGES.items():
        rows.append({"films": "fine", "change": name, **_shipped_figures(map(change, films))})
    films = [
        with_clusters(film, seed, 8, 0.03)
        for seed, film in enumerate(full_size_samples(data / SAMPLES_WHEEL))
    ]
    for name in ("none", "pixels of 0.15 mm", "pixels of 0.3 mm"):
        figures = _shipped_figures(map(CHANGES[name], films))
        rows.append({"films": "full-size teaching films", "change": name, **figures})
    print(_store(pd.DataFrame(rows), "machines").to_string())


def _rungs(films: list[Mammogram]) -> dict[str, Detector]:
    plain = {"glare": 0.0, "adapt": 0.0, "fat_weight": 1.0} | NO_BENIGN_SHAPES
    return {
        "peaks over the film's noise": _by_strength(CalcDetector(grey_bands=1, **plain), films),
        "noise by grey level": _by_strength(CalcDetector(**plain), films),
        "shape, taught by spots": CalcDetector(**plain).teach(films, decoys=False, scanners=False),
        "decoys": CalcDetector(**plain).teach(films, scanners=False),
        "other scanners": get_detector("calc", **plain),
        "glare": get_detector("calc", adapt=0.0, fat_weight=1.0, **NO_BENIGN_SHAPES),
        "the film's own baseline": get_detector("calc", fat_weight=1.0, **NO_BENIGN_SHAPES),
        "place": get_detector("calc", **NO_BENIGN_SHAPES),
        "benign shapes": get_detector("calc"),
    }


def _by_strength(detector: CalcDetector, films: list[Mammogram]) -> CalcDetector:
    """Give the detector a spot model that sees nothing of a peak but its strength."""
    rng, features = np.random.default_rng(0), ["size strength"]
    peaks = pd.concat(spot_examples(film, detector.measure, rng, False, False) for film in films)
    line = make_pipeline(StandardScaler(), LogisticRegression())
    line.fit(peaks[features].to_numpy(), peaks["is_spot"])
    detector.model_ = learners.export(line) | {"features": np.array(features)}
    return detector


def _development(data: Path) -> dict[str, Dataset]:
    return development_sets(data / CBIS, data / OVERLAYS) | {
        "fine": fine_set(cadlib.load_dataset(data / MINI_DDSM))
    }


def _scored(
    detectors: dict[str, Detector], sets: dict[str, Dataset]
) -> dict[str, dict[str, Report]]:
    """Every detector's report on every set. A film is read once, whichever sets hold it."""
    cases = {case.name: case for films in sets.values() for case in films.cases}
    found = {name: _proposals(detectors, case.load()) for name, case in cases.items()}
    return {
        name: {
            label: cross_validate(detector, [found[film][label] for film in films.names])
            for label, detector in detectors.items()
        }
        for name, films in sets.items()
    }


def _proposals(detectors: dict[str, Detector], film: Mammogram) -> dict[str, Proposal]:
    """Each detector takes over the steps that it shares with the last, the shipped one."""
    proposals, shipped = {}, None
    for label, detector in reversed(detectors.items()):
        table = detector.find_candidates(film, steps := Steps(shipped)).table
        shipped = shipped or steps
        proposals[label] = Proposal(film.name, Truth.of(film), table)
    return proposals


def _shipped_figures(films: Iterable[Mammogram]) -> dict[str, float]:
    detector = get_detector("calc")
    proposals = [_proposals({"": detector}, film)[""] for film in films]
    return _figures(cross_validate(detector, proposals))


def _figures(report: Report) -> dict[str, float]:
    low, high = report.interval(FPI)
    return {
        "clusters": len(report.lesions),
        "sensitivity": report.sensitivity(FPI),
        "low": low,
        "high": high,
        "mean": float(np.mean([report.sensitivity(fpi) for fpi in MEAN_FPIS])),
        "marked": report.operating_point["sensitivity"],
        "marked_fpi": report.operating_point["fpi"],
    }


def _store(table: pd.DataFrame, name: str) -> pd.DataFrame:
    table = table.round(3)
    table.to_csv(RESULTS / f"calc-{name}.csv", index=False, lineterminator="\n")
    return table


def run(data: Path, only: str | None = None) -> None:
    parts = {part.__name__: part for part in (mias, ladder, ablations, machines)}
    check_choice("only", only, (*parts, None))
    for name in [only] if only else parts:
        parts[name](data)
