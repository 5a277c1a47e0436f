"""Finding the candidates of many images, in parallel and through the cache."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd
from sklearn.base import clone

from cadlib.batch.cache import cache_folder, cached_candidates, detector_key, image_key, trim_cache
from cadlib.batch.interface import AnyDetector
from cadlib.batch.leaks import Sighting
from cadlib.batch.likeness import likeness
from cadlib.batch.workers import in_parallel, worker_count
from cadlib.datasets.dataset import Case, Dataset
from cadlib.detection import Candidates
from cadlib.evaluation.truth import Truth
from cadlib.mammogram import InputError, Mammogram

Result = TypeVar("Result")
_TRIM_EVERY = 1000


class BadImagesWarning(UserWarning):
    """Some images failed; `report.about["errors"]` lists them."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """One image's candidates, with what scoring needs to know of the image.

    Attributes
    ----------
    name : str
    truth : Truth or None
        None if the image could not be read. With no patient key, the image's name stands in.
    table : DataFrame or None
        The candidates; None with an `error`.
    spots : ndarray of shape (n, 2) or None
        Single microcalcifications, in the file's pixels.
    likeness : str
        Recognises the same picture under another name.
    error : str
    case : Case or None
        The way to read the image again.
    """

    name: str
    truth: Truth | None = None
    table: pd.DataFrame | None = None
    spots: np.ndarray | None = None
    likeness: str = ""
    error: str = ""
    case: Case | None = None


class Proposer:
    """A detector made ready to send to workers: light, and with its cache key worked out once."""

    def __init__(self, detector: AnyDetector) -> None:
        # A model that learns from candidates must play no part in finding them.
        judges_only = detector.learns_from_labels and not detector.learns_from_images
        self.detector = clone(detector) if judges_only else detector
        self.key = detector_key(self.detector)
        self.folder = cache_folder()

    def __call__(self, image: Mammogram) -> Candidates:
        if self.key is None:
            return self.detector.find_candidates(image)
        entry = self.folder / f"{self.key}-{image_key(image)}.pkl"
        return cached_candidates(self.detector, image, entry)


def propose_all(
    detector: AnyDetector | None, cases: Dataset, jobs: int | None = None
) -> list[Proposal]:
    """Run candidate detection on every image of a data set.

    Parameters
    ----------
    detector : Detector or None
        With None, the images are only read and recognised.
    cases : Dataset
    jobs : int, optional
        The number of processes. By default, all cores.

    Returns
    -------
    proposals : list of Proposal
        In the data set's order. A bad image gives a proposal that holds the error.
    """
    work = partial(_propose, None if detector is None else Proposer(detector))
    found = each_film(work, cases, jobs, [detector], lambda c: Proposal(c.name, error=too_large(c)))
    return [replace(p, case=case) for p, case in zip(found, cases.cases, strict=True)]


def each_film[Result](
    work: Callable[[Case], Result],
    cases: Dataset,
    jobs: int | None = None,
    detectors: Sequence[AnyDetector | None] = (),
    if_out_of_memory: Callable[[Case], Result] | None = None,
) -> Iterator[Result]:
    """`work(case)` for each case in order, where `work` uses `detectors`; see `in_parallel`."""
    workers, uses = worker_count(jobs, len(cases)), [type(detector) for detector in detectors]
    for n, result in enumerate(
        in_parallel(work, cases.cases, workers, "image", uses, if_out_of_memory)
    ):
        if n % _TRIM_EVERY == 0:
            trim_cache()
        yield result
    trim_cache()


def too_large(case: Case) -> str:
    """The error for an image that exhausted the memory."""
    return f"{case.name}: ran out of memory, or its process was killed"


def sightings(proposals: Sequence[Proposal]) -> list[Sighting]:
    """Whose images these are, for the images that could be read."""
    return [
        Sighting(p.truth.patient, p.truth.side, p.truth.view, p.likeness)
        for p in proposals
        if p.truth
    ]


def check_proposals(proposals: Sequence[Proposal]) -> None:
    """Refuse a run in which every image failed, and warn of one in which some did."""
    errors = [proposal.error for proposal in proposals if proposal.error]
    if len(errors) == len(proposals):
        raise InputError(f"no image could be used. {errors[0] if errors else ''}")
    if errors:
        message = f"{len(errors)} of {len(proposals)} images could not be used. First: {errors[0]}"
        warnings.warn(message, BadImagesWarning, stacklevel=3)


def _propose(proposer: Proposer | None, case: Case) -> Proposal:
    proposal = Proposal(case.name)
    try:
        image = replace(case.load(), patient=case.patient or case.name)
        proposal = Proposal(case.name, Truth.of(image), likeness=likeness(image))
        if proposer is None:
            return proposal
        found = proposer(image)
        return replace(proposal, table=found.table, spots=found.spots)
    except InputError as error:
        return replace(proposal, error=str(error))
    except MemoryError:
        return replace(proposal, error=too_large(case))
