"""Score the mass detector: its stored reports, and the tables of docs/mass.md and lesson 11.

Makes: data/results/mass-ddsm, data/results/mass-ddsm-cbis, data/results/mass-mias,
data/results/mass-checks.csv, data/results/mass-ladder.csv, data/results/mass-ladder-curves.csv,
data/results/mass-ablations.csv, data/results/mass-views.csv

DDSM and CBIS-DDSM are scored out of fold. mini-MIAS is scored with the shipped model, which never
saw it: run mass_model first. `--only` takes one of checks, ladder, ablations and views. The ladder
starts and ends with stored reports.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cadlib
from cadlib.batch import cross_validate, propose_all
from cadlib.evaluation import Report, compare, stored_report
from cadlib.evaluation.bootstrap import central_95
from cadlib.mass import MassDetector
from cadlib.mass.features import FAMILIES
from cadlib.parameters import check_choice
from cadlib.paths import RESULTS
from experiments import CBIS, DDSM, MASS_COHORT, MIAS
from experiments.mass_split import cohort_parts, is_held_out
from experiments.storing import store_report

Rows = Iterator[dict[str, Any]]
FPI = 1.21
MEAN_FPIS = np.geomspace(0.25, 2.5, 30)  # a mean over these is steadier than any one point
CURVE_FPIS = np.union1d(np.arange(0, 401, 5) / 100, [FPI])
GROUPS = {
    "rays": ("contrast", "convergence"),
    "margin": ("margin", "gradient", "texture"),
    "spicules": ("spicules",),
    "context": ("place", "muscle", "density", "gland", "rivals"),
    "second look": ("detail", "plain"),
}
BARE = {"evening": 0, "best_hit_only": False, "panels": 1, "duplicate_penalty": 0, "rivalry": 0}


class ByStrength(MassDetector):
    """The blobs with no learning: the strongest first."""

    def learn(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        return {}

    def score(self, table: pd.DataFrame) -> np.ndarray:
        return table["blob: strength"].to_numpy()


def mean_sensitivity(report: Report) -> float:
    return float(np.mean([report.sensitivity(fpi) for fpi in MEAN_FPIS]))


def against(report: Report, other: Report) -> dict[str, float]:
    """A report's figures, and its gain in mean sensitivity over another, with a paired interval."""
    mean = mean_sensitivity(report)
    low, high = central_95((report.draws(MEAN_FPIS) - other.draws(MEAN_FPIS)).mean(axis=1))
    row = {"lesions": len(report.lesions), "sensitivity": report.sensitivity(FPI), "mean": mean}
    return row | {"gain": mean - mean_sensitivity(other), "low": low, "high": high}


def write(table: pd.DataFrame, name: str) -> None:
    table.round(4).to_csv(RESULTS / f"mass-{name}.csv", index=False, lineterminator="\n")


def checks(data: Path, jobs: int | None) -> Rows:
    """Store the three reports, and score the parts of them that could betray a flattering whole."""
    evaluate = partial(cadlib.evaluate, method="mass", jobs=jobs)
    ddsm = partial(evaluate, data / MASS_COHORT, pathology="malignant")
    reports = {"mass-ddsm": ddsm(), "mass-ddsm-cbis": ddsm(also_train_on=data / CBIS)}
    reports["mass-mias"] = evaluate(data / MIAS, refit=False)
    for name, report in reports.items():
        store_report(report, name)
        parts = {"all": report} | cohort_parts(report, ddsm="ddsm" in name)
        for films, part in parts.items():
            low, high = part.interval(FPI)
            row = {"report": name, "films": films, "lesions": len(part.lesions)}
            yield row | {"sensitivity": part.sensitivity(FPI), "low": low, "high": high}


def ladder(data: Path, jobs: int | None) -> Rows:
    """One FROC curve per rung on the DDSM mass cohort. Each rung keeps all before it."""
    families = dict(zip(GROUPS, accumulate(GROUPS.values()), strict=True))
    added = {group: {"families": ("blob", *names)} for group, names in families.items()}
    rungs: dict[str, dict[str, Any]] = {"rays": added["rays"], "best hits": {"best_hit_only": True}}
    rungs |= added
    rungs["even greys"] = {"evening": MassDetector.evening}
    rungs["panels"] = {"panels": MassDetector.panels}
    cohort = cadlib.load_dataset(data / MASS_COHORT)
    bare = propose_all(MassDetector(**BARE), cohort, jobs)
    reports = {"GCD": stored_report("gcd-ddsm-mass")}
    reports["blobs"] = cross_validate(ByStrength(**BARE), bare, "malignant", jobs=jobs)
    settings = dict(BARE)
    for rung, change in rungs.items():
        settings |= change
        detector = MassDetector(**settings)
        reports[rung] = cadlib.evaluate(cohort, detector, pathology="malignant", jobs=jobs)
    reports |= {"competition": stored_report("mass-ddsm"), "CBIS": stored_report("mass-ddsm-cbis")}
    curves = [(rung, x, r.sensitivity(x)) for rung, r in reports.items() for x in CURVE_FPIS]
    write(pd.DataFrame(curves, columns=["rung", "fpi", "sensitivity"]), "ladder-curves")
    below = reports["GCD"]
    for rung, report in reports.items():
        yield {"rung": rung} | against(report, below)
        below = report


def ablations(data: Path, jobs: int | None) -> Rows:
    """One change at a time, on both sets' development women: all masses, five folds, one panel."""
    without = GROUPS | {"muscle": ("muscle",)}
    changes: dict[str, dict[str, Any]] = {"none": {}, "another seed": {"random_state": 1}}
    for name, dropped in without.items():
        changes[f"no {name} features"] = {"families": [x for x in FAMILIES if x not in dropped]}
    changes |= {f"{name} alone": {"learners": [name]} for name in ("linear", "trees", "network")}
    changes["every hit is an example"] = {"best_hit_only": False}
    changes["no competition"] = {"duplicate_penalty": 0, "rivalry": 0}
    sources = map(cadlib.load_dataset, (data / MASS_COHORT, data / CBIS))
    proposals = [
        replace(x, table=x.table.drop(columns="outline"))  # circles are quicker to match
        for cases in sources
        for x in propose_all(MassDetector(), cases, jobs)
        if x.truth and x.table is not None and not is_held_out(x.truth.patient)
    ]
    reports = {}
    for change, params in changes.items():
        detector = MassDetector(panels=1, **params)
        reports[change] = cross_validate(detector, proposals, folds=5, jobs=jobs)
        yield {"change": change} | against(reports[change], reports["none"])


def views(data: Path, jobs: int | None) -> Rows:
    """Each kind of second film, scored only on films that have one: five folds, one panel."""
    cohort = cadlib.load_dataset(data / MASS_COHORT)
    women = {case.patient for case in cohort.cases}
    # The cohort lists the second breast of few but healthy women, so it comes from the folder.
    both_breasts = cadlib.load_dataset(data / DDSM).select(lambda case: case.patient in women)
    experiments = {
        "other breast": (both_breasts, "malignant", {"agreement": 0}, ["patient", "view"]),
        "other view": (
            cadlib.load_dataset(data / CBIS),
            None,
            {"asymmetry": 0},
            ["patient", "side"],
        ),
    }
    for second, (cases, pathology, params, shared) in experiments.items():
        films = cases.table().drop_duplicates("image")
        paired = set(films["image"][films.duplicated(shared, keep=False)])
        paired &= set(cohort.names) if second == "other breast" else paired
        evaluate = partial(cadlib.evaluate, pathology=pathology, folds=5, jobs=jobs)
        both = [
            evaluate(cases, MassDetector(panels=1, **params), other_views=given).select(paired)
            for given in (True, False)
        ]
        aside = [x.select(x.films["patient"].map(is_held_out)) for x in both]
        for who, (helped, alone) in {"all": both, "held-out": aside}.items():
            table = compare(helped, alone).rename(columns={"a": "with", "b": "without"})
            row = {"second film": second, "women": who, "lesions": len(alone.lesions)}
            yield from (row | x for x in table.reset_index().to_dict("records"))


def run(data: Path, only: str | None = None, jobs: int | None = None) -> None:
    parts = {part.__name__: part for part in (checks, ladder, ablations, views)}
    check_choice("only", only, (*parts, None))
    for name in [only] if only else parts:
        table = pd.DataFrame(parts[name](data, jobs))
        write(table, name)
        print(table.round(3).to_string(index=False), flush=True)
