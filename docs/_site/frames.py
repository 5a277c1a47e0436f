"""Turn a widget into HTML that needs no kernel. This runs in the lesson's own kernel."""

from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as w
import numpy as np
from IPython import get_ipython

from cadlib.viz.controls import setting
from cadlib.viz.films import FilmPicker
from cadlib.viz.widgets import Live

MOST_FRAMES = 21


def record_last(folder: str, stem: str, control: str) -> None:
    """Print HTML for the value of the last cell. Its files go in `folder`, named from `stem`."""
    shown = get_ipython().last_execution_result.result
    Path(folder, stem).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(shown, Live) and (control := control or main_control(shown)):
        print(player(shown, Path(folder), stem, control))
    elif isinstance(shown, w.Widget) and hasattr(shown, "save"):
        shown.save(Path(folder, f"{stem}.html"))
        print(
            f'<iframe class="explorer" src="{stem}.html" title="The explorer" loading="lazy">'
            f'</iframe><p><a href="{stem}.html">Open the explorer in the whole window</a></p>'
        )


def main_control(figure: Live) -> str:
    """The first slider; or else the first control, with the mammogram picker last."""
    places = {
        name: (not _slides(control), isinstance(control, FilmPicker))
        for name, control in figure.controls.items()
        if _slides(control) or isinstance(control, w.Dropdown | w.Checkbox)
    }
    return min(places, key=places.__getitem__, default="")


def stops(control: w.Widget) -> list[tuple[str, Any]]:
    """Labels and values from one end of a control to the other, with its present value."""
    if hasattr(control, "options"):
        every = list(zip(control._options_labels, control._options_values, strict=True))
        present = control.index
    elif isinstance(control.value, bool):
        every, present = [("no", False), ("yes", True)], int(control.value)
    else:
        grid = np.arange(control.min, control.max + control.step / 2, control.step)
        grid = control.base**grid if hasattr(control, "base") else grid
        values = sorted({*grid.round(9).tolist(), round(control.value, 9)})
        every, present = [(f"{x:.4g}", x) for x in values], values.index(round(control.value, 9))
    stride = -(-len(every) // MOST_FRAMES)
    return [
        every[n] for n in sorted({0, *range(present % stride, len(every), stride), len(every) - 1})
    ]


def player(figure: Live, folder: Path, stem: str, name: str) -> str:
    """Save a frame for each stop of one control, and give the HTML that player.js drives."""
    control = figure.controls[name]
    start, options, first = control.value, [], 0
    for number, (label, value) in enumerate(stops(control)):
        control.value = value
        (folder / f"{stem}-{number}.jpg").write_bytes(figure.image.value)
        first = number if value == start else first
        options.append(
            f'<option data-frame="{stem}-{number}.jpg" data-caption="{escape(figure.caption)}"'
            f"{' selected' * (value == start)}>{escape(label)}</option>"
        )
    control.value = start
    words = escape(control.description)
    slider = f'<input type="range" max="{len(options) - 1}" value="{first}"><output></output>'
    others = ", ".join(setting(x) for x in figure.controls.values() if x is not control)
    footnote = f"<small>Run the lesson to change the others: {escape(others)}.</small>"
    return (
        f'<div class="player"><label>{words} {slider * _slides(control)}'
        f"<select{' hidden' * _slides(control)}>{''.join(options)}</select></label>"
        f'<img src="{stem}-{first}.jpg" alt="The figure that {words} changes">'
        f'<p aria-live="polite">{escape(figure.caption)}</p>{footnote * bool(others)}</div>'
    )


def _slides(control: w.Widget) -> bool:
    return type(control).__name__.endswith("Slider") and not isinstance(control.value, tuple)
