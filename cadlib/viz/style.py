"""The one look that every figure and widget shares."""

from functools import partial
from io import BytesIO
from os import PathLike
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Transform, offset_copy

#: Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = {
    "blue": "#0072B2",
    "orange": "#E69F00",
    "green": "#009E73",
    "red": "#D55E00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "grey": "#777777",
    "yellow": "#F0E442",
}
CYCLE = list(COLOURS.values())[:-1]  # yellow is for mammograms: it vanishes on white
COLOURS |= {"truth": COLOURS["sky"], "mark": COLOURS["orange"], "candidate": COLOURS["yellow"]}

DPI = 100
#: Small text that is shown as it was typed, and never read as TeX.
PLAIN: dict[str, Any] = {"fontsize": 9, "parse_math": False}
#: How a filled area looks in a legend.
SWATCH: dict[str, Any] = {"lw": 7, "solid_capstyle": "butt"}
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={CYCLE})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "figure.dpi": DPI,
    "figure.facecolor": "white",
    "figure.figsize": (7.0, 3.6),
    "font.size": 10,
    "grid.color": "#E6E6E6",
    "image.cmap": "gray",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
}


def use_style() -> None:
    """Give all Matplotlib figures the course's look.

    In a notebook, figures that hold an image are then stored as JPEG, which keeps the file small,
    and every figure's text is "<Figure>".
    """
    from IPython import get_ipython

    mpl.rcParams.update(STYLE)
    if shell := get_ipython():
        shell.display_formatter.ipython_display_formatter.for_type(Figure, _display)


def hex_colour(name: str) -> str:
    """A name from `COLOURS`, or any colour that Matplotlib knows, as #rrggbb."""
    return mpl.colors.to_hex(COLOURS.get(name, name))


def scale_bar_mm(width_mm: float) -> float:
    """The longest round length that fits in a third of the width.

    >>> scale_bar_mm(100), scale_bar_mm(2)
    (20.0, 0.5)
    >>> scale_bar_mm(29.999999999999996)  # rounding must not give equal views unequal bars
    10.0
    """
    lengths = [digit * 10.0**power for power in range(-3, 5) for digit in (1, 2, 5)]
    return max(length for length in lengths if length <= width_mm / 3 * (1 + 1e-9))


def beneath(ax: Axes, pixels: float) -> Transform:
    """The axes' own coordinates, moved down by a distance that stays when they are resized."""
    return offset_copy(ax.transAxes, ax.figure.figure, y=-pixels / DPI)


def embed_fonts(figure: Figure) -> None:
    """Make this one figure save PDF and EPS with TrueType fonts, which journals ask for.

    Matplotlib's default is Type 3, and its only setting for this is a global one.
    """
    vars(figure)["savefig"] = partial(_save_with_fonts, figure)


def _save_with_fonts(figure: Figure, fname: Any, **options: Any) -> None:
    # A `PdfPages` writes its fonts later, by the global setting, which its pages must then match.
    is_file = isinstance(fname, str | PathLike) or hasattr(fname, "write")
    with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42} if is_file else {}):
        type(figure).savefig(figure, fname, **options)


def pyplot_figure(**options: Any) -> Figure:
    """A new figure that pyplot knows of, so that `plt.show` and the end of a cell show it."""
    import matplotlib.pyplot as plt

    return plt.figure(FigureClass=NotebookFigure, **options)


def _display(figure: Figure) -> None:
    """Show a figure: as JPEG if it holds an image, which PNG would store five times over."""
    import matplotlib.pyplot as plt
    from IPython.display import display

    kind = "jpeg" if any(ax.images for ax in figure.axes) else "png"
    options = {"quality": 82, "subsampling": 0} if kind == "jpeg" else {}
    stored = BytesIO()
    figure.savefig(stored, format=kind, dpi=DPI, bbox_inches="tight", pil_kwargs=options)
    display({f"image/{kind}": stored.getvalue(), "text/plain": "<Figure>"}, raw=True)
    plt.close(figure)  # or the end of the cell would show it again


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook, whether or not pyplot knows of it."""

    _ipython_display_ = _display
