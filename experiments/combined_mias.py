"""Score the shipped `cnn` and `combined` on mini-MIAS, which neither was trained on.

Makes: data/results/cnn-mias, data/results/combined-mias, data/results/combined-mias-calcification
"""

from pathlib import Path

import cadlib
from experiments import MIAS
from experiments.storing import store_report

REPORTS = {
    "cnn-mias": ("cnn", "mass"),
    "combined-mias": ("combined", "mass"),
    "combined-mias-calcification": ("combined", "calcification"),
}


def run(data: Path, jobs: int | None = None) -> None:
    for name, (method, kind) in REPORTS.items():
        report = cadlib.evaluate(data / MIAS, method, kind, refit=False, jobs=jobs)
        store_report(report, name)
        print(report, flush=True)
