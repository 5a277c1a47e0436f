"""Running a detector over many films, in parallel and through the cache."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from cadlib.batch.cache import (
    cache_folder,
    cached_candidates,
    detector_key,
    film_key,
    trim_cache,
)
from cadlib.datasets.dataset import Case, Dataset
from cadlib.detector import Detector
from cadlib.evaluation.truth import Truth
from cadlib.mammogram import InputError, Mammogram

Result = TypeVar("Result")
FEWEST_FILMS_FOR_WORKERS = 24  # with fewer, starting processes costs more than it saves
_TRIM_EVERY = 1000


@dataclass(frozen=True, eq=False)
class Proposal:
    """One film's unscored candidates.

    With an `error`, there is no `table`; and no `truth` either, if the film could not be read.
    """

    name: str
    truth: Truth | None = None
    table: pd.DataFrame | None = None
    spots: np.ndarray | None = None
    fingerprint: str = ""
    error: str = ""


class Proposer:
    """A detector made ready to send to workers: light, and with its cache key worked out once."""

    def __init__(self, detector: Detector) -> None:
        # Candidates come before learning, so a learner's model must play no part in them.
        self.detector = clone(detector) if detector.learns_from_labels else detector
        self.key = detector_key(self.detector)
        self.folder: Path = cache_folder()

    def __call__(self, image: Mammogram) -> Proposal:
        truth, fingerprint = Truth.of(image), film_key(image)
        try:
            found = cached_candidates(self.detector, image, (self.key, fingerprint), self.folder)
        except InputError as error:
            return Proposal(image.name, truth, fingerprint=fingerprint, error=str(error))
        return Proposal(image.name, truth, found.table, found.spots, fingerprint)


def propose_all(detector: Detector, cases: Dataset, jobs: int | None = None) -> list[Proposal]:
    """Every film's candidates, in order. A bad film gives a proposal that holds the error."""
    return list(each_film(partial(_propose, Proposer(detector)), cases, jobs))


def each_film(
    work: Callable[[Case], Result], cases: Dataset, jobs: int | None = None
) -> Iterator[Result]:
    """`work(case)` for each case, in order, as the results arrive."""
    results = in_parallel(work, cases.cases, worker_count(jobs, len(cases)), "film")
    for count, result in enumerate(results):
        if count % _TRIM_EVERY == 0:
            trim_cache()
        yield result
    trim_cache()


def worker_count(jobs: int | None, films: int) -> int:
    """By default all cores, once there are enough films to repay starting them."""
    if jobs is None:
        return -1 if films >= FEWEST_FILMS_FOR_WORKERS else 1
    if jobs < 1 and jobs != -1:
        raise ValueError(f"jobs must be 1 or more, or -1 for all cores, got {jobs!r}")
    return jobs


def in_parallel(
    work: Callable[[Any], Result], items: Sequence, jobs: int, unit: str
) -> Iterator[Result]:
    """Map through joblib, with a progress bar for jobs that take more than a moment."""
    calls = (delayed(_on_one_thread)(work, item) for item in items)
    results = Parallel(n_jobs=jobs, return_as="generator")(calls)
    patience = 1 if sys.stderr.isatty() else 10  # logs and notebooks keep every bar they are sent
    yield from tqdm(results, total=len(items), unit=unit, delay=patience, mininterval=patience / 5)


def _propose(proposer: Proposer, case: Case) -> Proposal:
    try:
        return proposer(case.load())
    except InputError as error:
        return Proposal(case.name, error=str(error))


def _on_one_thread(work: Callable[[Any], Result], item: Any) -> Result:
    _keep_freed_memory()
    # Threads change the order of sums, and results must not depend on the number of jobs.
    with _thread_pools().limit(limits=1):
        return work(item)


@cache
def _keep_freed_memory() -> None:
    """Once it has freed one large block, glibc reuses smaller ones instead of remapping each."""
    np.empty(30_000_000, np.uint8)


_thread_pools = cache(ThreadpoolController)
