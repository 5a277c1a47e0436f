"""Scoring a detector, given by name or as an object, on a data set."""

from typing import Any

from cadlib.batch.candidates import propose_all
from cadlib.batch.cross_validation import (
    Cases,
    as_dataset,
    cross_validate,
    films_needed,
    labelled_candidates,
)
from cadlib.detector import Detector
from cadlib.evaluation.report import Report
from cadlib.methods.by_name import get_detector


def evaluate(
    cases: Cases,
    method: str | Detector = "gcd",
    kind: str | None = None,
    pathology: str | None = None,
    *,
    refit: bool = True,
    also_train_on: Cases | None = None,
    other_views: bool = False,
    any_overlap: bool = False,
    folds: int = 10,
    seed: int = 0,
    jobs: int | None = None,
    **params: Any,
) -> Report:
    """Score a detector on a data set, by the rule in docs/evaluation.md.

    Parameters
    ----------
    cases : a data set, or the path of one.
    method, kind, **params : the detector, as for `cadlib.detect`.
    pathology : count only "malignant" (or "benign") lesions as targets.
    refit : clone and train a detector that learns from labels anew in each fold. With False it is
        scored as it stands, which is refused if it was trained on any of these women.
    also_train_on : more training films. Each fold's women are dropped from these too.
    other_views : let the detector see each woman's other films. Off by default, because in many
        cohorts only healthy women have both breasts present, which gives the answer away.
    any_overlap : count any overlap with a lesion as a hit, in place of the project's rule.
    folds, seed : the split by woman; the seed also fixes the bootstrap.
    jobs : processes to use; by default all cores. The result does not depend on it.
    """
    detector, cases = get_detector(method, kind, **params), as_dataset(cases)
    trains = refit and detector.learns_from_labels
    if also_train_on is not None and not trains:
        raise ValueError("also_train_on needs a detector that learns from labels, and refit=True")
    wanted = films_needed(cases, detector, pathology, trains, other_views)
    extra = None
    if also_train_on is not None:
        extra = labelled_candidates(detector, also_train_on, pathology, jobs)
    report = cross_validate(
        detector,
        propose_all(detector, wanted, jobs),
        pathology,
        refit=refit,
        extra=extra,
        other_views=other_views,
        any_overlap=any_overlap,
        folds=folds,
        seed=seed,
        jobs=jobs,
    )
    report.about["data"]["name"] = cases.name
    return report
