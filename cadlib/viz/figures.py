"""Still figures of mammograms. They are Matplotlib's own, so they can be added to and saved."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from string import ascii_lowercase
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cadlib.detection import Detection
from cadlib.viz import layout
from cadlib.viz.layout import Panel
from cadlib.viz.picture import Picture
from cadlib.viz.style import DPI, NotebookFigure, beneath, embed_fonts, pyplot_figure


def show(source: Any, title: str | None = None, *, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw one picture.

    Parameters
    ----------
    source : Picture, Plot, ndarray, Mammogram, Breast or Detection
        What to draw.
    title : str, optional
        By default, the picture's own.
    ax : Axes, optional
        Where to draw. By default, on a new figure.
    **options
        Those of `Picture`, such as `pixel_mm`, `cmap`, `limits` and `colour_bar`.

    Returns
    -------
    Axes
        Its units are the source's pixels, or those of `extent`.
    """
    panel = _as_panel(source, title, options)
    if ax is None:
        return figure_of([panel], height=4.4, make=pyplot_figure).axes[0]
    embed_fonts(ax.figure.figure)
    layout.dress(panel, ax)
    layout.draw_data(panel, ax, panel.title)
    if isinstance(panel, Picture):
        layout.legend(ax, panel.key, beneath(ax, layout.foot(panel, 0)))
    return ax


def panels(
    sources: Sequence[Any] | Mapping[str, Any],
    *,
    columns: int | None = None,
    height: float = 3.6,
    letters: bool = True,
    **options: Any,
) -> Figure:
    """Draw several pictures as lettered panels, with one legend beneath.

    Parameters
    ----------
    sources : list or dict
        Anything that `show` takes. A dict's keys are the titles.
    columns : int, optional
        Panels in each row. By default, up to five.
    height : float
        The greatest height of a row, in inches.
    letters : bool
        Whether titles begin with (a), (b) and so on.
    **options
        Those of `Picture`, for the sources that are not pictures yet.

    Returns
    -------
    Figure
        Its `axes` are the panels, in order.
    """
    titled = sources.items() if isinstance(sources, Mapping) else [(None, x) for x in sources]
    parts = [_as_panel(source, title, options) for title, source in titled]
    return figure_of(_lettered(parts) if letters else parts, columns, height, pyplot_figure)


def case_view(found: Detection) -> Figure:
    """Draw Zheng's three panels for any detector: the ground truth, the candidates and the marks.

    Parameters
    ----------
    found : Detection
        What `cadlib.detect` returned.

    Returns
    -------
    Figure
        It belongs to no pyplot window: `savefig` it, or end a notebook cell with it.
    """
    return figure_of(_lettered(case_pictures(found)), height=4.8)


def case_pictures(found: Detection) -> list[Picture]:
    """Describe the panels of `case_view`, for use in a widget.

    Parameters
    ----------
    found : Detection
        What `cadlib.detect` returned.

    Returns
    -------
    list of Picture
        The mammogram with its ground truth, every candidate, and the marks, all in one view.
    """
    truth = Picture(found.image, found.image.name)
    candidates = Picture(found, f"candidates: {len(found.candidates)}", bare=True)
    if found.spots is not None:
        candidates.points(found.spots, "green", "calcification candidate", size=2)
    candidates.marks(found.candidates, "candidate", "candidate", scores=False)
    marks = Picture(found, f"{found.detector.method} marks: {len(found.marks)}")
    truth.view = marks.view = candidates.view
    return [truth, candidates, marks]


def figure_of(
    parts: Sequence[Panel],
    columns: int | None = None,
    height: float = 3.6,
    make: Callable[..., Figure] = NotebookFigure,
) -> Figure:
    """A figure just large enough for the panels, in rows at most `height` inches tall."""
    if not parts:
        raise ValueError("there are no panels to draw")
    plan = layout.lay_out(parts, columns, 9.4 * DPI, height * DPI)
    figure = make(dpi=DPI, layout="none")
    embed_fonts(figure)
    layout.arrange(figure, parts, plan)
    for panel, ax, box in zip(parts, figure.axes, plan.boxes, strict=True):
        layout.draw_data(panel, ax, layout.title_of(panel, box[2]))
    return figure


def _as_panel(source: Any, title: str | None, options: dict[str, Any]) -> Panel:
    panel = copy(source) if isinstance(source, Panel) else Picture(source, **options)
    panel.title = str(panel.title if title is None else title)
    return panel


def _lettered(parts: Sequence[Panel]) -> Sequence[Panel]:
    if 1 < len(parts) <= len(ascii_lowercase):
        for letter, panel in zip(ascii_lowercase, parts, strict=False):
            panel.title = f"({letter}) {panel.title}"
    return parts
