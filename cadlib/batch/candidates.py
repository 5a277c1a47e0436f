"""Finding the candidates of many images, in parallel and through the cache."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from cadlib.batch.cache import Finder, cached_finder, trim_cache
from cadlib.batch.interface import AnyDetector
from cadlib.batch.leaks import Sighting
from cadlib.batch.likeness import likeness
from cadlib.batch.workers import in_parallel, worker_count
from cadlib.datasets.dataset import Case, Dataset
from cadlib.evaluation.truth import Truth
from cadlib.mammogram import InputError

_TRIM_EVERY = 1000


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


def finder(detector: AnyDetector) -> Finder:
    """The detector's candidate detection, through the cache and light enough to send to workers."""
    # A model that learns from candidates must play no part in finding them.
    judges_only = detector.learns_from_labels and not detector.learns_from_images
    return cached_finder(clone(detector) if judges_only else detector)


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
    work = partial(_propose, None if detector is None else finder(detector))
    found = each_film(work, cases, jobs, [detector], out_of_memory)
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
    results = in_parallel(work, cases.cases, workers, "image", uses, if_out_of_memory)
    for n, result in enumerate(results):
        if n % _TRIM_EVERY == 0:
            trim_cache()
        yield result
    trim_cache()


def out_of_memory(case: Case) -> Proposal:
    """The result for an image that exhausted the memory."""
    return Proposal(case.name, error=f"{case.name}: ran out of memory, or its process was killed")


def sightings(proposals: Sequence[Proposal]) -> list[Sighting]:
    """Whose images these are, for the images that could be read."""
    known = ((p.truth, p.likeness) for p in proposals if p.truth)
    return [Sighting(truth.patient, truth.side, truth.view, like) for truth, like in known]


def check_proposals(proposals: Sequence[Proposal]) -> None:
    """Refuse a run in which every image failed, and warn of one in which some did."""
    errors = [proposal.error for proposal in proposals if proposal.error]
    if len(errors) == len(proposals):
        raise InputError(f"no image could be used. {errors[0] if errors else ''}")
    if errors:
        message = f"{len(errors)} of {len(proposals)} images could not be used. First: {errors[0]}"
        warnings.warn(message, stacklevel=3)


def _propose(find: Finder | None, case: Case) -> Proposal:
    proposal = Proposal(case.name)
    try:
        image = replace(case.load(), patient=case.patient or case.name)
        proposal = Proposal(case.name, Truth.of(image), likeness=likeness(image))
        if find is None:
            return proposal
        found = find(image)
        return replace(proposal, table=found.table, spots=found.spots)
    except InputError as error:
        return replace(proposal, error=str(error))
    except MemoryError:
        return replace(proposal, error=out_of_memory(case).error)
