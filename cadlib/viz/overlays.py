"""What can be drawn over a `Picture`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cadlib.detection import Mark
from cadlib.filters import contours
from cadlib.frame import Frame
from cadlib.mammogram import Lesion, Mammogram, circle_outline
from cadlib.viz.style import SWATCH, hex_colour

_WIDTHS = {"mark": 2, "candidate": 1.5, "white": 1, "grey": 1}
_LOOKS = {"lines": {}, "dots": {"marker": "o", "ls": ""}, "tint": SWATCH}


@dataclass(frozen=True)
class Layer:
    """Things of one colour: "lines" (a list of paths), "dots", a "tint" (a mask) or a "note"."""

    kind: str
    data: Any
    colour: str
    label: str = ""
    size: float = 1.5


class Overlays:
    """The methods of `Picture` that each add a layer and return the picture, so that calls chain.

    Positions are (x, y), in the pixels of the array or mammogram, or in the units of `extent`.
    """

    array: np.ndarray
    #: Where the array lies, as the rows (left, top) and (right, bottom).
    extent: np.ndarray
    mm_per_xy: np.ndarray | None
    frame: Frame | None
    layers: list[Layer]
    _mark_centres: list[tuple[float, float]]

    @property
    def units(self) -> np.ndarray:
        """The width and height of a pixel: in mm where that is known, else 1."""
        return np.ones(2) if self.mm_per_xy is None else self.mm_per_xy

    @property
    def key(self) -> dict[str, dict[str, Any]]:
        """By label, how each overlay looks in the legend."""
        return {x.label: {"color": x.colour, **_LOOKS[x.kind]} for x in self.layers if x.label}

    def lines(
        self, paths: Iterable[ArrayLike], colour: str = "mark", label: str = "", width: float = 0
    ) -> Self:
        """Add open paths.

        Parameters
        ----------
        paths : iterable of (n, 2) arrays
        colour, label : str
            A name from `COLOURS` or any Matplotlib colour, and the words for the legend.
        width : float
            In screen pixels. By default it follows the colour.

        Returns
        -------
        self : Picture
        """
        width = width or _WIDTHS.get(colour, 1.5)
        return self._add("lines", [np.asarray(path, float) for path in paths], colour, label, width)

    def outline(self, polygon: ArrayLike, colour: str = "mark", label: str = "") -> Self:
        """Add a closed polygon.

        Parameters
        ----------
        polygon : (n, 2) array
        colour, label : str
            A name from `COLOURS` or any Matplotlib colour, and the words for the legend.

        Returns
        -------
        self : Picture
        """
        return self.lines([_closed(polygon)], colour, label)

    def box(
        self, x0: float, y0: float, x1: float, y1: float, colour: str = "mark", label: str = ""
    ) -> Self:
        """Add a rectangle.

        Parameters
        ----------
        x0, y0, x1, y1 : float
            Two opposite corners.
        colour, label : str
            A name from `COLOURS` or any Matplotlib colour, and the words for the legend.

        Returns
        -------
        self : Picture
        """
        return self.outline([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], colour, label)

    def circles(
        self, centres: ArrayLike, radius: ArrayLike, colour: str = "mark", label: str = ""
    ) -> Self:
        """Add circles.

        Parameters
        ----------
        centres : (2,) or (n, 2) array
        radius : float or (n,) array
            In mm, or in pixels if their size is not known.
        colour, label : str
            A name from `COLOURS` or any Matplotlib colour, and the words for the legend.

        Returns
        -------
        self : Picture
        """
        centres = np.reshape(centres, (-1, 2))
        radii = np.broadcast_to(radius, len(centres))
        rings = [circle_outline(*c, *r / self.units) for c, r in zip(centres, radii, strict=True)]
        return self.lines([_closed(ring[::2]) for ring in rings], colour, label)

    def points(
        self, points: ArrayLike, colour: str = "mark", label: str = "", size: float = 4
    ) -> Self:
        """Add dots.

        Parameters
        ----------
        points : (2,) or (n, 2) array
        colour, label : str
            A name from `COLOURS` or any Matplotlib colour, and the words for the legend.
        size : float
            A dot's width, in screen pixels.

        Returns
        -------
        self : Picture
        """
        return self._add("dots", np.reshape(points, (-1, 2)), colour, label, size)

    def contour(self, mask: np.ndarray, colour: str = "mark", label: str = "") -> Self:
        """Add the edge of a mask.

        Parameters
        ----------
        mask : (rows, columns) array of bool
            It covers the array, at any resolution.
        colour, label : str
            A name from `COLOURS` or any Matplotlib colour, and the words for the legend.

        Returns
        -------
        self : Picture
        """
        scale = (self.extent[1] - self.extent[0]) / mask.shape[::-1]
        edges = contours(mask.astype(bool))
        return self.lines([(edge + 0.5) * scale + self.extent[0] for edge in edges], colour, label)

    def tint(
        self, mask: np.ndarray, colour: str = "mark", label: str = "", opacity: float = 0.45
    ) -> Self:
        """Add a see-through colour over a mask.

        Parameters
        ----------
        mask : (rows, columns) array of bool
            It covers the array, at any resolution.
        colour, label : str
            A name from `COLOURS` or any Matplotlib colour, and the words for the legend.
        opacity : float
            From 0 to 1.

        Returns
        -------
        self : Picture
        """
        return self._add("tint", np.asarray(mask, bool), colour, label, opacity)

    def note(self, point: ArrayLike, text: str, colour: str = "white") -> Self:
        """Add words just above a point.

        Parameters
        ----------
        point : (x, y)
        text : str
            Plain text, never TeX.
        colour : str

        Returns
        -------
        self : Picture
        """
        return self._add("note", (np.asarray(point, float), text), colour, "", 0)

    def truth(
        self,
        lesions: Mammogram | Iterable[Lesion],
        colour: str = "truth",
        label: str = "ground truth",
    ) -> Self:
        """Add the ground truth: the outlines of lesions.

        Parameters
        ----------
        lesions : Mammogram or iterable of Lesion
            In the file's pixels. Those with no known location are left out.
        colour, label : str
            A name from `COLOURS` or any Matplotlib colour, and the words for the legend.

        Returns
        -------
        self : Picture
        """
        for lesion in lesions.lesions if isinstance(lesions, Mammogram) else lesions:
            if lesion.outline is not None and len(lesion.outline) > 2:
                self.outline(self.from_file(lesion.outline), colour, label)
            elif lesion.outline is not None:
                self.points(self.from_file(lesion.outline), colour, label)
        return self

    def marks(
        self, marks: Iterable[Mark], colour: str = "", label: str = "", scores: bool = True
    ) -> Self:
        """Add a detector's marks or candidates: each one's outline, or else its circle.

        Parameters
        ----------
        marks : iterable of Mark
        colour, label : str
            By default they follow each mark's kind.
        scores : bool
            Whether to write each score above its mark.

        Returns
        -------
        self : Picture
        """
        for mark in marks:
            self._mark_centres.append((mark.x, mark.y))
            usual = ("mark", "mark") if mark.kind == "mass" else ("purple", "cluster mark")
            style = (colour or usual[0], label or usual[1])
            if mark.outline is not None and len(mark.outline) > 2:
                self.outline(self.from_file(mark.outline), *style)
            else:
                radius = mark.radius if self.mm_per_xy is None else mark.radius_mm
                self.circles(self.from_file([mark.x, mark.y]), radius, *style)
            if scores:
                path = self.layers[-1].data[0]
                self.note((path[:, 0].mean(), path[:, 1].min()), f"{mark.score:.2f}", style[0])
        return self

    def from_file(self, points: ArrayLike) -> np.ndarray:
        """Map points of the mammogram to this picture, through its `frame`.

        Parameters
        ----------
        points : (..., 2) array
            (x, y) in the file's pixels.

        Returns
        -------
        points : (..., 2) array
            (x, y) in this picture's pixels.
        """
        if self.frame is None:
            return np.asarray(points, float)
        scale = np.divide(self.array.shape[1::-1], self.frame.shape[::-1])
        return (self.frame.from_file(points) + 0.5) * scale - 0.5

    def _add(self, kind: str, data: Any, colour: str, label: str, size: float) -> Self:
        self.layers.append(Layer(kind, data, hex_colour(colour), str(label), size))
        return self


def _closed(polygon: ArrayLike) -> np.ndarray:
    polygon = np.asarray(polygon, float)
    return np.concatenate([polygon, polygon[:1]])
