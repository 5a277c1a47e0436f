"""Scoring every image with a model that never saw its woman. Taught in notebook 07."""

import inspect
import platform
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import joblib
import pandas as pd
from sklearn.base import clone

from cadlib import __version__
from cadlib.batch.cache import library_versions
from cadlib.batch.candidates import Proposal, check_proposals, propose_all, sightings
from cadlib.batch.interface import AnyDetector
from cadlib.batch.leaks import Plan, one_key_each, plan
from cadlib.batch.training import labelled, sightings_in
from cadlib.batch.workers import in_parallel, worker_count
from cadlib.datasets import Case, Dataset
from cadlib.evaluation.folds import folds_by_woman
from cadlib.evaluation.protocol import Protocol
from cadlib.evaluation.report import Report
from cadlib.evaluation.tally import tally
from cadlib.mammogram import InputError

# Labelled candidates; or whole images, for a detector with a `fit` of its own.
type Examples = pd.DataFrame | list[Proposal]


def cross_validate(
    detector: AnyDetector,
    proposals: Sequence[Proposal],
    pathology: str | None = None,
    *,
    refit: bool = True,
    extra: Examples | None = None,
    shared_keys: str = "auto",
    other_views: bool = False,
    protocol: Protocol | None = None,
    folds: int | Mapping[str, Any] = 10,
    seed: int = 0,
    jobs: int | None = None,
) -> Report:
    """The second half of `cadlib.evaluate`, for candidates already found by `propose_all`.

    Parameters
    ----------
    detector : Detector
    proposals : sequence of Proposal
    extra : DataFrame or list of Proposal, optional
        More training data: rows from `labelled_candidates`, or images for a detector that has a
        `fit` of its own.
    protocol : Protocol, optional
        By default, the detector's kind and `pathology`, with the usual hit rule.
    folds : int or dict
        How many folds to deal; or the fold of each woman to score, when all others only train.
    pathology, refit, shared_keys, other_views, seed, jobs
        As for `cadlib.evaluate`.

    Returns
    -------
    report : Report
    """
    protocol = protocol or Protocol(detector.kind, pathology)
    cohort = [p for p in proposals if p.truth and protocol.in_cohort(p.truth.lesions)]
    if isinstance(folds, Mapping):
        cohort = [p for p in cohort if p.truth and p.truth.patient in folds]
    if not any(p.table is not None for p in proposals) and not detector.learns_from_images:
        check_proposals(proposals)
    chosen = plan(detector, sightings(cohort), refit, shared_keys)
    truths = [p.truth for p in cohort if p.truth and p.truth.patient not in chosen.left_out]
    woman = {truth.patient: truth.patient for truth in truths}
    also_seen = sightings_in(extra) if isinstance(extra, pd.DataFrame) else sightings(extra or [])
    fold_of = dict.fromkeys(woman, 0)
    examples: Examples | None = None
    if chosen.refit:
        check_women_known([p.case for p in proposals if p.case])
        if detector.learns_from_images:
            examples = [*proposals, *(extra or [])]
        else:
            examples = pd.concat([labelled(proposals, detector, pathology), extra])
        woman = one_key_each(sightings([*cohort, *proposals]) + also_seen)
    if isinstance(folds, Mapping):
        fold_of = {patient: folds[patient] for patient in fold_of}
    elif chosen.refit:
        with_target = (woman[truth.patient] for truth in truths if truth.lesions)
        dealt = folds_by_woman(map(woman.__getitem__, fold_of), with_target, folds, seed)
        fold_of = {patient: dealt[woman[patient]] for patient in fold_of}

    tasks = []
    for fold in dict.fromkeys(fold_of.values()):
        tested = {patient for patient in fold_of if fold_of[patient] == fold}
        their_keys = {woman[patient] for patient in tested}
        held_out = {patient for patient in woman if woman[patient] in their_keys}
        if chosen.refit and len(held_out) == len(woman):
            raise InputError("folds need at least two women, to train and test; or use refit=False")
        tasks.append((held_out, [p for p in proposals if p.truth and p.truth.patient in tested]))
    # The processes are shared among the folds or, when there is no training, among the images.
    model, inner_jobs = (clone(detector), 1) if chosen.refit else (detector, jobs)
    workers = worker_count(jobs, len(proposals)) if chosen.refit else 1
    work = partial(_score_fold, model, examples, pathology, other_views, inner_jobs)
    results = {p.name: p for p in proposals}
    for scored in in_parallel(work, tasks, workers, "fold", [type(detector)]):
        results |= {p.name: p for p in scored}
    check_proposals(list(results.values()))

    about = {
        "method": detector.method,
        "training": _account(detector, chosen, len(tasks)),
        "left_out_as_seen": chosen.left_out,
        "folds": len(tasks) if chosen.refit else None,
        "extra_training_women": len({image.patient for image in also_seen}),
        "other_views": other_views,
        "seed": seed,
        "parameters": detector.get_params(deep=False),
        "versions": {"cadlib": __version__, "python": platform.python_version()}
        | library_versions(),
        "data": {"fingerprint": joblib.hash([(p.name, p.likeness) for p in proposals])},
        "errors": [p.error for p in results.values() if p.error],
    }
    kept = [results[truth.name] for truth in truths]
    tables = [p.table for p in kept if p.table is not None]
    spots = {p.name: p.spots for p in kept if p.spots is not None}
    return tally(truths, tables, spots, fold_of, about, protocol)


def check_women_known(cases: Sequence[Case]) -> None:
    """Refuse folds by image, which would put one woman's views on both sides of a split."""
    if unknown := [case.name for case in cases if not case.patient]:
        raise InputError(
            f"cross-validation splits by woman, but {len(unknown)} images (such as {unknown[0]}) "
            "do not say whose they are. Add a patient column; or, if each image is of a different "
            "woman, say so with --one-image-per-woman (one_image_per_woman=True)"
        )


def _score_fold(
    detector: AnyDetector,
    examples: Examples | None,
    pathology: str | None,
    other_views: bool,
    jobs: int | None,
    fold: tuple[set[str], list[Proposal]],
) -> list[Proposal]:
    """Train on all but the fold's women, if there are `examples`, and score the fold's images."""
    women, proposals = fold
    if examples is not None:
        detector = _refitted(detector, examples, women, pathology)
    if detector.learns_from_images:  # its candidates may depend on its model
        proposals = propose_all(detector, Dataset(p.case for p in proposals if p.case), jobs)
    views: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for p in proposals:
        if p.truth and p.table is not None:
            views[p.truth.patient][p.name] = p.table
    scored = {}
    for tables in views.values():
        alone = {name: detector.rank(table) for name, table in tables.items()}
        for name, table in tables.items():
            others = [alone[other] for other in alone if other != name] if other_views else []
            scored[name] = detector.rank(table, others) if others else alone[name]
    return [replace(p, table=scored.get(p.name), case=None) for p in proposals]


def _refitted(
    detector: AnyDetector, examples: Examples, without: set[str], pathology: str | None
) -> AnyDetector:
    detector = clone(detector)
    if isinstance(examples, pd.DataFrame):
        rows = examples[~examples["patient"].isin(without)]
        return detector.fit_table(rows.reset_index(drop=True))
    kept = [p for p in examples if p.truth and p.truth.patient not in without]
    cases = {p.name: p.case for p in kept if p.case}
    takes = inspect.signature(detector.fit).parameters
    options = {"pathology": pathology, "jobs": 1}
    detector.fit(Dataset(cases.values()), **{k: v for k, v in options.items() if k in takes})
    return detector


def _account(detector: AnyDetector, chosen: Plan, folds: int) -> str:
    """How the scores came about, in a sentence for the report."""
    if chosen.refit and folds == 1:
        return f"Trained anew on the women outside the split.{chosen.remark}"
    if chosen.refit:
        return f"Cross-validated: trained anew in each of {folds} folds by woman.{chosen.remark}"
    if detector.training_record():
        return f"Scored as it stands: it was trained on none of the women scored.{chosen.remark}"
    if detector.learns_from_labels:
        return "Scored as it stands: its training women are not recorded."
    return "Scored as it stands: it learns from no labels."
