"""The course's one widget maker: controls, a function that describes a picture, and no flicker."""

import inspect
from collections.abc import Callable, Iterator
from html import escape
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

import ipywidgets as w
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cadlib.viz.controls import ends, make_control, setting
from cadlib.viz.films import FilmPicker
from cadlib.viz.layout import WIDTH, Panel
from cadlib.viz.screen import Screen, encode, with_words
from cadlib.viz.style import COLOURS

_ALIVE: WeakKeyDictionary[Any, None] = WeakKeyDictionary()  # an ordered set, with the explorers


class Live:
    """Controls and the picture that they drive. Make one with `live`.

    Attributes
    ----------
    controls : dict of ipywidgets.Widget
        By name. Setting one's `value` draws again, and raises if `draw` does.
    panels : list of Picture, Plot or Figure
        What `draw` last returned, without its strings.
    caption : str
        Those strings.
    image : ipywidgets.Image
        The widget that shows the panels. Its `value` is the JPEG.
    """

    def __init__(self, draw: Callable, controls: dict[str, w.Widget], screen: Screen) -> None:
        self.name = getattr(draw, "__name__", "draw")
        self.controls, self._draw, self._screen = controls, draw, screen
        self.image = w.Image(
            format="jpeg", layout={"max_width": "100%", "align_self": "flex-start"}
        )
        self._words, self._error = w.HTML(), w.HTML()
        self._moving = False
        self.redraw()
        for control in controls.values():
            control.observe(lambda _: None if self._moving else self.set(), "value")
        row = w.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        self.widget = w.VBox([row, self._error, self.image, self._words])
        _ALIVE[self] = None

    def redraw(self) -> None:
        """Call `draw` with the controls' values, and show what it describes."""
        values = {
            name: control.film if isinstance(control, FilmPicker) else control.value
            for name, control in self.controls.items()
        }
        open_before = set(plt.get_fignums())
        try:
            parts = list(_flat(self._draw(**values)))
        finally:
            for number in set(plt.get_fignums()) - open_before:
                plt.close(number)  # or each move would leave a figure behind
        self.panels = list(dict.fromkeys(part for part in parts if not isinstance(part, str)))
        if not self.panels:
            raise TypeError(f"{self.name} must return a figure, viz.Picture or viz.Plot")
        self.caption = "\n".join(part for part in parts if isinstance(part, str))
        self._frame = self._screen.render(self.panels)
        self.image.value = encode(self._frame, quality=90)
        self._words.value = _paragraph(self.caption)

    def set(self, **values: Any) -> None:
        """Move several controls, and draw once.

        Parameters
        ----------
        **values
            By name, the new value of each control.
        """
        self._moving = True
        try:
            for name, value in values.items():
                self.controls[name].value = value
            self.redraw()
            self._error.value = ""
        except Exception as error:  # shown in the widget, since a callback's error would be lost
            message = f"The picture is out of date. {type(error).__name__}: {error}"
            self._error.value = _paragraph(message, f"color:{COLOURS['red']};font-weight:bold")
            raise
        finally:
            self._moving = False

    def exercise(self, clock: Callable[[], float] = perf_counter) -> list[dict[str, Any]]:
        """Move each control to both of its ends and back, and time every move. Errors raise."""
        moves = []
        for name, control in self.controls.items():
            for value in [*ends(control), control.value]:
                if value != control.value:
                    before, start = self.image.value, clock()
                    control.value = value
                    outcome = {"seconds": clock() - start, "changed": self.image.value != before}
                    moves.append({"widget": self.name, "control": name, "value": value, **outcome})
        return moves

    def _still_words(self) -> str:
        settings = ", ".join(setting(control) for control in self.controls.values())
        return f"{self.caption}\n▸ Run this cell to move the controls: {settings}.".strip()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """One output with the widget, and a still for readers who have no kernel."""
        return self.widget._repr_mimebundle_() | {
            "image/jpeg": encode(with_words(self._frame, self._still_words())),
            "text/plain": f"<interactive figure: {self.name}>",
        }


def live(
    draw: Callable[..., Any], *, columns: int | None = None, height: int = 380, **controls: Any
) -> Live:
    """Make an interactive figure. End a notebook cell with it.

    Parameters
    ----------
    draw : callable
        It takes the controls' values by name; its default arguments are their first values. It
        returns a Matplotlib figure or axes, a `Picture` or a `Plot`, or a list of these, with any
        strings as the caption. Figures that it opens are closed for it.
    columns : int, optional
        Pictures and plots in each row.
    height : int
        The greatest height of their rows, in screen pixels. A Matplotlib figure keeps its own size.
    **controls
        `(low, high)` or `(low, high, step)` for a slider, a list of choices, a dict of choices by
        label, True or False for a tick box, `film_picker()`, or any ipywidget.

    Returns
    -------
    Live
        Its output also holds a still, so a saved notebook keeps its picture.

    Examples
    --------
    >>> from cadlib.viz import Plot
    >>> def power(exponent=2):
    ...     return Plot().line([0, 1, 2], [0, 1, 2**exponent]), f"It ends at {2**exponent}."
    >>> figure = live(power, exponent=(1, 5))
    >>> figure.set(exponent=3)
    >>> figure.caption
    'It ends at 8.'
    """
    parameters = inspect.signature(draw).parameters.values()
    starts = {x.name: x.default for x in parameters if x.default is not x.empty}
    made = {name: make_control(name, spec, starts.get(name)) for name, spec in controls.items()}
    return Live(draw, made, Screen(columns, height))


def live_widgets() -> list[Live]:
    """List the interactive figures and explorers of this kernel.

    Returns
    -------
    list of Live
        Oldest first.
    """
    return list(_ALIVE)


def exercise_widgets(clock: Callable[[], float] = perf_counter) -> pd.DataFrame:
    """Move every control of every widget in this kernel to its ends and back. Errors are raised.

    Parameters
    ----------
    clock : callable
        It gives the time in seconds.

    Returns
    -------
    DataFrame
        One row for each move: `widget`, `control`, `value`, `seconds`, and whether the picture
        `changed`.
    """
    moves = [move for figure in live_widgets() for move in figure.exercise(clock)]
    return pd.DataFrame(moves, columns=["widget", "control", "value", "seconds", "changed"])


def _paragraph(text: str, css: str = "") -> str:
    """Plain text as HTML."""
    style = f"line-height:1.45;max-width:{WIDTH}px;white-space:pre-wrap;{css}"
    return f'<div style="{style}">{escape(text)}</div>' if text else ""


def _flat(described: Any) -> Iterator[Any]:
    if isinstance(described, Panel | Figure | str):
        yield described
    elif isinstance(described, Axes):
        yield described.figure.figure
    elif isinstance(described, list | tuple) or getattr(described, "dtype", None) == "O":
        for part in described:
            yield from _flat(part)
    else:
        kind = type(described).__name__
        raise TypeError(f"draw must return its figure, viz.Picture, viz.Plot or text, got {kind}")
