"""Where to look: above Otsu's threshold (§4.2); off skin, lines and flat tissue. Notebook 09."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from cadlib.bayes.grain import capped, typical_grain
from cadlib.filters import brightest_nearby

_CELL = 8
_LINE_CELLS = 9


def otsu_mask(image: np.ndarray, breast: np.ndarray) -> np.ndarray:
    """Threshold by Otsu's method, as if the image were half breast and half air.

    How much air a file holds depends on its cropping. With too little, Otsu's method would separate
    fat from fibroglandular tissue instead.

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    breast : (rows, columns) array of bool

    Returns
    -------
    bright : (rows, columns) array of bool
    """
    greys = image[::3, ::3][breast[::3, ::3]]
    return image > threshold_otsu(np.concatenate([greys, np.zeros_like(greys)]))


def interior(breast: np.ndarray) -> np.ndarray:
    """Erode the breast by about 2 mm, because the skin and the film's edge are sharp.

    Parameters
    ----------
    breast : (rows, columns) array of bool
        On 0.2 mm pixels.

    Returns
    -------
    interior : (rows, columns) array of bool
    """
    inner = ndimage.minimum_filter(breast[::4, ::4], 5, mode="constant")
    return inner.repeat(4, axis=0).repeat(4, axis=1)[: breast.shape[0], : breast.shape[1]]


def grainy(image: np.ndarray, detail: np.ndarray, breast: np.ndarray) -> np.ndarray:
    """Find the pixels that are not saturated.

    A saturated pixel and its neighbours are all alike, so each is a local maximum. As healthy
    samples, they would make ordinary grain look like calcification.

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    detail : (rows, columns) array
        From `grain.fine_detail`.
    breast : (rows, columns) array of bool

    Returns
    -------
    grainy : (rows, columns) array of bool
        False only inside the breast.
    """
    flat = breast & (brightest_nearby(image) + brightest_nearby(-image) < 1e-5)
    flat &= detail < 0.03  # the clipped top of a bright speck is still a peak
    return ~flat


def scanner_lines(detail: np.ndarray, tissue: np.ndarray) -> np.ndarray:
    """Find the lines and edges that follow a row or a column for about 15 mm.

    Scanners and film edges make those artefacts. Anatomy is seldom so straight.

    Parameters
    ----------
    detail : (rows, columns) array
        From `grain.fine_detail`.
    tissue : (rows, columns) array of bool
        Where the noise level is measured.

    Returns
    -------
    near_line : (rows, columns) array of bool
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
