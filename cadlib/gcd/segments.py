"""From alarm pixels to alarm segments (§2.2, step 2). Taught in notebook 04."""

from typing import Any

import numpy as np
from scipy import ndimage

from cadlib.filters import contours, filled, opened

MIN_PIXELS = 9
#: The morphological opening of step 2, which removes thin strands of alarm pixels.
open_square = opened


def label_segments(alarms: np.ndarray, min_pixels: int = MIN_PIXELS) -> np.ndarray:
    """Fill holes, and number the 4-connected groups of alarms (connected-component labelling).

    Parameters
    ----------
    alarms : (rows, columns) array of bool
    min_pixels : int
        Smaller groups are dropped.

    Returns
    -------
    segments : (rows, columns) array of int32
        0 outside, then 1, 2, and so on.
    """
    groups, _ = ndimage.label(filled(alarms))
    kept = np.bincount(groups.ravel()) >= min_pixels
    kept[0] = False
    return (np.cumsum(kept, dtype=np.int32) * kept).take(groups)


def measure_segments(segments: np.ndarray, pixel_mm: float) -> dict[str, Any]:
    """Measure the position and size of each segment.

    Parameters
    ----------
    segments : (rows, columns) array of int
        From `label_segments`, so that no two touch and none has a hole.
    pixel_mm : float
        The side of a pixel, in mm.

    Returns
    -------
    columns : dict
        For each segment, its centroid `x` and `y` and its (n, 2) `outline`, in pixels, and
        `radius_mm`, the radius of a disc of the same area.
    """
    inside = segments > 0
    rows, columns = np.divmod(np.flatnonzero(inside), segments.shape[1])
    areas, x, y = (np.bincount(segments[inside] - 1, sums) for sums in (None, columns, rows))
    # Just above 0.5, segments that meet at a corner stay apart, and a point rounds into its own.
    outlines = contours(inside, 0.501)
    outlines.sort(key=lambda outline: segments[round(outline[0, 1]), round(outline[0, 0])])
    radii = np.sqrt(areas / np.pi) * pixel_mm
    return {"x": x / areas, "y": y / areas, "radius_mm": radii, "outline": outlines}
