"""The calcification detector as a user meets it. All its clusters here are simulated."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError

import cadlib
from cadlib.breast import resample
from cadlib.calc import CalcDetector
from cadlib.datasets.dataset import Dataset
from cadlib.datasets.simulate import cluster_layout, insert_cluster, phantom
from cadlib.evaluation import hits, stored_report
from cadlib.mammogram import InputError

CENTRE = (200, 450)


@cache
def film():
    """A phantom, since the shipped model was taught in the samples' tissue."""
    return insert_cluster(phantom(seed=3), CENTRE, contrast=0.16)


@cache
def found():
    return cadlib.detect(film(), "calc")


def marks_mm(image, detector="calc"):
    marks = cadlib.detect(image, detector).marks
    return (np.reshape([(mark.x, mark.y) for mark in marks], (-1, 2)) + 0.5) * image.mm_per_xy


def test_it_marks_the_cluster_and_nothing_else():
    (mark,) = found().marks
    assert hits([mark.x, mark.y], film().lesions[0], film().mm_per_xy).all()
    inside = found().spots[hits(found().spots, film().lesions[0], film().mm_per_xy)]
    assert len(inside) >= 3
    assert cdist((inside - CENTRE) * 0.2, cluster_layout()).min(axis=1).max() < 0.3
    assert not cadlib.detect(phantom(seed=3), "calc").marks


def test_films_with_no_labelled_cluster_get_few_marks():
    assert sum(len(cadlib.detect(sample, "calc").marks) for sample in cadlib.samples()) <= 4


MACHINES = {
    "gamma 0.5": lambda p: p**0.5,
    "gamma 2": lambda p: p**2,
    "7 bits": lambda p: np.rint(p * 127),
    "noise": lambda p: p + np.random.default_rng(0).normal(0, 0.005, p.shape),
    "blur": lambda p: ndimage.gaussian_filter(p, 0.7),
    "sharpening": lambda p: 2 * p - ndimage.gaussian_filter(p, 1.5),
    "finer pixels": lambda p: resample(p, (2571, 1714)),
    "coarser pixels": lambda p: resample(p, (600, 400)),
    "mirror": np.fliplr,
}


@pytest.mark.parametrize("machine", MACHINES)
def test_another_machine_gives_the_same_mark(machine):
    pixels = MACHINES[machine](film().pixels / 4095)
    ((x, y),) = marks_mm(cadlib.load(pixels, pixel_size_mm=180 / len(pixels)))
    back = (120 - x if machine == "mirror" else x, y)
    assert np.hypot(*(back - marks_mm(film())[0])) < 3


def test_a_speck_a_bead_and_a_scratch_are_not_marked():
    pixels = phantom(seed=3).pixels.copy()
    y, x = np.indices(pixels.shape)
    pixels[300, 150] = 4095
    pixels[np.hypot(x - 200, y - 450) < 6] += 1200
    pixels[600, 80:220] += 500
    assert not cadlib.detect(replace(phantom(seed=3), pixels=pixels), "calc").marks


def test_reasons_add_up_to_the_score():
    mark = found().marks[0]
    evidence = sum(found().detector.reasons(mark).values())
    assert mark.score == pytest.approx(evidence / (evidence + 5.5))


def test_gates_name_the_step_that_lost_a_cluster():
    assert cadlib.why_missed(found(), 0).lost_at is None
    strict = cadlib.detect(film(), "calc", least_strength=60)
    assert cadlib.why_missed(strict, 0).lost_at.step == "strength"
    healthy = cadlib.detect(phantom(seed=3), "calc")
    gates = healthy.detector.gates(healthy, cadlib.why_missed(found(), 0).region)
    passed = {gate.step: gate.passed for gate in gates}
    assert passed == {"search area": True, "strength": True, "spot evidence": False}


def test_a_later_setting_does_not_describe_the_peaks_again():
    again = cadlib.get_detector("calc", reach_mm=3.0).detect(film(), reuse=found())
    assert again.steps["log-odds"] is found().steps["log-odds"]
    assert again.marks[0].score < found().marks[0].score


def test_fit_teaches_a_detector_that_saves_and_finds_a_cluster(tmp_path, monkeypatch):
    monkeypatch.setattr("cadlib.calc.detector.MOST_ROUNDS", 32)
    first = CalcDetector().fit(Dataset.of([film(), phantom(seed=1)]))  # the cluster is left out
    second = CalcDetector().teach([phantom(seed=1)], rounds=4)
    first.save(tmp_path / "mine.npz")
    loaded = cadlib.load_model(tmp_path / "mine.npz")
    assert not loaded.women_  # it read no labels, so it has seen nobody
    assert loaded.detect(film()).candidates == second.detect(film()).candidates
    assert np.hypot(*(marks_mm(film(), loaded)[0] - np.multiply(CENTRE, 0.2))) < 3


@pytest.mark.parametrize("images", [1, 8, 9, 100, 192, 193, 385, 386, 3000])
def test_the_work_of_fit_is_bounded(images, monkeypatch):
    calls = []
    monkeypatch.setattr(CalcDetector, "teach", lambda _, *args: calls.append(args))
    CalcDetector().fit([replace(film(), name=str(i), lesions=()) for i in range(images)])
    films, rounds = list(calls[0][0]), calls[0][1]
    assert len(films) >= min(images, 96)
    assert rounds >= 1
    assert len(films) * rounds <= 192


def test_a_released_model_knows_no_benign_shapes():
    old = cadlib.load_model(Path(__file__).parents[1] / "released" / "calc.npz")
    assert (old.detect(film(), reuse=found()).steps["benign weight"] == 1).all()
    assert found().steps["benign weight"].min() < 1


def test_it_refuses_what_it_cannot_do():
    with pytest.raises(NotFittedError, match="teach"):
        CalcDetector().detect(film())
    with pytest.raises(InputError, match="no labelled calcification"):
        CalcDetector().teach([film()])
    with pytest.raises(InputError, match="too coarse"):
        cadlib.detect(phantom(pixel_mm=0.5), "calc")


@pytest.mark.parametrize("name", CalcDetector.controls)
@pytest.mark.parametrize("value", [-1, np.nan, "3", 1000])
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        cadlib.detect(film(), "calc", **{name: value})


def test_the_shipped_model_and_its_report_match_the_code():
    shipped = cadlib.get_detector("calc")
    assert shipped.get_params() == CalcDetector().get_params()
    assert shipped.get_params() == stored_report("calc-mias").about["parameters"]
    assert shipped.model_["features"].tolist() == list(found().steps["peak features"])
    assert not shipped.women_
