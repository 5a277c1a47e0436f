"""The mass detector as a whole: marks, training, explanations and other views."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import cadlib
from cadlib.batch import labelled_candidates
from cadlib.datasets.dataset import Dataset
from cadlib.datasets.simulate import insert_mass, phantom
from cadlib.evaluation import hits, stored_report
from cadlib.mammogram import InputError
from cadlib.mass import MassDetector, views
from cadlib.mass.features import FAMILIES, family
from cadlib.paths import MODELS
from experiments.mass_rescan import rescanned


@cache
def film(seed=0, contrast=0.25, view="CC"):
    return insert_mass(phantom(seed, view, pixel_mm=0.5), contrast=contrast, seed=seed)


@cache
def found():
    return cadlib.detect(film(), "mass")


@cache
def examples():
    return labelled_candidates(MassDetector(), Dataset.of(map(film, range(1, 9))), jobs=1)


def best_mark_hits(detection):
    best, image = detection.marks[0], detection.image
    return hits([best.x, best.y], image.lesions[-1], image.mm_per_xy).all()


@pytest.mark.parametrize("view", ["CC", "MLO"])
@pytest.mark.parametrize("gamma", [0.6, 1, 1.8])
def test_a_simulated_mass_is_the_best_mark_on_any_grey_scale(view, gamma):
    image = film(view=view)
    detection = cadlib.detect(replace(image, pixels=image.pixels**gamma), "mass")
    assert best_mark_hits(detection)
    assert detection.marks[0].radius_mm == pytest.approx(7.5, abs=1.5)


def test_the_shipped_model_marks_real_masses_of_women_it_never_saw():
    report = cadlib.evaluate(cadlib.samples(), "mass", refit=False, jobs=1)
    assert report.operating_point["sensitivity"] >= 0.5
    assert report.operating_point["fpi"] < 1


def test_the_shipped_model_is_small_and_has_the_default_settings():
    shipped = cadlib.get_detector("mass")
    assert shipped.get_params() == MassDetector().get_params()
    assert (MODELS / "mass.npz").stat().st_size < 2e6
    assert shipped.model_["features"].tolist() == [x for x in found().table if family(x)]
    assert set(map(family, shipped.model_["features"])) == set(FAMILIES)


@pytest.mark.parametrize("name", ["mass-ddsm", "mass-ddsm-cbis", "mass-mias"])
def test_the_stored_reports_are_of_the_default_settings(name):
    stored = stored_report(name).about["parameters"]
    stored = {key: tuple(x) if isinstance(x, list) else x for key, x in stored.items()}
    assert stored == MassDetector().get_params()


@pytest.mark.parametrize("rows", [slice(None), slice(140, 220)])
@pytest.mark.parametrize("columns", [slice(None), slice(0, 60)])
def test_features_are_finite_on_cropped_and_saturated_films(rows, columns):
    pixels = film().pixels
    for part in (pixels[rows, columns], pixels.clip(0, 2200)[rows, columns]):
        try:
            table = cadlib.detect(cadlib.load(part, pixel_size_mm=0.5), "mass").table
        except InputError:
            assert part.shape != pixels.shape  # only a scrap may be refused
        else:
            assert np.isfinite(table.select_dtypes("number")).all(axis=None)


@pytest.mark.parametrize("learner", ["linear", "trees", "network"])
def test_each_learner_learns_from_a_few_films_and_survives_saving(learner, tmp_path):
    detector = MassDetector(learners=(learner,), panels=2, threshold=0).fit_table(examples())
    detection = detector.detect(film())
    assert best_mark_hits(detection)
    detector.save(tmp_path / "mine.npz")
    assert cadlib.load_model(tmp_path / "mine.npz").detect(film()).marks == detection.marks


def test_training_repeats_exactly_and_reads_only_the_families_asked_for():
    a, b = (MassDetector(families=("margin",)).learn(examples()) for _ in range(2))
    np.testing.assert_equal(a, b)
    assert set(map(family, a["features"])) == {"margin"}


def test_training_without_a_mass_is_refused():
    with pytest.raises(InputError, match="both on masses and on healthy"):
        MassDetector().fit_table(examples()[~examples()["on_lesion"]])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("evening", 2), ("ridge_penalty", -1), ("fall_off_mm", np.nan), ("rivalry", "high")],
        *[("max_candidates", 0), ("max_candidates", 2.5), ("panels", 0), ("agreement", -1)],
        *[("families", ()), ("families", "blob"), ("learners", ("forest",))],
        ("best_hit_only", "no"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        MassDetector(**{"panels": 1} | {name: value}).fit_table(examples()).detect(film())


def test_reasons_add_up_to_the_score():
    marks, detector = found().candidates[::10], found().detector
    starts = [logit(mark.score) - sum(detector.reasons(mark).values()) for mark in marks]
    np.testing.assert_allclose(starts, starts[0], atol=1e-3)
    assert set(detector.reasons(marks[0])) == {*FAMILIES, "other candidates"}


def test_why_missed_names_the_step():
    assert cadlib.why_missed(found()).lost_at is None
    assert cadlib.why_missed(cadlib.detect(film(), "mass", threshold=1)).lost_at.step == "score"
    both = insert_mass(film(), diameter_mm=8, contrast=0.03, seed=3)
    lost = cadlib.why_missed(cadlib.detect(both, "mass", max_candidates=1), 1).lost_at
    assert lost.step == "blobness"
    assert lost.value < lost.needed


def test_a_place_on_a_masses_slope_is_lost_for_want_of_a_peak():
    region = np.zeros(found().frame.shape, bool)
    x, y = found().steps["blobs"][0, :2].astype(int)
    region[y - 1 : y + 2, x + 4 : x + 6] = True
    gates = found().detector.gates(found(), region)
    assert [(gate.step, gate.passed) for gate in gates] == [("blobness", True), ("blobs", False)]


def scored(side="left", view="CC", x_mm=-40.0, y_mm=30.0, radius_mm=8.0, score=0.5):
    return pd.DataFrame([locals()])


def revised(*others, **params):
    return MassDetector(**params).compare_views(scored(), others)[0]


def test_a_twin_in_the_other_breast_counts_against_a_mark():
    assert revised(scored("right")) < 0.4
    assert revised(scored("right", y_mm=-30)) > 0.5
    assert revised(scored("right"), asymmetry=0) == 0.5


def test_a_match_in_the_other_view_counts_for_a_mark():
    assert revised(scored(view="MLO", x_mm=-50, y_mm=0)) > 0.7  # as far from the nipple
    assert revised(scored(view="MLO", x_mm=-100)) < 0.5
    assert revised(scored(view="MLO", radius_mm=25)) < 0.5
    assert revised(*[scored(view="MLO")] * 3) == pytest.approx(revised(scored(view="MLO")))


@pytest.mark.parametrize(
    "other", [scored(), scored("right", "MLO"), scored(""), scored(view=""), scored()[:0]]
)
def test_unrelated_unknown_or_empty_films_change_nothing(other):
    assert views.relation(scored(), other) == ""
    assert revised(other) == 0.5


def test_detect_passes_the_other_breast_on():
    twin = replace(film(), pixels=film().pixels[:, ::-1], side="right")
    assert cadlib.detect(film(), "mass", others=[twin]).table["score"][0] < found().marks[0].score


def test_a_rescanned_training_copy_keeps_its_truth_on_its_mass():
    image = insert_mass(cadlib.samples()["P_00820_RIGHT_CC"], contrast=0.3, seed=1)
    copy = rescanned(image)  # mirrored and resampled too
    assert best_mark_hits(cadlib.detect(copy, "mass"))
    np.testing.assert_array_equal(copy.pixels, rescanned(image).pixels)
