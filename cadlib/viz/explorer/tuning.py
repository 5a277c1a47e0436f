"""A detector under changing parameters, and the code that repeats what is on show."""

import math
import sys
from collections.abc import Iterator
from numbers import Real
from typing import Any

import joblib
import numpy as np

from cadlib.detection import Detection
from cadlib.detector import Detector
from cadlib.explain.remedies import OPERATING_POINT, remarked, settings_of, with_changes
from cadlib.mammogram import Mammogram
from cadlib.methods import get_detector
from cadlib.viz.step_images import FILM, step_stack


class Tuning:
    """The detector of `opened`, with `changes`. Neither it nor `opened` is ever altered."""

    def __init__(self, opened: Detection, changes: dict[str, Any] | None = None) -> None:
        self.opened, self.changes = opened, changes or {}
        self._runs: dict[Mammogram, tuple[dict[str, Any], Detection]] = {}
        self._counts = {FILM: 0}

    def on(self, image: Mammogram) -> Detection:
        """The detection of an image. Only the steps that follow a changed parameter run again."""
        detector = with_changes(self.opened.detector, self.changes)
        wanted = {k: v for k, v in self.changes.items() if k not in OPERATING_POINT}
        given: tuple = ({}, self.opened) if image is self.opened.image else (None, None)
        done, found = given if given[0] == wanted else self._runs.pop(image, given)
        if found is None or done != wanted:
            found = detector.detect(image, reuse=found)
        self._runs = dict([*self._runs.items(), (image, (wanted, found))][-4:])
        return found if found is self.opened and not self.changes else remarked(found, detector)

    def image_steps(self, found: Detection) -> dict[str, int]:
        """How many images each step holds. Finding out runs the step, so it is done only once."""
        for name in set(found.steps) - set(self._counts):
            self._counts[name] = 0 if (stack := step_stack(found, name)) is None else len(stack)
        return {name: self._counts[name] for name in found.steps if self._counts[name]}

    def controls(self) -> dict[str, dict[str, Any]]:
        """Each parameter's `start` and the `values` on offer, which are a slider's if `ranged`."""
        detector, scores = self.opened.detector, self.opened.table["score"]
        scores = [0.0, 1.0, *scores[np.isfinite(scores)]]
        specs: dict[str, Any] = {"threshold": (np.floor(min(scores)), np.ceil(max(scores)))}
        specs |= {"max_marks": [1, 2, 3, 4, 5, 10, None]} | detector.controls
        controls = {}
        for name, spec in specs.items():
            start, values = getattr(detector, name), settings_of(spec)
            ranged = isinstance(spec, tuple) and isinstance(start, Real) and math.isfinite(start)
            if name not in detector.training_params:
                controls[name] = {"start": start, "values": values, "ranged": bool(ranged)}
        return controls

    def code(self, image: str, detector: str) -> str:
        """The call that gives these marks, given expressions for the image and the detector."""
        original, given = self.opened.detector, self.changes
        if shipped := _shipped_twin(original):
            given = differences(with_changes(original, given), shipped)
            if original.kind != get_detector(original.method).kind:
                given = {"kind": original.kind} | given
            detector = f'"{original.method}"'
        # A user's class may leave the threshold as a class attribute, which is no parameter.
        own = {k: v for k, v in given.items() if k not in original.get_params()}
        lines = [f"{detector}.{key} = {value!r}" for key, value in own.items()]
        words = arguments({k: v for k, v in given.items() if k not in own})
        return "\n".join([*lines, f"cadlib.detect({image}, method={detector}{words})"])


def differences(detector: Detector, other: Detector) -> dict[str, Any]:
    """The parameters in which a detector differs from another of the same class."""
    names = dict.fromkeys([*detector.get_params(deep=False), *OPERATING_POINT])
    ours = {name: getattr(detector, name) for name in names}
    return {k: v for k, v in ours.items() if repr(v) != repr(getattr(other, k, v))}


def arguments(values: dict[str, Any]) -> str:
    """Values as the further arguments of a call.

    >>> arguments({"rule": "peaks", "share": np.float64(0.2)})
    ', rule="peaks", share=0.2'
    """
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in values.items()}
    return "".join(
        f', {k}="{v}"' if isinstance(v, str) and v.isidentifier() else f", {k}={v!r}"
        for k, v in plain.items()
    )


def callers_variables() -> dict[str, Any]:
    """The global variables of the notebook or script that called into cadlib."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("cadlib."):
        frame = frame.f_back
    return frame.f_globals


def expressions_for(thing: Any, variables: dict[str, Any]) -> Iterator[str]:
    """The ways in which the user's own variables name an image, a detector or a data set."""
    for name, value in list(variables.items()):
        parts = ("image", "detector") if isinstance(value, Detection) else ()
        reached = {name: value} | {f"{name}.{part}": getattr(value, part) for part in parts}
        if not name.startswith("_"):
            yield from (words for words, x in reached.items() if x is thing)


def _shipped_twin(detector: Detector) -> Detector | None:
    """The built-in detector with the same class and model, if there is one."""
    if not type(detector).__module__.startswith("cadlib."):
        return None
    shipped = get_detector(detector.method, detector.kind)
    ours, theirs = (getattr(x, "model_", None) for x in (detector, shipped))
    return shipped if ours is theirs or joblib.hash(ours) == joblib.hash(theirs) else None
