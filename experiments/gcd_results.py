"""Regenerate GCD's stored reports, the EHD table of lessons 06 and 07, and the checks beside them.

python -m experiments.gcd_results DDSM_FOLDER MIAS

DDSM is scored out of fold. mini-MIAS is scored with the shipped models, which never saw it: run
gcd_models.py first. Prints the table of checks in docs/gcd.md.
"""

import argparse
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
from cadlib.evaluation import Report, hits, label, store_report
from cadlib.evaluation.tables import to_csv
from cadlib.gcd import GCD
from cadlib.gcd.ehd import EHD_COLUMNS
from cadlib.mammogram import KINDS
from cadlib.paths import RESULTS
from experiments.mass_split import is_set_aside

FPI = {"mass": 1.21, "calcification": 1.19}  # where the paper states its claims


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


def checked(
    name: str, cases: Dataset, kind: str, jobs: int | None, **options: Any
) -> Iterator[tuple[str, Report]]:
    """Store one cohort's report, and yield it with the other ways of looking at it."""
    report = cadlib.evaluate(cases, "gcd", kind, jobs=jobs, **options)
    store_report(report, f"gcd-{name}-{kind}")
    yield "all films", report
    yield "any overlap", cadlib.evaluate(cases, "gcd", kind, jobs=jobs, any_overlap=True, **options)
    women = report.films["patient"]
    if name == "ddsm":
        yield "B_ cases alone", report.select(women.str.startswith("B_"))
        yield "cancer films alone", report.select(report.lesions["image"])
    if (name, kind) == ("ddsm", "mass"):
        yield "women not used to choose settings", report.select(women.map(is_set_aside))
        scored = partial(cross_validate, proposals=propose_all(GCD(), cases, jobs), jobs=1)
        yield "ranked by size alone", scored(BySize(), **options)
        yield "ranked by evenness of the EHD", scored(ByEvenness(), **options)
        yield "tested on its training films", scored(Leaky(), **options)
        yield "the same, with any overlap", scored(Leaky(), any_overlap=True, **options)
    if (name, kind) == ("mias", "mass"):
        with_muscle = cadlib.evaluate(cases, "gcd", kind, jobs=jobs, skip_muscle=False, **options)
        yield "skip_muscle=False", with_muscle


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ddsm", type=Path, help="holds mass-cohort.csv, calcification-cohort.csv")
    parser.add_argument("mias", type=Path, help="the mini-MIAS folder or archive")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    ddsm = {kind: cadlib.load_dataset(args.ddsm / f"{kind}-cohort.csv") for kind in KINDS}
    mias = cadlib.load_dataset(args.mias)
    runs = [("ddsm", ddsm[kind], kind, {"pathology": "malignant"}) for kind in KINDS]
    runs += [("mias", mias, kind, {"refit": False}) for kind in KINDS]
    checks = pd.DataFrame(
        {"cohort": f"{name}-{kind}", "check": check, **figures(report, FPI[kind])}
        for name, cases, kind, options in runs
        for check, report in checked(name, cases, kind, args.jobs, **options)
    )
    checks.round(4).to_csv(RESULTS / "gcd-checks.csv", index=False, lineterminator="\n")
    packed = gzip.compress(to_csv(ehd_table(ddsm["mass"], args.jobs)), mtime=0)
    (RESULTS / "gcd-ehd.csv.gz").write_bytes(packed)
    for row in checks.itertuples():
        print(
            f"| {row.cohort} | {row.check} | {row.lesions} "
            f"| {row.candidates:.0%} at {row.candidate_fpi:.1f} "
            f"| {row.sensitivity:.0%} ({row.low:.0%} to {row.high:.0%}) |"
        )


if __name__ == "__main__":
    main()
