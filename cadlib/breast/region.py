"""Breast segmentation: which pixels are breast. Taught in notebook 02.

Apart from Zheng's own rule, these functions expect pixels of about 1 mm, so that sizes in pixels
are sizes in millimetres.
"""

import numpy as np
from scipy import ndimage

from cadlib.filters import dilated, filled, opened
from cadlib.mammogram import InputError

SMALLEST_BREAST_MM2 = 1000
EIGHT_CONNECTED = np.ones((3, 3), bool)


def zheng_region(
    pixels: np.ndarray, target_mean: float = 128, target_std: float = 0.75
) -> np.ndarray:
    """Segment the breast by Zheng's Eq. 1: map, threshold, keep the largest object, and fill it.

    The mapped image exceeds `target_mean` just where the image exceeds its own mean, so neither
    target changes the result.

    Parameters
    ----------
    pixels : (rows, columns) array
    target_mean, target_std : float
        The mean and standard deviation of the mapped image.

    Returns
    -------
    mask : (rows, columns) array of bool
    """
    if np.ptp(pixels) == 0:
        raise InputError("no breast found: the image is blank")
    mapped = (pixels - pixels.mean(dtype=float)) * target_std / pixels.std() + target_mean
    return filled(_largest(mapped > target_mean))


def air_and_tissue(film: np.ndarray) -> tuple[float, float]:
    """Estimate the grey level of the air, and a typical grey level of the breast.

    Air is the most common smooth dark level. It is not the darkest, because name tags that were
    blacked out are darker still.

    Parameters
    ----------
    film : (rows, columns) array
        The image on 1 mm pixels.

    Returns
    -------
    air, tissue : float
        In the units of `film`.
    """
    sample = film[::2, ::2]
    broad = np.sort(ndimage.minimum_filter(sample, 5), axis=None)  # lettering and lines vanish
    darkest, brightest = np.percentile(sample, 0.5), broad[-100]  # 4 cm2: more than a label leaves
    span = brightest - darkest
    if span <= 0:
        raise InputError("no breast found: the image is almost blank")
    smoothness = 1 / (1 + (np.hypot(*np.gradient(sample)) / (0.01 * span)) ** 2)
    dark_greys = (darkest - 0.01 * span, darkest + 0.6 * span)
    counts, edges = np.histogram(sample, 50, dark_greys, weights=smoothness)
    peak = edges[np.convolve(counts, [1, 2, 3, 2, 1], "same").argmax()]
    air = np.median(sample[np.abs(sample - peak) <= 0.04 * span])
    return float(air), float(np.median(sample[sample > air + 0.2 * (brightest - air)]))


def scanner_bands(film: np.ndarray) -> np.ndarray:
    """Find the bright strips that a scanner leaves along the edges.

    A band ends in a straight edge, where most lines darken at once. A breast never does.

    Parameters
    ----------
    film : (rows, columns) array
        The image on 1 mm pixels, with air at 0 and typical tissue at 1.

    Returns
    -------
    bands : (rows, columns) array of bool
    """
    bands = np.zeros(film.shape, bool)
    for turns in range(4):
        edge = np.rot90(film, turns)[::3, :45]
        fall = np.sort(edge[:, :-3] - edge[:, 3:], axis=0)[len(edge) // 3]
        level = np.sort(edge[:, :-3], axis=0)[len(edge) // 3]
        cliffs = np.flatnonzero((fall > 0.15) & (level > 0.8))
        if len(cliffs):
            np.rot90(bands, turns)[:, : cliffs[-1] + 2] = True
    return bands


def breast_core(film: np.ndarray) -> np.ndarray:
    """Find the largest object that is clearly brighter than air, and too thick to be a label.

    Parameters
    ----------
    film : (rows, columns) array
        The image on 1 mm pixels, with air at 0 and typical tissue at 1.

    Returns
    -------
    core : (rows, columns) array of bool
    """
    core = _largest(opened(film > 0.3, 13))
    if core.sum() < SMALLEST_BREAST_MM2:
        raise InputError("no breast found: nothing bright is large enough (check the pixel size)")
    return core


def grow_to_skin(film: np.ndarray, core: np.ndarray) -> np.ndarray:
    """Grow the core into the dim rim of fat and skin, but into no label that lies against it.

    Parameters
    ----------
    film : (rows, columns) array
        The image on 1 mm pixels, with air at 0 and typical tissue at 1.
    core : (rows, columns) array of bool
        From `breast_core`.

    Returns
    -------
    mask : (rows, columns) array of bool
    """
    above_air = film - _haze(film, core)
    body = _largest(opened(above_air > 0.08, 15) | core)
    pieces, _ = ndimage.label(film > 0.3)
    foreign = (film > 0.6) & (pieces != pieces[core][0]) & ~body
    rim = dilated(body, 25) & (above_air > 0.03) & ~dilated(foreign, 5)
    return filled(_largest(opened(rim, 7) | core))


def breast_mask(film: np.ndarray, greys: tuple[float, float] | None = None) -> np.ndarray:
    """Segment the breast out to its skin line, without labels, tape or scanner bands.

    Parameters
    ----------
    film : (rows, columns) array
        The image on 1 mm pixels.
    greys : (float, float), optional
        The result of `air_and_tissue(film)`, if it is already known.

    Returns
    -------
    mask : (rows, columns) array of bool
    """
    air, tissue = greys or air_and_tissue(film)
    film = (film - air) / (tissue - air)
    film[scanner_bands(film)] = 0
    mask = grow_to_skin(film, breast_core(film))
    _check_is_breast(film, mask)
    return mask


def bounding_box(mask: np.ndarray) -> tuple[slice, slice]:
    """Find the rows and columns that hold a mask.

    Parameters
    ----------
    mask : (rows, columns) array of bool
        It must not be empty.

    Returns
    -------
    rows, columns : slice
    """
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _check_is_breast(film: np.ndarray, mask: np.ndarray) -> None:
    roughness, inside = np.hypot(*np.gradient(film[::2, ::2])), mask[::2, ::2]
    if inside[bounding_box(inside)].mean() > 0.98:
        raise InputError("no breast found: the bright region has no curved skin line")
    if np.median(roughness[~inside]) > 0.8 * np.median(roughness[inside]) + 0.012:
        raise InputError("no breast found: there is no smooth dark air")


def _haze(film: np.ndarray, core: np.ndarray) -> np.ndarray:
    """The grey of the air in each column: scanners leave streaks, and glare near the chest wall."""
    is_air = ~dilated(core, 11) & (np.abs(film) < 0.3)
    ordered = np.sort(np.where(is_air, film, np.inf), axis=0)
    counts = is_air.sum(axis=0)
    known = np.flatnonzero(counts >= 15)
    if not len(known):
        return np.zeros(film.shape[1])
    return np.interp(np.arange(film.shape[1]), known, ordered[counts[known] // 3, known]).clip(0)


def _largest(mask: np.ndarray) -> np.ndarray:
    pieces, count = ndimage.label(mask, EIGHT_CONNECTED)
    return pieces == np.bincount(pieces[mask]).argmax() if count > 1 else mask
