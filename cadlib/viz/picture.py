"""A light description of an image with things drawn over it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike

from cadlib.breast import prepare
from cadlib.detection import Detection, Mark
from cadlib.frame import Frame
from cadlib.mammogram import InputError, Lesion, Mammogram, circle_outline
from cadlib.viz.style import SWATCH, hex_colour

_WIDTHS = {"mark": 2, "candidate": 1.5, "white": 1, "grey": 1}
_LOOKS = {"lines": {}, "dots": {"marker": "o", "ls": ""}, "tint": SWATCH}
_BREASTS: WeakKeyDictionary[Mammogram, np.ndarray] = WeakKeyDictionary()


@dataclass(frozen=True)
class Layer:
    """Things of one colour: "lines" (a list of paths), "dots", a "tint" (a mask) or a "note"."""

    kind: str
    data: Any
    colour: str
    label: str = ""
    size: float = 1.5


class Picture:
    """An image and its overlays. Each method adds one and returns the picture, so calls chain.

    Nothing is drawn until it is given to `show`, `panels` or `live`, or ends a notebook cell.
    Overlays are placed in (x, y) pixels of the array or mammogram. An overlay with a `label`
    appears in the legend. A `colour` is a name from `COLOURS`, or any that Matplotlib knows.

    Parameters
    ----------
    source : ndarray (rows, columns) or (rows, columns, 3), Mammogram, Breast or Detection
        A mammogram comes with its ground truth, and a detection with its marks too.
    title : str
        Plain text.
    pixel_mm : float or (float, float), optional
        An array's pixel size in mm, one number or (height, width). It brings a scale bar.
    frame : Frame, optional
        The part of the mammogram that an array covers, so that `truth` and `marks` land on it.
    step : str, (str, int) or ndarray, optional
        For a detection, the step to show, turned to lie as the mammogram does. Give its name,
        `(name, index)` for one image of a stack, or any array on the detection's frame.
    cmap : str
        A Matplotlib colour map, or "signed" for blue and red about zero.
    limits : (float, float), optional
        The values at the ends of the colour map. By default, the file's display window, or else
        the least and greatest value.
    colour_bar : bool or str
        Whether to draw a colour bar, or the label of one.
    bare : bool
        Leave out the ground truth and the marks.
    crop : bool or Mammogram
        Whether to show only the breast of a mammogram or detection, with every lesion and mark.
        For an array with a `frame`, give the mammogram that it came from.
    extent : (left, right, bottom, top), optional
        An array's edges in units of your own, as in `imshow`. Overlays are then in those units.
    xlabel, ylabel : str
        With either of them, the picture has axes with ticks.
    """

    def __init__(
        self,
        source: Any,
        title: str = "",
        *,
        pixel_mm: float | tuple[float, float] | None = None,
        frame: Frame | None = None,
        step: str | tuple[str, int] | np.ndarray | None = None,
        cmap: str = "gray",
        limits: tuple[float, float] | None = None,
        colour_bar: bool | str = False,
        bare: bool = False,
        crop: bool | Mammogram = True,
        extent: tuple[float, float, float, float] | None = None,
        xlabel: str = "",
        ylabel: str = "",
    ) -> None:
        limits = None if limits is None else (limits[0], limits[1])  # it may be an array
        found = source if isinstance(source, Detection) else None
        image = found.image if found else source if isinstance(source, Mammogram) else None
        if image:
            source, pixel_mm = image.pixels, image.pixel_size_mm
            limits = limits or (image.window if step is None else None)
        elif hasattr(source, "pixels"):
            source, pixel_mm, frame = source.pixels, source.pixel_mm, source.frame
        if step is not None:
            if not isinstance(found, Detection):
                raise ValueError("step= needs a Detection")
            source = found.steps[step] if isinstance(step, str) else step
            source = found.steps[step[0]][step[1]] if isinstance(step, tuple) else source
            source = found.frame.as_in_file(source)

        self.array = np.asarray(source)
        if not self.array.size or self.array.ndim < 2 or self.array.shape[2:] not in [(), (3,)]:
            raise ValueError(f"a picture needs a 2-D or RGB array, got shape {self.array.shape}")
        #: Where the array lies, as the rows (left, top) and (right, bottom).
        self.extent = np.array([(0, 0), self.array.shape[1::-1]]) - 0.5
        if extent is not None:
            if pixel_mm is not None or frame is not None:
                raise ValueError("extent= is for a plain array, with no pixel size and no frame")
            self.extent = np.array(extent, float)[[[0, 3], [1, 2]]]
        elif isinstance(found, Detection) and step is not None:
            self.extent = _corners(found.frame)
        self.mm_per_xy = None if pixel_mm is None else np.broadcast_to(pixel_mm, 2)[::-1]
        self.title, self.labels = title, (xlabel, ylabel)
        self.frame, self.colour_bar = frame, colour_bar
        self.cmap = "RdBu_r" if cmap == "signed" else cmap
        self.limits = limits or value_range(self.array, symmetric=cmap == "signed")
        self.layers: list[Layer] = []
        self._crop_to = crop if isinstance(crop, Mammogram) else image if crop else None
        self._mark_centres: list[tuple[float, float]] = []
        if image and not bare:
            self.truth(image).marks(found.marks if found else [])

    @cached_property
    def view(self) -> np.ndarray:
        """What is shown, as the rows (left, top) and (right, bottom). It can be set."""
        if self._crop_to is None:
            return self.extent
        outlines = [x.outline for x in self._crop_to.lesions if x.outline is not None]
        points = np.vstack([_breast_corners(self._crop_to), *outlines, *self._mark_centres])
        points = self.from_file(points)
        return np.array([points.min(axis=0), points.max(axis=0)])

    @property
    def units(self) -> np.ndarray:
        """The width and height of a pixel: in mm where that is known, else 1."""
        return np.ones(2) if self.mm_per_xy is None else self.mm_per_xy

    @property
    def aspect(self) -> float:
        """Height over width of what is shown. Pixels of unknown size are square."""
        size = np.ptp(self.view, axis=0) * self.units
        if self.mm_per_xy is None:
            size *= self.array.shape[1::-1] / np.ptp(self.extent, axis=0)
        return size[1] / size[0]

    @property
    def key(self) -> dict[str, dict[str, Any]]:
        """By label, how each overlay looks in the legend."""
        return {x.label: {"color": x.colour, **_LOOKS[x.kind]} for x in self.layers if x.label}

    def in_view(self) -> np.ndarray:
        """The part of the array that is shown."""
        across = (self.view - self.extent[0]) / (self.extent[1] - self.extent[0])
        (x0, y0), (x1, y1) = np.rint(np.clip(across, 0, 1) * self.array.shape[1::-1]).astype(int)
        return self.array[y0:y1, x0:x1]

    def stretch(self) -> Self:
        """Spread the colour map over the values in view. Zero stays central if it was."""
        if (seen := self.in_view()).size and seen.dtype != bool:
            self.limits = value_range(seen, symmetric=self.limits[0] == -self.limits[1])
        return self

    def zoom(self, centre: ArrayLike, width: float, height: float | None = None) -> Self:
        """Show only a window about (x, y), sized in mm (in pixels, if their size is not known)."""
        half = np.array([width, height or width]) / self.units / 2
        half *= np.sign(self.extent[1] - self.extent[0])
        self.view = np.asarray(centre, float) + np.array([-half, half])
        return self

    def lines(
        self, paths: Iterable[ArrayLike], colour: str = "mark", label: str = "", width: float = 0
    ) -> Self:
        """Open paths, each an (n, 2) array."""
        width = width or _WIDTHS.get(colour, 1.5)
        return self._add("lines", [np.asarray(path, float) for path in paths], colour, label, width)

    def outline(self, polygon: ArrayLike, colour: str = "mark", label: str = "") -> Self:
        """A closed polygon."""
        return self.lines([_closed(polygon)], colour, label)

    def box(
        self, x0: float, y0: float, x1: float, y1: float, colour: str = "mark", label: str = ""
    ) -> Self:
        """A rectangle between two opposite corners."""
        return self.outline([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], colour, label)

    def inset(self, other: Picture) -> Self:
        """A white box round what a closer picture of the same image shows."""
        (left, top), (right, bottom) = other.view
        return self.box(left, top, right, bottom, "white")

    def circles(
        self, centres: ArrayLike, radius: ArrayLike, colour: str = "mark", label: str = ""
    ) -> Self:
        """Circles with one radius or one each, in mm (in pixels, if their size is not known)."""
        centres = np.reshape(centres, (-1, 2))
        radii = np.broadcast_to(radius, len(centres))
        rings = [circle_outline(*c, *r / self.units) for c, r in zip(centres, radii, strict=True)]
        return self.lines([_closed(ring[::2]) for ring in rings], colour, label)

    def points(
        self, points: ArrayLike, colour: str = "mark", label: str = "", size: float = 4
    ) -> Self:
        """Dots at (n, 2) positions."""
        return self._add("dots", np.reshape(points, (-1, 2)), colour, label, size)

    def contour(self, mask: np.ndarray, colour: str = "mark", label: str = "") -> Self:
        """The edge of a mask that covers the array, at any resolution."""
        scale = (self.extent[1] - self.extent[0]) / mask.shape[::-1]
        edges: Any = contour_generator(z=np.pad(mask.astype(bool), 1)).lines(0.5)
        return self.lines([(edge - 0.5) * scale + self.extent[0] for edge in edges], colour, label)

    def tint(
        self, mask: np.ndarray, colour: str = "mark", label: str = "", opacity: float = 0.45
    ) -> Self:
        """A wash of colour over a mask that covers the array, at any resolution."""
        return self._add("tint", np.asarray(mask, bool), colour, label, opacity)

    def note(self, point: ArrayLike, text: str, colour: str = "white") -> Self:
        """Words just above (x, y)."""
        return self._add("note", (np.asarray(point, float), text), colour, "", 0)

    def truth(
        self,
        lesions: Mammogram | Iterable[Lesion],
        colour: str = "truth",
        label: str = "ground truth",
    ) -> Self:
        """The ground truth: the outlines of a mammogram's lesions."""
        for lesion in lesions.lesions if isinstance(lesions, Mammogram) else lesions:
            if lesion.outline is not None and len(lesion.outline) > 2:
                self.outline(self.from_file(lesion.outline), colour, label)
            elif lesion.outline is not None:
                self.points(self.from_file(lesion.outline), colour, label)
        return self

    def marks(
        self, marks: Iterable[Mark], colour: str = "", label: str = "", scores: bool = True
    ) -> Self:
        """A detector's marks or candidates: each one's outline or else its circle, and score."""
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
        """The mammogram's (x, y) as this picture's (x, y)."""
        if self.frame is None:
            return np.asarray(points, float)
        scale = np.divide(self.array.shape[1::-1], self.frame.shape[::-1])
        return (self.frame.from_file(points) + 0.5) * scale - 0.5

    def _add(self, kind: str, data: Any, colour: str, label: str, size: float) -> Self:
        self.layers.append(Layer(kind, data, hex_colour(colour), str(label), size))
        return self

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from cadlib.viz.screen import bundle

        return bundle([self], "<Picture>")


def value_range(array: np.ndarray, symmetric: bool = False) -> tuple[float, float]:
    """The least and greatest finite value, never equal, and if asked symmetric about zero."""
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        finite = array[np.isfinite(array)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if symmetric:
        high = max(-low, high) or 1.0
        return -high, high
    return (low, high) if high > low else (min(low, 0.0), high if high > 0 else 1.0)


def _breast_corners(image: Mammogram) -> np.ndarray:
    """The box round the breast, or round the whole image if none is found. Found once each."""
    if image not in _BREASTS:
        try:
            _BREASTS[image] = _corners(prepare(image, pixel_mm=1).frame)
        except InputError:
            _BREASTS[image] = _corners(Frame.whole(image.pixels))
    return _BREASTS[image]


def _corners(frame: Frame) -> np.ndarray:
    return np.sort(frame.to_file(np.array([(0, 0), frame.shape[::-1]]) - 0.5), axis=0)


def _closed(polygon: ArrayLike) -> np.ndarray:
    polygon = np.asarray(polygon, float)
    return np.concatenate([polygon, polygon[:1]])
