"""What GCD would lose if `cadlib.filters` called SciPy's quickest routines for its morphology."""

from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

from scipy import ndimage

import cadlib
from benchmarks.inputs import Inputs
from benchmarks.measure import median_and_range, per_image, print_table

ROUNDS = 7
SCIPY = {
    "breast.preparation.eroded": partial(ndimage.minimum_filter, mode="constant"),
    "breast.pectoral.eroded": partial(ndimage.minimum_filter, mode="constant"),
    "breast.region.dilated": ndimage.maximum_filter,
    "breast.region.opened": partial(ndimage.grey_opening, mode="constant"),
    "breast.region.filled": ndimage.binary_fill_holes,
    "gcd.detector.open_square": partial(ndimage.grey_opening, mode="constant"),
    "gcd.segments.filled": ndimage.binary_fill_holes,
}


def run(inputs: Inputs) -> None:
    detect, ratios = partial(cadlib.detect, method="gcd"), []
    detect(inputs.films[0])
    for _ in range(ROUNDS):
        ours = per_image(detect, inputs.films)
        with ExitStack() as patches:
            for name, function in SCIPY.items():
                patches.enter_context(patch(f"cadlib.{name}", function))
            ratios.append(100 * (per_image(detect, inputs.films) / ours - 1))
    row = {"method": "gcd", "% slower with scipy.ndimage": median_and_range(ratios)}
    print_table(f"Morphology: median (range) of {ROUNDS} rounds", [row])
