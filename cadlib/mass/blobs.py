"""Candidates: bright, roughly round places of any size. Taught in notebook 11."""

import numpy as np

from cadlib.detection import Gate
from cadlib.filters import local_maxima
from cadlib.mass.rays import nearest
from cadlib.mass.tissue import BLURS_MM, PIXEL_MM, blur, hessian

RADII_MM = 3 * 2 ** (np.arange(7) / 2)


def blobness(tissue: np.ndarray, ridge_penalty: float) -> np.ndarray:
    """One map per radius in `RADII_MM`, on a grid half as fine: σ² (−mean − penalty · |part|).

    With no penalty this is the Laplacian of Gaussian, which peaks on a disc of radius σ√2 but also
    likes ridges. With a penalty of 1 it is the weaker curvature, which is zero on a ridge.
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
    """Rows of (x, y, radius in mm, strength), strongest first: peaks over place and size."""
    allowed = mask[::2, ::2].copy()
    allowed[:, :2] = allowed[:, 2:3]  # a mass cut by the chest wall peaks on the wall itself
    peaks = local_maxima(maps) & allowed & (maps > 0)
    where = np.argwhere(peaks)[np.argsort(-maps[peaks], kind="stable")[:count]]
    # A parabola through each peak frees it from the grid, so a resampled film gives the same one.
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
    """The tests that `region` faced on its way to holding one of the `count` `blobs`."""
    rows, columns = np.nonzero(region)
    peak = float(maps[:, rows // 2, columns // 2].max())
    needed = float(blobs[-1, 3]) if len(blobs) == count else 0.0
    text = f"Its blobness reaches {peak:.2f}, and a candidate on this film needs {needed:.2f}."
    strong = Gate("blobness", peak >= needed and peak > 0, peak, needed, text)

    x, y, _, strength = strongest_blobs(maps, mask, maps.size).T
    own = float(strength[nearest(region, (y, x))].max(initial=0))
    text = f"Its best peak of blobness is {own:.2f}, and a candidate needs {needed:.2f}."
    if not own:
        text = "Blobness has no peak inside it: it lies on the slope of something brighter."
    return [strong, Gate("blobs", own >= needed and own > 0, own, needed, text)]
