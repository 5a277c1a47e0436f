"""Scoring a detector, or its predictions, on a data set."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np

from cadlib.batch.candidates import Proposal, propose_all, sightings
from cadlib.batch.cross_validation import Examples, check_women_known, cross_validate
from cadlib.batch.leaks import Sighting, is_serial_number, plan
from cadlib.batch.training import Cases, as_dataset, cohort_of, labelled_candidates, training_cases
from cadlib.datasets import Dataset
from cadlib.detector import Detector
from cadlib.evaluation import Protocol, Report
from cadlib.methods.by_name import get_detector
from cadlib.methods.own_folds import OwnFolds, folds_to_score
from cadlib.methods.predictions import Marks, score_marks


def evaluate(
    cases: Cases,
    method: str | Detector | None = None,
    kind: str | None = None,
    pathology: str | None = None,
    *,
    marks: Marks | None = None,
    hit_rule: str = "near",
    benign_as_normal: bool = False,
    refit: bool | None = None,
    also_train_on: Cases | None = None,
    one_image_per_woman: bool = False,
    shared_keys: str = "auto",
    other_views: bool = False,
    any_overlap: bool = False,
    folds: int | OwnFolds = 10,
    split: str | int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **params: Any,
) -> Report:
    """Score a detector on a data set by FROC analysis, with the rule in docs/evaluation.md.

    No score comes from a model that was trained on that woman's labels.

    Parameters
    ----------
    cases : Dataset or path
    method, **params
        The detector, as for `cadlib.detect`. Without it and without `marks`, it is "combined".
    kind : {"mass", "calcification", "any"}, optional
        The kind of lesion that is a target. By default it is the detector's kind; for `marks`,
        the one kind that the table names, or else "any".
    pathology : {"malignant", "benign"}, optional
        Only lesions of this pathology are targets.
    marks : path, DataFrame or dict, optional
        Predictions made elsewhere, in place of a detector: a table with `image`, `score` and
        either `x`, `y` or `x0`, `y0`, `x1`, `y1` in pixels; COCO results; a folder of YOLO files;
        or a 2-D heat map for each image's name. See docs/predictions.md.
    hit_rule : {"near", "centre", "overlap", "iou:0.5"}
        See `cadlib.evaluation.Protocol`. The IoU may have any threshold.
    benign_as_normal : bool
        Keep images with only benign lesions, and count marks on those as false positives.
    refit : bool, optional
        True cross-validates: the detector is trained anew in each fold. False scores it as it
        stands. By default it is cross-validated only if it is untrained, or was trained on most of
        these women. If it was trained on a few of them, they are left out and listed.
    also_train_on : Dataset or path, optional
        More training images, which implies `refit`. Each fold's women are dropped from these too.
    one_image_per_woman : bool
        Take each image with no patient key to be of a different woman.
    shared_keys : {"auto", "same", "different"}
        Whether a key that is also in the model's training data names the same woman. By default it
        does, unless it is a serial number and the images show unrelated breasts.
    other_views : bool
        Let the detector see each woman's other images. It is off by default, because in many
        cohorts only healthy women have both breasts present, which gives the answer away.
    any_overlap : bool
        The same as `hit_rule="overlap"`.
    folds : int, path, DataFrame or dict
        How many folds by woman to deal. Or your own: a table with `fold` (or `split`) and either
        `image` or `patient`, or each woman's fold.
    split : str or int, optional
        Score only this one of your own folds; by default "test", if there is one. A detector that
        is refitted learns from all the other women.
    seed : int
        It fixes the folds and the bootstrap.
    jobs : int, optional
        The number of processes; by default all cores. The result does not depend on it.

    Returns
    -------
    report : Report
        Its `about["training"]` says whether the model was cross-validated.
    """
    if any_overlap and hit_rule not in ("near", "overlap"):
        raise ValueError("give any_overlap or hit_rule, not both")
    hit_rule = "overlap" if any_overlap else hit_rule
    protocol = Protocol(kind or "any", pathology, hit_rule, benign_as_normal)
    cases = as_dataset(cases, one_image_per_woman)
    fold_of = None
    if not isinstance(folds, int | np.integer):
        folds = fold_of = folds_to_score(folds, split, cases)
    elif split is not None:
        raise ValueError("split needs your own folds; for an official one, see load_dataset")
    if marks is not None:
        given = {"method": method, "refit": refit, "also_train_on": also_train_on} | params
        if unused := [name for name, value in given.items() if value not in (None, False)]:
            raise ValueError(f"marks cannot be given with {', '.join(unused)}")
        return score_marks(cases, marks, protocol, kind is not None, fold_of, seed)

    detector = detector_for(method, kind, **params)
    protocol = replace(protocol, kind=kind or detector.kind)
    extra: Examples | None = None
    if also_train_on is not None:
        if refit is False or not detector.learns_from_labels:
            raise ValueError("also_train_on needs refitting, of a detector that learns from labels")
        refit, more = True, as_dataset(also_train_on, one_image_per_woman)
        check_women_known(cases.cases + more.cases)
        if detector.learns_from_images:
            extra = propose_all(None, more, jobs)
        else:
            extra = labelled_candidates(detector, more, pathology, jobs)
    proposals, refit = prepare(
        detector, cases, protocol, refit, shared_keys, other_views, jobs, fold_of
    )
    report = cross_validate(
        detector,
        proposals,
        pathology,
        refit=refit,
        extra=extra,
        shared_keys=shared_keys,
        other_views=other_views,
        protocol=protocol,
        folds=folds if isinstance(folds, dict) else int(folds),
        seed=seed,
        jobs=jobs,
    )
    report.about["data"]["name"] = cases.name
    return report


def detector_for(method: str | Detector | None, kind: str | None, **params: Any) -> Detector:
    """The detector to score against lesions of `kind`, which may be more or less than it finds."""
    own = get_detector(method)
    only_targets = kind == "any" or (own.kind == "any" and "kind" not in own.get_params())
    return get_detector(method, None if only_targets else kind, **params)


def prepare(
    detector: Detector,
    cases: Dataset,
    protocol: Protocol,
    refit: bool | None,
    shared_keys: str = "auto",
    other_views: bool = False,
    jobs: int | None = None,
    only_women: Container[str] | None = None,
) -> tuple[list[Proposal], bool]:
    """Find the candidates of the images that are needed, and decide whether to refit."""
    cohort = cohort_of(cases, protocol, only_women)
    # What the keys alone can show to be wrong is refused now, not after every image has been read.
    by_key = [Sighting(c.patient or c.name) for c in cohort.cases]
    keys_decide = not any(is_serial_number(image.patient) for image in by_key)
    if plan(detector, by_key if keys_decide else [], refit, shared_keys).refit:
        check_women_known(cohort.cases)
    finder = None if detector.learns_from_images else detector
    found = {p.name: p for p in propose_all(finder, cohort, jobs)}
    refit = plan(detector, sightings(list(found.values())), refit, shared_keys).refit
    # Lesions of the other pathology are not scored, but a detector may learn from them.
    wanted = set(training_cases(cases, detector.kind, protocol.pathology).names) if refit else set()
    women = {case.patient for case in cohort.cases if case.patient and other_views}
    more = cases.select(lambda c: c.name not in found and (c.name in wanted or c.patient in women))
    found |= {p.name: p for p in propose_all(finder, more, jobs)}
    return [found[name] for name in cases.names if name in found], refit
