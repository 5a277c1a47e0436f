"""Teaching the spot model with no labels: add spots to real tissue, and learn their peaks.

This is Zyout's idea, with many more kinds of spot and of look-alike. Taught in notebook 12.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.exceptions import ConvergenceWarning

from cadlib import learners
from cadlib.breast import prepare
from cadlib.calc.simulation import rescan, scatter_decoys, scatter_spots
from cadlib.calc.spots import PIXEL_MM
from cadlib.mammogram import Mammogram
from cadlib.steps import Steps

ON_SPOT_MM, OFF_SPOT_MM = 0.32, 0.6  # a peak between the two could be either, and is left out


def spot_examples(
    film: Mammogram,
    measure: Callable[[np.ndarray, np.ndarray, Steps], Steps],
    rng: np.random.Generator,
    decoys: bool = True,
    scanners: bool = True,
) -> pd.DataFrame:
    """Add simulated spots to an image, and label the peaks that are then found.

    Parameters
    ----------
    film : Mammogram
        Real tissue with no cluster.
    measure : callable
        `CalcDetector.measure`.
    rng : numpy.random.Generator
    decoys : bool
        Also add look-alikes, such as scratches, arteries and dust.
    scanners : bool
        Data augmentation: vary the magnification, sharpness, noise and grey scale.

    Returns
    -------
    examples : DataFrame
        The features of each peak, and `is_spot`: whether it lies on a simulated spot.
    """
    zoom = rng.uniform(0.8, 1.25) if scanners else 1
    height, width = film.pixel_size_mm
    breast = prepare(replace(film, pixel_size_mm=(height * zoom, width * zoom)), PIXEL_MM)
    plain = measure(breast.pixels, breast.mask, Steps())
    noise, area = plain["noise"], plain["search area"]
    spots, centres = scatter_spots(noise, area, rng)
    pixels = breast.pixels + spots
    if decoys:
        pixels += scatter_decoys(noise, area, rng)
    if scanners:
        pixels = rescan(pixels, float(np.median(noise[area])), rng)
    seen = measure(pixels.clip(0, 1), breast.mask, Steps())
    away = KDTree(centres).query(seen["peaks"])[0] * PIXEL_MM
    table = seen["peak features"].assign(is_spot=away < ON_SPOT_MM)
    return table[table["is_spot"] | (away > OFF_SPOT_MM)]


def fit_spot_model(examples: pd.DataFrame, networks: int = 3, seed: int = 0) -> learners.Model:
    """Train an ensemble of small neural networks to tell spots from other peaks.

    Parameters
    ----------
    examples : DataFrame
        From `spot_examples`.
    networks : int
        The size of the ensemble.
    seed : int
        Fixes every random choice.

    Returns
    -------
    model : dict of arrays
        As from `learners.export`, with the names of its features.
    """
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    features = examples.drop(columns="is_spot")
    settings = {"alpha": 0.1, "batch_size": min(512, len(features)), "learning_rate_init": 0.002}
    pupils = [
        make_pipeline(
            StandardScaler(), MLPClassifier((48, 24), max_iter=15, random_state=s, **settings)
        )
        for s in range(seed, seed + networks)
    ]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it stops early
        fitted = [pupil.fit(features.to_numpy(), examples["is_spot"]) for pupil in pupils]
    return learners.export(*fitted) | {"features": np.array(features.columns, str)}


def spot_log_odds(model: learners.Model, features: pd.DataFrame) -> np.ndarray:
    """Classify peaks: how much more each looks like a simulated spot than like anything else.

    Parameters
    ----------
    model : dict of arrays
        From `fit_spot_model`.
    features : DataFrame
        One row for each of n peaks, from `features.describe_peaks`.

    Returns
    -------
    log_odds : (n,) array
    """
    return learners.log_odds(model, features[model["features"].tolist()])
