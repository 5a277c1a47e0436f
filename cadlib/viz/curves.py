"""FROC curves, for the screen and for print. Taught in notebook 07."""

from collections.abc import Mapping
from io import BytesIO
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from cadlib.viz.style import CYCLE, DPI, NotebookFigure, beneath, embed_fonts, pyplot_figure

# Four dashes and seven symbols, so that no two of 28 curves look alike in greyscale.
DASHES, SYMBOLS = ["-", "--", "-.", ":"], "os^Dv<>"
LEAST_LOG_FPI = 0.05
NARROW_INCHES = 5


def froc(
    curves: Any,
    *,
    ax: Axes | None = None,
    claims: Mapping[str, tuple[float, float]] | None = None,
    band: bool | None = None,
    max_fpi: float = 4.0,
    log: bool = False,
    width: float = 7.0,
) -> Axes:
    """Draw FROC (free-response ROC) curves: sensitivity against false positives per image (FPI).

    Each curve has its own colour, dashes and symbol, so the figure can be printed in greyscale.
    The legend never covers a curve. Saved as PDF or EPS, the figure embeds TrueType fonts.

    Parameters
    ----------
    curves : Report or dict
        One report; or, by label, reports or tables with the columns `fpi` and `sensitivity`.
    ax : Axes, optional
        Where to draw. By default, on a new figure.
    claims : dict, optional
        By label, a published (FPI, sensitivity). It is drawn as a hollow black symbol.
    band : bool, optional
        Whether to shade the reports' 95% intervals. By default, when there are at most two curves.
    max_fpi : float
        The right-hand end of the FPI axis.
    log : bool
        Whether the FPI axis is logarithmic. It then starts at 0.05, or a tenth of `max_fpi` if
        that is less.
    width : float
        A new figure's width in inches. One column of a journal is about 3.5.

    Returns
    -------
    Axes
        Save its figure with `.figure.savefig("froc.pdf")`.
    """
    if not isinstance(curves, Mapping):
        curves = {curves.about["method"] if hasattr(curves, "about") else "FROC": curves}
    if ax is None:
        height = max(3.0, 0.56 * width)
        ax = pyplot_figure(figsize=(width, height), layout="constrained").subplots()
    embed_fonts(ax.figure.figure)
    least = min(LEAST_LOG_FPI, max_fpi / 10) if log else 0.0
    along = (np.geomspace if log else np.linspace)(least, max_fpi, 121)
    key: dict[str, Any] = {}
    for n, (label, source) in enumerate(curves.items()):
        curve = source if isinstance(source, pd.DataFrame) else source.curve
        fpi, sensitivity = curve["fpi"].to_numpy(), curve["sensitivity"].to_numpy()
        colour, reached = CYCLE[n % len(CYCLE)], along[(along >= fpi.min()) & (along <= fpi.max())]
        look: Any = {"color": colour, "ls": DASHES[n % len(DASHES)], "lw": 1.5}
        (line,) = ax.plot(fpi, sensitivity, drawstyle="steps-post", label=label, **look)
        # Symbols are evenly spaced, and staggered so that close curves do not hide each other's.
        places = reached[(7 * n + 6) % 20 :: 20] if len(reached) > 20 else fpi[-1:]
        heights = [sensitivity[fpi <= place].max() for place in places]
        symbols = ax.scatter(places, heights, 28, colour, marker=SYMBOLS[n % len(SYMBOLS)], lw=0)
        key[str(label)] = (line, symbols)
        if curve is not source and len(reached) and (len(curves) <= 2 if band is None else band):
            low, high = source.figures(reached[::3], [])[["low", "high"]].to_numpy().T
            ax.fill_between(reached[::3], low, high, color=colour, alpha=0.15, lw=0)
            key.setdefault("95% interval", ax.fill([], [], color="grey", alpha=0.25, lw=0)[0])
    for (label, point), symbol in zip((claims or {}).items(), cycle("*PXph")):
        look = {"color": "black", "mfc": "white", "ms": 11 if symbol == "*" else 7}
        key[str(label)] = ax.plot(*point, symbol, label=label, **look)[0]
    if log:
        ax.set_xscale("log")
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlim=(least, max_fpi), ylim=(0, 1.02), axisbelow=True)
    ax.set(xlabel="false positives per image", ylabel="sensitivity")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#E6E6E6")
    _legend(ax, dict(sorted(key.items(), key=lambda entry: entry[0] == "95% interval")))
    return ax


def froc_png(report: Any) -> bytes:
    """Draw a report's FROC curve, with no need of a display.

    Parameters
    ----------
    report : Report
        What `cadlib.evaluate` returned.

    Returns
    -------
    bytes
        A PNG file.
    """
    figure, stored = NotebookFigure(figsize=(7, 4), layout="constrained"), BytesIO()
    froc(report, ax=figure.subplots())
    figure.savefig(stored, format="png", dpi=DPI)
    return stored.getvalue()


def _legend(ax: Axes, key: dict[str, Any]) -> None:
    """In the lower right corner if that is empty; else beside wide axes, or beneath narrow ones."""
    narrow = ax.bbox.width < NARROW_INCHES * ax.figure.dpi
    look: Any = {"fontsize": 8 if narrow else 9, "handlelength": 3.2, "frameon": False}
    legend = ax.legend(key.values(), key, loc="lower right", scatteryoffsets=[0.5], **look)
    for text in legend.get_texts():
        text.set_parse_math(False)
    box = legend.get_window_extent()
    paths = [line.get_path().transformed(ax.transData) for line in ax.lines]
    if box.x0 < ax.bbox.x0 or any(x.intersects_bbox(box.padded(6), filled=False) for x in paths):
        legend.set_loc("upper center" if narrow else "upper left")
        legend.set_bbox_to_anchor(*(((0.45, 0), beneath(ax, 56)) if narrow else ((1, 1),)))
    if ax.figure.figure.get_layout_engine() is None:
        ax.figure.figure.set_layout_engine("tight")  # or the labels may be off the page
