"""Run the detector that lesson 14 builds on real women.

Makes: data/results/template-ddsm, data/results/template-candidates.csv.gz,
data/results/template-scans.csv.gz

The detector's code is taken from the notebook's cells tagged "template", so it has one source.
"""

import gzip
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd

import cadlib
from cadlib import evaluation
from cadlib.batch import cross_validate, propose_all
from cadlib.batch.candidates import Proposal
from cadlib.evaluation.matching import match
from cadlib.evaluation.tables import to_csv
from cadlib.files import write_whole
from cadlib.paths import NOTEBOOKS, RESULTS
from experiments import CBIS, MASS_COHORT
from experiments.storing import store_report


def template(notebook: str) -> dict[str, Any]:
    """The names that a notebook's template cells define."""
    names: dict[str, Any] = {"__name__": "template"}
    for cell in nbformat.read(NOTEBOOKS / notebook, as_version=4).cells:
        if "template" in cell.metadata.get("tags", []):
            exec(cell.source, names)
    return names


def candidates(proposal: Proposal) -> pd.DataFrame:
    """An image's labelled candidates, with the number of the lesion that each hits, or -1."""
    assert proposal.truth and proposal.table is not None, proposal.error
    hit = match(proposal.table, proposal.truth.lesions, proposal.truth.mm_per_xy)
    is_target = [lesion.is_target("mass", "malignant") for lesion in proposal.truth.lesions]
    numbers = np.full(len(proposal.table), -1)
    for number in np.argsort(is_target, kind="stable"):  # where lesions overlap, a target wins
        numbers[hit[number]] = number
    table = evaluation.label(proposal.table, proposal.truth, "mass", "malignant")
    return table.assign(lesion=numbers)


def scan_facts(image: cadlib.Mammogram) -> dict[str, Any]:
    """Things about a scan that say nothing of any lesion."""
    height_mm, width_mm = np.multiply(image.pixels.shape, image.pixel_size_mm)
    return {
        "image": image.name,
        "patient": image.patient,
        "cancer": bool(image.lesions),
        "height_mm": round(height_mm, 1),
        "width_mm": round(width_mm, 1),
        "air_grey": np.percentile(image.pixels, 10),
        "black_share": round(np.mean(image.pixels == 0), 4),
    }


def store(table: pd.DataFrame, name: str) -> None:
    write_whole(RESULTS / f"template-{name}.csv.gz", gzip.compress(to_csv(table), mtime=0))


def run(data: Path, jobs: int | None = None) -> None:
    names, cohort = template("14_your_own.ipynb"), cadlib.load_dataset(data / MASS_COHORT)
    detector = names["LearningBlobs"]()
    proposals = propose_all(detector, cohort, jobs)
    report = cross_validate(detector, proposals, "malignant", jobs=jobs)
    store_report(report, "template-ddsm")
    print(report)

    women = set(report.films["patient"])
    twins = cadlib.load_dataset(data / CBIS).select(lambda c: c.patient in women and c.view == "CC")
    sources = {"DDSM": proposals, "CBIS": propose_all(detector, twins, jobs)}
    table = pd.concat(
        candidates(proposal).assign(database=database)
        for database, found in sources.items()
        for proposal in found
    )
    columns = ["database", "image", "patient", "lesion", "target", *names["FEATURES"]]
    store(table[columns].round(3).round({"skin_mm": 0, "chest_mm": 0}), "candidates")
    store(pd.DataFrame(map(scan_facts, cohort)), "scans")
