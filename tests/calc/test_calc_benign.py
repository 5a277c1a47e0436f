"""The weights for typically benign shapes, on simulated calcium in white noise."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cadlib
from cadlib.calc import CalcDetector, benign, spots
from cadlib.datasets.simulate import phantom
from cadlib.steps import Steps

Y, X = (np.mgrid[:300, :300] - 150) * spots.PIXEL_MM
MIDDLE = np.array([[150, 150]])


def grains(where, per_mm2):
    chosen = where & (np.random.default_rng(1).random(where.shape) < per_mm2 * spots.PIXEL_MM**2)
    return spots.blur(0.5 * chosen, 0.17)


def measured(calcium):
    pixels = np.random.default_rng(0).normal(0.4, 0.01, X.shape) + calcium
    return CalcDetector(grey_bands=1).measure(np.float32(pixels), np.ones(X.shape, bool), Steps())


def trail(calcium):
    steps = measured(calcium)
    return benign.trail(steps["strength"], steps["search area"], MIDDLE)[0]


def bulk(calcium):
    steps = measured(calcium)
    return benign.bulk(steps["surround"], steps["noise"], steps["search area"], MIDDLE)[0]


@pytest.mark.parametrize("bend", [0, 0.03])
@pytest.mark.parametrize("degrees", [0, 37, 90, 140])
def test_an_artery_leaves_a_trail_in_any_direction(degrees, bend):
    turned = (X + 1j * Y) * np.exp(1j * np.radians(degrees))
    artery = np.abs(turned.imag - bend * turned.real**2) < 0.9
    assert trail(grains(artery, 1)) > benign.TRAIL_RANGE[1]


@pytest.mark.parametrize("radius_mm", [0, 2, 5, 15])
def test_a_cluster_of_any_size_leaves_little_trail(radius_mm):
    assert trail(grains(np.hypot(X, Y) < radius_mm, 1.2)) < benign.TRAIL_RANGE[0] + 0.05


def test_a_lump_and_a_rod_are_bulky_but_a_cluster_and_a_mass_are_not():
    for solid in (np.hypot(X - 2, Y) < 1.2, np.hypot(X / 4, (Y - 1) / 0.5) < 1):
        assert bulk(0.25 * solid) > benign.BULK_RANGE[1]
    assert bulk(grains(np.hypot(X, Y) < 4, 0.4)) < benign.BULK_RANGE[0]
    assert bulk(spots.blur(0.25 * (np.hypot(X, Y) < 9), 1)) < benign.BULK_RANGE[0]
    assert bulk(0.25 * (np.hypot(X - 8, Y) < 1.2)) < benign.BULK_RANGE[0]  # too far away


def test_touching_peaks_share_one_objects_evidence():
    peaks = np.array([[0, 0], [2, 0], [50, 0], [54, 0], [90, 0]])
    share = benign.own_share(peaks, np.array([2.0, 1, 1, 1, 0]), 0.8)
    assert share == pytest.approx([2 / 3, 1 / 3, 2 / 3, 2 / 3, 1])


@given(st.sets(st.tuples(st.integers(0, 9), st.integers(0, 9))), st.floats(0, 2))
def test_a_share_is_never_more_than_the_whole(points, merge_mm):
    peaks, evidence = np.reshape(list(points), (-1, 2)), np.linspace(0, 2.5, len(points))
    share = benign.own_share(peaks, evidence, merge_mm)
    assert ((share > 0) & (share <= 1)).all()
    assert (benign.own_share(peaks, evidence, 0) == 1).all()


def test_a_simulated_artery_is_marked_only_when_its_weight_is_off():
    image = phantom(seed=3)
    y, x = np.indices(image.pixels.shape) * 0.2
    artery = (np.abs(y - 90 - 0.4 * (x - 40)) < 1) & (np.abs(x - 40) < 20)
    image = replace(image, pixels=image.pixels + np.uint16(4095 * grains(artery, 1.5)))
    assert cadlib.detect(image, "calc", vessel_weight=1.0).marks
    assert not cadlib.detect(image, "calc").marks
