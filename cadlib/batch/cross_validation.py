"""Scoring every film with a model that never saw its woman. Taught in notebook 07."""

import platform
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from os import PathLike

import joblib
import pandas as pd
from sklearn.base import clone

import cadlib
from cadlib.batch.cache import library_versions
from cadlib.batch.candidates import Proposal, in_parallel, propose_all, worker_count
from cadlib.datasets.dataset import Dataset
from cadlib.detector import Detector
from cadlib.evaluation.folds import folds_by_woman
from cadlib.evaluation.matching import label
from cadlib.evaluation.report import Report
from cadlib.evaluation.tally import tally
from cadlib.evaluation.truth import in_cohort
from cadlib.mammogram import PATHOLOGIES, InputError
from cadlib.parameters import check_choice

Cases = Dataset | str | PathLike


def cross_validate(
    detector: Detector,
    proposals: Sequence[Proposal],
    pathology: str | None = None,
    *,
    refit: bool = True,
    extra: pd.DataFrame | None = None,
    other_views: bool = False,
    any_overlap: bool = False,
    folds: int = 10,
    seed: int = 0,
    jobs: int | None = None,
) -> Report:
    """The second half of `evaluate`, for candidates already found by `propose_all`.

    `extra` holds more training rows, from `labelled_candidates`.
    """
    _check_proposals(proposals)
    films = [proposal.truth for proposal in proposals if proposal.truth]
    cohort = [film for film in films if in_cohort(film.lesions, detector.kind, pathology)]
    tables = {p.name: p.table for p in proposals if p.table is not None}
    trains = refit and detector.learns_from_labels

    fold_of = dict.fromkeys((film.patient for film in cohort), 0)
    if trains:
        fold_of = folds_by_woman(fold_of, (f.patient for f in cohort if f.lesions), folds, seed)
        if len(fold_of) < 2:
            raise InputError("folds by woman need at least two women; or use refit=False")
    else:
        _refuse_seen_women(detector, set(fold_of))
    films_of: dict[int, dict[str, dict[str, pd.DataFrame]]] = defaultdict(lambda: defaultdict(dict))
    for film in films:
        if film.patient in fold_of and film.name in tables:
            films_of[fold_of[film.patient]][film.patient][film.name] = tables[film.name]

    training = None
    if trains:
        training = pd.concat([_labelled(proposals, detector, pathology), extra], ignore_index=True)
    score_fold = partial(
        _score_fold, clone(detector) if trains else detector, training, other_views
    )
    workers = worker_count(jobs, len(films)) if trains else 1
    scored: dict[str, pd.DataFrame] = {}
    for fold in in_parallel(score_fold, [dict(f) for f in films_of.values()], workers, "fold"):
        scored |= fold

    about = {
        "method": detector.method,
        "kind": detector.kind,
        "pathology": pathology,
        "hit_rule": "any overlap" if any_overlap else "centre inside the outline, or within 5 mm",
        "folds": len(films_of) if trains else None,
        "extra_training_women": 0 if extra is None else extra["patient"].nunique(),
        "other_views": other_views,
        "seed": seed,
        "parameters": detector.get_params(deep=False),
        "versions": {"cadlib": cadlib.__version__, "python": platform.python_version()},
        "data": {"fingerprint": joblib.hash([(p.name, p.fingerprint) for p in proposals])},
        "errors": [proposal.error for proposal in proposals if proposal.error],
    }
    about["versions"] = about["versions"] | library_versions()
    spots = {p.name: p.spots for p in proposals if p.spots is not None}
    return tally(cohort, scored, spots, fold_of, about, any_overlap)


def labelled_candidates(
    detector: Detector, cases: Cases, pathology: str | None = None, jobs: int | None = None
) -> pd.DataFrame:
    """The table that `Detector.learn` is given: candidates, features and `matching.label`'s truth.

    It covers the films with no lesion, and those with one of the detector's kind.
    """
    wanted = films_needed(as_dataset(cases), detector, pathology, trains=True)
    proposals = propose_all(detector, wanted, jobs)
    _check_proposals(proposals)
    return _labelled(proposals, detector, pathology)


def as_dataset(cases: Cases) -> Dataset:
    """Accept a path, or a list of films, wherever a data set is asked for."""
    if isinstance(cases, str | PathLike):
        from cadlib.datasets import load_dataset

        return load_dataset(cases)
    return cases if isinstance(cases, Dataset) else Dataset.of(cases)


def films_needed(
    cases: Dataset,
    detector: Detector,
    pathology: str | None,
    trains: bool,
    other_views: bool = False,
) -> Dataset:
    """The films worth reading. Whatever would fail after reading them fails here, at once."""
    check_choice("pathology", pathology, (*PATHOLOGIES, None))
    if not any(x.is_target(detector.kind, pathology) for case in cases.cases for x in case.lesions):
        target = f"{pathology or ''} {detector.kind}".strip()
        raise InputError(f"{cases.name or 'the data set'}: no film has a {target} to find")
    # Lesions of the other pathology are not scored, but a detector may learn from them.
    wanted = cases.select(
        lambda c: in_cohort(c.lesions, detector.kind, None if trains else pathology)
    )
    women = {case.patient for case in wanted.cases}
    if not trains:
        _refuse_seen_women(detector, women)
    return cases.select(lambda case: case.patient in women) if other_views else wanted


def _labelled(
    proposals: Sequence[Proposal], detector: Detector, pathology: str | None
) -> pd.DataFrame:
    tables = [
        label(p.table, p.truth, detector.kind, pathology)
        for p in proposals
        if p.truth and p.truth.located and in_cohort(p.truth.lesions, detector.kind)
        if p.table is not None and len(p.table)
    ]
    if not tables:
        raise InputError(f"{detector.method} found no candidate to learn from")
    return pd.concat(tables, ignore_index=True)


def _score_fold(
    detector: Detector,
    training: pd.DataFrame | None,
    other_views: bool,
    women: dict[str, dict[str, pd.DataFrame]],
) -> dict[str, pd.DataFrame]:
    if training is not None:
        others_only = training[~training["patient"].isin(list(women))].reset_index(drop=True)
        detector = clone(detector).fit_table(others_only)
    scored = {}
    for tables in women.values():
        alone = {name: detector.rank(table) for name, table in tables.items()}
        for name, table in tables.items():
            others = [alone[other] for other in alone if other != name] if other_views else []
            scored[name] = detector.rank(table, others) if others else alone[name]
    return scored


def _refuse_seen_women(detector: Detector, women: set[str]) -> None:
    if seen := sorted(women & getattr(detector, "women_", set())):
        raise InputError(
            f"this {detector.method} model was trained on {len(seen)} of these women "
            f"({', '.join(seen[:3])}), so it cannot be scored on them as it stands: "
            + ("refit it in folds, or " if detector.learns_from_labels else "")
            + "leave them out"
        )


def _check_proposals(proposals: Sequence[Proposal]) -> None:
    if len({proposal.name for proposal in proposals}) < len(proposals):
        raise InputError("two films have the same name; give each its own")
    errors = [proposal.error for proposal in proposals if proposal.error]
    if len(errors) == len(proposals):
        raise InputError(f"no film could be used. {errors[0] if errors else ''}")
    if errors:
        message = f"{len(errors)} of {len(proposals)} films could not be used. First: {errors[0]}"
        warnings.warn(message, BadFilmsWarning, stacklevel=3)


class BadFilmsWarning(UserWarning):
    """Some films failed; `report.about["errors"]` lists them."""
