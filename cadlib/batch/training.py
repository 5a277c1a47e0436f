"""Choosing the images that a detector learns from, and labelling their candidates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from os import PathLike

import pandas as pd

from cadlib.batch.candidates import Proposal, check_proposals, propose_all, sightings
from cadlib.batch.interface import AnyDetector
from cadlib.batch.leaks import Sighting
from cadlib.datasets import Dataset, load_dataset
from cadlib.evaluation.matching import label
from cadlib.evaluation.truth import in_cohort
from cadlib.mammogram import PATHOLOGIES, InputError, Mammogram
from cadlib.parameters import check_choice

Cases = Dataset | str | PathLike | Iterable[Mammogram]


def as_dataset(cases: Cases) -> Dataset:
    """Accept a path, or a list of mammograms, wherever a data set is asked for."""
    if isinstance(cases, str | PathLike):
        return load_dataset(cases)
    cases = cases if isinstance(cases, Dataset) else Dataset.of(cases)
    if twice := [name for name, count in Counter(cases.names).items() if count > 1]:
        raise InputError(f"two images have the same name, {twice[0]!r}; give each its own")
    return cases


def training_cases(cases: Dataset, kind: str, pathology: str | None = None) -> Dataset:
    """The images with no lesion, and those with one of this kind, whatever its pathology."""
    check_choice("pathology", pathology, (*PATHOLOGIES, None))
    if not any(x.is_target(kind, pathology) for case in cases.cases for x in case.lesions):
        target = f"{pathology or ''} {kind}".strip()
        raise InputError(f"{cases.name or 'the data set'}: no image has a {target} to find")
    return cases.select(lambda case: in_cohort(case.lesions, kind))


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
        if p.truth and p.truth.located and in_cohort(p.truth.lesions, detector.kind)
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
