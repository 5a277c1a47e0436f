"""Where panels go on a figure, and what surrounds their data.

Matplotlib's layout engines draw a figure in order to measure it, which doubles a widget's delay.
Here the sizes, in screen pixels, follow from the pictures' shapes and the lengths of the text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter
from matplotlib.transforms import Transform, offset_copy

from cadlib.viz.paint import draw_picture
from cadlib.viz.picture import Picture
from cadlib.viz.plot import Plot
from cadlib.viz.style import DPI, PLAIN, beneath

Panel = Picture | Plot
Key = dict[str, dict[str, Any]]
WIDTH, GAP, LINE = 880, 12, 19
LETTER = 7  # the width of an average letter
COLOUR_BAR = 32


@dataclass(frozen=True)
class Layout:
    """A figure's (width, height), and each panel's (left, top, width, height), in pixels."""

    size: tuple[int, int]
    boxes: Sequence[tuple[int, ...]]


def lay_out(panels: Sequence[Panel], columns: int | None, width: float, tallest: float) -> Layout:
    """A grid in which every row has one height, and so a picture's width follows from its shape."""
    count = len(panels)
    columns = min(columns or (count if count <= 5 else 3 if count == 6 else 4), count)
    in_column = [panels[n::columns] for n in range(columns)]
    lefts, rights = np.array([np.max([_sides(p) for p in x], axis=0) for x in in_column]).T
    charts = np.array([any(isinstance(p, Plot) for p in x) for x in in_column])
    shapes = np.array([max(_shape(p) for p in x) for x in in_column])
    room = max(width - lefts.sum() - rights.sum(), 40 * columns)
    widths = shapes * min(tallest - 90 * charts.all(), room / shapes.sum())
    height = max(widths[0] / shapes[0], min(tallest, 190) * charts.any())
    if charts.any():
        widths[charts] = min(560, (room - widths[~charts].sum()) / charts.sum())
    edges = np.cumsum([0, *(lefts + widths + rights)])

    boxes, top = [], 0
    for row in [panels[n : n + columns] for n in range(0, count, columns)]:
        sizes = [_fitted(p, wide, height) for p, wide in zip(row, widths, strict=False)]
        places = list(zip(row, sizes, strict=True))
        top += 8 + LINE * max(len(title_of(p, size[0]).splitlines()) for p, size in places)
        boxes += [
            (round(x), top, *size) for x, size in zip(edges[:-1] + lefts, sizes, strict=False)
        ]
        top += max(size[1] + foot(p, size[0]) for p, size in places) + 4
    shared = _shared_key(panels)
    total = max(round(edges[-1]), 300 * bool(shared))
    return Layout((total, top + _key_depth(shared, total)), boxes)


def arrange(figure: Figure, panels: Sequence[Panel], layout: Layout) -> None:
    """Give an empty figure its size, its panels' axes and its legend, but no data yet."""
    size = layout.size
    figure.set_size_inches(size[0] / DPI, size[1] / DPI)
    for panel, (left, top, width, height) in zip(panels, layout.boxes, strict=True):
        box = np.array([[left, size[1] - top - height], [width, height]]) / size
        dress(panel, figure.add_axes(tuple(box.ravel()), anchor="NW"))
    key = _shared_key(panels)
    legend(figure, key, offset_copy(figure.transFigure, figure, y=_key_depth(key, size[0]) / DPI))


def dress(panel: Panel, ax: Axes) -> None:
    """Add all that stays still when the data change: scales, labels, legend and colour bar."""
    if isinstance(panel, Picture) and not any(panel.labels):
        ax.set_axis_off()
    else:
        ax.set_xlabel(panel.labels[0], **PLAIN)
        ax.set_ylabel(panel.labels[1], **PLAIN)
        ax.tick_params(which="both", labelsize=8.5)
    if isinstance(panel, Plot):
        for name, log, names in zip("xy", panel.logs, panel.names, strict=True):
            axis = getattr(ax, f"{name}axis")
            if log:
                ax.set(**{f"{name}scale": "log"})
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(LogFormatter())
            if names:
                axis.set_ticks(range(len(names)), names, **PLAIN)
        ax.grid(axis="x" if panel.names[1] else "y", color="#E6E6E6")
        ax.set_axisbelow(True)
        legend(ax, panel.key, beneath(ax, _ticks(panel)))
    elif panel.colour_bar:
        box = (0.06, 0, 0.88, 0.08 * ax.figure.dpi / ax.bbox.height)
        strip = ax.inset_axes(box, transform=beneath(ax, _ticks(panel) + 12), yticks=[])
        whole: Any = {"extent": (0, 1, 0, 1), "transform": strip.transAxes, "aspect": "auto"}
        strip.imshow([np.arange(256)], panel.cmap, **whole)
        strip.set_frame_on(False)
        strip.tick_params(labelsize=8, length=2, pad=2)
        strip.set_xlabel("" if panel.colour_bar is True else panel.colour_bar, labelpad=1, **PLAIN)


def surroundings(panel: Panel) -> tuple:
    """All that `dress` and `arrange` read of a panel. While it is the same, axes can be reused."""
    if isinstance(panel, Plot):
        return panel.labels, panel.key, panel.logs, panel.names
    return panel.labels, panel.key, panel.colour_bar and (panel.colour_bar, panel.cmap)


def draw_data(panel: Panel, ax: Axes, title: str) -> Text:
    """Draw a panel's data on axes that `dress` has prepared, and return its title."""
    if isinstance(panel, Plot):
        panel.draw(ax)
    else:
        draw_picture(panel, ax)
    return ax.set_title(title, loc="left", y=1, fontsize=9.5, parse_math=False)


def title_of(panel: Panel, width: float) -> str:
    """A panel's title, broken into lines that fit its width."""
    letters = max(12, int((width + GAP / 2) / (LETTER + 0.4)))
    return "\n".join(fill(line, letters) for line in str(panel.title).splitlines())


def legend(parent: Axes | Figure, key: Key, below: Transform) -> None:
    """Add a legend of as many columns as fit, hanging from the origin of `below`."""
    if key:
        handles = [Line2D([], [], **look) for look in key.values()]
        columns = _key_columns(key, round(parent.bbox.width * DPI / parent.figure.dpi))
        place: Any = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": below}
        look: Any = {"frameon": False, "borderaxespad": 0, "fontsize": 9, "columnspacing": 1}
        box = parent.legend(handles, key, ncols=columns, **place, **look)
        for text in box.get_texts():
            text.set(**PLAIN)


def _shape(panel: Panel) -> float:
    return 1.25 if isinstance(panel, Plot) else float(np.clip(1 / panel.aspect, 0.35, 4))


def _fitted(panel: Panel, width: float, height: float) -> tuple[int, int]:
    if isinstance(panel, Picture):
        width, height = min(width, height / panel.aspect), min(height, width * panel.aspect)
    return max(1, round(width)), max(1, round(height))


def _sides(panel: Panel) -> tuple[int, int]:
    """The room to the left of the axes and to the right."""
    if isinstance(panel, Picture) and not any(panel.labels):
        return 0, GAP
    names = panel.names[1] if isinstance(panel, Plot) and panel.names[1] else ["−0.000"]
    return 10 + LETTER * max(map(len, names)) + LINE * bool(panel.labels[1]), GAP + 6


def _ticks(panel: Panel) -> int:
    """The depth of the x axis's ticks and label."""
    return 24 + LINE * bool(panel.labels[0]) if _sides(panel)[0] else 0


def foot(panel: Panel, width: float) -> int:
    """The depth of all that lies beneath a panel's axes: ticks, legend and colour bar."""
    if isinstance(panel, Plot):
        return _ticks(panel) + _key_depth(panel.key, width)
    labelled = isinstance(panel.colour_bar, str)
    return _ticks(panel) + (COLOUR_BAR + LINE * labelled) * bool(panel.colour_bar)


def _shared_key(panels: Sequence[Panel]) -> Key:
    return {k: v for panel in panels if isinstance(panel, Picture) for k, v in panel.key.items()}


def _key_columns(key: Key, width: float) -> int:
    return max(1, int(width / (42 + LETTER * max(map(len, key)))))


def _key_depth(key: Key, width: float) -> int:
    return 6 + LINE * -(-len(key) // _key_columns(key, width)) if key else 0
