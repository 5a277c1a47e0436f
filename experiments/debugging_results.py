"""Try lesson 13's fixes on the whole DDSM mass cohort.

Makes: data/results/debugging-mends.csv, data/results/debugging-funnel.csv

Each fix's classifier is refitted in every fold. `remove_broad_regions` is taken from the notebook.
"""

from pathlib import Path

import pandas as pd

import cadlib
from cadlib.evaluation import Report, compare
from cadlib.evaluation.tables import to_csv
from cadlib.files import write_whole
from cadlib.paths import RESULTS
from experiments import MASS_COHORT
from experiments.template_results import template

MENDS = {
    "as shipped": {},
    "mend 1": {"threshold": 0.42},
    "mend 2": {"votes_needed": 3, "opening_mm": 2.4, "threshold": 0.39},
    "mend 3": {"threshold": 0.3, "max_marks": 4},
}
FPI = 1.21


def costs(report: Report, before: Report) -> dict[str, float]:
    """What is proposed, what is marked, and the paired gain at an equal rate of false positives."""
    row = {f"candidate_{x}": report.curve[x].max() for x in ("sensitivity", "fpi")}
    row |= {f"marked_{x}": report.operating_point[x] for x in ("sensitivity", "fpi")}
    gain = compare(report, before, [FPI]).loc[FPI]
    return row | {"gain": gain["difference"], "low": gain["low"], "high": gain["high"]}


def run(data: Path, jobs: int | None = None) -> None:
    cohort = cadlib.load_dataset(data / MASS_COHORT)
    dimmed = list(map(template("13_debugging.ipynb")["remove_broad_regions"], cohort))
    options = {"method": "gcd", "pathology": "malignant", "jobs": jobs}
    reports = {
        name: cadlib.evaluate(dimmed if name == "mend 3" else cohort, **options, **settings)
        for name, settings in MENDS.items()
    }
    before = reports["as shipped"]
    rows = [{"mend": x, "settings": str(MENDS[x])} | costs(reports[x], before) for x in MENDS]
    tables = {
        "mends": pd.DataFrame(rows),
        "funnel": cadlib.funnel(before, cohort, jobs=jobs).table,
    }
    for name, table in tables.items():
        write_whole(RESULTS / f"debugging-{name}.csv", to_csv(table.round(4)))
        print(table.round(3).to_string(index=False))
