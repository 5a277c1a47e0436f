"""Where to look: above Otsu's threshold (§4.2); off skin, lines and flat tissue. Notebook 09."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from cadlib.bayes.grain import capped, typical_grain
from cadlib.filters import brightest_nearby

_CELL = 8
_LINE_CELLS = 9


def otsu_mask(image: np.ndarray, breast: np.ndarray) -> np.ndarray:
    """The pixels above Otsu's threshold for a film that is half breast and half air.

    How much air a file holds depends on its cropping, and with too little Otsu's method would part
    fat from gland instead.
    """
    greys = image[::3, ::3][breast[::3, ::3]]
    return image > threshold_otsu(np.concatenate([greys, np.zeros_like(greys)]))


def interior(breast: np.ndarray) -> np.ndarray:
    """The breast less a rim of about 2 mm, where the skin and the film's edge are sharp."""
    inner = ndimage.minimum_filter(breast[::4, ::4], 5, mode="constant")
    return inner.repeat(4, axis=0).repeat(4, axis=1)[: breast.shape[0], : breast.shape[1]]


def grainy(image: np.ndarray, detail: np.ndarray, breast: np.ndarray) -> np.ndarray:
    """False where the breast is saturated, which leaves a pixel and its neighbours all alike.

    Every such pixel is a local maximum, and as healthy samples they would make ordinary grain look
    like calcification.
    """
    flat = breast & (brightest_nearby(image) + brightest_nearby(-image) < 1e-5)
    flat &= detail < 0.03  # the clipped top of a bright speck is still a peak
    return ~flat


def scanner_lines(detail: np.ndarray, tissue: np.ndarray) -> np.ndarray:
    """Pixels near a line or edge that follows a row or a column for about 15 mm.

    Scanners and film edges make those; anatomy is seldom so straight.
    """
    typical = typical_grain(detail, tissue)
    detail = capped(detail, typical)
    return _along_columns(detail, typical) | _along_columns(detail.T, typical).T


def _along_columns(detail: np.ndarray, typical: float) -> np.ndarray:
    cells = np.pad(detail, ((0, -len(detail) % _CELL), (0, 0)))
    cells = cells.reshape(-1, _CELL, detail.shape[1]).mean(axis=1)
    along = ndimage.uniform_filter1d(cells, _LINE_CELLS, axis=0)
    near = ndimage.maximum_filter(np.abs(along) > 2 * typical, (3, 7))
    return near.repeat(_CELL, axis=0)[: len(detail)]
