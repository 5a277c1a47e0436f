"""Choosing K from the image alone, and the paper's diagnostics of K (§3.4, §4.3). Notebook 10."""

import numpy as np

from cadlib.bayes.features import FEATURES, wavelet_highpass
from cadlib.bayes.synthesis import synthesise

K_RANGE = (0.005, 2.0)


def mean_difference(synthetic: np.ndarray, healthy: np.ndarray) -> np.ndarray:
    """Measure how far apart the class means lie (an effect size).

    Parameters
    ----------
    synthetic, healthy : (samples, features) array
        The feature vectors of each class.

    Returns
    -------
    difference : (features,) array
        In standard deviations of the healthy class.
    """
    return (synthetic.mean(axis=0) - healthy.mean(axis=0)) / _spread(healthy)


def variance_ratio(synthetic: np.ndarray, healthy: np.ndarray) -> np.ndarray:
    """Divide the synthetic class's variance by the healthy class's.

    Parameters
    ----------
    synthetic, healthy : (samples, features) array
        The feature vectors of each class.

    Returns
    -------
    ratio : (features,) array
    """
    return (synthetic.std(axis=0) / _spread(healthy)) ** 2


def choose_k(
    image: np.ndarray,
    model: np.ndarray,
    healthy: np.ndarray,
    separation: float,
    grey: float | None = None,
) -> float:
    """Find the K at which the high-pass mean difference is `separation` x (1 + √variance ratio).

    The tissue's grain and grey level give a first guess, and one trial synthesis there measures
    both diagnostics. The synthetic mean is proportional to K, so one step corrects the guess. The
    variance ratio stays the trial's: it grows with K, so following it might never end.

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    model : (rows, columns) array of bool
        The paper's M, from `standard_model`.
    healthy : (samples, 4) array
        The healthy class's feature vectors.
    separation : float
        The decision boundary will lie about this many healthy standard deviations above the healthy
        mean.
    grey : float, optional
        See `synthesise`.

    Returns
    -------
    k : float
        Within `K_RANGE`.
    """
    healthy_highpass = healthy[:, FEATURES.index("high-pass")]
    spread = _spread(healthy_highpass)
    guess = 10 * spread / max(float(image[model].mean()), 0.01)
    trial = wavelet_highpass(synthesise(image, model, guess, grey))[model]
    wanted = separation * (1 + np.sqrt(variance_ratio(trial, healthy_highpass)))
    shortfall = (wanted - mean_difference(trial, healthy_highpass)) * spread
    return float(np.clip(guess * (1 + shortfall / max(trial.mean(), 1e-9)), *K_RANGE))


def normalised_mean_difference(image: np.ndarray, lesion: np.ndarray, tissue: np.ndarray) -> float:
    """Compute the NMD of §4.3: how much brighter a lesion's region is than the breast.

    It needs the ground truth, so `choose_k` never sees it.

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    lesion, tissue : (rows, columns) array of bool

    Returns
    -------
    nmd : float
        As a share of the tissue's mean grey level.
    """
    return float(image[lesion].mean() / image[tissue].mean() - 1)


def _spread(samples: np.ndarray) -> np.ndarray:
    return np.maximum(samples.std(axis=0), 1e-6)
