"""Binary morphology with a square structuring element.

Each function equals its namesake in `scipy.ndimage`, and the tests check that. SciPy's are so much
slower on masks that they would delay a detector noticeably; `docs/speed.md` has the measurement.
"""

import numpy as np
from scipy import ndimage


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
