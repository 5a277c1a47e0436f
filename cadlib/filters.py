"""Small image filters that several detectors share: blur, patches, peaks, morphology and contours.

The morphology uses a square structuring element. Each function equals its namesake in
`scipy.ndimage`, which the tests check, and is faster on masks; see docs/speed.md.
"""

from typing import Any, Literal

import numpy as np
from contourpy import contour_generator
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage


def blur(image: np.ndarray, sigma_mm: float, pixel_mm: float, mode: str = "reflect") -> np.ndarray:
    """Smooth an image with a Gaussian filter, cut off at three standard deviations.

    Parameters
    ----------
    image : (rows, columns) array of float
    sigma_mm : float
        The Gaussian's standard deviation, in mm.
    pixel_mm : float
        The side of a pixel, in mm.
    mode : str
        What lies beyond the border, as in `scipy.ndimage.gaussian_filter`.

    Returns
    -------
    blurred : (rows, columns) array of the same type
    """
    return ndimage.gaussian_filter(image, sigma_mm / pixel_mm, mode=mode, truncate=3)


def points_of(mask: np.ndarray) -> np.ndarray:
    """List the pixels of a mask, in the order of `image[mask]`.

    Parameters
    ----------
    mask : (rows, columns) array of bool

    Returns
    -------
    points : (n, 2) array of int
        The (x, y) of each true pixel.

    Examples
    --------
    >>> points_of(np.array([[0, 0, 1], [1, 0, 0]], bool)).tolist()
    [[2, 0], [0, 1]]
    """
    return np.column_stack(np.divmod(np.flatnonzero(mask), mask.shape[1])[::-1])


def patches(
    image: np.ndarray,
    points: np.ndarray,
    reach: int,
    stride: int = 1,
    border: Literal["edge", "symmetric"] = "edge",
) -> np.ndarray:
    """Cut out the square neighbourhood of each point.

    Parameters
    ----------
    image : (rows, columns) array
    points : (n, 2) array of int
        The (x, y) of each centre.
    reach : int
        The number of samples on each side of the centre.
    stride : int
        The distance between samples, in pixels.
    border : {"edge", "symmetric"}
        What lies beyond the border, as in `numpy.pad`.

    Returns
    -------
    patches : (n, (2 * reach + 1) ** 2) array
        One flattened square in each row.

    Examples
    --------
    >>> patches(np.arange(12).reshape(3, 4), np.array([[2, 1]]), reach=1).tolist()
    [[1, 2, 3, 5, 6, 7, 9, 10, 11]]
    """
    side = 2 * reach * stride + 1
    windows = sliding_window_view(np.pad(image, reach * stride, border), (side, side))
    chosen = windows[..., ::stride, ::stride][points[:, 1], points[:, 0]]
    return chosen.reshape(len(points), (2 * reach + 1) ** 2)


def brightest_nearby(image: np.ndarray) -> np.ndarray:
    """Apply a maximum filter that is 3 samples wide along every axis.

    This equals `scipy.ndimage.maximum_filter(image, 3)`, and is several times faster.

    Parameters
    ----------
    image : array of any number of dimensions

    Returns
    -------
    brightest : array of the same shape and type
    """
    for axis in range(image.ndim):
        before, image = image.swapaxes(0, axis), image.copy()
        after = image.swapaxes(0, axis)
        np.maximum(after[1:], before[:-1], out=after[1:])
        np.maximum(after[:-1], before[1:], out=after[:-1])
    return image


def local_maxima(image: np.ndarray) -> np.ndarray:
    """Find the samples that no neighbour exceeds, diagonal neighbours included.

    On a stack of filter responses at several scales, these are the scale-space extrema.

    Parameters
    ----------
    image : array of any number of dimensions

    Returns
    -------
    is_maximum : array of bool, of the same shape
        Every sample of a flat top is true.

    Examples
    --------
    >>> local_maxima(np.array([[1, 3, 2, 2, 5]])).astype(int).tolist()
    [[0, 1, 0, 0, 1]]
    """
    return image == brightest_nearby(image)


def find_peaks(image: np.ndarray, area: np.ndarray, least: float) -> np.ndarray:
    """List the local maxima that lie in an area and reach a threshold.

    Parameters
    ----------
    image : (rows, columns) array
    area : (rows, columns) array of bool
        Where to search.
    least : float
        The lowest value that a peak may have.

    Returns
    -------
    peaks : (n, 2) array of int
        The (x, y) of each peak. Of equal neighbours, only the first in reading order is kept.
    """
    tops = points_of(area & (image >= least) & local_maxima(image))
    return tops[patches(image, tops, 1).argmax(axis=1) == 4]


def eroded(mask: np.ndarray, size: int) -> np.ndarray:
    """Erode a mask: keep the pixels whose whole square lies in it.

    Parameters
    ----------
    mask : (rows, columns) array of bool
        It is false beyond the border, so the border erodes it too.
    size : int
        The side of the square in pixels, an odd number.

    Returns
    -------
    eroded : (rows, columns) array of bool
    """
    return _over_squares(np.logical_and, mask, size, size // 2)


def dilated(mask: np.ndarray, size: int) -> np.ndarray:
    """Dilate a mask: add the pixels whose square touches it.

    Parameters
    ----------
    mask : (rows, columns) array of bool
    size : int
        The side of the square in pixels, an odd number.

    Returns
    -------
    dilated : (rows, columns) array of bool
    """
    return _over_squares(np.logical_or, mask, size, size // 2)


def opened(mask: np.ndarray, size: int) -> np.ndarray:
    """Open a mask (erode, then dilate), which removes whatever is thinner than the square.

    Parameters
    ----------
    mask : (rows, columns) array of bool
    size : int
        The side of the square in pixels, odd or even.

    Returns
    -------
    opened : (rows, columns) array of bool
        The pixels that are covered by some square that lies wholly in the mask.
    """
    fits = _over_squares(np.logical_and, mask, size, size - 1)
    return _over_squares(np.logical_or, fits, size, 0)


def filled(mask: np.ndarray) -> np.ndarray:
    """Fill the holes of a mask: the gaps that have no 4-connected path to the border.

    Parameters
    ----------
    mask : (rows, columns) array of bool

    Returns
    -------
    filled : (rows, columns) array of bool
    """
    gaps, _ = ndimage.label(~_padded(mask, 1))
    return gaps[1:-1, 1:-1] != gaps[0, 0]


def contours(mask: np.ndarray, level: float = 0.5) -> list[np.ndarray]:
    """Trace the edges of a mask, by marching squares.

    Parameters
    ----------
    mask : (rows, columns) array of bool
    level : float
        Where an edge lies between a false pixel (0) and a true one (1).

    Returns
    -------
    contours : list of (n, 2) arrays
        Each is a closed path of (x, y), in pixels.
    """
    edges: Any = contour_generator(z=np.pad(mask, 1), line_type="Separate").lines(level)
    return [edge - 1 for edge in edges]


def _over_squares(combine: np.ufunc, mask: np.ndarray, size: int, margin: int) -> np.ndarray:
    """Combine the pixels of every square that fits in the mask and a false margin around it."""
    mask, covered = _padded(mask, margin), 1
    while shift := min(covered, size - covered):  # two squares side by side make a larger one
        mask = combine(mask[shift:], mask[:-shift])
        mask = combine(mask[:, shift:], mask[:, :-shift])
        covered += shift
    return mask


def _padded(mask: np.ndarray, margin: int) -> np.ndarray:
    padded = np.zeros((len(mask) + 2 * margin, mask.shape[1] + 2 * margin), bool)
    padded[margin : margin + len(mask), margin : margin + mask.shape[1]] = mask
    return padded
