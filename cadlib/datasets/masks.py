"""Lesions drawn as mask pictures, turned into outlines in the image's own pixels."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cadlib.io import read_pixels
from cadlib.io.checks import naming, same_proportions
from cadlib.mammogram import InputError, Mammogram

SAME_LESION_MM = 5.0
_MOST_LABELS = 8
_MOST_PIECES = 2000


def rescale(points: np.ndarray, old: tuple[int, ...], new: tuple[int, ...]) -> np.ndarray:
    """Move (x, y) points from a picture of shape `old` to the same picture at shape `new`."""
    return (points + 0.5) * np.divide(new, old)[::-1] - 0.5


def fitted(outline: ArrayLike, drawn_on: tuple[int, int] | None, image: Mammogram) -> list:
    """An outline that was drawn on a picture of another shape, if given, cut to the image."""
    shape = image.pixels.shape
    if not same_proportions(shape, drawn_on or shape):
        raise InputError("is cropped or stretched, so its overlay does not fit it")
    points = rescale(np.asarray(outline), drawn_on or shape, shape)
    inside = points.clip(0, (shape[1] - 1, shape[0] - 1))
    touches = (np.abs(inside - points) <= 1).all(axis=1).any()  # if not, it will be refused
    return [inside if touches else points]


def from_mask(mask: Path | None, outline: np.ndarray | None, image: Mammogram) -> list:
    """The outlines in a mask file or, without one, the outline that is given."""
    with naming(f"its mask {mask and mask.name}"):
        return mask_outlines(read_pixels(mask), image) if mask else [outline]


def mask_outlines(mask: np.ndarray, image: Mammogram) -> list[np.ndarray]:
    """One outline per lesion in the mask, largest first.

    Pieces within 5 mm of each other, such as the specks of a cluster, are one lesion, outlined by
    their convex hull. The mask may be a rescaled copy of the image's grid.
    """
    from scipy import ndimage
    from scipy.spatial import ConvexHull
    from skimage.measure import find_contours

    shape = image.pixels.shape
    if not same_proportions(mask.shape, shape):
        sizes = f"{mask.shape[1]} x {mask.shape[0]} pixels, and the image {shape[1]} x {shape[0]}"
        raise InputError(f"does not fit the image: it has {sizes}")
    labels, count = ndimage.label(_marked(mask), np.ones((3, 3)))
    if count > _MOST_PIECES:
        raise InputError(f"has {count} separate pieces, over the limit of {_MOST_PIECES}")
    edges, areas = [], np.zeros(count)
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels)):
        piece = np.pad(ndimage.binary_fill_holes(labels[rows, columns] == number + 1), 1)
        edge = max(find_contours(piece, 0.5, fully_connected="high"), key=len)[:-1, ::-1]
        edges.append(rescale(edge + (columns.start - 1, rows.start - 1), mask.shape, shape))
        areas[number] = piece.sum()

    groups = _group([edge * image.mm_per_xy for edge in edges])
    areas = np.bincount(groups, areas)
    outlines = []
    # A stray dot far from the lesion is a slip of the pen, not a second lesion.
    for group in np.argsort(-areas)[: np.sum(areas >= 0.01 * areas.max())]:
        members = np.flatnonzero(groups == group)
        points = np.vstack([edges[member] for member in members])
        outlines.append(points if len(members) == 1 else points[ConvexHull(points).vertices])
    return outlines


def is_mask(picture: np.ndarray) -> bool:
    """Whether a picture has only a few grey levels, or is nearly all black or white, as in JPEG."""
    low, high = float(picture.min()), float(picture.max())
    middle = (picture > low + 0.2 * (high - low)) & (picture < high - 0.2 * (high - low))
    return middle.mean() < 0.02 or _is_labelled(picture)


def _is_labelled(mask: np.ndarray) -> bool:
    return len(np.unique(mask[mask > mask.min()])) <= _MOST_LABELS


def _marked(mask: np.ndarray) -> np.ndarray:
    low, high = float(mask.min()), float(mask.max())
    if low == high:
        raise InputError("is blank, so it marks nothing")
    if not is_mask(mask):
        raise InputError("is a grey picture, not a mask")
    marked = mask > low + (0.1 if _is_labelled(mask) else 0.5) * (high - low)
    if marked.mean() > 0.75:
        raise InputError("marks nearly the whole image; a lesion must be white on black")
    return marked


def _group(edges_mm: list[np.ndarray]) -> np.ndarray:
    """A group number for each edge, shared by those whose bounding boxes are close."""
    from scipy.sparse.csgraph import connected_components

    low = np.array([edge.min(axis=0) for edge in edges_mm])
    high = np.array([edge.max(axis=0) for edge in edges_mm])
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).clip(0)
    return connected_components(np.linalg.norm(gaps, axis=2) <= SAME_LESION_MM)[1]
