"""A light description of an image with things drawn over it."""

from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from cadlib.breast import prepare
from cadlib.detection import Detection
from cadlib.frame import Frame
from cadlib.mammogram import InputError, Mammogram
from cadlib.viz.overlays import Overlays

_BREASTS: WeakKeyDictionary[Mammogram, Frame] = WeakKeyDictionary()


class Picture(Overlays):
    """An image and what lies over it. Each method of `Overlays` adds a layer, and calls chain.

    Nothing is drawn until it is given to `show`, `panels` or `live`, or ends a notebook cell.
    The overlays are `truth`, `marks`, `contour`, `tint`, `points`, `circles`, `box`, `outline`,
    `lines` and `note`. They are placed in (x, y) pixels of the array or mammogram.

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
        self.extent = np.array([(0, 0), self.array.shape[1::-1]]) - 0.5
        if extent is not None:
            if pixel_mm is not None or frame is not None:
                raise ValueError("extent= is for a plain array, with no pixel size and no frame")
            self.extent = np.array(extent, float)[[[0, 3], [1, 2]]]
        elif isinstance(found, Detection) and step is not None:
            self.extent = found.frame.corners
        self.mm_per_xy = None if pixel_mm is None else np.broadcast_to(pixel_mm, 2)[::-1]
        self.title, self.labels = title, (xlabel, ylabel)
        self.frame, self.colour_bar = frame, colour_bar
        self.cmap = "RdBu_r" if cmap == "signed" else cmap
        self.limits = limits or value_range(self.array, symmetric=cmap == "signed")
        self.layers, self._mark_centres = [], []
        self._crop_to = crop if isinstance(crop, Mammogram) else image if crop else None
        if image and not bare:
            self.truth(image).marks(found.marks if found else [])

    @cached_property
    def view(self) -> np.ndarray:
        """What is shown, as the rows (left, top) and (right, bottom). It can be set."""
        if self._crop_to is None:
            return self.extent
        outlines = [x.outline for x in self._crop_to.lesions if x.outline is not None]
        points = np.vstack([breast_frame(self._crop_to).corners, *outlines, *self._mark_centres])
        points = self.from_file(points)
        return np.array([points.min(axis=0), points.max(axis=0)])

    @property
    def aspect(self) -> float:
        """Height over width of what is shown. Pixels of unknown size are square."""
        size = np.ptp(self.view, axis=0) * self.units
        if self.mm_per_xy is None:
            size *= self.array.shape[1::-1] / np.ptp(self.extent, axis=0)
        return size[1] / size[0]

    def in_view(self) -> np.ndarray:
        """Cut out the part of the array that is shown.

        Returns
        -------
        part : (rows, columns) or (rows, columns, 3) array
        """
        across = (self.view - self.extent[0]) / (self.extent[1] - self.extent[0])
        (x0, y0), (x1, y1) = np.rint(np.clip(across, 0, 1) * self.array.shape[1::-1]).astype(int)
        return self.array[y0:y1, x0:x1]

    def stretch(self) -> Self:
        """Spread the colour map over the values in view. Zero stays central if it was.

        Returns
        -------
        self : Picture
        """
        if (seen := self.in_view()).size and seen.dtype != bool:
            self.limits = value_range(seen, symmetric=self.limits[0] == -self.limits[1])
        return self

    def zoom(self, centre: ArrayLike, width: float, height: float | None = None) -> Self:
        """Show only a window about a point.

        Parameters
        ----------
        centre : (x, y)
        width, height : float
            In mm, or in pixels if their size is not known. By default the window is square.

        Returns
        -------
        self : Picture
        """
        half = np.array([width, height or width]) / self.units / 2
        half *= np.sign(self.extent[1] - self.extent[0])
        self.view = np.asarray(centre, float) + np.array([-half, half])
        return self

    def inset(self, other: Picture) -> Self:
        """Add a white box round what another picture shows.

        Parameters
        ----------
        other : Picture
            A closer picture of the same image.

        Returns
        -------
        self : Picture
        """
        (left, top), (right, bottom) = other.view
        return self.box(left, top, right, bottom, "white")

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


def breast_frame(image: Mammogram) -> Frame:
    """The frame round the breast, or round the whole image if none is found. Found once each."""
    if image not in _BREASTS:
        try:
            _BREASTS[image] = prepare(image, pixel_mm=1).frame
        except InputError:
            _BREASTS[image] = Frame.whole(image.pixels)
    return _BREASTS[image]
