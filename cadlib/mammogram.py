"""A mammogram and its ground truth. Taught in notebook 01.

Points are (x, y) everywhere: x is the column, y the row, and (0, 0) is the centre of the top-left
pixel. Shapes and pixel sizes follow NumPy's order, rows first.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

KINDS = ("mass", "calcification")
PATHOLOGIES = ("malignant", "benign", "unknown")


class InputError(ValueError):
    """A file or image cannot be used. The message is one line, naming it and the cause."""


@dataclass(frozen=True, eq=False)
class Lesion:
    """One labelled finding.

    Attributes
    ----------
    kind : str
        "mass", "calcification", "mass+calcification", or a word such as "distortion" for findings
        that no detector here targets.
    outline : (n, 2) ndarray or None
        A polygon of (x, y) in the file's pixels, or None when the location is not known. One or
        two points stand for a lesion too small to outline.
    pathology : {"malignant", "benign", "unknown"}
    subtlety : int or None
        From 1 (hard) to 5 (obvious), where known.
    description : str
        The database's own words, such as "SPIC".
    diffuse : bool
        True when it has no outline because it is spread over the breast.
    """

    kind: str
    outline: np.ndarray | None = field(default=None, repr=False)
    pathology: str = "unknown"
    subtlety: int | None = None
    description: str = ""
    diffuse: bool = False

    @classmethod
    def circle(cls, kind: str, x: float, y: float, radius: float, **labels: Any) -> Self:
        """A lesion outlined by a circle.

        Parameters
        ----------
        kind : str
        x, y, radius : float
            In pixels.
        **labels
            Any other attributes, such as `pathology`.

        Returns
        -------
        lesion : Lesion
        """
        return cls(kind, circle_outline(x, y, radius, radius), **labels)

    @classmethod
    def box(cls, kind: str, x0: float, y0: float, x1: float, y1: float, **labels: Any) -> Self:
        """A lesion outlined by a bounding box.

        Parameters
        ----------
        kind : str
        x0, y0, x1, y1 : float
            Two opposite corners, in pixels.
        **labels
            Any other attributes, such as `pathology`.

        Returns
        -------
        lesion : Lesion
        """
        return cls(kind, box_outline(x0, y0, x1, y1), **labels)

    @property
    def centre(self) -> np.ndarray:
        """(x, y) of the middle of the bounding box."""
        if self.outline is None:
            raise ValueError(f"this {self.kind} has no known location")
        return (self.outline.min(axis=0) + self.outline.max(axis=0)) / 2

    def is_target(self, kind: str, pathology: str | None = None) -> bool:
        """Whether a search is meant to find this lesion.

        Parameters
        ----------
        kind : {"mass", "calcification", "any"}
            What is searched for. "any" makes every lesion a target.
        pathology : {"malignant", "benign", "unknown"}, optional
            If given, only lesions of this pathology are targets.

        Returns
        -------
        is_target : bool
        """
        return kind in ("any", *self.kind.split("+")) and pathology in (None, self.pathology)


@dataclass(frozen=True, eq=False)
class Mammogram:
    """One view of one breast.

    Attributes
    ----------
    pixels : (rows, columns) ndarray
        At the file's full depth, with tissue bright.
    pixel_size_mm : (height, width)
        Of one pixel.
    name : str
        The file's path, relative to its data set when it has one.
    patient : str
        The data set's key for the woman; empty when not known. An id from a file's header is
        never kept, only its digest.
    side, view : str
        The laterality, "left" or "right", and a view such as "CC" or "MLO"; empty when not known.
    density : str
        The data set's class of breast density; empty when not known.
    lesions : tuple of Lesion
        The ground truth. Detectors never see it.
    window : (black, white) or None
        The pixel values that the file suggests for display.
    quarter_turns : int
        `np.rot90(pixels, quarter_turns)` stands upright, as the file's tags tell: the chest wall
        at the left or right edge, and the armpit at the top.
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


def box_outline(x0: float, y0: float, x1: float, y1: float) -> np.ndarray:
    """The four corners of a box, as a polygon."""
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)


def circle_outline(x: float, y: float, radius_x: float, radius_y: float) -> np.ndarray:
    """A polygon round (x, y). Two radii, because a circle on non-square pixels is an ellipse."""
    angle = np.linspace(0, 2 * np.pi, 128, endpoint=False)
    return np.column_stack([x + radius_x * np.cos(angle), y + radius_y * np.sin(angle)])
