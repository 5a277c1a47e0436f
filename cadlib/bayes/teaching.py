"""The images of notebooks 08 to 10, and where to look in them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cadlib.datasets import samples
from cadlib.datasets.simulate import insert_cluster
from cadlib.detection import Detection
from cadlib.mammogram import Mammogram
from cadlib.paths import RESULTS


def simulated_films(contrast: float = 0.15) -> dict[str, Mammogram]:
    """Add a simulated cluster to each sample, as its only listed lesion.

    Parameters
    ----------
    contrast : float
        See `cadlib.datasets.simulate.insert_cluster`.

    Returns
    -------
    images : dict of str to Mammogram
        By the label to show.
    """
    films = {}
    for sample in samples():
        film = insert_cluster(sample, contrast=contrast)
        label = f"{sample.name.removesuffix('.png')} + simulated cluster"
        films[label] = replace(film, name=label, lesions=film.lesions[-1:])
    return films


def paper_films() -> list[str]:
    """List the paper's 23 mini-MIAS images.

    Returns
    -------
    names : list of str
        Such as "mdb209".
    """
    return [name.split(".")[0] for name in pd.read_csv(RESULTS / "bayes-films.csv")["image"]]


def cluster_centre(found: Detection) -> np.ndarray:
    """Find where to look: at the first located cluster, or else at the best candidate.

    Parameters
    ----------
    found : Detection

    Returns
    -------
    centre : (2,) array
        (x, y) in the file's pixels.
    """
    for lesion in found.image.lesions:
        if lesion.is_target("calcification") and lesion.outline is not None:
            return np.asarray(lesion.centre)
    return found.table[["x", "y"]].to_numpy()[0]
