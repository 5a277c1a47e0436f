from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import cadlib
from cadlib import InputError, Mammogram
from cadlib.breast import pectoral_muscle, prepare, resample, skin_distance, zheng_region
from cadlib.datasets.simulate import phantom, phantom_truth

MM = 0.5


@cache
def film(view="MLO"):
    return phantom(0, view, MM)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def changed(image, pixels, scale=(1, 1)):
    return replace(image, pixels=pixels, pixel_size_mm=tuple(np.divide(image.pixel_size_mm, scale)))


def in_mask(breast, points):
    x, y = np.rint(breast.frame.from_file(points)).astype(int).T
    return breast.mask[y, x]


@pytest.mark.parametrize("view", ["CC", "MLO"])
def test_the_phantoms_breast_is_found(view):
    breast = prepare(film(view), MM, crop=False)
    assert overlap(breast.mask, phantom_truth(view, MM)[0]) > 0.98
    assert breast.pixels.dtype == np.float32
    assert np.median(breast.pixels[~breast.mask]) < 0.002
    assert np.percentile(breast.pixels[breast.mask], 99.5) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(
    ("where", "grey"),
    [
        (np.s_[:, -50:], 4000),
        (np.s_[:16], 4000),
        (np.s_[20:70, 140:200], 4000),
        (np.s_[20:60, 170:220], 60000),
        (np.s_[200:208, 150:], 2500),
        (np.s_[300:, 200:], 0),
    ],
    ids=["wide band", "band on the breast", "near label", "dazzling label", "tape", "black tag"],
)
def test_clutter_changes_neither_mask_nor_grey_scale(where, grey):
    pixels = film().pixels.copy()
    pixels[where] = grey + np.random.default_rng(0).integers(0, 9, pixels[where].shape)
    clean, cluttered = (prepare(changed(film(), p), MM, False) for p in (film().pixels, pixels))
    assert overlap(clean.mask, cluttered.mask) > 0.93
    assert (cluttered.mask & ~clean.mask).sum() < 0.005 * clean.mask.sum()
    assert cluttered.file_greys == pytest.approx(clean.file_greys, rel=0.03)


def test_a_digital_film_with_zero_air_and_even_fat():
    truth = phantom_truth("CC", MM)[0]
    pixels = np.random.default_rng(0).normal(1000, 60, truth.shape) * truth
    pixels[150:200, 40:90] += 2000
    breast = prepare(changed(film(), pixels[:, ::-1]), MM)
    assert breast.frame.mirrored
    assert breast.file_greys[0] == 0
    assert breast.mask.sum() == pytest.approx(truth.sum(), rel=0.02)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.tuples(*[st.integers(0, 900)] * 4),
    st.sampled_from([0, 2000, 65535]),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0.3, MM, 0.8]),
)
def test_mirroring_and_padding_change_only_the_frame(pad, grey, mirror, crop, pixel_mm):
    pixels = np.pad(film().pixels, (pad[:2], pad[2:]), constant_values=grey)
    other = prepare(changed(film(), pixels[:, ::-1] if mirror else pixels), pixel_mm, crop)
    breast = prepare(film(), pixel_mm, crop)
    assert np.array_equal(other.pixels, breast.pixels)
    assert np.array_equal(other.mask, breast.mask)
    x, y = breast.frame.to_file([20, 30]) + [pad[2], pad[0]]
    assert other.frame.to_file([20, 30]) == pytest.approx(
        [pixels.shape[1] - 1 - x if mirror else x, y]
    )


@pytest.mark.parametrize("scale", [(1, 1), (2, 2), (4, 4), (2, 3)])
def test_other_pixel_sizes_and_grey_scales_give_nearly_the_same(scale):
    image = cadlib.samples()["P_00820_RIGHT_MLO"]
    finer = resample(image.pixels, tuple(np.multiply(image.pixels.shape, scale)))
    other = prepare(changed(image, np.rint(finer / 20 + 17).astype(np.uint8), scale))
    breast = prepare(image)
    assert other.mask.shape == pytest.approx(breast.mask.shape, abs=5)  # crops go by the millimetre
    both = tuple(map(slice, np.minimum(other.mask.shape, breast.mask.shape)))
    assert np.abs(other.pixels[both] - breast.pixels[both]).mean() < 0.004
    assert overlap(other.mask[both], breast.mask[both]) > 0.99


@pytest.mark.parametrize("shape", [(360, 240), (200, 299), (1000, 700)])
@pytest.mark.parametrize("facing", [1, -1])
def test_the_frame_leads_back_to_the_files_pixel(shape, facing):
    pixels = resample(film("CC").pixels, shape)[:, ::facing].copy()
    y, x = shape[0] // 2, shape[1] // 2
    image = changed(film(), pixels, np.divide(shape, film().pixels.shape))
    before = prepare(image, 0.3)
    pixels[y - 1 : y + 2, x - 1 : x + 2] += 200
    added = (prepare(image, 0.3).pixels - before.pixels).clip(0.01) - np.float32(0.01)
    assert before.frame.to_file(ndimage.center_of_mass(added)[::-1]) == pytest.approx(
        [x, y], abs=0.2
    )


def test_grey_level_sees_through_a_wider_container():
    eight = (film().pixels // 16).astype(np.uint8)
    breast = prepare(changed(film(), eight))
    assert breast.grey_level == pytest.approx(1 / np.ptp(breast.file_greys))
    wide = prepare(changed(film(), eight.astype(np.uint16) * 257))
    assert wide.grey_level == pytest.approx(breast.grey_level, rel=1e-3)


def test_the_samples_keep_their_lesions_and_show_their_muscle():
    for image in cadlib.samples():
        breast = prepare(image, MM)
        assert breast.frame.mirrored == (image.side == "right")
        assert in_mask(breast, [lesion.centre for lesion in image.lesions]).all()
        assert pectoral_muscle(breast).any() == (image.view == "MLO")


def test_ddsm_films_face_right_and_keep_their_lesions(shared_data):
    for image in cadlib.load_dataset(shared_data / "ddsm-lumisys-cc" / "mass-cohort.csv")[::15]:
        breast = prepare(image, 1)
        assert breast.frame.mirrored == (image.side == "right")
        assert all(in_mask(breast, lesion.centre) for lesion in image.lesions)


def bad_pictures():
    rng = np.random.default_rng(0)
    air = rng.normal(10, 1, (400, 300))
    label, band, holed = air.copy(), air.copy(), film().pixels.astype(float)
    label[20:60, 200:260], band[:, -40:], holed[100, 50] = 250, air[:, -40:] + 240, np.nan
    return {
        "blank": (np.full((400, 300), 7), MM, "blank"),
        "noise": (air, 0.2, "only noise"),
        "coarse noise": (air, 1, "only noise"),
        "blurred noise": (ndimage.gaussian_filter(air, 8), MM, "no breast"),
        "label": (label, MM, "no breast"),
        "band": (band, MM, "no breast"),
        "ramp": (air + np.arange(300), MM, "no breast"),
        "NaN": (holed, MM, "NaN"),
        "metres wide": (film().pixels, 50, "pixel size"),
        "millimetres wide": (film().pixels, 0.005, "pixel size"),
    }


@pytest.mark.parametrize("name", bad_pictures())
def test_pictures_without_a_breast_are_refused(name):
    pixels, mm, cause = bad_pictures()[name]
    with pytest.raises(InputError, match=cause):
        prepare(Mammogram(pixels, (mm, mm)))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(1, 30), st.floats(0.5, 12))
def test_any_picture_is_prepared_or_refused(seed, rows, columns, mm):
    rng = np.random.default_rng(seed)
    pixels = ndimage.gaussian_filter(rng.random((rows, columns)), 3) > 0.5
    try:
        breast = prepare(Mammogram(pixels.astype(np.uint8), (mm, mm)), 1)
    except InputError:
        return
    assert breast.mask.any()
    assert np.isfinite(breast.pixels).all()
    assert np.isfinite(skin_distance(breast)).all()
    assert not (pectoral_muscle(breast, "MLO") & ~breast.mask).any()


@pytest.mark.parametrize("wrong", [{"pixel_mm": 0}, {"pixel_mm": np.nan}, {"region": "otsu"}])
def test_wrong_parameters_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        prepare(film(), **wrong)


def test_equation_1_keeps_the_largest_object_above_the_mean_and_fills_it():
    pixels = np.zeros((9, 9))
    pixels[1:4, 1:4], pixels[2, 2], pixels[4, 4], pixels[7, 7], pixels[1, 4] = 9, 0, 9, 9, 1
    expected = np.zeros((9, 9), bool)
    expected[1:4, 1:4] = expected[4, 4] = True
    assert np.array_equal(zheng_region(pixels), expected)
    assert np.array_equal(zheng_region(pixels, target_mean=3, target_std=40), expected)


def test_equation_1_loses_the_rim_of_a_real_breast():
    image = cadlib.samples()[0]
    literal, robust = (prepare(image, 1, False, region).mask for region in ("zheng", "robust"))
    assert 0.03 < (robust & ~literal).sum() / robust.sum() < 0.3


@pytest.mark.parametrize("pixel_mm", [0.2, MM, 1.5])
def test_the_phantoms_muscle_is_found_without_being_told_the_view(pixel_mm):
    muscle = pectoral_muscle(prepare(film(), pixel_mm, crop=False))
    assert overlap(muscle, phantom_truth("MLO", pixel_mm)[1]) > 0.93


def test_no_muscle_is_reported_in_a_cc_view():
    assert not pectoral_muscle(prepare(film(), MM), "CC").any()
    assert not pectoral_muscle(prepare(film("CC"), MM)).any()


@pytest.mark.parametrize("pixel_mm", [0.2, 0.8])
def test_skin_distance_ignores_the_chest_wall(pixel_mm):
    breast = prepare(film("CC"), pixel_mm, crop=False)
    exact = ndimage.distance_transform_edt(breast.mask) * pixel_mm
    assert np.abs(skin_distance(breast) - exact).max() < 1.5
    assert skin_distance(breast)[round(90 / pixel_mm), 0] == pytest.approx(72, abs=1.5)
