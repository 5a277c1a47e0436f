"""A detection's steps as images: which ones are, and how each looks."""

import numpy as np

from cadlib.detection import Detection, Gate
from cadlib.explain.misses import values_in
from cadlib.viz.picture import Picture

FILM = "original"  # not "film", which a detector may call a step of its own


def step_stack(found: Detection, name: str) -> np.ndarray | None:
    """A step as a stack of images, or None if it is something else, such as a table of features."""
    value = found.steps.get(name)
    value = getattr(value, "pixels", value)
    if not isinstance(value, np.ndarray) or value.ndim < 2 or value.dtype.kind not in "biuf":
        return None
    rows, columns = value.shape[-2:]
    if not value.size or min(rows, columns) < 4:
        return None
    # The frame's proportions may be counted in its own pixels, or in millimetres.
    height, width = found.frame.shape
    corner, *ends = found.frame.to_file([(0, 0), (0, height), (width, 0)]) * found.image.mm_per_xy
    shapes = [height / width, np.divide(*np.linalg.norm(ends - corner, axis=1))]
    covers_frame = any(0.8 < shape * columns / rows < 1.25 for shape in shapes)
    return value.reshape(-1, rows, columns) if covers_frame else None


def step_picture(found: Detection, name: str, index: int = 0) -> Picture:
    """One image of a step, lying as the file does; the mammogram if there is no such step."""
    stack = step_stack(found, name)
    if stack is None:
        return Picture(found, FILM, bare=True)
    index = min(index, len(stack) - 1)
    title = name if len(stack) == 1 else f"{name} [{index}]"
    # A mask is drawn in grey, since outlines would vanish on white.
    if stack.dtype == bool:
        mask = Picture(found, title, step=stack[index], bare=True, limits=(0, 2))
        return mask.tint(np.zeros((1, 1), bool), "#808080", "yes, in the mask")  # for the legend
    return Picture(found, title, step=stack[index], bare=True, colour_bar=True)


def tested_image(found: Detection, gate: Gate, region: np.ndarray) -> int | None:
    """Which image of a gate's step has the gate's value as its peak in `region`, if any does.

    The level that such a gate needed can be drawn on that image, with `with_level`.
    """
    stack = step_stack(found, gate.step)
    if stack is None or stack.dtype == bool or not region.any():
        return None
    tested = np.isclose(values_in(stack, region).max(axis=1), gate.value, rtol=0.02)
    return int(tested.argmax()) if tested.any() else None


def with_level(picture: Picture, needed: float) -> Picture:
    """The picture with a line round the places that reach a level."""
    label = "reaches" if (picture.in_view() >= needed).any() else "nothing in view reaches"
    return picture.contour(picture.array >= needed, "green", f"{label} {needed:.3g}")
