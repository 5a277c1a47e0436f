"""Noise equalisation (evening out the grain), which the paper does not do. Taught in notebook 08.

One Gaussian can describe a whole breast only if its grain is equally strong everywhere.
"""

import numpy as np
from scipy import ndimage

from cadlib.breast import resample

_BACKGROUND = 9  # pixels: wider than any microcalcification
_CELL = 8  # the local grain varies slowly, so it is measured on coarse cells


def fine_detail(image: np.ndarray) -> np.ndarray:
    """Subtract the local mean over about 2 mm (a high-pass filter).

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.

    Returns
    -------
    detail : (rows, columns) array
    """
    return image - ndimage.uniform_filter(image, _BACKGROUND)


def capped(detail: np.ndarray, typical: float) -> np.ndarray:
    """Clip the detail at four times its typical size, so that calcifications cannot sway a mean.

    Parameters
    ----------
    detail : (rows, columns) array
        From `fine_detail`.
    typical : float
        From `typical_grain`.

    Returns
    -------
    capped : (rows, columns) array
    """
    return detail.clip(-4 * typical, 4 * typical)


def typical_grain(detail: np.ndarray, tissue: np.ndarray) -> float:
    """Estimate the noise level, as the median absolute detail of the tissue.

    Parameters
    ----------
    detail : (rows, columns) array
        From `fine_detail`.
    tissue : (rows, columns) array of bool

    Returns
    -------
    size : float
        In the units of `detail`, and never 0.
    """
    return max(float(np.median(np.abs(detail[::3, ::3][tissue[::3, ::3]]))), 1e-4)


def grain_gain(detail: np.ndarray, breast: np.ndarray, grainy: np.ndarray) -> np.ndarray:
    """Find the factor that makes the detail as strong in each 8 mm square as in the whole breast.

    Parameters
    ----------
    detail : (rows, columns) array
        From `fine_detail`.
    breast : (rows, columns) array of bool
    grainy : (rows, columns) array of bool
        Other pixels count as average, so that the tissue beside them is not amplified.

    Returns
    -------
    gain : (rows, columns) array of float32
        At most about 2.
    """
    tissue = breast & grainy
    size = np.abs(capped(detail, typical_grain(detail, tissue)))
    overall = max(float(size[::3, ::3][tissue[::3, ::3]].mean()), 1e-6)
    size[~grainy] = overall
    rows, columns = detail.shape
    local = ndimage.uniform_filter(resample(size, (rows // _CELL + 1, columns // _CELL + 1)), 5)
    # At most 2: nearly flat tissue has no grain to bring up.
    return resample(overall / np.maximum(local, overall / 2), (rows, columns))


def even_grain(image: np.ndarray, detail: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Multiply an image's detail by a gain, and keep its background (noise equalisation).

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    detail : (rows, columns) array
        From `fine_detail`.
    gain : (rows, columns) array
        From `grain_gain`.

    Returns
    -------
    equalised : (rows, columns) array
    """
    return image + detail * (gain - 1)
