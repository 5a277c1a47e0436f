from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from cadlib.breast import prepare, resample
from cadlib.datasets.simulate import (
    cluster_layout,
    insert_cluster,
    insert_mass,
    phantom,
    phantom_truth,
)


@pytest.fixture(scope="module")
def film():
    return phantom(0, "MLO", 0.4)


def added(before, after):
    """What was inserted, on the scale that contrasts are given in."""
    return (after.pixels - before.pixels.astype(float)) / np.ptp(prepare(before, 1).file_greys)


def test_a_seed_fixes_the_tissue_at_every_pixel_size(film):
    assert np.array_equal(film.pixels, phantom(0, "MLO", 0.4).pixels)
    same, other = (resample(phantom(seed, "MLO", 0.2).pixels, film.pixels.shape) for seed in (0, 1))
    assert np.abs(same - film.pixels).mean() < 0.3 * np.abs(other - film.pixels).mean()


@pytest.mark.parametrize("shape", [(450, 300), (225, 400), (900, 600)])
@pytest.mark.parametrize(("dtype", "gain"), [(np.uint8, 1 / 16), (np.uint16, 16), (float, 1e-4)])
def test_a_round_mass_is_the_shadow_of_a_ball(film, shape, dtype, gain):
    size = (180 / shape[0], 120 / shape[1])
    pixels = (resample(film.pixels, shape) * gain).astype(dtype)
    before = replace(film, pixels=pixels, pixel_size_mm=size)
    centre = np.array([50, 110]) / before.mm_per_xy
    after = insert_mass(before, centre, diameter_mm=20, contrast=0.2)
    extra = added(before, after)
    assert after.pixels.dtype == dtype
    assert extra.max() == pytest.approx(0.2, abs=0.005)
    assert extra.sum() * np.prod(size) == pytest.approx(0.2 * 2 / 3 * np.pi * 10**2, rel=0.02)
    assert ndimage.center_of_mass(extra)[::-1] == pytest.approx(centre, abs=0.1)
    assert np.ptp(after.lesions[-1].outline, axis=0) * after.mm_per_xy == pytest.approx([20, 20])


def test_only_a_spiculated_mass_reaches_far_beyond_its_outline(film):
    y, x = np.indices(film.pixels.shape)
    far = np.hypot(x - 125, y - 275) * 0.4 > 12
    smooth, spiky = (insert_mass(film, (125, 275), 16, spiculation=s) for s in (0, 1))
    assert added(film, smooth)[far].max() == 0
    assert added(film, spiky)[far].max() > 0.02
    assert spiky.lesions[-1].description == "simulated spiculated mass"


def test_spots_lie_where_the_layout_says():
    film = phantom(0, pixel_mm=0.1)
    after = insert_cluster(film, (400, 900), diameter_mm=12, count=6, seed=3)
    extra = added(film, after)
    labels, count = ndimage.label(extra > 0.02)
    found = np.array(ndimage.center_of_mass(extra, labels, range(1, count + 1)))[:, ::-1]
    expected = (400, 900) + cluster_layout(6, 12, seed=3) / 0.1
    assert count == 6
    assert np.linalg.norm(found[:, None] - expected, axis=2).min(axis=0).max() < 0.3


def test_coarse_pixels_dim_a_spot_but_keep_its_total():
    totals, peaks = [], []
    for mm in (0.1, 0.8):
        film = phantom(0, pixel_mm=mm)
        extra = added(film, insert_cluster(film, (40 / mm, 90 / mm), contrast=0.3))
        totals.append(extra.sum() * mm**2)
        peaks.append(extra.max())
    assert totals[0] == pytest.approx(totals[1], rel=0.03)
    assert peaks[1] < 0.5 * peaks[0]


@pytest.mark.parametrize("seed", range(5))
def test_random_lesions_avoid_air_muscle_and_each_other(film, seed):
    original = film.pixels.copy()
    after = insert_cluster(insert_mass(film, seed=seed), seed=seed)
    breast, muscle = phantom_truth("MLO", 0.4)
    mass, cluster = after.lesions
    assert (mass.kind, cluster.kind) == ("mass", "calcification")
    assert all("simulated" in lesion.description for lesion in after.lesions)
    assert (breast & ~muscle)[after.pixels != original].all()
    assert np.linalg.norm(mass.centre - cluster.centre) * 0.4 > 7.5 + 4
    assert np.array_equal(film.pixels, original)


def test_a_lesion_at_the_edge_saturates_and_never_wraps(film):
    before = replace(film, pixels=(film.pixels // 16).astype(np.uint8))
    after = insert_mass(before, (0, 250), contrast=1)
    assert after.pixels[250, 0] == 255
    assert (after.pixels >= before.pixels).all()


@pytest.mark.parametrize(
    ("insert", "wrong"),
    [
        (insert_mass, {"diameter_mm": 0}),
        (insert_mass, {"spiculation": 2}),
        (insert_mass, {"centre": (999, 5)}),
        (insert_cluster, {"contrast": -1}),
        (insert_cluster, {"count": 0}),
    ],
)
def test_wrong_parameters_are_named(film, insert, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        insert(film, **wrong)


def test_a_mass_too_large_for_the_breast_is_refused(film):
    with pytest.raises(ValueError, match="no free place"):
        insert_mass(film, diameter_mm=100)


def test_a_mass_in_a_negative_darkens_it_and_does_not_wrap_round():
    image = phantom(pixel_mm=0.5)
    negative = replace(image, pixels=4095 - image.pixels)
    pixels = insert_mass(negative, (80, 180), contrast=1).pixels
    assert (pixels <= negative.pixels).all() and pixels[180, 80] == 0
