"""Figures and widgets. `Picture` and `Plot` describe; `show`, `panels` and `live` draw."""

from importlib import import_module
from typing import Any

from cadlib.viz.curves import froc
from cadlib.viz.figures import case_pictures, case_view, panels, show
from cadlib.viz.picture import Picture
from cadlib.viz.plot import Plot
from cadlib.viz.portraits import self_portrait
from cadlib.viz.style import COLOURS, use_style

# These load on first use, so that saving a figure from the command line needs no ipywidgets.
_HOMES = {
    "exercise_widgets": "widgets",
    "explore": "explorer",
    "film_picker": "films",
    "live": "widgets",
    "live_widgets": "widgets",
}
__all__ = ["COLOURS", "Picture", "Plot", "case_pictures", "case_view", "froc", "panels"]
__all__ += ["self_portrait", "show", "use_style", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cadlib.viz' has no attribute {name!r}")
    return getattr(import_module(f"cadlib.viz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
