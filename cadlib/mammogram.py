"""A film and its ground truth. Taught in notebook 01.

Points are (x, y) everywhere: x is the column, y the row, and (0, 0) is the centre of the top-left
pixel. Shapes and pixel sizes follow NumPy's order, rows first.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

KINDS = ("mass", "calcification")
PATHOLOGIES = ("malignant", "benign", "unknown")


class InputError(ValueError):
    """A file or film cannot be used. The message is one line, naming it and the cause."""


@dataclass(frozen=True, eq=False)
class Lesion:
    """One labelled finding.

    Attributes
    ----------
    kind : "mass", "calcification", "mass+calcification", or a word such as "distortion" for
        findings that no detector here targets.
    outline : (n, 2) polygon in the file's pixels, or None when the location is not known.
        One or two points stand for a lesion too small to outline.
    pathology : "malignant", "benign" or "unknown".
    subtlety : 1 (hard) to 5 (obvious), where known.
    description : the database's own words, such as "SPIC".
    diffuse : True when it has no outline because it is spread over the breast.
    """

    kind: str
    outline: np.ndarray | None = field(default=None, repr=False)
    pathology: str = "unknown"
    subtlety: int | None = None
    description: str = ""
    diffuse: bool = False

    @classmethod
    def circle(cls, kind: str, x: float, y: float, radius: float, **labels: Any) -> Self:
        """A lesion outlined by a circle, in pixels."""
        return cls(kind, circle_outline(x, y, radius, radius), **labels)

    @classmethod
    def box(cls, kind: str, x0: float, y0: float, x1: float, y1: float, **labels: Any) -> Self:
        """A lesion outlined by two opposite corners, in pixels."""
        return cls(kind, np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float), **labels)

    @property
    def centre(self) -> np.ndarray:
        """(x, y) of the middle of the bounding box."""
        if self.outline is None:
            raise ValueError(f"this {self.kind} has no known location")
        return (self.outline.min(axis=0) + self.outline.max(axis=0)) / 2

    def is_target(self, kind: str, pathology: str | None = None) -> bool:
        """Whether a search for `kind` (of this pathology, if given) is meant to find it.

        The kind "any" makes every lesion a target.
        """
        return kind in ("any", *self.kind.split("+")) and pathology in (None, self.pathology)


@dataclass(frozen=True, eq=False)
class Mammogram:
    """One view of one breast.

    Attributes
    ----------
    pixels : 2-D array at the file's full depth, tissue bright.
    pixel_size_mm : (height, width) of a pixel.
    name : the file's path, relative to its data set when it has one.
    patient : the data set's key for the woman. Never read from a file header.
    side, view : "left" or "right", and "CC" or "MLO"; empty when not known.
    density : the data set's tissue class; empty when not known.
    lesions : the ground truth. Detectors never see it.
    window : the (black, white) pixel values that the file suggests for display.
    quarter_turns : `np.rot90(pixels, quarter_turns)` stands upright, as the file's tags tell:
        the chest wall at the left or right edge, and the armpit at the top.
    """

    pixels: np.ndarray = field(repr=False)
    pixel_size_mm: tuple[float, float]
    name: str = "image"
    patient: str = ""
    side: str = ""
    view: str = ""
    density: str = ""
    lesions: tuple[Lesion, ...] = ()
    window: tuple[float, float] | None = field(default=None, repr=False)
    quarter_turns: int = field(default=0, repr=False)

    @property
    def mm_per_xy(self) -> np.ndarray:
        """Multiply (x, y) points by this to get millimetres."""
        return np.array(self.pixel_size_mm[::-1])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from cadlib.viz import self_portrait

        return self_portrait(self)


def circle_outline(x: float, y: float, radius_x: float, radius_y: float) -> np.ndarray:
    """A polygon round (x, y). Two radii, because a circle on non-square pixels is an ellipse."""
    angle = np.linspace(0, 2 * np.pi, 128, endpoint=False)
    return np.column_stack([x + radius_x * np.cos(angle), y + radius_y * np.sin(angle)])
