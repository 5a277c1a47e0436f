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
from cadlib.explain.recorded import detector_of
from cadlib.mammogram import InputError
from cadlib.steps import Steps


@dataclass(frozen=True, eq=False, repr=False)
class Funnel:
    """Where a cohort's lesions were lost.

    Attributes
    ----------
    method : str
        The name of the detector.
    lesions : DataFrame
        A row per lesion, with the `step` that lost it ("" if it was marked), its `value`, what
        was `needed`, and the `text`.
    table : DataFrame
        A row per step that lost any, in order: how many were `lost` and how many are `left`.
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

    This is a stage-wise analysis of false negatives. The scores are the report's own, so none
    comes from a model that saw that woman.

    Parameters
    ----------
    report : Report
        From `cadlib.evaluate`.
    cases : Dataset or path, optional
        The report's images. Without them, all lesions that had no candidate are counted together.
    detector : Detector, optional
        Needed only when the report is of a detector of your own.
    jobs : int, optional
        The number of processes; by default one for each core.

    Returns
    -------
    funnel : Funnel
        The losses by step (`table`) and by lesion (`lesions`).
    """
    detector = detector_of(report, detector)
    traced: dict[tuple[str, int], list[Gate]] = {}
    if cases is not None and detector is not None:
        names = set(report.lesions["image"][report.lesions["score"].isna()])
        wanted = as_dataset(cases).select(lambda case: case.name in names)
        if absent := names - set(wanted.names):
            raise InputError(f"{min(absent)}: is in the report, but not among these cases")
        for film in each_film(partial(_trace, detector), wanted, jobs, [detector]):
            traced |= film

    scores_of = dict(list(report.marks.groupby("image")["score"]))
    unseen = Gate(CANDIDATE, False, np.nan, HIT_DISTANCE_MM, "No candidate hits it.")
    rows, depth = [], {CANDIDATE: 1000, SCORE: 1001, RANK: 1002}
    lesion: Any
    for lesion in report.lesions.itertuples():
        row = {"image": lesion.image, "lesion": lesion.lesion, "step": ""}
        if not lesion.marked:
            gates = traced.get((lesion.image, lesion.lesion), [unseen])
            if not np.isnan(lesion.score):
                # An unmarked candidate that ties with a marked one came after it.
                rank = (scores_of[lesion.image] >= lesion.score).sum()
                unmarked = Gate(SCORE, False, lesion.score, np.nan, "It is listed as not marked.")
                gates = scoring_gates(detector, lesion.score, rank) if detector else [unmarked]
            depth.setdefault(gates[-1].step, len(gates) - (gates[-1].step == FRAME))
            row |= {key: getattr(gates[-1], key) for key in ("step", "value", "needed", "text")}
        rows.append(row)
    lesions = pd.DataFrame(rows, columns=["image", "lesion", "step", "value", "needed", "text"])
    lost = lesions["step"].value_counts().reindex(sorted(depth, key=depth.__getitem__)).dropna()
    table = lost.astype(int).rename("lost").rename_axis("step").reset_index()
    table["left"] = len(rows) - table["lost"].cumsum()
    return Funnel(report.about["method"], lesions, table)


def _trace(detector: Detector, case: Case) -> dict[tuple[str, int], list[Gate]]:
    """Each lesion's gates before scoring. No model is asked for a score."""
    image, steps = case.load(), Steps()
    try:
        proposed = detector.find_candidates(image, steps)
    except InputError as error:
        refusal = [Gate("image refused", False, np.nan, np.nan, str(error))]
        return {(case.name, number): refusal for number in range(len(image.lesions))}
    table = proposed.table.assign(score=np.nan, marked=False)
    table = table.assign(method=detector.method, kind=detector.kind)
    assert proposed.frame is not None
    found = Detection(image, detector, table, steps, proposed.frame, proposed.spots)
    return {
        (case.name, number): gates_without_candidate(found, x)
        for number, x in enumerate(image.lesions)
    }
