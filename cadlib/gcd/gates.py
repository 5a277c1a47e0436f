"""Which of GCD's steps lost a lesion, and by how much. Used in notebook 13."""

import numpy as np
from scipy.ndimage import label

from cadlib.detection import Gate
from cadlib.gcd.segments import label_segments
from cadlib.gcd.specks import FEWEST_SPECKS, GROUP_MM
from cadlib.steps import Steps


def segmentation_gates(
    steps: Steps,
    region: np.ndarray,
    pixel_mm: float,
    votes_needed: int,
    opening: int,
    min_pixels: int,
) -> list[Gate]:
    """List the tests that a region faced on its way to being a segment.

    Parameters
    ----------
    steps : Steps
        Those of a GCD detection.
    region : (rows, columns) array of bool
        On the grid of the alarms.
    pixel_mm : float
        The spacing of that grid, in mm.
    votes_needed : int
    opening, min_pixels : int
        The side of the opening's square, and the smallest segment, in pixels of that grid.

    Returns
    -------
    gates : list of Gate
        In the order in which they were applied.
    """
    region = region & steps["search area"]
    area = region.sum() * pixel_mm**2
    text = f"{area:.0f} mm² of it lies in the part of the breast that is searched."
    gates = [Gate("search area", bool(area), area, 0, text)]
    if not area:
        return gates

    peak, needed = float(steps["filtered"][0][region].max()), float(steps["thresholds"][0])
    votes = int(steps["votes"][region].max())
    text = f"In band 1 it peaks at {peak:.1f}, against a threshold of {needed:.1f}."
    # With a low enough bar, the other two bands can raise an alarm without band 1.
    gates.append(Gate("filtered", peak > needed or votes >= votes_needed, peak, needed, text))
    text = f"Its best pixel has {votes} votes, and an alarm needs {votes_needed}."
    gates.append(Gate("votes", votes >= votes_needed, votes, votes_needed, text))

    width, least = _widest_square(steps["alarms"], region) * pixel_mm, opening * pixel_mm
    text = f"Its alarms are {width:.1f} mm thick, and the opening keeps those of {least:.1f} mm."
    gates.append(Gate("opened", width >= least, width, least, text))

    if "clusters" in steps:
        most = int(label((steps["opened"] & region), np.ones((3, 3)))[1])
        kept = bool((steps["clusters"] & region).any())
        rule = f"a cluster is {FEWEST_SPECKS} with gaps under {GROUP_MM} mm"
        text = f"It holds {most} candidate microcalcifications; {rule}."
        gates.append(Gate("clusters", kept, most, FEWEST_SPECKS, text))

    groups = label_segments(steps.get("clusters", steps["opened"]), min_pixels=1)
    size = int(np.bincount(groups.ravel())[groups[region & (groups > 0)]].max(initial=0))
    area, least = size * pixel_mm**2, min_pixels * pixel_mm**2
    text = f"Its largest segment covers {area:.2f} mm², and needs {least:.2f} mm²."
    return [*gates, Gate("segments", size >= min_pixels, area, least, text)]


def _widest_square(alarms: np.ndarray, region: np.ndarray) -> int:
    """The side of the largest square of alarms that reaches into the region."""
    width = 0
    while (alarms & region).any():
        width += 1
        alarms = alarms[1:, 1:] & alarms[1:, :-1] & alarms[:-1, 1:] & alarms[:-1, :-1]
        region = region[1:, 1:] | region[1:, :-1] | region[:-1, 1:] | region[:-1, :-1]
    return width
