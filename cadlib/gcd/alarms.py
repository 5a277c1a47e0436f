"""Alarm pixels: a threshold for each band, then a vote (§2.2, step 1). Taught in notebook 04."""

import numpy as np
from scipy.special import ndtr, ndtri

from cadlib.parameters import check_choice

WEIGHTS = (3, 2, 1)
VOTES_NEEDED = 4


def area_threshold(values: np.ndarray, share: float) -> float:
    """Find the level that the brightest `share` of the values exceed (a percentile threshold).

    Parameters
    ----------
    values : (n,) array
        The filtered image inside the breast.
    share : float
        From 0 to 1.

    Returns
    -------
    threshold : float
    """
    rank = int((1 - share) * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def histogram_peaks(counts: np.ndarray) -> np.ndarray:
    """Find the bins where a histogram has risen twice and then falls: the pattern [+ + -].

    Parameters
    ----------
    counts : (bins,) array

    Returns
    -------
    peaks : (n,) array of int

    Examples
    --------
    >>> histogram_peaks(np.array([0, 1, 5, 2, 3, 1, 2, 4, 0])).tolist()
    [2, 7]
    """
    slope = np.diff(counts.astype(int))
    return np.flatnonzero((slope[:-2] > 0) & (slope[1:-1] > 0) & (slope[2:] < 0)) + 2


def peak_threshold(values: np.ndarray, share: float) -> float:
    """Find the histogram peak that lies furthest from the peak before it: steps (a) to (d).

    The paper does not say what to do when no peak qualifies. Then this is `area_threshold`.

    Parameters
    ----------
    values : (n,) array
        The filtered image inside the breast.
    share : float
        Only peaks with less than this share of the values above them count; 0.1 in the paper.

    Returns
    -------
    threshold : float
    """
    counts, edges = np.histogram(values.astype(float), bins=256)
    peaks = histogram_peaks(counts)
    above = 1 - np.cumsum(counts)[peaks[1:]] / len(values)
    gaps = np.diff(peaks) * (above < share)
    if not gaps.any():
        return area_threshold(values, share)
    return float(edges[peaks[1:][gaps.argmax()] + 1])


def noise_threshold(values: np.ndarray, share: float) -> float:
    """Find the level that Gaussian noise of the values' spread would exceed in `share` of them.

    This is a constant false-alarm rate threshold. Unlike `area_threshold`, it does not rise when
    the breast holds a few very bright things. It suits values that are centred on 0.

    Parameters
    ----------
    values : (n,) array
    share : float
        From 0 to 0.5. A share of 0.0007 lies 3.2 standard deviations above 0.

    Returns
    -------
    threshold : float
    """
    deviation = area_threshold(values, ndtr(-1))  # 16% of noise lies above one deviation
    return float(-ndtri(share) * deviation)


RULES = {"area": area_threshold, "peaks": peak_threshold, "noise": noise_threshold}


def band_thresholds(filtered: np.ndarray, mask: np.ndarray, rule: str, share: float) -> np.ndarray:
    """Choose the paper's T_A1, T_A2 and T_A3, from each filtered image's values in the breast.

    Parameters
    ----------
    filtered : (3, rows, columns) array
        From `circular.filter_bands`.
    mask : (rows, columns) array of bool
        The search area.
    rule : str
        A key of `RULES`.
    share : float
        Passed to that rule.

    Returns
    -------
    thresholds : (3,) array of float32
    """
    check_choice("rule", rule, RULES)
    return np.array([RULES[rule](image[mask], share) for image in filtered], np.float32)


def vote(filtered: np.ndarray, thresholds: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Give a pixel 3, 2 and 1 votes from the bands that exceed their thresholds: steps (e), (f).

    Parameters
    ----------
    filtered : (3, rows, columns) array
        From `circular.filter_bands`.
    thresholds : (3,) array
    mask : (rows, columns) array of bool
        The search area. Other pixels get no vote.

    Returns
    -------
    votes : (rows, columns) array of uint8
        From 0 to the sum of `WEIGHTS`.
    """
    votes = np.zeros(mask.shape, np.uint8)
    for weight, image, threshold in zip(WEIGHTS, filtered, thresholds, strict=True):
        votes += (image > threshold) * np.uint8(weight)
    return votes * mask


def alarm_pixels(votes: np.ndarray, needed: int = VOTES_NEEDED) -> np.ndarray:
    """Keep the pixels with enough votes. Four votes mean the coarsest band and at least one other.

    Parameters
    ----------
    votes : (rows, columns) array of int
    needed : int

    Returns
    -------
    alarms : (rows, columns) array of bool
    """
    return votes >= needed
