"""Comparing settings of one detector. Taught in notebook 14."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import joblib
import pandas as pd
from sklearn.model_selection import ParameterGrid

from cadlib.batch.cache import candidate_settings
from cadlib.batch.candidates import Proposal, propose_all
from cadlib.batch.cross_validation import Cases, as_dataset, cross_validate, films_needed
from cadlib.detector import Detector
from cadlib.evaluation.report import Report
from cadlib.methods.by_name import get_detector


@dataclass(frozen=True, eq=False)
class Sweep:
    """A row of `table` and a report for each setting. In a notebook it shows both."""

    table: pd.DataFrame
    reports: dict[str, Report]

    def plot(self, ax: Any = None) -> Any:
        """One FROC curve per setting."""
        from cadlib import viz

        return viz.froc(self.reports, ax=ax)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self.table)
        self.plot()


def sweep(
    cases: Cases,
    method: str | Detector,
    grid: Mapping[str, Sequence],
    kind: str | None = None,
    pathology: str | None = None,
    *,
    fpi: float = 1.21,
    refit: bool = True,
    jobs: int | None = None,
) -> Sweep:
    """Evaluate every combination in `grid`, such as `{"k": [10, 30, 50]}`, on the same folds.

    Settings that differ only in the classifier share their candidates. The best row is an
    optimistic figure, since these films chose it: confirm it on others.
    """
    cases, base = as_dataset(cases), get_detector(method, kind)
    wanted = films_needed(cases, base, pathology, trains=refit and base.learns_from_labels)
    proposals: dict[str, list[Proposal]] = {}
    rows, reports = [], {}
    for params, detector in [(p, get_detector(base, **p)) for p in ParameterGrid(dict(grid))]:
        key = joblib.hash(repr(candidate_settings(detector)))
        if key not in proposals:
            proposals[key] = propose_all(detector, wanted, jobs)
        report = cross_validate(detector, proposals[key], pathology, refit=refit, jobs=jobs)
        low, high = report.interval(fpi)
        row = {"sensitivity": report.sensitivity(fpi), "low": low, "high": high}
        row |= {f"candidate_{x}": report.curve[x].max() for x in ("sensitivity", "fpi")}
        row |= {f"marked_{x}": report.operating_point[x] for x in ("sensitivity", "fpi")}
        rows.append(params | row)
        reports[", ".join(f"{name}={value!r}" for name, value in params.items())] = report
    return Sweep(pd.DataFrame(rows), reports)
