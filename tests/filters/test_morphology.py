import numpy as np
import pytest
from scipy import ndimage

from cadlib.filters import dilated, eroded, filled, opened


def blobs(size):
    return np.random.default_rng(size).random((40, 33)) > 0.7 / size**2


@pytest.mark.parametrize("size", [1, 3, 7, 13, 25, 51])
def test_erosion_and_dilation_agree_with_scipy(size):
    mask = blobs(size)
    assert np.array_equal(eroded(mask, size), ndimage.minimum_filter(mask, size, mode="constant"))
    assert np.array_equal(dilated(~mask, size), ndimage.maximum_filter(~mask, size))


@pytest.mark.parametrize("size", [1, 2, 3, 6, 13, 36])
def test_opening_agrees_with_scipy(size):
    expected = ndimage.binary_opening(blobs(size), np.ones((size, size)))
    assert np.array_equal(opened(blobs(size), size), expected)


def test_filling_agrees_with_scipy():
    mask = np.random.default_rng(0).random((40, 33)) > 0.5
    assert np.array_equal(filled(mask), ndimage.binary_fill_holes(mask))
