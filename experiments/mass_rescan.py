"""Training examples for the mass detector: each film as it is, and through a simulated scanner."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd

import cadlib
from cadlib.batch import labelled_candidates
from cadlib.breast import prepare, resample
from cadlib.datasets.dataset import Case, Dataset
from cadlib.mammogram import Mammogram
from cadlib.mass import MassDetector
from cadlib.mass.tissue import PIXEL_MM, blur
from experiments import CBIS, MASS_COHORT


def rescanned(image: Mammogram) -> Mammogram:
    """A copy with a random grey curve, lift of the rim, sharpness and noise, seeded by its name."""
    rng = np.random.default_rng(crc32(image.name.encode()))
    breast = prepare(image, PIXEL_MM, crop=False)
    inside, shape = breast.mask.astype(np.float32), breast.mask.shape

    def local_mean(film: np.ndarray, mm: float, step: int = 1) -> np.ndarray:
        total, weight = (blur(x[::step, ::step], mm / step) for x in (film * inside, inside))
        return resample(total / (weight + 1e-3), shape)

    film = breast.pixels ** np.exp(rng.uniform(-0.6, 0.6))
    shortfall = (np.median(film[breast.mask]) - local_mean(film, rng.uniform(5, 15), 4)).clip(0)
    detail = film - local_mean(film, np.exp(rng.uniform(-0.5, 1.1)))
    film += inside * (rng.uniform(0, 1) * shortfall + rng.uniform(-0.5, 2) * detail)
    film += inside * rng.normal(0, rng.uniform(0, 0.01), shape)
    moved = [breast.frame.from_file(x.outline) for x in image.lesions]
    return replace(
        image,
        pixels=film.clip(0).astype(np.float32),
        pixel_size_mm=(PIXEL_MM, PIXEL_MM),
        lesions=tuple(replace(x, outline=xy) for x, xy in zip(image.lesions, moved, strict=True)),
    )


def changed(cases: Dataset, change: Callable[[Mammogram], Mammogram]) -> Dataset:
    """The same cases, each changed as it is read."""
    return Dataset(replace(case, read=partial(_read, case, change)) for case in cases.cases)


def examples(data: Path, jobs: int | None) -> pd.DataFrame:
    """The labelled candidates of both sets, and of their copies, which are flagged `rescanned`."""
    tables = []
    for cases in map(cadlib.load_dataset, (data / MASS_COHORT, data / CBIS)):
        real = labelled_candidates(MassDetector(), cases, jobs=jobs)
        copies = labelled_candidates(MassDetector(), changed(cases, rescanned), jobs=jobs)
        copies["image"] += " rescanned"  # each copy has its own best hit
        tables += [real.assign(rescanned=False), copies.assign(rescanned=True)]
    return pd.concat(tables, ignore_index=True)


def _read(case: Case, change: Callable[[Mammogram], Mammogram]) -> Mammogram:
    return change(case.load())
