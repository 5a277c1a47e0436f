"""Panels and Matplotlib figures as one image for the screen, quickly enough for a slider."""

from collections.abc import Sequence
from io import BytesIO
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from cadlib.viz import layout
from cadlib.viz.layout import GAP, LETTER, LINE, WIDTH, Panel
from cadlib.viz.style import DPI, STYLE

NARROWEST = 280  # panels with less room than this beside a figure get a row of their own


class Screen:
    """Draws one widget's frames, and repeats as little as it can of the frame before.

    The axes are kept while the layout and the labels stay the same. Their ticks, labels and legends
    are kept as pixels while their limits stay the same too ("blitting").
    """

    def __init__(self, columns: int | None = None, height: int = 380) -> None:
        self.columns, self.height = columns, height
        self._arrangement: Any = None

    def render(self, parts: Sequence[Panel | Figure]) -> Image.Image:
        """The panels in a grid, and each figure at its own size beside or beneath them."""
        images = [_as_image(part) for part in parts if isinstance(part, Figure)]
        if panels := [part for part in parts if not isinstance(part, Figure)]:
            room = WIDTH - sum(image.width + GAP for image in images)
            grid = self._draw(panels, room if room >= NARROWEST else WIDTH)
            images.insert(parts.index(panels[0]), grid)
        return _flow(images, WIDTH)

    def _draw(self, panels: list[Panel], width: int) -> Image.Image:
        plan = layout.lay_out(panels, self.columns, width, self.height)
        arrangement = (plan, repr([layout.surroundings(panel) for panel in panels]))
        # Until this frame is whole there is nothing to reuse: an error may leave it half drawn.
        before, self._arrangement = self._arrangement, None
        if arrangement != before:
            with mpl.rc_context(STYLE | {"figure.constrained_layout.use": False}):
                self._canvas = FigureCanvasAgg(Figure(dpi=DPI))
                layout.arrange(self._canvas.figure, panels, plan)
            self._limits: Any = None
        canvas, figure = self._canvas, self._canvas.figure
        data, titles = [], []
        for panel, ax, box in zip(panels, figure.axes, plan.boxes, strict=True):
            fixed = set(ax.get_children())
            titles.append(layout.draw_data(panel, ax, layout.title_of(panel, box[2])))
            ax.apply_aspect()
            data += [artist for artist in ax.get_children() if artist not in fixed]
        ticked = [x for ax in figure.axes for x in (ax, *ax.child_axes) if x.axison]
        limits = [(ax.viewLim.bounds, ax.bbox.bounds) for ax in ticked]
        if limits != self._limits:
            for artist in data + titles:
                artist.set_visible(False)
            canvas.draw()
            self._limits, self._background = limits, canvas.copy_from_bbox(figure.bbox)
        canvas.restore_region(self._background)
        for artist in sorted(data + titles, key=lambda artist: artist.zorder):
            artist.set_visible(True)
            figure.draw_artist(artist)
        for artist in data:
            artist.remove()
        self._arrangement = arrangement
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def bundle(panels: Sequence[Panel], text: str, words: str = "", **size: Any) -> dict[str, Any]:
    """What a notebook stores for these panels: an image, and text that is the same every run."""
    image = with_words(Screen(**size).render(panels), words)
    return {"image/jpeg": encode(image), "text/plain": text}


def with_words(image: Image.Image, words: str) -> Image.Image:
    """The image with a paragraph beneath it."""
    if not words:
        return image
    width = max(image.width, 600)
    lines = "\n".join(fill(line, width // LETTER) for line in words.splitlines())
    strip = Image.new("RGB", (width, LINE * (lines.count("\n") + 1)), "white")
    font = ImageFont.truetype(findfont("DejaVu Sans"), 12)
    ImageDraw.Draw(strip).text((2, 2), lines, "#222222", font, spacing=6)
    return _flow([image, strip], 0)


def encode(image: Image.Image, quality: int = 82) -> bytes:
    """The image as JPEG, with colour at full resolution so that thin outlines keep theirs."""
    stored = BytesIO()
    image.save(stored, "jpeg", quality=quality, subsampling=0)
    return stored.getvalue()


def _as_image(figure: Figure) -> Image.Image:
    """A user's figure. If no engine lays it out, it is trimmed, as a notebook would trim it."""
    if figure.get_layout_engine() is None:
        stored = BytesIO()
        figure.savefig(stored, format="tiff", dpi=DPI, bbox_inches="tight")
        return Image.open(stored).convert("RGB")
    figure.set_dpi(DPI)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels).convert("RGB")


def _flow(images: list[Image.Image], width: int) -> Image.Image:
    """Images from left to right, and on to a new row where `width` is used up."""
    corners, x, y, right, bottom = [], 0, 0, 0, 0
    for image in images:
        if x and x + image.width > width + 2:
            x, y = 0, bottom + 4
        corners.append((x, y))
        right, bottom = max(right, x + image.width), max(bottom, y + image.height)
        x += image.width + GAP
    sheet = Image.new("RGB", (right, bottom), "white")
    for image, corner in zip(images, corners, strict=True):
        sheet.paste(image, corner)
    return sheet
