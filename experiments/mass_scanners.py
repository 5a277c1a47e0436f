"""Score the mass detector on simulated changes of scanner.

Makes: data/results/mass-scanners.csv

It learns from the development patients, without and with rescanned copies, and reads every second
CBIS-DDSM image of the held-out patients, altered.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from skimage.exposure import equalize_adapthist

import cadlib
from cadlib.batch import cross_validate, propose_all
from cadlib.datasets.dataset import Dataset
from cadlib.mammogram import Mammogram
from cadlib.mass import MassDetector
from cadlib.paths import RESULTS
from experiments import CBIS
from experiments.mass_rescan import changed, examples
from experiments.mass_split import is_held_out

Blur = Callable[[np.ndarray, float], np.ndarray]


def equalised(film: np.ndarray, blur: Blur) -> np.ndarray:
    """Lift the breast's rim and sharpen it, roughly as a digital system does for display."""
    breast = blur(film > 0.06, 0.5)
    usual = blur(film * breast, 8) / (blur(breast, 8) + 1e-3)
    lifted = film + breast * (np.median(film[breast > 0.5]) - usual).clip(0)
    return lifted + breast * (film - blur(film, 2))


# Each takes a film scaled from 0 to 1, and a blur whose width is in mm.
CHANGES: dict[str, Callable[[np.ndarray, Blur], np.ndarray]] = {
    "none": lambda film, blur: film,
    "gamma 0.5": lambda film, blur: film**0.5,
    "gamma 2": lambda film, blur: film**2,
    "noise of 2%": lambda film, blur: film + np.random.default_rng(0).normal(0, 0.02, film.shape),
    "blur of 0.5 mm": lambda film, blur: blur(film, 0.5),
    "sharpened": lambda film, blur: film + 1.5 * (film - blur(film, 1)),
    "rim equalised": equalised,
    "local histograms equalised": lambda film, blur: equalize_adapthist(film),
}


def altered(image: Mammogram, change: str) -> Mammogram:
    def blur(film: np.ndarray, mm: float) -> np.ndarray:
        sigmas = mm / np.array(image.pixel_size_mm)
        return ndimage.gaussian_filter(film.astype(np.float32), sigmas, truncate=2.5)

    film = (image.pixels / image.pixels.max()).astype(np.float32)
    return replace(image, pixels=CHANGES[change](film, blur).clip(0).astype(np.float32))


def run(data: Path, jobs: int | None = None) -> None:
    table = examples(data, jobs)
    table = table[~table["patient"].map(is_held_out)]
    detectors = {
        "real films": MassDetector().fit_table(table[~table["rescanned"]]),
        "with copies": MassDetector().fit_table(table),
    }
    unseen = Dataset(
        [x for x in cadlib.load_dataset(data / CBIS).cases if is_held_out(x.patient)][::2]
    )
    rows = []
    for change in CHANGES:
        cases = changed(unseen, partial(altered, change=change))
        proposals = propose_all(MassDetector(), cases, jobs)
        for training, detector in detectors.items():
            report = cross_validate(detector, proposals, refit=False)
            marked = {f"marked_{x}": report.operating_point[x] for x in ("sensitivity", "fpi")}
            row = {"change": change, "training": training, "lesions": len(report.lesions)}
            rows.append(row | {"sensitivity": report.sensitivity(1.21)} | marked)
    result = pd.DataFrame(rows).round(4)
    result.to_csv(RESULTS / "mass-scanners.csv", index=False, lineterminator="\n")
    print(result.to_string(index=False))
