"""Each detector and each of its steps, called from Python."""

import time
from collections import Counter
from functools import partial
from typing import Any

import cadlib
from benchmarks.inputs import Inputs
from benchmarks.measure import median_and_range, peak_megabytes, per_image, print_table, seconds
from cadlib.breast import resample
from cadlib.steps import Steps

ROUNDS = 5


class TimedSteps(Steps):
    def __init__(self, totals: Counter) -> None:
        super().__init__()
        self.totals = totals

    def run(self, name: str, *args: Any, **kwargs: Any) -> Any:
        start = time.process_time()
        result = super().run(name, *args, **kwargs)
        self.totals[name] += time.process_time() - start
        return result


def run(inputs: Inputs) -> None:
    rows = []
    for method in inputs.methods:
        detect, totals = partial(cadlib.detect, method=method), Counter()
        detect(inputs.films[0])  # models and tables load once
        for film in inputs.films:
            cadlib.get_detector(method).find_candidates(film, TimedSteps(totals))
        each = {name: 1000 * total / len(inputs.films) for name, total in totals.items()}
        times = [1000 * per_image(detect, inputs.films) for _ in range(ROUNDS)]
        rows.append(
            {
                "method": method,
                "ms per image": median_and_range(times),
                "steps (ms)": ", ".join(f"{name} {ms:.0f}" for name, ms in each.items() if ms >= 1),
            }
        )
    title = f"Detectors on {len(inputs.films)} images of 1024²: median (range) of {ROUNDS} rounds"
    print_table(title, rows)
    _full_size(inputs)


def _full_size(inputs: Inputs) -> None:
    large = inputs.full_size
    shape = tuple(side // 4 for side in large.pixels.shape)
    small = cadlib.load(resample(large.pixels, shape).astype(large.pixels.dtype), 0.2)
    rows = []
    for method in inputs.methods:
        on_large, on_small = (partial(cadlib.detect, film, method) for film in (large, small))
        taken = seconds(on_large)
        rows.append(
            {
                "method": method,
                "ms": 1000 * taken,
                "× the same image at 0.2 mm": taken / seconds(on_small),
                "working MB": peak_megabytes(on_large),
            }
        )
    print_table("A decoded image of {} × {}".format(*large.pixels.shape), rows)
