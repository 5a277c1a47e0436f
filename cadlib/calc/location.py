"""Where in a breast calcifications are to be expected. Taught in notebook 12.

They form in ducts and lobules, which lie in the bright fibroglandular tissue. Dust and noise fall
anywhere.
"""

import numpy as np
from scipy import ndimage

from cadlib.breast import Breast, pectoral_muscle

#: Tissue counts as fat below the first of these ranks of brightness, and as gland above the second.
FAT_RANK, GLAND_RANK = 0.25, 0.7
WINDOW_MM = 5


def brightness_rank(breast: Breast, view: str = "") -> np.ndarray:
    """Rank the tissue from fat to fibroglandular tissue, by its mean grey level over 5 mm.

    Parameters
    ----------
    breast : Breast
    view : str
        "CC", "MLO", or "" if it is unknown.

    Returns
    -------
    rank : (rows, columns) array
        The share of the breast that is darker, from 0 to 1. The pectoral muscle is bright, but
        ranks 0.
    """
    muscle = pectoral_muscle(breast, view)
    grey = ndimage.uniform_filter(breast.pixels, round(WINDOW_MM / breast.pixel_mm))
    tissue = breast.mask & ~muscle
    shares = np.linspace(0, 1, 21)
    levels = np.quantile(grey[tissue if tissue.any() else breast.mask][::7], shares)
    return np.interp(grey, levels, shares) * tissue


def place_weight(rank: np.ndarray, peaks: np.ndarray, fat_weight: float) -> np.ndarray:
    """Weigh each peak by the tissue that it lies in: a prior on the place of a cluster.

    Parameters
    ----------
    rank : (rows, columns) array
        From `brightness_rank`.
    peaks : (n, 2) array of int
        The (x, y) of each peak.
    fat_weight : float
        The weight in fat.

    Returns
    -------
    weight : (n,) array
        It rises from `fat_weight` at `FAT_RANK` to 1 at `GLAND_RANK`.
    """
    return np.interp(rank[peaks[:, 1], peaks[:, 0]], [FAT_RANK, GLAND_RANK], [fat_weight, 1])
