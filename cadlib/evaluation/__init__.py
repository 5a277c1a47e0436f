"""Scoring marks against the truth: matching, FROC, statistics and reports (notebook 07)."""

from cadlib.evaluation.comparison import compare, format_table
from cadlib.evaluation.folds import folds_by_woman
from cadlib.evaluation.froc import froc_curve, sensitivity_at
from cadlib.evaluation.matching import hits, label, overlap_ratios
from cadlib.evaluation.protocol import Protocol
from cadlib.evaluation.report import Report, stored_report

__all__ = [
    "Protocol",
    "Report",
    "compare",
    "folds_by_woman",
    "format_table",
    "froc_curve",
    "hits",
    "label",
    "overlap_ratios",
    "sensitivity_at",
    "stored_report",
]
