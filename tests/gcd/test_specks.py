"""GCD at the scale of a microcalcification, and the defaults that follow the scale."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import cadlib
from cadlib.datasets.simulate import insert_cluster
from cadlib.evaluation import hits
from cadlib.gcd import GCD, SPECK
from cadlib.gcd.alarms import noise_threshold
from cadlib.gcd.specks import group_specks, local_contrast

RELEASED = Path(__file__).parents[1] / "released" / "gcd-calcification.npz"


@pytest.fixture(scope="module")
def found():
    image = insert_cluster(cadlib.samples()["P_00820_LEFT_CC"], contrast=0.2, count=14)
    return cadlib.detect(image, "gcd", kind="calcification")


def test_a_simulated_cluster_is_the_first_mark(found):
    best, image = found.marks[0], found.image
    assert hits([[best.x, best.y]], image.lesions[-1], image.mm_per_xy)[0]
    assert best.score == pytest.approx(0.670, abs=0.01)


def test_gates_name_the_grouping_that_lost_a_lone_speck(found):
    lone = found.steps["opened"] & ~found.steps["clusters"]
    assert next(g.step for g in found.detector.gates(found, lone) if not g.passed) == "clusters"
    assert all(g.passed for g in found.detector.gates(found, found.steps["segments"] == 1))


def test_coarse_pixels_are_refused_with_the_way_out(found):
    coarse = replace(found.image, pixels=found.image.pixels[::3, ::3], pixel_size_mm=(0.6, 0.6))
    with pytest.raises(cadlib.InputError, match="too coarse.*scale='paper'"):
        found.detector.detect(coarse)


def test_the_noise_threshold_is_a_normal_quantile_that_bright_things_hardly_move():
    noise = np.random.default_rng(0).normal(0, 2, 200_000)
    expected = norm.isf(0.001, scale=2)
    assert noise_threshold(noise, 0.001) == pytest.approx(expected, rel=0.01)
    noise[:1000] = 100
    assert noise_threshold(noise, 0.001) == pytest.approx(expected, rel=0.03)


def test_local_contrast_drops_a_slope_and_equalises_noise_that_follows_the_grey_level():
    slope = np.linspace(40, 200, 300)
    grey = np.random.default_rng(0).normal(slope, 240 / slope, (900, 300))
    contrast = local_contrast(grey, np.ones(grey.shape, bool), 0.2)
    dark, bright = contrast[:, 20:60], contrast[:, 240:280]
    assert abs(dark.mean()) < 0.01
    assert dark.std() / bright.std() == pytest.approx(1, abs=0.15)  # 3 before


@pytest.mark.parametrize(
    ("columns", "kept"), [([20, 34, 48], True), ([20, 34, 51], False), ([20, 21, 22, 34], False)]
)
def test_a_cluster_is_three_separate_specks_with_gaps_under_3_mm(columns, kept):
    alarms = np.zeros((40, 80), bool)
    alarms[20, columns] = True
    clusters = group_specks(alarms, 0.2)
    assert clusters[alarms].all() == clusters.any() == kept


def test_the_papers_scale_is_one_parameter_away_and_given_values_stay():
    speck = GCD("calcification")
    assert speck.get_params().items() >= SPECK.items()
    paper = GCD().get_params() | {"kind": "calcification"}
    assert clone(speck).set_params(scale="paper").get_params() == paper
    assert clone(GCD("calcification", frame_mm=170.0)).frame_mm == 170
    assert GCD(k=50).set_params(kind="calcification").k == 50


def test_a_model_belongs_to_its_scale(found):
    with pytest.raises(NotFittedError, match="scale"):
        cadlib.get_detector(found.detector, scale="paper").detect(found.image)


def test_a_model_from_before_there_were_scales_keeps_the_papers():
    assert (
        cadlib.load_model(RELEASED).get_params() == GCD("calcification", scale="paper").get_params()
    )
