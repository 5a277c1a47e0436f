"""The detectors, by name."""

import warnings
from collections.abc import Iterable
from copy import copy
from functools import cache
from importlib import import_module
from os import PathLike
from typing import Any

from cadlib.detection import CombinedDetection, Detection
from cadlib.detector import Detector
from cadlib.mammogram import KINDS, InputError, Mammogram
from cadlib.model_file import read_model
from cadlib.parameters import check_choice
from cadlib.paths import MODELS

_CLASSES = {
    "gcd": "GCD",
    "bayes": "Bayes",
    "mass": "MassDetector",
    "calc": "CalcDetector",
    "cnn": "CNNDetector",
}
DEFAULT_METHODS = ("mass", "calc")


def detect(
    image: Mammogram,
    method: str | Detector | None = None,
    *,
    others: Iterable[Mammogram] = (),
    **params: Any,
) -> Detection | CombinedDetection:
    """Find and score suspicious places in one film.

    Parameters
    ----------
    method : "gcd", "bayes", "mass", "calc" or a detector. By default both "mass" and "calc" run.
    others : the same woman's other views, for detectors that can use them.
    **params : parameters of the detector, such as `kind="calcification"` for GCD.
    """
    if not isinstance(image, Mammogram):
        raise TypeError(f"image must come from cadlib.load(...), got {type(image).__name__}")
    others = tuple(others)
    parts, refusals = [], {}
    for detector in get_detectors(method, **params):
        try:
            parts.append(detector.detect(image, others))
        except InputError as error:
            refusals[detector.kind] = error
    for kind, refusal in refusals.items():
        if not parts:
            raise refusal
        # A film too coarse for calcifications still shows masses.
        warnings.warn(f"not searched for {kind}: {refusal}", stacklevel=2)
    return parts[0] if len(parts) == 1 else CombinedDetection(tuple(parts))


def get_detectors(
    method: str | Detector | None, kind: str | None = None, **params: Any
) -> list[Detector]:
    """The detector that `method` names; with no method, the default one for each kind asked."""
    if method is not None:
        return [get_detector(method, kind, **params)]
    check_choice("kind", kind, (*KINDS, None))
    wanted = [name for name in DEFAULT_METHODS if kind in (None, _class(name).kind)]
    return [get_detector(name, **params) for name in wanted]


def get_detector(method: str | Detector, kind: str | None = None, **params: Any) -> Detector:
    """A detector that is ready to run, with its shipped model and these parameters changed."""
    check_choice("kind", kind, (*KINDS, None))
    paper_scale = kind == "calcification" and params.get("scale") == "paper"
    detector = copy(method if isinstance(method, Detector) else _shipped(method, kind, paper_scale))
    if kind not in (None, detector.kind):
        raise ValueError(f"method {detector.method!r} finds kind {detector.kind!r}, not {kind!r}")
    return detector.set_params(**params)


def load_model(path: str | PathLike) -> Detector:
    """Read a built-in kind of detector written by `save`. For your own class, use its `load`."""
    method = read_model(path)[0]["method"]
    if method not in _CLASSES:
        raise InputError(f"{path}: holds a {method!r} model; read it with that class's load()")
    return _class(method).load(path)


@cache
def _shipped(method: str, kind: str | None, paper_scale: bool) -> Detector:
    detector_class = _class(method)
    if method == "bayes":
        return detector_class()
    name = f"gcd-{kind or 'mass'}{'-paper' * paper_scale}" if method == "gcd" else method
    return detector_class.load(MODELS / f"{name}.npz")


def _class(method: str) -> type[Detector]:
    if method not in _CLASSES:
        raise ValueError(f"method must be one of {', '.join(_CLASSES)} or a Detector: {method!r}")
    return getattr(import_module(f"cadlib.{method}"), _CLASSES[method])
