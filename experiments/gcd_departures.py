"""Measure each of GCD's departures from the paper: the defaults, with one thing changed.

Prints the tables of docs/gcd.md.

Makes: data/results/gcd-departures.csv
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import cadlib
from cadlib.batch import cross_validate
from cadlib.batch.candidates import Proposal, each_film
from cadlib.datasets.dataset import Case, Dataset
from cadlib.evaluation import Report
from cadlib.evaluation.truth import Truth
from cadlib.gcd import GCD, LITERAL
from cadlib.paths import RESULTS
from cadlib.steps import Steps
from experiments import MASS_COHORT

FPI = 1.21
# These CC views show no muscle and no speck; gcd_results measures those departures on mini-MIAS.
DEPARTURES = [{name: x} for name, x in LITERAL.items() if name not in ("skip_muscle", "scale")]
# Other answers to what the paper leaves open.
READINGS = [
    {"diffusion_mm": 0},
    {"sigmas": None},
    {"frame_mm": 260},
    {"share": 0.05},
    {"opening_mm": 4.8},
    {"rule": "peaks", "opening_mm": 0.6},
    {"response": "magnitude"},
    {"response": "rectified"},
    {"min_overlap": 0},
    {"m": 2.0, "balance": False},
    {"k": 9},
    {"k": 25, "weight_power": 0},
    {"k": 80},
    *({"random_state": seed} for seed in (1, 2, 3, 4)),
]


def propose_each(detectors: Sequence[GCD], case: Case) -> list[Proposal]:
    """One image's candidates from each detector. The rest reuse the first one's steps."""
    image, steps = case.load(), Steps()
    found = [detectors[0].find_candidates(image, steps)]
    found += [detector.find_candidates(image, Steps(steps)) for detector in detectors[1:]]
    return [Proposal(image.name, Truth.of(image), candidates.table) for candidates in found]


def evaluate_each(cases: Dataset, changes: Sequence[dict], jobs: int | None) -> list[Report]:
    """A cross-validated report for each change. Images are filtered once per distinct setting."""
    detectors = [GCD(**change) for change in changes]
    keys = [repr(detector.candidate_settings()) for detector in detectors]
    distinct = dict(zip(keys, detectors, strict=True))
    by_film = each_film(partial(propose_each, list(distinct.values())), cases, jobs)
    proposals = dict(zip(distinct, zip(*by_film, strict=True), strict=True))
    return [
        cross_validate(detector, proposals[key], "malignant", jobs=jobs)
        for detector, key in zip(detectors, keys, strict=True)
    ]


def figures(report: Report, default: Report) -> dict[str, float]:
    low, high = np.percentile(report.draws(FPI) - default.draws(FPI), [2.5, 97.5])
    return {
        "candidates": report.sensitivity(np.inf),
        "candidate_fpi": report.curve["fpi"].max(),
        "sensitivity": report.sensitivity(FPI),
        "change_low": low,
        "change_high": high,
        "marked": report.operating_point["sensitivity"],
        "marked_fpi": report.operating_point["fpi"],
    }


def run(data: Path, jobs: int | None = None) -> None:
    rows = [("defaults", "defaults", {})]
    # With everything literal, no segment covers 75% of a lesion: nothing could be learned.
    rows += [("literal", "all literal but min_overlap", LITERAL | {"min_overlap": 0})]
    for group, changes in {"departure": DEPARTURES, "reading": READINGS}.items():
        rows += [(group, ", ".join(f"{k}={v!r}" for k, v in c.items()), c) for c in changes]
    cases = cadlib.load_dataset(data / MASS_COHORT)
    reports = evaluate_each(cases, [change for *_, change in rows], jobs)
    table = pd.DataFrame(
        {"group": group, "setting": setting, **figures(report, reports[0])}
        for (group, setting, _), report in zip(rows, reports, strict=True)
    )
    table.round(4).to_csv(RESULTS / "gcd-departures.csv", index=False, lineterminator="\n")
    for row in table.itertuples():
        change = f"{row.change_low * 100:+.0f} to {row.change_high * 100:+.0f}"
        print(
            f"| `{row.setting}` | {row.candidates:.0%} at {row.candidate_fpi:.1f} "
            f"| {row.sensitivity:.0%} ({change}) | {row.marked:.0%} at {row.marked_fpi:.2f} |"
        )
