"""Count for less the calcium that is typically benign by its shape. Taught in notebook 12.

The classifier sees a few millimetres round a peak. At that range, a grain in the wall of an artery
looks like a microcalcification. These steps look further.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from cadlib import filters
from cadlib.breast import resample
from cadlib.calc.spots import PIXEL_MM

#: A peak's weight starts to fall at the first of each pair of values, and is lowest at the second.
TRAIL_RANGE, BULK_RANGE = (0.15, 0.28), (25, 45)
MOST_EXAMINED = 500  # the other peaks have too little evidence to matter
_TURNS = np.exp(2j * np.pi * np.arange(24) / 24)[:, None]
_ALONG_MM, _ASIDE_MM = np.arange(1.5, 10), 3


def benign_weight(
    maps: tuple[np.ndarray, ...],
    peaks: np.ndarray,
    evidence: np.ndarray,
    settings: tuple[float, float, float],
) -> np.ndarray:
    """False-positive reduction by shape: the product of three weights for each peak.

    Parameters
    ----------
    maps : tuple of four (rows, columns) arrays
        The strength, the blurred grey, the noise and the search area.
    peaks : (n, 2) array of int
        The (x, y) of each peak.
    evidence : (n,) array
        From `clusters.spot_evidence`.
    settings : (vessel_weight, coarse_weight, merge_mm)
        The weight at the highest `trail`, the weight at the highest `bulk`, and the distance for
        `own_share`. The settings (1, 1, 0) give every peak a weight of 1.

    Returns
    -------
    weight : (n,) array
        From 0 to 1.
    """
    (strength, grey, noise, area), (vessel_weight, coarse_weight, merge_mm) = maps, settings
    weight, best = np.ones(len(peaks)), np.argsort(-evidence, kind="stable")[:MOST_EXAMINED]
    weight[best] = own_share(peaks[best], evidence[best], merge_mm)
    weight[best] *= np.interp(trail(strength, area, peaks[best]), TRAIL_RANGE, [1, vessel_weight])
    weight[best] *= np.interp(bulk(grey, noise, area, peaks[best]), BULK_RANGE, [1, coarse_weight])
    return weight


def trail(strength: np.ndarray, area: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Measure how far a narrow band of mottled tissue runs through each peak.

    Vascular calcification is such a band. Along 24 rays of 10 mm, the mottle m on the ray is
    compared with the mottle s on its busier side, 3 mm away, as (m - s) / (m + s + 0.3). A cluster
    scores little, since it is either short or wide. Each ray is averaged with the best ray that
    continues it within 45°, and the best pair is kept.

    Parameters
    ----------
    strength : (rows, columns) array
        Contrast in units of noise.
    area : (rows, columns) array of bool
        The search area.
    peaks : (n, 2) array of int
        The (x, y) of each peak.

    Returns
    -------
    trail : (n,) array
        About 0.1 in a cluster, and 0.25 or more on a calcified artery.
    """
    rows, columns = np.array(area.shape) // 2
    mottle = resample((np.abs(strength) - 1).clip(0, 3) * area, (rows, columns))
    mottle = filters.blur(mottle, 0.6, 2 * PIXEL_MM)
    centres = (peaks @ [columns / area.shape[1], 1j * rows / area.shape[0]])[:, None, None]

    def on_rays(aside_mm: float) -> np.ndarray:
        at = centres + (_ALONG_MM + 1j * aside_mm) * _TURNS / (2 * PIXEL_MM)
        y, x = at.imag.astype(int).clip(0, rows - 1), at.real.astype(int).clip(0, columns - 1)
        return mottle[y, x]

    middle, side = on_rays(0), np.maximum(on_rays(_ASIDE_MM), on_rays(-_ASIDE_MM))
    rays = ((middle - side) / (middle + side + 0.3)).mean(axis=2)
    onward = np.roll(ndimage.maximum_filter1d(rays, 7, axis=1, mode="wrap"), 12, axis=1)
    return (rays + onward).max(axis=1) / 2


def bulk(grey: np.ndarray, noise: np.ndarray, area: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Measure the brightest solid object, 1 to 4 mm wide, within about 3 mm of each peak.

    Coarse, rim and large rod-like calcifications are such objects. Blurring has already dimmed any
    microcalcification, and a white top-hat filter removes whatever is wider than 4 mm.

    Parameters
    ----------
    grey : (rows, columns) array
        The image, blurred by `spots.SURROUND_MM`.
    noise : (rows, columns) array
        From `spots.local_noise`. Only its median is used, because much calcium raises the noise
        at its own grey level.
    area : (rows, columns) array of bool
        The search area.
    peaks : (n, 2) array of int
        The (x, y) of each peak.

    Returns
    -------
    bulk : (n,) array
        The object's contrast, in units of the image's usual noise.
    """
    solid = ndimage.white_tophat(grey[::3, ::3], 7) * area[::3, ::3]
    return filters.patches(solid, peaks // 3, 5).max(axis=1) / np.median(noise[area][::9])


def own_share(peaks: np.ndarray, evidence: np.ndarray, merge_mm: float) -> np.ndarray:
    """Share one object's evidence among its peaks, so that a ring or a rod counts only once.

    Parameters
    ----------
    peaks : (n, 2) array of int
        The (x, y) of each peak.
    evidence : (n,) array
        Each peak's evidence.
    merge_mm : float
        Two peaks at this distance are half merged; at 1.5 times it, they are separate.

    Returns
    -------
    share : (n,) array
        1 for a peak that stands alone, and 1/k for each of k equal peaks that touch.
    """
    touching = (1.5 - cdist(peaks, peaks) * PIXEL_MM / max(merge_mm, 1e-9)).clip(0, 1)
    return (evidence + 1e-12) / (touching @ evidence + 1e-12)
