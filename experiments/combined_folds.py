"""Five folds of the DDSM mass cohort, each with a network and a `mass` that never saw its women."""

from functools import cache
from pathlib import Path

import pandas as pd

import cadlib
from cadlib.batch import labelled_candidates
from cadlib.evaluation import folds_by_woman
from cadlib.mass import MassDetector
from experiments import CBIS, MASS_COHORT
from experiments.cnn_model import Trainer

FOLDS, FOLD_STEPS = 5, 600


def cohort_folds(data: Path) -> dict[str, int]:
    cases = cadlib.load_dataset(data / MASS_COHORT).cases
    with_lesion = [case.patient for case in cases if case.lesions]
    return folds_by_woman([case.patient for case in cases], with_lesion, FOLDS)


def women_of(fold: int, data: Path) -> set[str]:
    return {woman for woman, own in cohort_folds(data).items() if own == fold}


def train_mass(data: Path, work: Path, jobs: int | None) -> None:
    """Write each fold's mass.npz, unless it is there."""

    @cache
    def candidates() -> pd.DataFrame:
        sets = (data / MASS_COHORT, data / CBIS)
        return pd.concat(labelled_candidates(MassDetector(), x, jobs=jobs) for x in sets)

    for fold in range(FOLDS):
        file = work / f"fold{fold}" / "mass.npz"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            table = candidates()[~candidates()["patient"].isin(women_of(fold, data))]
            MassDetector().fit_table(table.reset_index(drop=True)).save(file)


def train_networks(
    data: Path, work: Path, threads: int, seed: int, base_steps: int, fold_steps: int
) -> None:
    """Write each fold's cnn.onnx and cnn.npz, unless they are there."""
    trainer = cache(lambda: Trainer(data, work, threads, seed, base_steps))
    for fold in range(FOLDS):
        folder = work / f"fold{fold}"
        if not (folder / "cnn.npz").exists():
            trainer().fine_tune(folder.name, folder, fold_steps, without=women_of(fold, data))
