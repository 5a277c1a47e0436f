"""Preprocessing: the one grey channel that the network reads."""

import numpy as np
from scipy import ndimage

from cadlib.breast import Breast, resample

PIXEL_MM = 0.5
BACKGROUND_MM = 14
BACKGROUND_SHARE = 0.7


def background(pixels: np.ndarray) -> np.ndarray:
    """The slow changes of grey: a Gaussian blur with a sigma of `BACKGROUND_MM`.

    Parameters
    ----------
    pixels : ndarray of shape (rows, columns)
        An image on pixels of `PIXEL_MM`.

    Returns
    -------
    ndarray of shape (rows, columns)
    """
    rows, columns = pixels.shape
    small = resample(pixels, (max(rows // 8, 1), max(columns // 8, 1)))
    blurred = ndimage.gaussian_filter(small, BACKGROUND_MM / PIXEL_MM / 8, mode="nearest")
    return resample(blurred, (rows, columns))


def gain(breast: Breast) -> float:
    """The factor that brings a breast's contrast half way to a standard one.

    Dividing by the strength of the texture would remove every difference between scanners, but
    would make each small island of tissue in a fatty breast look like a mass. Its square root is
    the compromise.

    Parameters
    ----------
    breast : Breast
        On pixels of `PIXEL_MM`.

    Returns
    -------
    float
    """
    fine, coarse = (ndimage.gaussian_filter(breast.pixels, sigma) for sigma in (2, 6))
    texture = np.median(np.abs(fine - coarse)[breast.mask])
    return float(1 / np.sqrt(texture + 1e-4))


def local_contrast(breast: Breast) -> np.ndarray:
    """The network's input: the breast less most of its background (unsharp masking).

    Parameters
    ----------
    breast : Breast
        On pixels of `PIXEL_MM`.

    Returns
    -------
    float32 ndarray of shape (rows, columns)
        ``gain * (pixels - 0.7 * background)``. Air is about 0, and tissue is mostly -1 to 4.
    """
    return gain(breast) * (breast.pixels - BACKGROUND_SHARE * background(breast.pixels))
