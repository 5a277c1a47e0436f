import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import peak_local_max

from cadlib.filters import blur, brightest_nearby, find_peaks, local_maxima, patches, points_of


def test_blur_spreads_a_point_by_sigma_in_millimetres():
    point = np.zeros((81, 81))
    point[40, 40] = 1
    profile = blur(point, sigma_mm=2, pixel_mm=0.25).sum(axis=0)
    assert np.sqrt(profile @ (np.arange(81) - 40) ** 2) * 0.25 == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("shape", [(1, 9), (17, 12), (4, 9, 7)])
def test_maxima_agree_with_scipy(shape):
    image = np.random.default_rng(0).integers(0, 30, shape)
    assert np.array_equal(brightest_nearby(image), ndimage.maximum_filter(image, 3))
    assert np.array_equal(local_maxima(image), image == ndimage.maximum_filter(image, 3))


@pytest.mark.parametrize(("border", "mode"), [("edge", "nearest"), ("symmetric", "reflect")])
@pytest.mark.parametrize("stride", [1, 2])
def test_patches_are_the_windows_of_a_correlation(border, mode, stride):
    rng = np.random.default_rng(1)
    image, weights = rng.random((11, 14)), rng.random((5, 5))
    kernel = np.zeros((4 * stride + 1,) * 2)
    kernel[::stride, ::stride] = weights
    where = rng.random(image.shape) < 0.5
    ours = patches(image, points_of(where), 2, stride, border) @ weights.ravel()
    assert np.allclose(ours, ndimage.correlate(image, kernel, mode=mode)[where])


def test_peaks_agree_with_scikit_image():
    image = np.random.default_rng(2).normal(size=(40, 50))
    area = np.pad(np.ones((38, 48), bool), 1)
    theirs = peak_local_max(image, threshold_abs=1.5)[:, ::-1]
    assert {*map(tuple, find_peaks(image, area, 1.5))} == {*map(tuple, theirs)} != set()


def test_a_flat_top_is_one_peak():
    image = np.pad(np.ones((2, 2)), 2)
    assert find_peaks(image, image > -1, 0.5).tolist() == [[2, 2]]
