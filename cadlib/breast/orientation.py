"""Which way the breast faces, and whether the image is a negative. Taught in notebook 02.

These functions expect pixels of about 1 mm.
"""

import numpy as np
from scipy.spatial import ConvexHull

from cadlib.breast.region import bounding_box
from cadlib.filters import points_of
from cadlib.mammogram import InputError

WALL_MM = 10  # how deep each end of the mask is weighed, to find an image on its side
CLEAR_POLARITY = 0.1  # nearer to 0 than this, the shape of the mask must decide
# The least `solidity` of a mask found after inverting, and of one found in a possible negative.
SOLIDITY_INVERTED, SOLIDITY_IN_DOUBT = 0.75, 0.95


def polarity(film: np.ndarray) -> float:
    """Measure whether tissue is bright, as usual, or dark, as in a negative.

    Tissue has texture and air has almost none, so the textured part shows which grey is tissue.

    Parameters
    ----------
    film : (rows, columns) array of float
        The image on 1 mm pixels.

    Returns
    -------
    polarity : float
        The correlation of grey level with the logarithm of local texture, from -1 to 1. It is
        positive where tissue is bright. Inverting the image changes only its sign.
    """
    sample = film[::2, ::2]
    texture = np.abs(np.diff(np.diff(sample, axis=0)))  # blind to streaks along rows or columns
    if not texture.any():
        return 0.0
    texture = np.log(texture + 0.001 * sample.std())
    with np.errstate(invalid="ignore"):
        return float(np.corrcoef(texture.ravel(), sample[1:, 1:].ravel())[0, 1])


def solidity(mask: np.ndarray) -> float:
    """Measure how convex a mask is. A breast is nearly convex, and the air around it is hollow.

    Parameters
    ----------
    mask : (rows, columns) array of bool

    Returns
    -------
    solidity : float
        The share of its convex hull that the mask fills; about 1 for a convex mask.
    """
    return float(mask.sum() / ConvexHull(points_of(mask)).volume)


def chest_wall_is_left(film: np.ndarray, mask: np.ndarray) -> bool:
    """Find the chest wall: the end of the mask that holds the most tissue.

    A breast is tall and thick at the chest wall, and tapers and fades towards the nipple.

    Parameters
    ----------
    film : (rows, columns) array of float
        The image on 1 mm pixels.
    mask : (rows, columns) array of bool
        The breast.

    Returns
    -------
    is_left : bool
        False when the chest wall is on the right.

    Raises
    ------
    InputError
        When it is at the top or the bottom. Such an image could be turned upright in two ways,
        and its pixels seldom tell which is right.
    """
    tissue = np.where(mask, film - film[mask].min(), 0)[bounding_box(mask)]
    across, down = tissue.sum(axis=0), tissue.sum(axis=1)
    top, bottom = _ends(down, WALL_MM)
    if max(top, bottom) > max(_ends(across, WALL_MM)):
        raise InputError(
            f"the image lies on its side: the chest wall is at the "
            f"{'top' if top > bottom else 'bottom'}, and no tag says which way is up; turn it so "
            "that the chest wall is at the left or right and the armpit is at the top"
        )
    left, right = _ends(across, max(1, len(across) // 8))
    return bool(left >= right)


def _ends(profile: np.ndarray, length: int) -> tuple[float, float]:
    return profile[:length].mean(), profile[-length:].mean()
