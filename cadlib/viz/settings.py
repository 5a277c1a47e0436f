"""A detector's parameters as controls, and as the line of code that would repeat them."""

from copy import copy
from numbers import Real
from typing import Any

import ipywidgets as w
import joblib
import numpy as np

from cadlib.detection import Detection
from cadlib.detector import Detector
from cadlib.methods import get_detector
from cadlib.viz.controls import make_control


class Settings:
    """Controls for the detector behind `found`, which itself is never changed."""

    def __init__(self, found: Detection) -> None:
        self.original = detector = found.detector
        self._shipped = _shipped_twin(detector)
        scores = [0.0, 1.0, *found.table["score"][np.isfinite(found.table["score"])]]
        low, high = float(np.floor(min(scores))), float(np.ceil(max(scores)))
        usual = {
            "threshold": (low, high, (high - low) / 100),
            "max_marks": [1, 2, 3, 4, 5, 10, None],
        }
        specs = detector.controls | {k: v for k, v in usual.items() if k not in detector.controls}
        self.controls = {
            name: _control(name, spec, getattr(detector, name))
            for name, spec in specs.items()
            if name not in detector.training_params
        }
        self.starts = {name: control.value for name, control in self.controls.items()}

    def changes(self) -> dict[str, Any]:
        """The parameters that have been moved, without the noise that a slider's steps add."""
        return {
            name: float(f"{x.value:.10g}") if isinstance(x.value, float) else x.value
            for name, x in self.controls.items()
            if x.value != self.starts[name]
        }

    def code(self, changes: dict[str, Any], name: str = "found.detector") -> str:
        """The call that gives these marks. A detector that did not ship is known only by `name`."""
        detector, shipped = self.original, self._shipped
        if shipped is None:
            given = changes
        else:
            now = detector.get_params(deep=False) | changes
            given = {k: v for k, v in now.items() if repr(v) != repr(getattr(shipped, k))}
            name = f'"{detector.method}"'
            if detector.kind != get_detector(detector.method).kind:
                given = {"kind": detector.kind} | given
        if set(given) - set(detector.get_params()):
            lines = [f"{name}.{key} = {value!r}" for key, value in given.items()]
            return "\n".join([*lines, f"cadlib.detect(image, method={name})"])
        arguments = "".join(f", {key}={_literal(value)}" for key, value in given.items())
        return f"cadlib.detect(image, method={name}{arguments})"


def with_changes(detector: Detector, changes: dict[str, Any]) -> Detector:
    # Not set_params: a user's class may leave threshold and max_marks as class attributes.
    changed = copy(detector)
    for name, value in changes.items():
        setattr(changed, name, value)
    return changed


def _control(name: str, spec: Any, value: Any) -> w.Widget:
    """A control that can hold the present value, even one outside the range on offer."""
    if not isinstance(spec, tuple):
        choices = list(spec) if value in spec else [value, *spec]
        control = w.Dropdown(options=[(str(x), x) for x in choices], index=choices.index(value))
    elif isinstance(value, Real) and np.isfinite(float(value)):
        control = make_control(name, (min(spec[0], value), max(spec[1], value), *spec[2:]), value)
    else:  # such as "auto" or None
        numbers = np.arange(spec[0], spec[1] + spec[2] / 2, spec[2]).round(10).tolist()
        control = w.SelectionSlider(options=[(str(x), x) for x in [value, *numbers]])
    control.description = name
    control.style.description_width = "118px"
    control.layout = w.Layout(width="295px")
    control.tooltip = f"{name}, at first {value!r}"
    return control


def _shipped_twin(detector: Detector) -> Detector | None:
    """The built-in detector with the same class and model, if there is one."""
    if not type(detector).__module__.startswith("cadlib."):
        return None
    shipped = get_detector(detector.method, detector.kind)
    ours, theirs = (getattr(x, "model_", None) for x in (detector, shipped))
    return shipped if ours is theirs or joblib.hash(ours) == joblib.hash(theirs) else None


def _literal(value: Any) -> str:
    value = value.item() if isinstance(value, np.generic) else value
    return f'"{value}"' if isinstance(value, str) and value.isidentifier() else repr(value)
