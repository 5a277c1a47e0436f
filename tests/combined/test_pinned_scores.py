"""What the shipped network and weights give on real images. A change here must be deliberate."""

import numpy as np
import pytest

import cadlib
from cadlib.datasets.simulate import insert_cluster

BEST = [
    ("cnn", "P_00173_LEFT_MLO", 223, 839, 0.682),
    ("cnn", "P_00820_LEFT_CC", 13, 749, 0.392),
    ("cnn", "P_00820_RIGHT_MLO", 443, 517, 0.794),
    ("combined", "P_00173_RIGHT_CC", 671, 667, 0.698),
    ("combined", "P_00820_LEFT_CC", 11, 750, 0.470),
    ("combined", "P_00820_RIGHT_MLO", 451, 518, 0.314),
]


@pytest.mark.parametrize(("method", "name", "x", "y", "score"), BEST)
def test_the_best_mark_on_a_sample(method, name, x, y, score):
    best = cadlib.detect(cadlib.samples()[name], method).marks[0]
    assert (best.x, best.y) == pytest.approx((x, y), abs=1)
    assert best.score == pytest.approx(score, abs=0.003)


@pytest.mark.parametrize("method", ["cnn", "combined"])
def test_a_mirrored_padded_finer_copy_gives_the_same_marks(method):
    image = insert_cluster(cadlib.samples()["P_00820_RIGHT_CC"], contrast=0.2)
    pixels = np.pad(image.pixels.repeat(2, 0).repeat(2, 1), ((7, 0), (33, 90)))[:, ::-1]
    marks = cadlib.detect(image, method).marks
    again = cadlib.detect(cadlib.load(pixels, pixel_size_mm=0.1), method).marks
    back = [((pixels.shape[1] - 1 - m.x - 33) / 2, (m.y - 7) / 2) for m in again]
    assert marks and [m.kind for m in marks] == [m.kind for m in again]
    assert np.linalg.norm(np.subtract(back, [(m.x, m.y) for m in marks]), axis=1).max() * 0.2 < 3
