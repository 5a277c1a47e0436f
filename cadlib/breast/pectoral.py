"""The pectoral muscle: the bright wedge in an oblique view's top corner. Taught in notebook 02."""

import numpy as np
from scipy import ndimage

from cadlib.breast.preparation import Breast
from cadlib.breast.region import bounding_box
from cadlib.breast.resampling import resample
from cadlib.filters import eroded
from cadlib.mammogram import InputError

ANGLES = np.radians(np.arange(6, 56, 2, dtype=np.float32))  # of the muscle's edge, from upright
WIDTHS_MM = np.arange(8, 120, 1.5, dtype=np.float32)  # of the muscle, along the top of the breast
LEAST_EVIDENCE = {"MLO": 1.5, "": 2.3}
UPSIDE_DOWN_LEAD = 2.5  # more evidence at the bottom than any upright MLO view has shown
BEND_MM = 6


def pectoral_muscle(breast: Breast, view: str = "") -> np.ndarray:
    """Segment the pectoral muscle.

    The best straight edge that cuts off the top-left corner is found first, as in a Hough
    transform, and then allowed to bend.

    Parameters
    ----------
    breast : Breast
    view : str
        "CC" gives an empty mask. "MLO" accepts a faint edge. Any other view, or none, needs a
        clear one.

    Returns
    -------
    muscle : (rows, columns) array of bool
        On the pixels of `breast`. It is empty when no muscle is seen.

    Raises
    ------
    InputError
        When an MLO view shows no muscle at the top and a clear one at the bottom.
    """
    muscle = np.zeros_like(breast.mask)
    if view.upper() == "CC":
        return muscle
    box = bounding_box(breast.mask)
    size = np.array(breast.mask[box].shape)
    shape = tuple(np.maximum(np.rint(size * breast.pixel_mm), 2).astype(int))
    inside = resample(breast.mask[box], shape) > 0.5
    film = resample(breast.pixels[box], shape)
    width, angle, evidence = _best_line(slopes := _slopes(film, inside), inside)
    if evidence < LEAST_EVIDENCE.get(view.upper(), LEAST_EVIDENCE[""]):
        if view.upper() == "MLO":
            _check_is_not_upside_down(film[::-1], inside[::-1], evidence)
        return muscle
    edge = _bent_edge(slopes, width, angle)
    row_centres = (np.arange(size[0]) + 0.5) * shape[0] / size[0] - 0.5
    widths = (np.interp(row_centres, np.arange(len(edge)), edge) + 0.5) * size[1] / shape[1]
    muscle[box] = np.arange(size[1]) + 0.5 < widths[:, None]
    return muscle & breast.mask


def _check_is_not_upside_down(flipped: np.ndarray, inside: np.ndarray, evidence: float) -> None:
    if _best_line(_slopes(flipped, inside), inside)[2] > evidence + UPSIDE_DOWN_LEAD:
        raise InputError("this MLO view is upside down: its pectoral muscle is at the bottom")


def _slopes(film: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How fast the image darkens (down, right) per mm, at sharp edges off the skin."""
    film = ndimage.gaussian_filter(film, 1.2)
    slopes = -np.array(np.gradient(film))
    slopes -= 0.7 * ndimage.uniform_filter(slopes, (1, 15, 15))  # the breast thins everywhere
    clear = eroded(np.pad(inside, ((4, 0), (3, 0)), "edge"), 13)[4:, 3:]
    return slopes * clear


def _support(slopes: np.ndarray, x: np.ndarray, y: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """0 to 1 where the image darkens across an edge at this angle, and below 0 elsewhere."""
    columns = np.rint(x).astype(np.int32).clip(0, slopes.shape[2] - 1)
    down, right = slopes.reshape(2, -1).take(y * slopes.shape[2] + columns, axis=1)
    cos, sin = np.cos(angle), np.sin(angle)
    across, along = right * cos + down * sin, down * cos - right * sin
    clean = across - np.abs(along)
    return (clean / (np.abs(clean) + 0.008)).clip(-0.2)


def _best_line(slopes: np.ndarray, inside: np.ndarray) -> tuple[float, float, float]:
    """The width and angle of the best-supported straight edge, and the evidence for it."""
    y = np.arange(0, int(0.85 * slopes.shape[1]), 2, dtype=np.int32)
    x = WIDTHS_MM[:, None] - y.astype(np.float32) * np.tan(ANGLES)[:, None, None]
    # An edge must start inside the breast, and come back to the chest wall.
    widest = inside[:10].sum(axis=1).max() + 10
    angles, widths = np.nonzero((widest >= WIDTHS_MM) & (x[..., -1] <= 10))
    x = x[angles, widths]
    on_film = x >= 0
    lengths = np.count_nonzero(on_film, axis=1)
    rows, directions = np.broadcast_to(y, x.shape)[on_film], ANGLES[angles].repeat(lengths)
    support = _support(slopes, x[on_film], rows, directions)
    evidence = np.add.reduceat(support, lengths.cumsum() - lengths) * 2 / np.sqrt(2 * lengths + 20)
    best = evidence.argmax()
    return float(WIDTHS_MM[widths[best]]), float(ANGLES[angles[best]]), float(evidence[best])


def _bent_edge(slopes: np.ndarray, width: float, angle: float) -> np.ndarray:
    """The edge's column in each row: a parabola through the best support near the line."""
    y = np.arange(slopes.shape[1])
    line = width - y * np.tan(angle)
    rows = y[line > 0]
    offsets = np.arange(-BEND_MM, BEND_MM + 1)
    support = _support(slopes, line[rows, None] + offsets, rows[:, None], np.array(angle))
    support = ndimage.gaussian_filter1d(support, 4, axis=0) * np.exp(
        -((offsets / BEND_MM) ** 2) / 2
    )
    trust = support.max(axis=1).clip(0.01)
    found = np.where(trust > 0.1, offsets[support.argmax(axis=1)], 0)
    bend = np.polynomial.Polynomial.fit(rows, found, 2, w=trust)
    return line + bend(y.clip(0, rows[-1])).clip(-BEND_MM, BEND_MM)
