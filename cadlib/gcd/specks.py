"""The steps that GCD needs at the scale of a microcalcification. They are not in the paper."""

import numpy as np
from scipy import ndimage

from cadlib.filters import dilated, filled

COARSEST_PIXEL_MM = 0.4
RIM_MM = 3  # not searched: the skin line and the film's edge are sharp and bright
BACKGROUND_MM, TEXTURE_MM = 1.8, 8.2
GREY_BAND = 8  # this many grey levels share one estimate of the noise
GROUP_MM = 3
FEWEST_SPECKS = 3


def local_contrast(grey: np.ndarray, area: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Subtract the background, and equalise the noise.

    A circular Gaussian filter passes 13.5% of the background's grey level, which would hide a
    microcalcification. The detail is divided by the noise that is usual at its grey level, because
    film is grainier in fat than in dense tissue. It is then divided by the square root of the local
    texture: the whole of it would dim a cluster by its own specks.

    Parameters
    ----------
    grey : (rows, columns) array
        From 0 to 255.
    area : (rows, columns) array of bool
        Where to search.
    pixel_mm : float
        The side of a pixel, in mm.

    Returns
    -------
    contrast : (rows, columns) array of float32
        It is 0 outside `area`.
    """
    near, wide = (odd_pixels(mm, pixel_mm) for mm in (BACKGROUND_MM, TEXTURE_MM))
    background = ndimage.uniform_filter(grey, near, np.float32)
    detail, band = (grey - background) * area, (background / GREY_BAND).astype(int)
    size, prior = np.abs(detail[area]) + 1e-6, 1000  # a rare grey level takes the mean noise
    total, count = (np.bincount(band[area], x, band.max() + 1) for x in (size, None))
    detail /= ((total + prior * size.mean()) / (count + prior)).take(band)
    texture = ndimage.uniform_filter(np.abs(detail), wide)
    texture /= ndimage.uniform_filter(area, wide, np.float32) + 1e-3
    return detail / np.sqrt(texture.clip(0.5))


def group_specks(alarms: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Join alarms that lie within `GROUP_MM` of each other, and keep the clusters.

    Parameters
    ----------
    alarms : (rows, columns) array of bool
        Each 8-connected patch is one speck, a candidate microcalcification.
    pixel_mm : float
        The side of a pixel, in mm.

    Returns
    -------
    clusters : (rows, columns) array of bool
        The dilated alarms of each group of at least `FEWEST_SPECKS` specks.
    """
    groups, count = ndimage.label(filled(dilated(alarms, odd_pixels(GROUP_MM, pixel_mm))))
    specks, _ = ndimage.label(alarms, np.ones((3, 3)))
    _, one_pixel_each = np.unique(specks[alarms], return_index=True)
    kept = np.bincount(groups[alarms][one_pixel_each], minlength=count + 1) >= FEWEST_SPECKS
    return kept[groups]


def odd_pixels(mm: float, pixel_mm: float) -> int:
    """Find the odd number of pixels that is nearest to a length.

    Parameters
    ----------
    mm, pixel_mm : float
        The length, and the side of a pixel.

    Returns
    -------
    pixels : int
    """
    return 2 * int(mm / pixel_mm / 2 + 1e-6) + 1
