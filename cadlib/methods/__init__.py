"""Detectors by name: detect, evaluate and sweep."""

from cadlib.methods.by_name import detect, get_detector, get_detectors, load_model
from cadlib.methods.evaluating import evaluate
from cadlib.methods.sweeps import sweep

__all__ = ["detect", "evaluate", "get_detector", "get_detectors", "load_model", "sweep"]
