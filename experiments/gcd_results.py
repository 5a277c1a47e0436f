"""Score GCD on DDSM and mini-MIAS, with the checks of docs/gcd.md and the EHD table of the lessons.

DDSM is scored out of fold, at the paper's scale. mini-MIAS is scored with the shipped models, which
never saw it, so run gcd_models first. `--only mias-calcification` scores one cohort alone.

Makes: data/results/gcd-ddsm-*, data/results/gcd-mias-*, data/results/gcd-checks.csv,
data/results/gcd-ehd.csv.gz
"""

import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cadlib
from cadlib.batch import cross_validate, propose_all
from cadlib.datasets.dataset import Dataset
from cadlib.evaluation import Report, hits, label
from cadlib.evaluation.tables import to_csv
from cadlib.gcd import GCD
from cadlib.gcd.ehd import EHD_COLUMNS
from cadlib.parameters import check_choice
from cadlib.paths import MODELS, RESULTS
from experiments import CALCIFICATION_COHORT, MASS_COHORT, MIAS
from experiments.mass_split import is_held_out
from experiments.storing import store_report

FPI = {"mass": 1.21, "calcification": 1.19}  # where the paper states its claims
COHORTS = {
    "ddsm-mass": MASS_COHORT,
    "ddsm-calcification": CALCIFICATION_COHORT,
    "mias-mass": MIAS,
    "mias-calcification": MIAS,
}
CHECKS = RESULTS / "gcd-checks.csv"


class BySize(GCD):
    """The same candidates, largest first: what the classifier has to beat."""

    def score(self, table: pd.DataFrame) -> np.ndarray:
        return table["radius_mm"].to_numpy()


class ByEvenness(GCD):
    """The EHD with no learning: the nearer to four equal shares in every band, the better."""

    def score(self, table: pd.DataFrame) -> np.ndarray:
        return -np.linalg.norm(table[EHD_COLUMNS] - 0.25, axis=1)


class Leaky(GCD):
    """A mistake made on purpose: every fold uses the shipped model, which saw all these women."""

    def learn(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        return cadlib.get_detector("gcd", self.kind).model_


def ehd_table(cases: Dataset, jobs: int | None) -> pd.DataFrame:
    """Each candidate's EHD and truth. `lesion` numbers the target that it hits, or is -1."""
    tables, count = [], 0
    for proposal in propose_all(GCD(), cases, jobs):
        film = proposal.truth
        table = label(proposal.table, film, "mass", "malignant").assign(lesion=-1, false=True)
        for lesion in film.lesions:
            hit = hits(table[["x", "y"]], lesion, film.mm_per_xy)
            table.loc[hit, "false"] = False
            if lesion.is_target("mass", "malignant"):
                table.loc[hit, "lesion"], count = count, count + 1
        tables.append(table)
    truth = ["target", "lesion", "false", "on_lesion", "overlap"]
    return pd.concat(tables)[["image", "patient", "radius_mm", *truth, *EHD_COLUMNS]].round(3)


def checked(cohort: str, cases: Dataset, jobs: int | None) -> Iterator[tuple[str, Report]]:
    """Store one cohort's report, and yield it with the other ways of looking at it."""
    name, kind = cohort.split("-")
    options: dict[str, Any] = {"pathology": "malignant"} if name == "ddsm" else {"refit": False}
    detector = GCD(kind, scale="paper") if name == "ddsm" else cadlib.get_detector("gcd", kind)
    evaluate = partial(cadlib.evaluate, cases, jobs=jobs, **options)
    report = evaluate(detector)
    store_report(report, f"gcd-{cohort}")
    yield "all films", report
    yield "any overlap", evaluate(detector, any_overlap=True)
    women = report.films["patient"]
    if name == "ddsm":
        yield "B_ cases alone", report.select(women.str.startswith("B_"))
        yield "cancer films alone", report.select(report.lesions["image"])
    if (name, kind) == ("ddsm", "mass"):
        yield "women not used to choose settings", report.select(women.map(is_held_out))
        scored = partial(cross_validate, proposals=propose_all(GCD(), cases, jobs), jobs=1)
        yield "ranked by size alone", scored(BySize(), **options)
        yield "ranked by evenness of the EHD", scored(ByEvenness(), **options)
        yield "tested on its training films", scored(Leaky(), **options)
        yield "the same, with any overlap", scored(Leaky(), any_overlap=True, **options)
    if (name, kind) == ("mias", "mass"):
        yield "skip_muscle=False", evaluate(detector, skip_muscle=False)
    if (name, kind) == ("mias", "calcification"):
        yield "scale='paper'", evaluate(GCD.load(MODELS / "gcd-calcification-paper.npz"))


def figures(report: Report, fpi: float) -> dict[str, float]:
    low, high = report.interval(fpi)
    return {
        "lesions": len(report.lesions),
        "candidates": report.sensitivity(np.inf),
        "candidate_fpi": report.curve["fpi"].max(),
        "fpi": fpi,
        "sensitivity": report.sensitivity(fpi),
        "low": low,
        "high": high,
    }


def run(data: Path, jobs: int | None = None, only: str | None = None) -> None:
    check_choice("only", only, (*COHORTS, None))
    rows = pd.read_csv(CHECKS).query("cohort != @only").to_dict("records") if only else []
    for cohort in [only] if only else COHORTS:
        cases, fpi = cadlib.load_dataset(data / COHORTS[cohort]), FPI[cohort.split("-")[1]]
        for check, report in checked(cohort, cases, jobs):
            rows.append({"cohort": cohort, "check": check, **figures(report, fpi)})
        if cohort == "ddsm-mass":
            packed = gzip.compress(to_csv(ehd_table(cases, jobs)), mtime=0)
            (RESULTS / "gcd-ehd.csv.gz").write_bytes(packed)
    checks = pd.DataFrame(sorted(rows, key=lambda row: list(COHORTS).index(row["cohort"])))
    checks.round(4).to_csv(CHECKS, index=False, lineterminator="\n")
    for row in checks.itertuples():
        print(
            f"| {row.cohort} | {row.check} | {row.lesions} "
            f"| {row.candidates:.0%} at {row.candidate_fpi:.1f} "
            f"| {row.sensitivity:.0%} ({row.low:.0%} to {row.high:.0%}) |"
        )
