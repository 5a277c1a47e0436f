"""Negatives and turned images give the upright image's breast, or are refused with the cause."""

from dataclasses import replace

import numpy as np
import pytest

import cadlib
from cadlib import InputError, Mammogram
from cadlib.breast import pectoral_muscle, prepare, resample
from cadlib.breast.orientation import polarity
from cadlib.datasets.simulate import phantom


@pytest.fixture(scope="module", params=["P_00820_RIGHT_MLO", "P_00173_LEFT_CC"])
def image(request):
    """A sample on pixels that are not square, with uneven padding."""
    sample = cadlib.samples()[request.param]
    rows, columns = sample.pixels.shape
    pixels = resample(sample.pixels, (rows // 3, columns // 2)).astype(np.uint16)
    size = (0.2 * rows / len(pixels), 0.2 * columns / pixels.shape[1])
    return Mammogram(np.pad(pixels, ((3, 11), (17, 5))), size, view=sample.view)


def turned(image, turns, **tags):
    size = image.pixel_size_mm[:: -1 if turns % 2 else 1]
    return replace(image, pixels=np.rot90(image.pixels, -turns), pixel_size_mm=size, **tags)


@pytest.mark.parametrize("turns", [1, 2, 3, -1])
def test_a_tagged_turn_changes_only_the_frame(image, turns):
    upright, other = prepare(image, 0.5), prepare(turned(image, turns, quarter_turns=turns), 0.5)
    assert np.array_equal(other.pixels, upright.pixels)
    assert np.array_equal(other.mask, upright.mask)
    x, y = 120, 200
    marker = np.zeros(image.pixels.shape, bool)
    marker[y, x] = True
    there = np.argwhere(np.rot90(marker, -turns))[0, ::-1]
    assert other.frame.to_file(upright.frame.from_file([x, y])) == pytest.approx(there)


@pytest.mark.parametrize(("turns", "wall"), [(1, "top"), (3, "bottom")])
def test_an_untagged_image_on_its_side_is_refused_with_the_cause(image, turns, wall):
    if prepare(image, 1).frame.mirrored:
        image = replace(image, pixels=image.pixels[:, ::-1])
    for pixels in (image.pixels, 4095 - image.pixels):
        with pytest.raises(InputError, match=f"on its side: the chest wall is at the {wall}"):
            prepare(turned(replace(image, pixels=pixels), turns))


def test_an_mlo_view_that_is_upside_down_is_refused_with_the_cause():
    with pytest.raises(InputError, match="upside down"):
        pectoral_muscle(prepare(turned(phantom(0, "MLO", 0.5), 2), 0.5), "MLO")


@pytest.mark.parametrize("invert", [lambda p: 4095 - p, np.invert, lambda p: -p.astype(np.int16)])
def test_a_negative_gives_the_upright_breast(image, invert):
    upright, other = prepare(image, 0.5), prepare(replace(image, pixels=invert(image.pixels)), 0.5)
    assert other.frame == upright.frame
    assert np.array_equal(other.mask, upright.mask)
    assert np.allclose(other.pixels, upright.pixels, atol=1e-5)
    black, white = other.file_greys
    assert black - white == pytest.approx(np.ptp(upright.file_greys), rel=1e-4)
    assert black == pytest.approx(invert(np.uint16([upright.file_greys[0]]))[0], abs=1)


def test_inverting_changes_only_the_sign_of_the_polarity(image):
    film = resample(image.pixels, (200, 120))
    assert polarity(film) == pytest.approx(-polarity(4095 - film), abs=1e-3)
    assert polarity(film) > 0.3


@pytest.mark.parametrize("seed", range(4))
def test_a_drawn_breast_with_no_texture_is_accepted_and_its_negative_is_not_misread(seed):
    y, x = np.ogrid[-1:1:200j, 0:1.5:140j]
    inside = np.hypot(y / 0.8, x) < 1
    pixels = 100 * inside + np.random.default_rng(seed).normal(0, 1, inside.shape)
    assert prepare(Mammogram(pixels, (1, 1)), 1).mask.sum() == pytest.approx(inside.sum(), rel=0.03)
    with pytest.raises(InputError, match="negative"):
        prepare(Mammogram(-pixels, (1, 1)), 1)
