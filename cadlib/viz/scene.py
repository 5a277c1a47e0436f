"""The explorer's pictures, from plain values. Nothing here knows of widgets."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cadlib.detection import CombinedDetection, Detection, Mark
from cadlib.evaluation.matching import hits
from cadlib.explain.misses import Explanation
from cadlib.viz.picture import Picture
from cadlib.viz.step_images import film_bounds, step_picture, tested_image, with_level

Found = Detection | CombinedDetection
SIZE = (620, 420)
_PROMINENT = 10  # unmarked candidates drawn in full; sixty outlines would hide the film


@dataclass(frozen=True)
class View:
    """What to look at. `level` and `window` are shares of the range of the image's values."""

    step: str
    index: int
    x: int
    y: int
    zoom: float
    level: float
    window: float
    stretch: bool
    truth: bool
    candidates: bool
    marks: bool


def scene(found: Found, pinned: Found | None, view: View) -> list[Picture]:
    """The film beside a close view of one step; or that step under two settings."""
    bounds = film_bounds(found)
    width, height = (bounds[1] - bounds[0]) * found.image.mm_per_xy
    shape = SIZE[0] / 2 / SIZE[1] if pinned else max(0.7, SIZE[0] / SIZE[1] - width / height)
    span = max(height, width / shape) * np.array([shape, 1]) / found.image.mm_per_xy / view.zoom
    slack = np.maximum(bounds[1] - bounds[0] - span, 0) / 2
    centre = np.clip((view.x, view.y), bounds.mean(axis=0) - slack, bounds.mean(axis=0) + slack)
    # The view stays on the breast, unless the probe has left it.
    centre = np.clip(centre, (view.x, view.y) - span / 2, (view.x, view.y) + span / 2)
    window = centre + np.array([-span, span]) / 2

    close = _close_view(found, view, window)
    if pinned:
        other = _close_view(pinned, view, window)
        if other.title == close.title:
            other.limits, other.cmap = close.limits, close.cmap
        other.title = f"pinned: {other.title} (marks: {len(pinned.marks)})"
        close.title = f"now: {close.title} (marks: {len(found.marks)})"
        return [other, close]
    whole = _overlay(Picture(found, "whole film", bare=True), found, view, scores=False)
    whole.view = bounds
    return [whole.inset(close) if view.zoom > 1 else whole, close]


def draw_needed_level(
    picture: Picture, found: Found, view: View, explanations: Iterable[Explanation]
) -> None:
    """If the image on show lost a lesion by being too low there, outline where it is enough."""
    part, step = locate_step(found, view.step)
    for why in explanations:
        gate = why.gates[-1]
        blamed = why.sought and why.found is part and not gate.passed and gate.step == step
        if blamed and tested_image(part, gate, why.region) == view.index:
            with_level(picture, gate.needed)


def step_names(found: Found, part: Detection, steps: list[str]) -> list[str]:
    """Steps as `found.steps` names them."""
    return steps if found is part else [f"{part.detector.method}/{name}" for name in steps]


def locate_step(found: Found, step: str) -> tuple[Detection, str]:
    """The part that a name from `step_names` belongs to, and that part's own name for it."""
    for part in found.parts:
        if step.startswith(prefix := step_names(found, part, [""])[0]):
            return part, step.removeprefix(prefix)
    return found.parts[0], step


def full_height_mm(found: Found) -> float:
    """How much of the film a zoom of 1 shows."""
    return np.ptp(film_bounds(found)[:, 1]) * found.image.pixel_size_mm[0]


def _close_view(found: Found, view: View, window: np.ndarray) -> Picture:
    picture = step_picture(*locate_step(found, view.step), view.index)
    picture.view, picture.colour_bar = window, picture.array.dtype != bool
    low, high = (picture.stretch() if view.stretch else picture).limits
    middle, half = low + view.level * (high - low), view.window * (high - low) / 2
    picture.limits = (middle - half, middle + half)
    _overlay(picture, found, view, scores=True)
    arm = (window[1] - window[0]) * np.array([1, 1 / picture.aspect]) / 100
    ways = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]) * arm
    return picture.lines(
        [(view.x, view.y) + np.outer([1, 3], way) for way in ways], "white", width=1.5
    )


def _is_asked_about(mark: Mark, found: Found, view: View) -> bool:
    image, centre = found.image, (mark.x, mark.y)
    sought = [x for x in image.lesions if x.outline is not None and x.kind == mark.kind]
    on_lesion = view.truth and any(hits(centre, x, image.mm_per_xy)[0] for x in sought)
    return on_lesion or np.hypot(mark.x - view.x, mark.y - view.y) < 1


def _overlay(picture: Picture, found: Found, view: View, scores: bool) -> Picture:
    if view.candidates:
        for part in found.parts:
            if part.spots is not None:
                picture.points(part.spots, "green", "spot", size=3 if scores else 2)
            rest = part.candidates[len(part.marks) * view.marks :]
            weaker = rest[_PROMINENT:]
            # The readouts speak of the candidate at the probe, and of those on a lesion.
            probed = [mark for mark in weaker if _is_asked_about(mark, found, view)]
            if scores:
                picture.marks(weaker, "grey", "weaker candidate", scores=False)
            shown = rest[:_PROMINENT] + probed
            picture.marks(shown, "candidate", "candidate", scores=scores and view.zoom >= 2)
    if view.truth:
        picture.truth(found.image)
    return picture.marks(found.marks if view.marks else [], scores=scores)
