"""Detectors by name: detect, evaluate and sweep; and data in and out for other detectors."""

from cadlib.methods.by_name import detect, get_detector, load_model
from cadlib.methods.evaluating import evaluate
from cadlib.methods.exporting import export
from cadlib.methods.sweeps import sweep

__all__ = ["detect", "evaluate", "export", "get_detector", "load_model", "sweep"]
