"""Scoring a detector, given by name or as an object, on a data set."""

from dataclasses import replace
from typing import Any

from cadlib.batch.candidates import Proposal, propose_all, sightings
from cadlib.batch.cross_validation import Examples, check_women_known, cross_validate
from cadlib.batch.leaks import Sighting, is_serial_number, plan
from cadlib.batch.training import Cases, as_dataset, labelled_candidates, training_cases
from cadlib.datasets import Dataset
from cadlib.detector import Detector
from cadlib.evaluation.report import Report
from cadlib.evaluation.truth import in_cohort
from cadlib.methods.by_name import get_detector


def evaluate(
    cases: Cases,
    method: str | Detector = "gcd",
    kind: str | None = None,
    pathology: str | None = None,
    *,
    refit: bool | None = None,
    also_train_on: Cases | None = None,
    one_image_per_woman: bool = False,
    shared_keys: str = "auto",
    other_views: bool = False,
    any_overlap: bool = False,
    folds: int = 10,
    seed: int = 0,
    jobs: int | None = None,
    **params: Any,
) -> Report:
    """Score a detector on a data set by FROC analysis, with the rule in docs/evaluation.md.

    No score comes from a model that was trained on that woman's labels.

    Parameters
    ----------
    cases : Dataset or path
    method, kind, **params
        The detector, as for `cadlib.detect`.
    pathology : {"malignant", "benign"}, optional
        Only lesions of this pathology are targets.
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
        Count any overlap with a lesion as a hit, in place of the project's rule.
    folds, seed : int
        The split by woman. The seed also fixes the bootstrap.
    jobs : int, optional
        The number of processes; by default all cores. The result does not depend on it.

    Returns
    -------
    report : Report
        Its `about["training"]` says whether the model was cross-validated.
    """
    detector, cases = get_detector(method, kind, **params), _with_women(cases, one_image_per_woman)
    extra: Examples | None = None
    if also_train_on is not None:
        if refit is False or not detector.learns_from_labels:
            raise ValueError(
                "also_train_on needs a detector that learns from labels, and refitting"
            )
        refit, more = True, _with_women(also_train_on, one_image_per_woman)
        check_women_known(cases.cases + more.cases)
        if detector.learns_from_images:
            extra = propose_all(None, more, jobs)
        else:
            extra = labelled_candidates(detector, more, pathology, jobs)
    proposals, refit = prepare(detector, cases, pathology, refit, shared_keys, other_views, jobs)
    report = cross_validate(
        detector,
        proposals,
        pathology,
        refit=refit,
        extra=extra,
        shared_keys=shared_keys,
        other_views=other_views,
        any_overlap=any_overlap,
        folds=folds,
        seed=seed,
        jobs=jobs,
    )
    report.about["data"]["name"] = cases.name
    return report


def prepare(
    detector: Detector,
    cases: Dataset,
    pathology: str | None,
    refit: bool | None,
    shared_keys: str = "auto",
    other_views: bool = False,
    jobs: int | None = None,
) -> tuple[list[Proposal], bool]:
    """Find the candidates of the images that are needed, and decide whether to refit."""
    trainable = training_cases(cases, detector.kind, pathology)
    cohort = cases.select(lambda case: in_cohort(case.lesions, detector.kind, pathology))
    # What the keys alone can show to be wrong is refused now, not after every image has been read.
    by_key = [Sighting(c.patient or c.name) for c in cohort.cases]
    keys_decide = not any(is_serial_number(image.patient) for image in by_key)
    if plan(detector, by_key if keys_decide else [], refit, shared_keys).refit:
        check_women_known(cohort.cases)
    finder = None if detector.learns_from_images else detector
    found = {p.name: p for p in propose_all(finder, cohort, jobs)}
    refit = plan(detector, sightings(list(found.values())), refit, shared_keys).refit
    # Lesions of the other pathology are not scored, but a detector may learn from them.
    wanted = set(trainable.names) if refit else set()
    women = {case.patient for case in cohort.cases if case.patient and other_views}
    more = cases.select(lambda c: c.name not in found and (c.name in wanted or c.patient in women))
    found |= {p.name: p for p in propose_all(finder, more, jobs)}
    return [found[name] for name in cases.names if name in found], refit


def _with_women(cases: Cases, one_image_per_woman: bool) -> Dataset:
    cases = as_dataset(cases)
    if not one_image_per_woman:
        return cases
    return Dataset((replace(c, patient=c.patient or c.name) for c in cases.cases), cases.name)
