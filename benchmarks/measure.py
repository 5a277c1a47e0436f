"""Clocks, a memory gauge and a table printer."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import Any

import psutil


def seconds(work: Callable[[], Any], repeats: int = 3) -> float:
    """The best of a few runs, in CPU seconds, which other programs disturb less than the clock."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def per_image(detect: Callable[[Any], Any], images: Sequence) -> float:
    """CPU seconds for each image, in one pass over them."""
    return seconds(lambda: [detect(image) and None for image in images], repeats=1) / len(images)


def median_and_range(values: Sequence[float]) -> str:
    low, middle, high = (_cell(float(x)) for x in (min(values), median(values), max(values)))
    return f"{middle} ({low} to {high})"


def peak_megabytes(work: Callable[[], Any]) -> float:
    """The most that Python and NumPy held at once during `work`, beyond what they held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float


def run_python(*arguments: Any, cache: Any = None) -> Run:
    """A new Python's time on the clock and peak resident memory, by default with an empty cache."""
    with tempfile.TemporaryDirectory() as empty:
        command = [sys.executable, *map(str, arguments)]
        environment = os.environ | {"CADLIB_CACHE_DIR": str(cache or empty), "TQDM_DISABLE": "1"}
        start, peak = time.perf_counter(), 0
        with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(max(0.002, (time.perf_counter() - start) / 300))  # leave both cores free
        elapsed = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(elapsed, peak / 1e6)


def print_table(title: str, rows: Sequence[dict[str, Any]]) -> None:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(_cell, row.values()) for row in rows)]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    print(f"### {title}\n\n{table}\n", flush=True)


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
