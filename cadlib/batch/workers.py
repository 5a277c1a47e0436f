"""Spreading work over processes, with the same results as in one."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from functools import cache
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from cadlib.batch.live_code import live_hash

FEWEST_IMAGES_FOR_WORKERS = 24  # with fewer, starting processes costs more than it saves


def worker_count(jobs: int | None, images: int) -> int:
    """By default all cores, once there are enough images to repay starting them."""
    if jobs is None:
        return -1 if images >= FEWEST_IMAGES_FOR_WORKERS else 1
    if jobs < 1 and jobs != -1:
        raise ValueError(f"jobs must be 1 or more, or -1 for all cores, got {jobs!r}")
    return jobs


def in_parallel[Item, Result](
    work: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int,
    unit: str,
    uses: Sequence[type] = (),
    if_out_of_memory: Callable[[Item], Result] | None = None,
) -> Iterator[Result]:
    """`work(item)` for each item in order, with a progress bar if it takes more than a moment.

    Parameters
    ----------
    work : callable
    items : sequence
    jobs : int
        The number of processes, or -1 for all cores.
    unit : str
        What the progress bar calls an item.
    uses : sequence of type
        Classes that `work` uses. Where a worker's code for them differs from that of this process,
        as after a change in a notebook, this process does the work itself.
    if_out_of_memory : callable, optional
        Gives the result for an item that exhausts the memory, or has its worker killed.

    Yields
    ------
    result
        As each arrives.
    """
    code = tuple((owner, live_hash(owner)) for owner in uses) if jobs != 1 else ()

    def attempt(some: Sequence[Item]) -> Iterator[Result]:
        calls = (delayed(_if_same_code)(code, work, item) for item in some)
        for i, result in enumerate(Parallel(n_jobs=jobs, return_as="generator")(calls)):
            yield result[0] if result else _on_one_thread(work, some[i])

    def results() -> Iterator[Result]:
        done, alone = 0, False
        while done < len(items):
            try:
                # After a failure the next item runs alone, which shows whether it was the cause.
                for result in attempt(items[done : done + 1] if alone else items[done:]):
                    done += 1
                    yield result
                alone = False
            except MemoryError, BrokenExecutor:
                if if_out_of_memory is None:
                    raise
                if alone:
                    done += 1
                    yield if_out_of_memory(items[done - 1])
                alone = not alone

    patience = 1 if sys.stderr.isatty() else 10  # logs keep every bar that they are sent
    yield from tqdm(
        results(), total=len(items), unit=unit, delay=patience, mininterval=patience / 5
    )


def _if_same_code[Result](code: tuple, work: Callable[[Any], Result], item: Any) -> list[Result]:
    return [_on_one_thread(work, item)] if _has_code(code) else []


@cache
def _has_code(code: tuple[tuple[type, str], ...]) -> bool:
    return all(live_hash(owner) == digest for owner, digest in code)


def _on_one_thread[Result](work: Callable[[Any], Result], item: Any) -> Result:
    _keep_freed_memory()
    # Threads change the order of sums, and results must not depend on the number of jobs.
    with _thread_pools().limit(limits=1):
        return work(item)


@cache
def _keep_freed_memory() -> None:
    """Once it has freed one large block, glibc reuses smaller ones instead of remapping each."""
    np.empty(30_000_000, np.uint8)


_thread_pools = cache(ThreadpoolController)
