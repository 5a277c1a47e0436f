"""A chart as a list of Matplotlib calls, which a widget can repeat on the same axes."""

from operator import methodcaller
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cadlib.viz.picture import value_range
from cadlib.viz.style import CYCLE, PLAIN, SWATCH, hex_colour


class Plot:
    """A chart. Each method adds a series and returns the plot, so calls chain.

    `live` also accepts a plain Matplotlib figure. A `Plot` is several times quicker there, because
    its axes are drawn once and only its data are drawn again.

    A series with a `label` appears in the legend. A `colour` is a name from `COLOURS` or any that
    Matplotlib knows; by default each series takes the next one.

    Parameters
    ----------
    title, xlabel, ylabel : str
        Plain text: write σ, not TeX.
    xlim, ylim : (float, float), optional
        The ends of the axes. Fix them in a widget, so that the data move and the axes stay still.
    xlog, ylog : bool
        Whether each axis is logarithmic.
    equal : bool
        Whether a unit is as long on both axes.
    """

    def __init__(
        self,
        title: str = "",
        *,
        xlabel: str = "",
        ylabel: str = "",
        xlim: tuple[float, float] | None = None,
        ylim: tuple[float, float] | None = None,
        xlog: bool = False,
        ylog: bool = False,
        equal: bool = False,
    ) -> None:
        self.title, self.labels = title, (xlabel, ylabel)
        self.limits, self.logs, self.equal = (xlim, ylim), (xlog, ylog), equal
        #: The names of the bars along x and along y, if they have any.
        self.names: list[list[str]] = [[], []]
        #: By label, how each series looks in the legend.
        self.key: dict[str, dict[str, Any]] = {}
        self._calls: list[methodcaller] = []
        self._series = 0

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        label: str = "",
        colour: str = "",
        *,
        dashed: bool = False,
        steps: bool = False,
        width: float = 2,
    ) -> Self:
        """Add a curve.

        Parameters
        ----------
        x, y : (n,) array
        label, colour : str
        dashed : bool
        steps : bool
            Whether each y holds until the next x, as in a FROC curve.
        width : float
            In screen pixels.

        Returns
        -------
        self : Plot
        """
        look = self._look(label, colour, ls="--" if dashed else "-", lw=0.8 * width)
        return self._add("plot", *_xy(x, y), ds="steps-post" if steps else "default", **look)

    def scatter(
        self, x: ArrayLike, y: ArrayLike, label: str = "", colour: str = "", *, size: float = 5
    ) -> Self:
        """Add dots. A cloud of them is see-through.

        Parameters
        ----------
        x, y : (n,) array
        label, colour : str
        size : float
            A dot's width, in screen pixels.

        Returns
        -------
        self : Plot
        """
        look = self._look(label, colour, ls="", marker="o", mew=0)
        alpha = 1 if np.size(x) < 100 else 0.65
        return self._add("plot", *_xy(x, y), ms=0.8 * size, alpha=alpha, **look)

    def band(
        self, x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "", colour: str = "grey"
    ) -> Self:
        """Add a pale area between the curves `low` and `high`.

        Parameters
        ----------
        x, low, high : (n,) array
        label, colour : str

        Returns
        -------
        self : Plot
        """
        return self._add("fill_between", x, low, high, **self._fill(label, colour, 0.25))

    def bars(
        self,
        x: Any,
        heights: ArrayLike,
        label: str = "",
        colour: str = "",
        *,
        width: float = 0.8,
        horizontal: bool = False,
    ) -> Self:
        """Add bars.

        Parameters
        ----------
        x : (n,) array of float or str
            The positions or the names of the bars.
        heights : (n,) array
        label, colour : str
        width : float
            In the units of `x`. Named bars are 1 apart.
        horizontal : bool
            Long names read best beside horizontal bars.

        Returns
        -------
        self : Plot
        """
        x = np.asarray(x)
        if x.dtype.kind in "OUT":
            self.names[horizontal], x = list(map(str, x)), np.arange(len(x))
        method = "barh" if horizontal else "bar"
        return self._add(method, *_xy(x, heights), width, **self._fill(label, colour, 1))

    def histogram(
        self,
        values: ArrayLike,
        bins: Any = 40,
        label: str = "",
        colour: str = "",
        *,
        density: bool = False,
    ) -> Self:
        """Add a see-through histogram.

        Parameters
        ----------
        values : array of any shape
        bins, density
            As in `numpy.histogram`.
        label, colour : str

        Returns
        -------
        self : Plot
        """
        counts, edges = np.histogram(values, bins, density=density)
        fill = self._fill(label, colour, 0.55)
        return self._add("fill_between", edges, np.append(counts, 0), step="post", **fill)

    def vline(self, x: float, label: str = "", colour: str = "grey") -> Self:
        """Add a dashed line from the bottom to the top.

        Parameters
        ----------
        x : float
        label, colour : str

        Returns
        -------
        self : Plot
        """
        return self._add("axvline", x, **self._look(label, colour, ls="--", lw=1.2))

    def hline(self, y: float, label: str = "", colour: str = "grey") -> Self:
        """Add a dashed line from side to side.

        Parameters
        ----------
        y : float
        label, colour : str

        Returns
        -------
        self : Plot
        """
        return self._add("axhline", y, **self._look(label, colour, ls="--", lw=1.2))

    def note(self, point: ArrayLike, text: str, colour: str = "black") -> Self:
        """Add words just above a point.

        Parameters
        ----------
        point : (x, y)
        text : str
            Plain text, never TeX.
        colour : str

        Returns
        -------
        self : Plot
        """
        place = {"textcoords": "offset points", "ha": "center", "color": hex_colour(colour)}
        return self._add("annotate", text, point, (0, 4), **place, **PLAIN)

    def field(
        self, values: np.ndarray, cmap: str = "signed", limits: tuple[float, float] | None = None
    ) -> Self:
        """Add a pale image that fills `xlim` and `ylim`, such as a decision surface.

        Parameters
        ----------
        values : (rows, columns) array
            Row 0 is at the bottom.
        cmap, limits
            As in `Picture`.

        Returns
        -------
        self : Plot
        """
        if self.limits[0] is None or self.limits[1] is None:
            raise ValueError("give the Plot an xlim and a ylim for its field to fill")
        low, high = value_range(values, cmap == "signed") if limits is None else limits
        colours = {"cmap": cmap.replace("signed", "RdBu_r"), "vmin": low, "vmax": high}
        place = {"extent": (*self.limits[0], *self.limits[1]), "origin": "lower"}
        return self._add("imshow", values, alpha=0.45, interpolation="bilinear", **colours, **place)

    def draw(self, ax: Axes) -> None:
        """Draw the series on empty Matplotlib axes, and set the axes' limits.

        Parameters
        ----------
        ax : Axes
        """
        ax.relim()
        ax.set_autoscale_on(True)
        for call in self._calls:
            call(ax)
        ax.autoscale_view()
        ax.set_aspect("equal" if self.equal else "auto")
        ax.yaxis.set_inverted(bool(self.names[1]))  # a list reads downward
        for name, ends in zip(("xlim", "ylim"), self.limits, strict=True):
            if ends is not None and ends[0] != ends[1]:
                ax.set(**{name: ends})

    def _look(self, label: str, colour: str, **look: Any) -> dict[str, Any]:
        look["color"] = hex_colour(colour or CYCLE[self._series % len(CYCLE)])
        self._series += not colour
        if label:
            self.key[str(label)] = look
        return look

    def _fill(self, label: str, colour: str, alpha: float) -> dict[str, Any]:
        colour = self._look(label, colour, alpha=alpha, **SWATCH)["color"]
        return {"color": colour, "alpha": alpha, "lw": 0}

    def _add(self, method: str, *args: Any, **options: Any) -> Self:
        self._calls.append(methodcaller(method, *args, **options))
        return self

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from cadlib.viz.screen import bundle

        return bundle([self], "<Plot>")


def _xy(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Equally long copies of both, with a gap in place of each infinity."""
    xy = np.array(np.broadcast_arrays(np.ravel(x), np.ravel(y)), float)
    return np.where(np.isfinite(xy), xy, np.nan)
