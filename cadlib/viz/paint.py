"""Draw a `Picture` on Matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage
from matplotlib.transforms import IdentityTransform
from PIL import Image

from cadlib.viz.overlays import Layer
from cadlib.viz.picture import Picture
from cadlib.viz.style import PLAIN, scale_bar_mm

_BACKING = {"facecolor": "black", "alpha": 0.65, "linewidth": 0, "pad": 1}


def draw_picture(picture: Picture, ax: Axes) -> None:
    """Draw the array, its overlays and its scale bar, and set the axes' limits."""
    ax.set_xlim(*picture.view[:, 0])
    ax.set_ylim(*picture.view[::-1, 1])
    ax.set_aspect(picture.aspect * abs(np.divide(*np.ptp(picture.view, axis=0))))
    ax.add_image(QuickImage(ax, picture))
    layers = picture.layers + ([] if picture.mm_per_xy is None else _scale_bar(picture))
    strokes = [(x, path) for x in layers if x.kind == "lines" for path in x.data]
    if strokes:
        paths, widths = [path for _, path in strokes], np.array([x.size for x, _ in strokes])
        colours = [x.colour for x, _ in strokes]
        # A dark edge first, without which thin lines vanish on bright tissue.
        for colour, width in [(["#00000060"], widths + 1), (colours, widths)]:
            ax.add_collection(LineCollection(paths, colors=colour, lw=0.75 * width), autolim=False)
    for layer in layers:
        if layer.kind == "dots":
            ax.plot(*layer.data.T, "o", ms=0.75 * layer.size, mew=0, color=layer.colour)
        elif layer.kind in ("note", "scale"):
            (point, text), side = layer.data, "center" if layer.kind == "note" else "left"
            look: Any = {"color": layer.colour, "bbox": _BACKING, **PLAIN}
            place: Any = {"textcoords": "offset points", "ha": side, "va": "bottom"}
            ax.annotate(text, point, (0, 3), in_layout=False, **look, **place)
    for colour_bar in ax.child_axes:
        colour_bar.set_xlim(*picture.limits)


def _scale_bar(picture: Picture) -> list[Layer]:
    span = picture.view[1] - picture.view[0]
    length = scale_bar_mm(span[0] * picture.units[0])
    start = picture.view[0] + span * (0.04, 0.97)
    bar = [start, start + (length / picture.units[0], 0)]
    return [
        Layer("lines", [bar], "white", size=3),
        Layer("scale", (start, f"{length:g} mm"), "white"),
    ]


class QuickImage(AxesImage):
    """An image that is coloured only after it has shrunk to the size at which it is drawn.

    `imshow` takes seconds over a full-size mammogram. This takes milliseconds, at any resolution.
    """

    def __init__(self, ax: Axes, picture: Picture) -> None:
        (left, top), (right, bottom) = picture.extent
        super().__init__(ax, cmap=picture.cmap, extent=(left, right, bottom, top), in_layout=False)
        self.picture = picture
        self.set_data([[0]])  # a stand-in, since Matplotlib would copy the whole array
        self.set_clim(*picture.limits)

    def make_image(self, renderer: Any, magnification: float = 1, unsampled: bool = False) -> Any:
        """The pixels that fill the axes, bottom row first, and where they go."""
        picture, box, (low, high) = self.picture, self.axes.bbox, self.get_clim()
        size = np.maximum(np.rint(np.multiply(box.size, magnification)), 1).astype(int)
        view = np.column_stack([self.axes.get_xlim(), self.axes.get_ylim()])
        window = (view - picture.extent[0]) / (picture.extent[1] - picture.extent[0])
        if picture.array.ndim == 3:
            planes = [_sample(x, window, size, 0) for x in np.moveaxis(picture.array, 2, 0)]
            full = 255 if picture.array.dtype == np.uint8 else 1
            image = _as_bytes(np.dstack(planes) / full)
        else:
            values = _sample(picture.array, window, size, 0 if low == -high else low)
            image = _as_bytes((values - low) / (high - low or 1))
            image.putpalette(self.cmap(np.linspace(0, 1, 256), bytes=True).tobytes(), "RGBA")
        image = image.convert("RGBA")
        for layer in picture.layers:
            if layer.kind == "tint":
                cover = _sample(layer.data, window, size, 0) * layer.size
                image.paste(layer.colour, mask=_as_bytes(cover))
        return np.array(image), box.x0, box.y0, IdentityTransform()


def _sample(array: np.ndarray, window: np.ndarray, size: np.ndarray, fill: float) -> np.ndarray:
    """The part of an array between two corners, given as shares of its width and height.

    The result is `size` pixels across and down. It holds `fill` outside the array and for NaN.
    """
    shape = np.array(array.shape[::-1])
    view = np.sort(window, axis=0) * shape
    zoom = size / (view[1] - view[0])
    seen = np.clip(view, 0, shape)
    (x0, y0), (x1, y1) = np.rint((seen - view[0]) * zoom).astype(int)
    screen = np.full(size[::-1], fill, np.float32)
    if x1 > x0 and y1 > y0:
        start, stop = np.floor(seen[0]).astype(int), np.ceil(seen[1]).astype(int)
        stride = 1 if array.dtype == bool else max(1, int(0.5 / zoom.max()))
        part = array[start[1] : stop[1] : stride, start[0] : stop[0] : stride].astype(np.float32)
        if not np.isfinite(part).all():
            part = np.nan_to_num(part, nan=fill, posinf=1e30, neginf=fill)
        how = Image.Resampling.NEAREST if zoom.min() >= 3 else Image.Resampling.BILINEAR
        box = tuple(((seen - start) / stride).ravel())
        screen[y0:y1, x0:x1] = Image.fromarray(part).resize((x1 - x0, y1 - y0), how, box)
    across, down = np.where(window[1] < window[0], -1, 1)
    return screen[::down, ::across]


def _as_bytes(shares: np.ndarray) -> Image.Image:
    return Image.fromarray(np.clip(shares * 256, 0, 255).astype(np.uint8))
