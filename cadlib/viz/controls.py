"""Controls from short specifications, and what any control can be set to."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import ipywidgets as w


def make_control(name: str, spec: Any, start: Any = None) -> w.Widget:
    """The ipywidget that a short specification stands for; see `live`."""
    first = {} if start is None else {"value": start}
    if isinstance(spec, w.Widget):
        control = spec
    elif isinstance(spec, bool):
        control = w.Checkbox(value=spec, indent=False, layout={"width": "auto"})
    elif isinstance(spec, tuple) and len(spec) in (2, 3) and _all(spec, Real):
        low, high = spec[:2]
        span = {"min": low, "max": high, "value": low if start is None else start}
        if _all([*spec, span["value"]], Integral):
            control = w.IntSlider(step=spec[2] if spec[2:] else 1, **span)
        else:
            step = spec[2] if spec[2:] else (high - low) / 100
            decimals = max(len(f"{x:.4f}".rstrip("0").split(".")[1]) for x in (step, span["value"]))
            shown = f".{decimals}f" if step >= 1e-4 else ".1e"
            control = w.FloatSlider(step=step, readout_format=shown, **span)
    elif isinstance(spec, Mapping):
        control = w.Dropdown(options=list(spec.items()), **first)
    elif isinstance(spec, Iterable) and not isinstance(spec, str):
        choices = [(str(choice), choice) for choice in spec]
        numbers = _all([choice for _, choice in choices], Real) and len(choices) > 2
        control = (w.SelectionSlider if numbers else w.Dropdown)(options=choices, **first)
    else:
        raise TypeError(
            f"control {name!r} must be (low, high[, step]), a list or dict of choices, "
            f"a bool or a widget, got {spec!r}"
        )
    control.description = control.description or name.replace("_", " ")
    control.style.description_width = "initial"
    control.layout.margin = "2px 18px 2px 0"
    if isinstance(control, w.Dropdown):
        control.layout.width = "max-content"  # the usual width cuts long names short
    return control


def ends(control: w.Widget) -> list[Any]:
    """The values that test a control: its extremes, or all of a few choices."""
    if hasattr(control, "options"):
        values = list(control._options_values)
        return values if len(values) <= 4 else [values[0], values[-1]]
    if isinstance(control, w.FloatLogSlider):
        return [control.base**control.min, control.base**control.max]
    if isinstance(control.value, tuple):
        return [(control.min,) * 2, (control.max,) * 2, (control.min, control.max)]
    if hasattr(control, "min"):
        return [control.min, control.max]
    return [not control.value] if isinstance(control.value, bool) else []


def setting(control: w.Widget) -> str:
    """A control's name and value, in words."""
    # Not `label`, which a slider leaves blank when it is started on its first choice.
    value = control._options_labels[control.index] if hasattr(control, "index") else control.value
    return f"{control.description} = {f'{value:.4g}' if isinstance(value, float) else value}"


def _all(values: Iterable[Any], kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)
