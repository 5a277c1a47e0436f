"""Candidate detection: bright, roughly round places of any size. Taught in notebook 11."""

import numpy as np

from cadlib.detection import Gate
from cadlib.filters import local_maxima
from cadlib.mass.rays import nearest
from cadlib.mass.tissue import BLURS_MM, PIXEL_MM, blur, hessian

RADII_MM = 3 * 2 ** (np.arange(7) / 2)


def blobness(tissue: np.ndarray, ridge_penalty: float) -> np.ndarray:
    """Filter for blobs at seven scales, with scale-normalised Hessian eigenvalues.

        b = σ² (-mean - ridge_penalty |part|),  with mean and part from `tissue.hessian`

    With no penalty this is the Laplacian of Gaussian, which peaks on a disc of radius σ√2 but also
    responds to ridges. With a penalty of 1 it is the weaker curvature, which is 0 on a ridge.

    Parameters
    ----------
    tissue : (3, rows, columns) array
        The layers from `tissue.normalise`, finest first.
    ridge_penalty : float
        From 0 to 1.

    Returns
    -------
    maps : (7, rows / 2, columns / 2) array
        One map for each of `RADII_MM`, on 1 mm pixels, in units of texture.
    """
    pixel_mm = 2 * PIXEL_MM
    smooth, done = tissue[1, ::2, ::2], BLURS_MM[1]
    maps = []
    for sigma in (RADII_MM / np.sqrt(2)).tolist():
        smooth, done = blur(smooth, np.sqrt(sigma**2 - done**2), pixel_mm), sigma
        mean, part = hessian(smooth)
        maps.append((sigma / pixel_mm) ** 2 * (-mean - ridge_penalty * np.abs(part)))
    return np.array(maps)


def strongest_blobs(maps: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    """Find the scale-space extrema: the peaks of blobness over both place and size.

    Parameters
    ----------
    maps : (7, rows / 2, columns / 2) array
        From `blobness`.
    mask : (rows, columns) array of bool
        The breast.
    count : int
        The most candidates to keep.

    Returns
    -------
    blobs : (n, 4) array
        Rows of x and y in working pixels, radius in mm, and strength. The strongest is first.
    """
    allowed = mask[::2, ::2].copy()
    allowed[:, :2] = allowed[:, 2:3]  # a mass cut by the chest wall peaks on the wall itself
    peaks = local_maxima(maps) & allowed & (maps > 0)
    where = np.argwhere(peaks)[np.argsort(-maps[peaks], kind="stable")[:count]]
    # A parabola through each peak frees it from the grid, so resampling does not move it.
    padded, top = np.pad(maps, 1, mode="reflect"), maps[tuple(where.T)]
    exact = where.astype(float)
    for axis, step in enumerate(np.eye(3, dtype=int)):
        before, after = (padded[tuple((where + 1 + side * step).T)] for side in (-1, 1))
        exact[:, axis] += (after - before) / np.maximum(4 * top - 2 * before - 2 * after, 1e-9)
    size, y, x = np.maximum(exact, 0).T
    return np.column_stack([2 * x.clip(2), 2 * y, RADII_MM[0] * 2 ** (size / 2), top])


def blob_gates(
    maps: np.ndarray, blobs: np.ndarray, count: int, mask: np.ndarray, region: np.ndarray
) -> list[Gate]:
    """List the tests that a region faced on its way to holding a candidate.

    Parameters
    ----------
    maps : (7, rows / 2, columns / 2) array
        From `blobness`.
    blobs : (n, 4) array
        From `blobs.strongest_blobs`.
    count : int
        The most candidates that were kept.
    mask : (rows, columns) array of bool
        The breast.
    region : (rows, columns) array of bool

    Returns
    -------
    gates : list of Gate
        Whether its blobness was high enough, and whether it held a high enough peak.
    """
    rows, columns = np.nonzero(region)
    peak = float(maps[:, rows // 2, columns // 2].max())
    needed = float(blobs[-1, 3]) if len(blobs) == count else 0.0
    text = f"Its blobness reaches {peak:.2f}, and a candidate on this image needs {needed:.2f}."
    strong = Gate("blobness", peak >= needed and peak > 0, peak, needed, text)

    x, y, _, strength = strongest_blobs(maps, mask, maps.size).T
    own = float(strength[nearest(region, (y, x))].max(initial=0))
    text = f"Its best peak of blobness is {own:.2f}, and a candidate needs {needed:.2f}."
    if not own:
        text = "Blobness has no peak inside it: it lies on the slope of something brighter."
    return [strong, Gate("blobs", own >= needed and own > 0, own, needed, text)]
