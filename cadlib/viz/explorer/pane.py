"""One detection as the browser needs it: images, and outlines in millimetres.

Every matrix here is a 3 × 3 affine map of points (x, y, 1).
"""

from base64 import b64encode
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from cadlib.detection import Detection
from cadlib.explain.misses import Explanation, explain_all
from cadlib.frame import Frame, affine, transform
from cadlib.mammogram import Mammogram, circle_outline
from cadlib.viz.picture import breast_frame, value_range
from cadlib.viz.step_images import FILM, step_stack, tested_image

MOST_CANDIDATES = 500  # unmarked ones past these are left out, unless they hit a lesion
PROMINENT = 10  # unmarked candidates drawn in full; sixty outlines would hide the tissue
PREVIEW_PIXELS = 600


@dataclass(frozen=True)
class Layer:
    """One image, its map to the file's pixels, and the values at the ends of its grey scale."""

    name: str
    array: np.ndarray
    matrix: np.ndarray
    limits: tuple[float, float]

    def describe(self) -> dict[str, Any]:
        """All that the browser needs, but for the pixels."""
        shape, mask = self.array.shape, self.array.dtype == bool
        return {"shape": shape, "matrix": _flat(self.matrix), "limits": self.limits, "mask": mask}


class Plate:
    """What every pane of one mammogram shares: its pixels and a preview."""

    def __init__(self, image: Mammogram) -> None:
        self.key = uuid4().hex
        pixels, stride = image.pixels, -(-max(image.pixels.shape) // PREVIEW_PIXELS)
        low, high = image.window or value_range(pixels)
        self.layer = Layer(FILM, pixels, np.eye(3), (float(low), float(high)))
        # The preview is part of the widget's state, so it shows while the kernel is busy.
        small = pixels[stride // 2 :: stride, stride // 2 :: stride]
        preview = replace(self.layer, array=small, matrix=_covering(Frame.whole(pixels), small))
        self.preview = preview.describe() | {"url": jpeg_url(small, self.layer.limits)}


@dataclass(eq=False)
class Pane:
    """A detection, laid out in millimetres that all panes share, so that they zoom together.

    A pane that is `hung` has its chest wall at 0 and its middle at height 0. Right breasts are
    then drawn mirrored (`flip`), so that the two breasts stand back to back.
    """

    found: Detection
    plate: Plate
    steps: dict[str, int]  # the steps that are images, and how many each holds
    title: str
    pinned: bool = False
    hung: bool = False

    @property
    def flip(self) -> bool:
        return self.hung and self.found.image.side == "right"

    @cached_property
    def matrix(self) -> np.ndarray:
        """From the file's pixels to the shared millimetres."""
        image, breast = self.found.image, breast_frame(self.found.image)
        upright = replace(Frame.whole(image.pixels), quarter_turns=image.quarter_turns)
        frame = breast if self.hung else upright
        origin = frame.to_file((-0.5, (breast.shape[0] - 1) / 2) if self.hung else (0, 0))
        turn = np.sign(np.linalg.inv(frame.matrix)[:2, :2].round(9)) * image.mm_per_xy
        return affine(turn, -turn @ origin)

    def place(self, points: ArrayLike) -> np.ndarray:
        """Points of the file, in the shared millimetres."""
        return transform(self.matrix, points).round(2)

    @cached_property
    def explanations(self) -> dict[str, Explanation]:
        lesions = self.found.image.lesions
        return {f"lesion {lesions.index(x.lesion)}": x for x in explain_all(self.found)}

    def layer(self, step: str, index: int = 0) -> Layer:
        """One image of a step, or the mammogram if this detection has no such step."""
        if step not in self.steps or (stack := step_stack(self.found, step)) is None:
            return self.plate.layer
        array = stack[min(index, len(stack) - 1)]
        limits = (0, 2) if array.dtype == bool else value_range(array)  # outlines vanish on white
        name = step if len(stack) == 1 else f"{step} [{min(index, len(stack) - 1)}]"
        return Layer(name, array, _covering(self.found.frame, array), limits)

    @cached_property
    def shapes(self) -> dict[str, dict[str, Any]]:
        """Lesions and candidates by name. Each has the view that shows it best, as `look`."""
        found, shapes, marks = self.found, {}, len(self.found.marks)
        for name, why in self.explanations.items():
            shape = self._shape(name, "truth", "truth", name.capitalize(), why.lesion.outline)
            shape["fate"] = fate(why)
            if why.lost_at:
                step = why.lost_at.step if why.lost_at.step in self.steps else FILM
                index = tested_image(found, why.lost_at, why.region) or 0
                shape["look"] |= {"step": step, "index": index}
            shapes[name] = shape
        hitting = {id(x.candidate) for x in self.explanations.values()}
        for n, mark in enumerate(found.candidates):
            if n < marks + MOST_CANDIDATES or id(mark) in hitting:
                name, outline = f"candidate {n + 1}", mark.outline
                if not isinstance(outline, np.ndarray):
                    radii = mark.radius_mm / found.image.mm_per_xy
                    outline = circle_outline(mark.x, mark.y, *radii)[::4]
                colour = "purple" if mark.kind == "calcification" else "mark"
                style = ("marks", colour) if n < marks else ("candidates", "candidate")
                shapes[name] = self._shape(name, *style, f"{mark.score:.2f}", outline)
                shapes[name]["weak"] = n >= marks + PROMINENT and id(mark) not in hitting
        return shapes

    @cached_property
    def bounds(self) -> np.ndarray:
        """The corners of the box round the breast, the lesions and the marks."""
        points = [x["look"]["centre"] for x in self.shapes.values() if x["layer"] != "candidates"]
        points += self.place(breast_frame(self.found.image).corners).tolist()
        return np.array([np.min(points, axis=0), np.max(points, axis=0)])

    def describe(self) -> dict[str, Any]:
        """All that the browser draws, but for the pixels, which it asks for by `key`."""
        found, image, plate = self.found, self.found.image, self.plate
        steps = [{"name": FILM, "count": 1, "key": plate.key}] + [
            {"name": name, "count": count, "key": f"{plate.key} {found.steps.stamp(name)}"}
            for name, count in self.steps.items()
        ]
        return {
            "title": self.title,
            "method": found.detector.method,
            "image": image.name,
            "pinned": self.pinned,
            "hung": self.hung,
            "flip": self.flip,
            "matrix": _flat(self.matrix),
            "bounds": self.bounds.tolist(),
            "preview": plate.preview,
            "steps": steps,
            "shapes": list(self.shapes.values()),
            "spots": [] if found.spots is None else self.place(found.spots).tolist(),
        }

    def _shape(self, name: str, layer: str, colour: str, label: str, outline: Any) -> dict:
        path = self.place(outline)
        low, high = path.min(axis=0), path.max(axis=0)
        look = {"centre": ((low + high) / 2).tolist(), "span": max(50, 3.5 * max(high - low))}
        style = {"layer": layer, "colour": colour, "label": label}
        return {"id": name, "path": path.tolist(), "look": look, **style}


def fate(why: Explanation) -> str:
    """One word for a lesion's outcome, by which the browser colours it."""
    return "other" if not why.sought else "missed" if why.lost_at else "marked"


def jpeg_url(array: np.ndarray, limits: tuple[float, float]) -> str:
    """A small picture that a page can hold in its text."""
    greys, stored = np.interp(np.nan_to_num(array), limits, (0, 255)), BytesIO()
    Image.fromarray(greys.round().astype(np.uint8)).save(stored, "jpeg", quality=80)
    return f"data:image/jpeg;base64,{b64encode(stored.getvalue()).decode()}"


def _covering(frame: Frame, array: np.ndarray) -> np.ndarray:
    """The map to the file from the pixels of an array that covers a frame."""
    return replace(frame, shape=(len(array), array.shape[1])).matrix


def _flat(matrix: np.ndarray) -> list[float]:
    return matrix[:2].T.ravel().tolist()  # the order of a canvas's setTransform
