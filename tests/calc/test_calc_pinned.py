"""The shipped detector's best scores on the samples. They change only when it is meant to."""

import numpy as np
import pytest

import cadlib

BEST = {
    "P_00173_LEFT_MLO.png": [0.383, 0.354, 0.335],
    "P_00173_RIGHT_MLO.png": [0.446, 0.368, 0.33],
    "P_00820_LEFT_MLO.png": [0.384, 0.363, 0.347],
    "P_00820_RIGHT_MLO.png": [0.341, 0.32, 0.319],
}


@pytest.mark.parametrize("name", BEST)
def test_the_best_candidates_are_unchanged(name):
    best = cadlib.detect(cadlib.samples()[name], "calc").table.head(3)
    np.testing.assert_allclose(best["score"], BEST[name], atol=0.002)
