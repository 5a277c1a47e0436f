"""The detectors, by name."""

from collections.abc import Iterable
from copy import copy
from functools import cache
from importlib import import_module
from os import PathLike
from typing import Any

from cadlib.detection import Detection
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
    "combined": "CombinedDetector",
}
DEFAULT_METHOD = "combined"


def detect(
    image: Mammogram,
    method: str | Detector | None = None,
    *,
    others: Iterable[Mammogram] = (),
    **params: Any,
) -> Detection:
    """Find and score suspicious places in one mammogram.

    Parameters
    ----------
    image : Mammogram
        From `cadlib.load`.
    method : str or Detector, optional
        "combined" (the default), "cnn", "mass", "calc", "gcd", "bayes", or any detector.
    others : iterable of Mammogram
        The same woman's other views, for detectors that can use them.
    **params
        Parameters of the detector, such as `threshold=0.1` or `kind="calcification"`.

    Returns
    -------
    found : Detection
        Its `marks` are in the pixels of the file, best first.
    """
    if not isinstance(image, Mammogram):
        raise TypeError(f"image must come from cadlib.load(...), got {type(image).__name__}")
    return get_detector(method, **params).detect(image, others)


def get_detector(
    method: str | Detector | None = None, kind: str | None = None, **params: Any
) -> Detector:
    """Make a detector that is ready to run, with its shipped model.

    Parameters
    ----------
    method : str or Detector, optional
        As for `detect`. A detector is copied, and is not changed.
    kind : {"mass", "calcification", "any"}, optional
        What it is to find. "gcd" has a model for each of the first two, and "combined" finds all.
    **params
        Its parameters that are to differ from the shipped ones.

    Returns
    -------
    detector : Detector
    """
    check_choice("kind", kind, (*KINDS, "any", None))
    if not isinstance(method, Detector):
        method = _shipped(DEFAULT_METHOD if method is None else method, _gcd_model(kind, params))
    detector = copy(method)
    if kind is not None and detector.method == "combined":
        detector.kind = kind
    if kind not in (None, detector.kind):
        raise ValueError(f"method {detector.method!r} finds kind {detector.kind!r}, not {kind!r}")
    return detector.set_params(**params)


def load_model(path: str | PathLike) -> Detector:
    """Read one of cadlib's own kinds of detector. For a class of your own, use its `load`.

    Parameters
    ----------
    path : path
        A file written by `Detector.save`.

    Returns
    -------
    detector : Detector
    """
    method = read_model(path)[0]["method"]
    if method not in _CLASSES:
        raise InputError(f"{path}: holds a {method!r} model; read it with that class's load()")
    return _class(method).load(path)


def _gcd_model(kind: str | None, params: dict[str, Any]) -> str:
    if kind != "calcification":
        return "gcd-mass"
    return "gcd-calcification-paper" if params.get("scale") == "paper" else "gcd-calcification"


@cache
def _shipped(method: str, gcd_model: str) -> Detector:
    detector_class = _class(method)
    if method in ("bayes", "combined"):  # neither has a model file of its own
        return detector_class()
    return detector_class.load(MODELS / f"{gcd_model if method == 'gcd' else method}.npz")


def _class(method: str) -> type[Detector]:
    if method not in _CLASSES:
        raise ValueError(f"method must be one of {', '.join(_CLASSES)} or a Detector: {method!r}")
    return getattr(import_module(f"cadlib.{method}"), _CLASSES[method])
