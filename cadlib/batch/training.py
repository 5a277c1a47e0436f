"""Choosing the images that a detector learns from, and labelling their candidates."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike

import pandas as pd

from cadlib.batch.candidates import Proposal, check_proposals, propose_all, sightings
from cadlib.batch.interface import AnyDetector
from cadlib.batch.leaks import Sighting
from cadlib.datasets import Dataset, load_dataset
from cadlib.evaluation.matching import label
from cadlib.evaluation.protocol import Protocol
from cadlib.mammogram import InputError, Mammogram

Cases = Dataset | str | PathLike | Iterable[Mammogram]


def as_dataset(cases: Cases, one_image_per_woman: bool = False) -> Dataset:
    """Accept a path, or a list of mammograms, wherever a data set is asked for.

    With `one_image_per_woman`, an image with no patient key gets its own name as its key.
    """
    if isinstance(cases, str | PathLike):
        cases = load_dataset(cases)
    cases = copy(cases) if isinstance(cases, Dataset) else Dataset.of(cases)
    if twice := [name for name, count in Counter(cases.names).items() if count > 1]:
        raise InputError(f"two images have the same name, {twice[0]!r}; give each its own")
    if one_image_per_woman:
        cases.cases = tuple(replace(c, patient=c.patient or c.name) for c in cases.cases)
    return cases


def cohort_of(cases: Dataset, protocol: Protocol, women: Container[str] | None = None) -> Dataset:
    """The cases that a protocol scores, of these women if any are named."""
    cohort = cases.select(lambda case: protocol.in_cohort(case.lesions))
    cohort = cohort.select(lambda case: women is None or (case.patient or case.name) in women)
    if not any(protocol.is_target(lesion) for case in cohort.cases for lesion in case.lesions):
        target = f"{protocol.pathology or ''} {protocol.kind.replace('any', 'lesion')}".strip()
        raise InputError(f"{cases.name or 'the data set'}: no image has a {target} to find")
    return cohort


def training_cases(cases: Dataset, kind: str, pathology: str | None = None) -> Dataset:
    """The images with no lesion, and those with one of this kind, whatever its pathology."""
    cohort_of(cases, Protocol(kind, pathology))  # which refuses a data set with no target
    return cohort_of(cases, Protocol(kind))


def labelled_candidates(
    detector: AnyDetector, cases: Cases, pathology: str | None = None, jobs: int | None = None
) -> pd.DataFrame:
    """The table that a detector learns from, for `Detector.fit_table`.

    Parameters
    ----------
    detector : Detector
    cases : Dataset or path
    pathology : {"malignant", "benign"}, optional
        Only lesions of this pathology are targets.
    jobs : int, optional
        The number of processes. By default, all cores.

    Returns
    -------
    table : DataFrame
        A row for each candidate, with its features, the truth from `evaluation.label`, and the
        `likeness` of its image.
    """
    wanted = training_cases(as_dataset(cases), detector.kind, pathology)
    proposals = propose_all(detector, wanted, jobs)
    check_proposals(proposals)
    return labelled(proposals, detector, pathology)


def labelled(
    proposals: Sequence[Proposal], detector: AnyDetector, pathology: str | None
) -> pd.DataFrame:
    """The table of `labelled_candidates`, from candidates that were already found."""
    tables = [
        label(p.table, p.truth, detector.kind, pathology).assign(likeness=p.likeness)
        for p in proposals
        if p.truth and p.truth.located and Protocol(detector.kind).in_cohort(p.truth.lesions)
        if p.table is not None and len(p.table)
    ]
    if not tables:
        raise InputError(f"{detector.method} found no candidate to learn from")
    return pd.concat(tables, ignore_index=True)


def sightings_of(cases: object) -> list[Sighting]:
    """Whose images a detector's own `fit` was given. Bare arrays do not say."""
    listed = isinstance(cases, list | tuple) and all(isinstance(x, Mammogram) for x in cases)
    if listed or isinstance(cases, Dataset | str | PathLike):
        return sightings(propose_all(None, as_dataset(cases), jobs=1))  # type: ignore[arg-type]
    return []


def sightings_in(table: pd.DataFrame) -> list[Sighting]:
    """Whose images a table of labelled candidates comes from."""
    images = table.reindex(columns=Sighting._fields).drop_duplicates().astype(object).fillna("")
    return [Sighting(*map(str, image)) for image in images.itertuples(index=False)]
