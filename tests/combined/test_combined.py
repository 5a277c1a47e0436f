from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.special import logit

import cadlib
from cadlib.breast import resample
from cadlib.combined import CombinedDetector
from cadlib.combined.fusion import SAME_PLACE_MM, WEIGHTS, one_mark_each
from cadlib.datasets import Dataset
from cadlib.datasets.simulate import insert_cluster


@pytest.fixture(scope="module")
def image():
    """A real mass, and a simulated cluster."""
    return insert_cluster(cadlib.samples()["P_00820_RIGHT_CC"], contrast=0.2)


@pytest.fixture(scope="module")
def found(image):
    return cadlib.detect(image)


def test_the_default_marks_both_kinds_on_one_scale(found):
    assert found.detector.method == "combined"
    for number, kind in enumerate(["mass", "calcification"]):
        mark = cadlib.why_missed(found, number).candidate
        assert mark in found.marks[:2] and mark.kind == kind
    assert {"mass/blobness", "cnn/mass heat map", "calc/strength"} <= set(found.steps)


def test_each_mark_says_what_each_part_contributed(found):
    mass, cluster = (cadlib.why_missed(found, number).candidate for number in (0, 1))
    by_mass = cadlib.detect(found.image, "mass", rivalry=0, duplicate_penalty=0)
    alone = cadlib.why_missed(by_mass, 0).candidate
    reasons = found.detector.reasons(mass)
    assert (mass.x, mass.y) == (alone.x, alone.y)
    assert reasons["mass"] == pytest.approx(0.5 * logit(alone.score))
    heat = found.steps["cnn/mass heat map"] + found.steps["cnn/malignant heat map"]
    x, y = np.rint(found.frame.from_file([mass.x, mass.y]) / 2).astype(int)
    assert reasons["cnn"] == pytest.approx(heat[y - 2 : y + 3, x - 2 : x + 3].max() / 4, abs=0.15)
    reasons = found.detector.reasons(cluster)
    assert reasons["calc"] == pytest.approx(logit(cluster.score), abs=0.1)
    assert reasons["other candidates"] == pytest.approx(0, abs=1e-6)


def test_clusters_and_spots_stay_where_calc_put_them(found):
    own = cadlib.detect(found.image, "calc", coarse_weight=0.2)
    cluster = cadlib.why_missed(found, 1).candidate
    assert (cluster.x, cluster.y) == pytest.approx((own.marks[0].x, own.marks[0].y))
    np.testing.assert_allclose(found.spots, own.spots)


@pytest.mark.parametrize(("kind", "skipped"), [("mass", "calc/"), ("calcification", "cnn/")])
def test_a_kind_keeps_the_marks_of_that_kind(found, kind, skipped):
    only = cadlib.get_detector(kind=kind).detect(found.image, reuse=found)
    expected = [(m.x, m.y) for m in found.marks if m.kind == kind]
    np.testing.assert_allclose([(m.x, m.y) for m in only.marks], expected)
    assert not any(name.startswith(skipped) for name in only.steps)


@given(st.integers(0, 10**6), st.integers(0, 30))
def test_one_place_gets_one_mark(seed, count):
    rng = np.random.default_rng(seed)
    is_mass = np.arange(count) != 3
    centres, before = rng.uniform(0, 50, (count, 2)), rng.normal(0, 2, count)
    after, gained = one_mark_each(before, is_mass, centres, rng.uniform(2, 15, count), 1)
    assert (pdist(centres[after > -10]) >= SAME_PLACE_MM).all()
    assert (after > -10).any() == bool(count)
    assert ((gained >= 0) & (gained <= np.log(2))).all()


def test_a_coarse_image_is_still_searched_for_masses():
    fine = cadlib.samples()["P_00820_RIGHT_CC"]
    coarse = cadlib.load(resample(fine.pixels, np.array(fine.pixels.shape) // 3), 0.6)
    with pytest.warns(UserWarning, match="not searched for calcifications"):
        best = cadlib.detect(coarse).marks[0]
    assert np.hypot(*(3 * np.array([best.x, best.y]) - fine.lesions[0].centre)) * 0.2 < 5
    with pytest.raises(cadlib.InputError, match="too coarse"):
        cadlib.detect(coarse, kind="calcification")


def test_a_lesion_is_followed_through_the_part_that_looks_for_it(found):
    steps = [{gate.step for gate in cadlib.why_missed(found, n).gates} for n in (0, 1)]
    assert "mass/blobness" in steps[0] and "calc/strength" in steps[1]


def test_the_other_view_changes_masses_only(found):
    other = cadlib.samples()["P_00820_RIGHT_MLO"]
    helped = found.detector.detect(found.image, [other], reuse=found)
    before, after = (
        [cadlib.why_missed(x, n).candidate.score for n in (0, 1)] for x in (found, helped)
    )
    assert after[0] > before[0] and after[1] == before[1]


@pytest.mark.parametrize("method", ["cnn", "combined"])
@pytest.mark.parametrize("refit", [None, True, False])
def test_the_networks_training_women_are_refused(image, method, refit):
    seen = Dataset.of(replace(image, name=key, patient=key) for key in ("B_3085", "P_00004"))
    with pytest.raises(cadlib.InputError, match="trained on 2 of these 2 women"):
        cadlib.evaluate(seen, method, refit=refit, jobs=1)


def test_fit_learns_weights_that_are_saved(found, tmp_path):
    detector = CombinedDetector(kind="mass").fit(cadlib.samples()[:2], jobs=1)
    assert not np.allclose(detector.model_["mass"], WEIGHTS["mass"])
    assert CombinedDetector().model_ is WEIGHTS and detector.women_ == {"P_00173"}
    detector.save(tmp_path / "mine.npz")
    again = cadlib.load_model(tmp_path / "mine.npz").detect(found.image, reuse=found)
    assert again.candidates == detector.detect(found.image, reuse=found).candidates
    assert cadlib.why_missed(again, 0).candidate == again.candidates[0]
