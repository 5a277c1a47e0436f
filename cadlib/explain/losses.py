"""Where a whole cohort's lesions were lost, step by step. Taught in notebook 13."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cadlib.batch.candidates import each_film
from cadlib.batch.training import Cases, as_dataset
from cadlib.datasets.dataset import Case
from cadlib.detection import Detection, Gate
from cadlib.detector import Detector
from cadlib.evaluation.matching import HIT_DISTANCE_MM
from cadlib.evaluation.report import Report
from cadlib.explain.misses import (
    CANDIDATE,
    FRAME,
    RANK,
    SCORE,
    Explanation,
    gates_without_candidate,
    scoring_gates,
)
from cadlib.mammogram import InputError
from cadlib.methods import get_detector
from cadlib.steps import Steps


@dataclass(frozen=True, eq=False, repr=False)
class Funnel:
    """Where a cohort's lesions were lost.

    Attributes
    ----------
    lesions : a row per lesion, with the `step` that lost it ("" if it was marked), its `value`,
        what was `needed`, and the `text`.
    table : a row per step that lost any, in order: how many were `lost` and how many are `left`.
    """

    method: str
    lesions: pd.DataFrame
    table: pd.DataFrame

    def __repr__(self) -> str:
        lines = [f"{self.method}: {len(self.lesions)} lesions"]
        lines += [f"{step}: {lost} lost, {left} left" for step, lost, left in self.table.values]
        return "\n".join(lines)

    _repr_mimebundle_ = Explanation._repr_mimebundle_


def funnel(
    report: Report,
    cases: Cases | None = None,
    detector: Detector | None = None,
    jobs: int | None = None,
) -> Funnel:
    """Count, over a report's lesions, which step lost each at the detector's operating point.

    Scores are the report's own, so none comes from a model that saw that woman.

    Parameters
    ----------
    report : from `cadlib.evaluate`.
    cases : its films. Without them, all lesions that had no candidate are counted together.
    detector : needed only when the report is of a detector of your own.
    """
    detector = _detector_of(report, detector)
    traced: dict[tuple[str, int], list[Gate]] = {}
    if cases is not None:
        names = set(report.lesions["image"][report.lesions["score"].isna()])
        wanted = as_dataset(cases).select(lambda case: case.name in names)
        if absent := names - set(wanted.names):
            raise InputError(f"{min(absent)}: is in the report, but not among these cases")
        for film in each_film(partial(_trace, detector), wanted, jobs, [detector]):
            traced |= film

    scores_of = dict(list(report.marks.groupby("image")["score"]))
    unseen = Gate(CANDIDATE, False, np.nan, HIT_DISTANCE_MM, "No candidate is centred on it.")
    rows, depth = [], {CANDIDATE: 1000, SCORE: 1001, RANK: 1002}
    lesion: Any
    for lesion in report.lesions.itertuples():
        row = {"image": lesion.image, "lesion": lesion.lesion, "step": ""}
        if not lesion.marked:
            gates = traced.get((lesion.image, lesion.lesion), [unseen])
            if not np.isnan(lesion.score):
                # An unmarked candidate that ties with a marked one came after it.
                rank = (scores_of[lesion.image] >= lesion.score).sum()
                gates = scoring_gates(detector, lesion.score, rank)
            depth.setdefault(gates[-1].step, len(gates) - (gates[-1].step == FRAME))
            row |= {key: getattr(gates[-1], key) for key in ("step", "value", "needed", "text")}
        rows.append(row)
    lesions = pd.DataFrame(rows, columns=["image", "lesion", "step", "value", "needed", "text"])
    lost = lesions["step"].value_counts().reindex(sorted(depth, key=depth.__getitem__)).dropna()
    table = lost.astype(int).rename("lost").rename_axis("step").reset_index()
    return Funnel(detector.method, lesions, table.assign(left=len(rows) - table["lost"].cumsum()))


def _detector_of(report: Report, detector: Detector | None) -> Detector:
    about = report.about
    if detector is None and about["method"] not in ("gcd", "bayes", "mass", "calc"):
        raise ValueError(f"the report is of your own detector {about['method']!r}: pass detector=")
    ready = get_detector(detector or about["method"], about["kind"])
    now = ready.get_params(deep=False)
    # A saved report has been through JSON, which keeps no tuples and no objects.
    then = {k: tuple(v) if isinstance(v, list) else v for k, v in about["parameters"].items()}
    return ready.set_params(**{k: v for k, v in then.items() if v != repr(now.get(k))})


def _trace(detector: Detector, case: Case) -> dict[tuple[str, int], list[Gate]]:
    """Each lesion's gates before scoring. No model is asked for a score."""
    image, steps = case.load(), Steps()
    try:
        proposed = detector.find_candidates(image, steps)
    except InputError as error:
        refusal = [Gate("film refused", False, np.nan, np.nan, str(error))]
        return {(case.name, number): refusal for number in range(len(image.lesions))}
    table = proposed.table.assign(score=np.nan, marked=False)
    table = table.assign(method=detector.method, kind=detector.kind)
    assert proposed.frame is not None
    found = Detection(image, detector, table, steps, proposed.frame, proposed.spots)
    return {
        (case.name, number): gates_without_candidate(found, x)
        for number, x in enumerate(image.lesions)
    }
