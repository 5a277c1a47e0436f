"""Adding a report to data/results, where `cadlib.evaluation.stored_report` finds it."""

import gzip
from dataclasses import replace

from cadlib.detection import MARK_COLUMNS
from cadlib.evaluation import Report
from cadlib.evaluation.storage import contents_of
from cadlib.files import write_whole
from cadlib.paths import RESULTS


def store_report(report: Report, name: str) -> None:
    """Write a report that is small enough to commit: rounded, compressed, and with no features."""
    digits = {"x": 1, "y": 1, "radius": 1, "radius_mm": 1, "score": 7, "overlap": 3}
    marks = report.marks[[*MARK_COLUMNS, "radius_mm", "patient", "marked", "outcome"]].round(digits)
    tables = {"marks": marks, "lesions": report.lesions.round(digits), "films": report.films}
    for file, content in contents_of(replace(report, **tables).summary(), tables).items():
        if file.endswith(".csv"):
            file, content = f"{file}.gz", gzip.compress(content, mtime=0)
        write_whole(RESULTS / name / file, content)
