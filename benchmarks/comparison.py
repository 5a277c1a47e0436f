"""What the `gcd` and `bayes` benchmarks share: a detector against its baseline of stock calls."""

from functools import partial
from types import ModuleType

import pandas as pd

import cadlib
from benchmarks.inputs import Inputs
from benchmarks.measure import median_and_range, per_image, print_table

ROUNDS, IMAGES = 5, 5
LEAST_AGREEMENT = 0.97


def against_baseline(method: str, baseline: ModuleType, inputs: Inputs) -> None:
    """Time the two in turns, so that a change in the machine's load meets both."""
    images, detect = inputs.films[:IMAGES], partial(cadlib.detect, method=method)
    agreement = pd.DataFrame(map(baseline.agreement, images)).mean()  # models load here, too
    if (agreement.filter(regex="votes|segments|pixels") < LEAST_AGREEMENT).any():
        raise AssertionError(f"{method} and its baseline disagree:\n{agreement}")
    times = pd.DataFrame(
        {"slow": per_image(baseline.detect, images), "fast": per_image(detect, images * 3)}
        for _ in range(ROUNDS)
    )
    row = {
        "method": method,
        "ms": median_and_range(1000 * times["fast"]),
        "baseline, ms": median_and_range(1000 * times["slow"]),
        "× faster": median_and_range(times["slow"] / times["fast"]),
        "agreement": ", ".join(f"{name} {share:.1%}" for name, share in agreement.items()),
    }
    print_table(f"Against stock calls: median (range) of {ROUNDS} rounds, per 1024² image", [row])
