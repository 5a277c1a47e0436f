"""Which marks hit which lesions. Taught in notebook 07.

A table of marks has a centre, `x` and `y`, and a shape: an `outline`, or else a box from `x0`,
`y0` to `x1`, `y1`, or else a circle of `radius_mm`. Positions are in the file's pixels.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from skimage.measure import points_in_poly

from cadlib.evaluation.truth import Truth
from cadlib.mammogram import Lesion, Mammogram

HIT_DISTANCE_MM = 5.0
BOX = ["x0", "y0", "x1", "y1"]
_CELLS = 40  # areas are counted on a grid with this many cells along each side of a lesion's box
_GRID = (np.indices((_CELLS, _CELLS)).reshape(2, -1) + 0.5) / _CELLS

type Marks = pd.DataFrame | Mapping[str, np.ndarray]


def hits(points: ArrayLike, lesion: Lesion, mm_per_xy: ArrayLike) -> np.ndarray:
    """Apply the default hit rule: inside the outline, or within 5 mm of the middle of its box.

    Parameters
    ----------
    points : (n, 2) array
        The (x, y) of each mark's centre, in pixels.
    lesion : Lesion
    mm_per_xy : (2,) array
        The width and height of a pixel, in mm.

    Returns
    -------
    hit : (n,) array of bool

    Examples
    --------
    >>> lesion = Lesion.box("mass", 100, 100, 110, 110)
    >>> hits([[105, 105], [130, 105], [131, 105]], lesion, mm_per_xy=(0.2, 0.2)).tolist()
    [True, True, False]
    """
    xy = np.asarray(points, float).reshape(-1, 2)
    if not np.isfinite(xy).all():
        raise ValueError(f"points must be numbers, got {xy[~np.isfinite(xy).all(axis=1)][0]}")
    distance_mm = np.hypot(*((xy - lesion.centre) * np.asarray(mm_per_xy)).T)
    return (distance_mm <= HIT_DISTANCE_MM + 1e-9) | _inside(xy, np.asarray(lesion.outline))


def overlap_ratios(table: Marks, lesion: Lesion, mm_per_xy: ArrayLike) -> np.ndarray:
    """Measure the share of a lesion's area that each mark covers (Zheng 2010, Eq. 9c).

    Parameters
    ----------
    table : DataFrame
        A row for each of n marks.
    lesion : Lesion
    mm_per_xy : (2,) array
        The width and height of a pixel, in mm.

    Returns
    -------
    ratios : (n,) array of float, from 0 to 1
    """
    outline, (starts, ends) = np.asarray(lesion.outline), _corners(table, mm_per_xy)
    low, high = outline.min(axis=0), outline.max(axis=0)
    is_box = ((outline == low) | (outline == high)).all() and len(set(map(tuple, outline))) == 4
    if is_box and "x0" in table:
        shared = (np.minimum(ends, high) - np.maximum(starts, low)).clip(0).prod(axis=1)
        return shared / (high - low).prod()  # two boxes need no grid
    grid = low[:, None] + _GRID * (high - low)[:, None]
    inside = grid.compress(_inside(grid.T, outline), axis=1)
    points = inside if inside.size else outline.T  # a lesion of one or two points has no area
    half_cell = np.maximum((high - low) / _CELLS / 2, 1e-6)[:, None]
    ratios, segments = np.zeros(len(starts)), _segments(table)
    for i in np.flatnonzero(((starts <= high) & (ends >= low)).all(axis=1)).tolist():
        start, end = starts[i, :, None], ends[i, :, None]
        if i in segments:
            covered = _inside(points.T, segments[i])
        elif "x0" in table:  # a box can cover part of a cell
            sides = np.minimum(end, points + half_cell) - np.maximum(start, points - half_cell)
            covered = np.multiply(*(np.maximum(sides, 0) / half_cell / 2))
        else:
            offsets_mm = (points - (start + end) / 2) * np.reshape(mm_per_xy, (2, 1))
            covered = (offsets_mm**2).sum(axis=0) <= np.asarray(table["radius_mm"])[i] ** 2
        ratios[i] = covered.mean()
    return ratios


def box_iou(table: Marks, lesion: Lesion, mm_per_xy: ArrayLike) -> np.ndarray:
    """Measure the intersection over union (IoU) of each mark's bounding box with a lesion's.

    Parameters and result are as for `overlap_ratios`.

    Examples
    --------
    >>> half = pd.DataFrame({"x0": [0], "y0": [0], "x1": [10], "y1": [5]})
    >>> box_iou(half, Lesion.box("mass", 0, 0, 10, 10), (1, 1)).tolist()
    [0.5]
    """
    outline, (starts, ends) = np.asarray(lesion.outline), _corners(table, mm_per_xy)
    low, high = outline.min(axis=0), outline.max(axis=0)
    shared = (np.minimum(ends, high) - np.maximum(starts, low)).clip(0).prod(axis=1)
    union = (ends - starts).prod(axis=1) + (high - low).prod() - shared
    return shared / np.maximum(union, 1e-12)


def match(
    table: Marks, lesions: Sequence[Lesion], mm_per_xy: ArrayLike, hit_rule: str = "near"
) -> np.ndarray:
    """Decide which of one image's marks hit which of its lesions.

    Parameters
    ----------
    table : DataFrame
        A row for each of n marks.
    lesions : sequence of Lesion
    mm_per_xy : (2,) array
        The width and height of a pixel, in mm.
    hit_rule : str
        As for `Protocol`.

    Returns
    -------
    hit : (len(lesions), n) array of bool
    """
    points = np.column_stack([table["x"], table["y"]])
    hit = np.zeros((len(lesions), len(points)), bool)
    for row, lesion in zip(hit, lesions, strict=True):
        if hit_rule == "centre":
            row[:] = _inside(points, np.asarray(lesion.outline))
        elif hit_rule.startswith("iou:"):
            row[:] = box_iou(table, lesion, mm_per_xy) >= float(hit_rule[4:]) - 1e-9
        else:
            row[:] = hits(points, lesion, mm_per_xy)
        if hit_rule == "overlap":
            row |= overlap_ratios(table, lesion, mm_per_xy) > 1e-9
    return hit


def label(
    table: pd.DataFrame, film: Truth | Mammogram, kind: str, pathology: str | None = None
) -> pd.DataFrame:
    """Give one image's candidates the labels that a detector learns from.

    Parameters
    ----------
    table : DataFrame
        A row for each candidate.
    film : Mammogram or Truth
    kind, pathology : str
        The lesions that are targets, as for `Protocol`.

    Returns
    -------
    labelled : DataFrame
        A copy with the columns `target` (it hits a target), `on_lesion` (it hits or overlaps any
        lesion, so it is not normal tissue), `overlap` (its best overlap ratio with a target), and
        the `lesion_kind` and `lesion_pathology` of the lesion that it hits, targets first.
    """
    hit = match(table, film.lesions, film.mm_per_xy)
    ratios = [overlap_ratios(table, lesion, film.mm_per_xy) for lesion in film.lesions]
    overlap = np.reshape(ratios, hit.shape)
    is_target = np.array([x.is_target(kind, pathology) for x in film.lesions], bool)
    kinds, pathologies = np.full((2, len(table)), "", object)
    for index in np.argsort(is_target, kind="stable"):
        kinds[hit[index]] = film.lesions[index].kind
        pathologies[hit[index]] = film.lesions[index].pathology
    return table.assign(
        target=hit[is_target].any(axis=0),
        on_lesion=(hit | (overlap > 0)).any(axis=0),
        overlap=overlap[is_target].max(axis=0, initial=0),
        lesion_kind=kinds,
        lesion_pathology=pathologies,
    )


def _segments(table: Marks) -> dict[int, np.ndarray]:
    """The outlines of the marks that have one, by position."""
    return {i: x for i, x in enumerate(table.get("outline", ())) if np.ndim(x) == 2}


def _corners(table: Marks, mm_per_xy: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The top left and the bottom right (x, y) of each mark's bounding box."""
    if "x0" in table:
        boxes = np.column_stack([table[name] for name in BOX]).astype(float)
    else:
        centres = np.column_stack([table["x"], table["y"]])
        reach = np.reshape(table.get("radius_mm", 0), (-1, 1)) / np.asarray(mm_per_xy)
        boxes = np.hstack([centres - reach, centres + reach])
    for i, segment in _segments(table).items():
        boxes[i] = *segment.min(axis=0), *segment.max(axis=0)
    return boxes[:, :2], boxes[:, 2:]


def _inside(points: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    # The box test spares the slow polygon test for most points.
    (x, y), (x0, y0), (x1, y1) = points.T, polygon.min(axis=0), polygon.max(axis=0)
    inside = (x >= x0) & (x <= x1) & (y >= y0) & (y <= y1) & (len(polygon) >= 3)
    if inside.any():
        inside[inside] = points_in_poly(points.compress(inside, axis=0), polygon)
    return inside
