"""Score `cnn` and `combined` on the DDSM mass cohort in five folds. It needs the extra `train`.

Makes: data/results/cnn-ddsm, data/results/combined-ddsm, data/results/combined-checks.csv

Each fold has its own network and its own `mass`, and neither has seen the fold's women. They are
kept in the folder `--work`, beside the checkpoints of `cnn_model`, so a stopped run goes on.
Fewer `--base-steps` and `--fold-steps` shorten the training; give such a run a folder of its own.
"""

from pathlib import Path

import pandas as pd

import cadlib
from cadlib.cnn import CNNDetector
from cadlib.combined import CombinedDetector
from cadlib.detector import Detector
from cadlib.evaluation import Report, compare, stored_report
from cadlib.paths import RESULTS
from experiments import MASS_COHORT
from experiments.cnn_model import BASE_STEPS, work_folder
from experiments.combined_folds import FOLD_STEPS, FOLDS, cohort_folds, train_mass, train_networks
from experiments.mass_split import cohort_parts
from experiments.storing import store_report

FPIS = (0.3, 0.6, 1.21)


def of_fold(method: str, folder: Path) -> Detector:
    if method == "combined":
        return CombinedDetector(models=str(folder))
    model = CNNDetector.load(folder / "cnn.npz").set_params(**CNNDetector().get_params())
    return model.set_params(network=str(folder / "cnn.onnx"))


def out_of_fold(method: str, data: Path, work: Path, jobs: int | None) -> Report:
    """One report from five. `evaluate` checks each fold's women against its models' records."""
    cohort, folds = cadlib.load_dataset(data / MASS_COHORT), cohort_folds(data)
    options = {"kind": "mass", "pathology": "malignant", "refit": False, "jobs": jobs}
    reports = [
        cadlib.evaluate(cohort, of_fold(method, work / f"fold{n}"), folds=folds, split=n, **options)
        for n in range(FOLDS)
    ]
    if any(x.about["left_out_as_seen"] or x.about["errors"] for x in reports):
        raise RuntimeError("a fold lost an image, or its models have seen one of its women")
    about = reports[0].about | {
        "training": f"Cross-validated: every part was trained anew in {FOLDS} folds by woman.",
        "folds": FOLDS,
        "parameters": cadlib.get_detector(method, "mass").get_params(),
        "data": {"name": cohort.name},
    }
    tables = (
        pd.concat([getattr(report, name) for report in reports], ignore_index=True)
        for name in ("marks", "lesions", "films")
    )
    marks, lesions, films = tables
    return Report(marks, lesions, films, about)


def checks(reports: dict[str, Report]) -> pd.DataFrame:
    """Each report's parts, with the paired gain over `mass` trained on both data sets."""
    mass, tables = stored_report("mass-ddsm-cbis"), []
    for name, report in reports.items():
        for films, part in ({"all": report} | cohort_parts(report)).items():
            figures = part.figures(FPIS, ()).rename(columns={"value": "sensitivity"})
            gain = compare(part, mass.select(part.films["image"]), FPIS)
            gain = gain[["b", "difference", "low", "high"]].set_axis(figures.index)
            figures[["mass", "gain", "gain low", "gain high"]] = gain
            tables.append(figures.assign(report=name, films=films, lesions=len(part.lesions)))
    table = pd.concat(tables).rename_axis("fpi").reset_index()
    return table.set_index(["report", "films", "lesions", "fpi"])


def run(
    data: Path,
    work: Path | None = None,
    threads: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    base_steps: int = BASE_STEPS,
    fold_steps: int = FOLD_STEPS,
) -> None:
    work = work_folder(work, seed)
    train_mass(data, work, jobs)
    train_networks(data, work, threads, seed, base_steps, fold_steps)
    reports = {f"{x}-ddsm": out_of_fold(x, data, work, jobs) for x in ("combined", "cnn")}
    for name, report in reports.items():
        store_report(report, name)
    table = checks(reports).round(4)
    table.to_csv(RESULTS / "combined-checks.csv", lineterminator="\n")
    print(table.to_string())
