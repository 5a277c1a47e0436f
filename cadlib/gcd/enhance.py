"""Quantising and thresholded histogram matching (§2.1). Taught in notebook 03."""

import numpy as np

from cadlib.breast import quantise


def grey_levels(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Quantise an image to 256 grey levels, with black outside the breast.

    Parameters
    ----------
    pixels : (rows, columns) array
        From 0 to 1.
    mask : (rows, columns) array of bool
        The breast.

    Returns
    -------
    levels : (rows, columns) array of uint8
    """
    return quantise(pixels) * mask


def matching_table(counts: np.ndarray, threshold: int = 32, sigmas: float = 3.0) -> np.ndarray:
    """Make the look-up table that gives the bright levels a Gaussian histogram, in the same order.

    Parameters
    ----------
    counts : (256,) array
        The number of pixels at each grey level.
    threshold : int
        The paper's T_HM. Darker levels stay as they are.
    sigmas : float
        The Gaussian reaches `threshold` and 255 at this many standard deviations from its mean.

    Returns
    -------
    table : (256,) array of float32
        The new value of each level.
    """
    table = np.arange(256, dtype=np.float32)
    bright = counts[threshold:]
    if bright.any():
        gaussian = np.exp(-(np.linspace(-sigmas, sigmas, len(bright)) ** 2) / 2)
        table[threshold:] = np.interp(_ranks(bright), _ranks(gaussian), table[threshold:])
    return table


def match_histogram(image: np.ndarray, threshold: int = 32, sigmas: float = 3.0) -> np.ndarray:
    """Give the tissue a Gaussian histogram, and leave the background dark (histogram matching).

    Parameters
    ----------
    image : (rows, columns) array
        From 0 to 255.
    threshold : int
        The paper's T_HM. Darker levels stay as they are.
    sigmas : float
        The Gaussian reaches `threshold` and 255 at this many standard deviations from its mean.

    Returns
    -------
    enhanced : (rows, columns) array of float32
        From 0 to 255.
    """
    levels = np.rint(image).astype(np.intp)
    counts = np.bincount(levels.ravel(), minlength=256)
    return matching_table(counts, threshold, sigmas).take(levels)


def _ranks(counts: np.ndarray) -> np.ndarray:
    """The share of the pixels that lies below the middle of each bin."""
    return (np.cumsum(counts) - counts / 2) / counts.sum()
