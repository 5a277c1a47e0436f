"""Comparing settings of one detector. Taught in notebook 14."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.model_selection import ParameterGrid

from cadlib.batch.candidates import Proposal
from cadlib.batch.cross_validation import cross_validate
from cadlib.batch.training import Cases, as_dataset
from cadlib.detector import Detector
from cadlib.evaluation import Protocol, Report
from cadlib.methods.by_name import get_detector
from cadlib.methods.evaluating import detector_for, prepare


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
    refit: bool | None = None,
    jobs: int | None = None,
) -> Sweep:
    """Evaluate every combination of parameters on the same women: a grid search.

    Settings that differ only in the classifier share their candidates. The best row is an
    optimistic figure, since these images chose it: confirm it on others.

    Parameters
    ----------
    cases, method, kind, pathology, jobs
        As for `cadlib.evaluate`.
    grid : dict of str to sequence
        The values to try for each parameter, such as `{"k": [10, 30, 50]}`.
    fpi : float
        The false positives per image at which the table gives the sensitivity.
    refit : bool, optional
        As for `cadlib.evaluate`. If one setting needs a new model, all are cross-validated.

    Returns
    -------
    sweep : Sweep
    """
    cases, base = as_dataset(cases), detector_for(method, kind)
    protocol = Protocol(kind or base.kind, pathology)
    settings = [(params, get_detector(base, **params)) for params in ParameterGrid(dict(grid))]
    if refit is None and not all(detector.is_trained for _, detector in settings):
        refit = True
    proposals: dict[str, list[Proposal]] = {}
    rows, reports = [], {}
    for params, detector in settings:
        key = repr(detector.candidate_settings())
        if key not in proposals:
            proposals[key], refit = prepare(detector, cases, protocol, refit, jobs=jobs)
        report = cross_validate(
            detector, proposals[key], pathology, refit=bool(refit), protocol=protocol, jobs=jobs
        )
        low, high = report.interval(fpi)
        row = {"sensitivity": report.sensitivity(fpi), "low": low, "high": high}
        row |= {f"candidate_{x}": report.curve[x].max() for x in ("sensitivity", "fpi")}
        row |= {f"marked_{x}": report.operating_point[x] for x in ("sensitivity", "fpi")}
        rows.append(params | row)
        reports[", ".join(f"{name}={value!r}" for name, value in params.items())] = report
    return Sweep(pd.DataFrame(rows), reports)
