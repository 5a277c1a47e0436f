import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.special import expit, logit

import cadlib
from cadlib.cnn import CNNDetector, frozen_features, heat_map, heat_peaks, load_network
from cadlib.paths import MODELS


@pytest.fixture(scope="module")
def found():
    return cadlib.detect(cadlib.samples()["P_00820_RIGHT_CC"], "cnn", rivalry=0)


def test_the_best_mark_is_the_mass(found):
    assert cadlib.why_missed(found, 0).candidate == found.marks[0]


def test_scores_are_the_heights_of_the_mass_heat_map(found):
    assert found.marks[0].score == pytest.approx(
        expit(found.steps["mass heat map"].max()), abs=1e-5
    )
    reasons = found.detector.reasons(found.marks[0])
    assert reasons["other candidates"] == pytest.approx(0, abs=1e-4)


def test_rivals_mark_each_other_down(found):
    twins = found.table.iloc[[0, 0]]
    score, detector = found.marks[0].score, cadlib.get_detector("cnn", rivalry=1)
    assert logit(detector.score(twins)) == pytest.approx(logit(score) - np.log(score + 0.3))


def test_the_heads_on_the_features_give_the_networks_own_output(found):
    network, image = load_network(), found.steps["local contrast"]
    features = network.layer(image, "features")
    for weights, own in zip(network.heads, network.layer(image, "log-odds"), strict=True):
        np.testing.assert_allclose(heat_map(features, weights), own, atol=1e-3)


def test_the_first_layer_is_its_filters_scaled_and_shifted(found):
    image = found.steps["local contrast"]
    for number in np.argsort(load_network().filters.std(axis=(1, 2)))[-3:]:
        by_hand = ndimage.correlate(image, load_network().filters[number], mode="constant")
        own = found.steps["first layer"][number]
        assert abs(np.corrcoef(by_hand[::2, ::2].ravel(), own.ravel())[0, 1]) > 0.9999


class CellMeans:
    """A stand-in network, whose one feature is the mean of each cell."""

    def layer(self, image, name):
        padded = np.pad(image, [(0, -side % 8) for side in image.shape])
        return padded.reshape(len(padded) // 8, 8, -1, 8).mean(axis=(1, 3))[None]


@given(st.integers(150, 260), st.integers(130, 200), st.integers(55, 90), st.integers(50, 70))
def test_every_scale_and_flip_puts_a_blob_in_its_place(rows, columns, y, x):
    image = np.exp(-((np.indices((rows, columns)).T - (y, x)) ** 2).sum(axis=-1).T / 200)
    for scales in ([0.5], [0.5, 0.7], [0.9, 0.6, 1.0]):
        features = frozen_features(image, CellMeans(), scales)[0]
        centre = (np.array(ndimage.center_of_mass(features)) + 0.5) / features.shape * image.shape
        np.testing.assert_allclose(centre - 0.5, (y, x), atol=1)


def test_peaks_are_centred_ranked_and_inside_the_mask():
    y, x = np.indices((90, 120))
    hills = [(20.5, 30, 1), (70, 60.5, 4), (110, 20, 9), (74, 62, 0)]
    heat = np.max([top - ((x - a) ** 2 + (y - b) ** 2) / 18 for a, b, top in hills], axis=0)
    peaks = heat_peaks(heat + 1e-9 * (x + y), x < 90)
    np.testing.assert_allclose(peaks[:2, :3], [[70, 60.5, 12], [20.5, 30, 12]], atol=0.3)
    assert (peaks[:, 0] < 90).all()
    assert heat_peaks(heat, x < 0).shape == (0, 5)


def test_fit_trains_a_head_that_is_saved_and_keeps_the_networks_women(found, tmp_path):
    other_woman = cadlib.samples().select(lambda case: case.patient == "P_00173")
    detector = CNNDetector(scales=1).fit(other_woman, jobs=1)
    assert detector.women_ == {"P_00173"}
    assert "B_3085" in {image.patient for image in detector.training_record(after_refit=True)}
    mine = detector.detect(found.image)
    assert cadlib.why_missed(mine, 0).candidate == mine.candidates[0]
    detector.save(tmp_path / "mine.npz")
    assert cadlib.load_model(tmp_path / "mine.npz").detect(found.image).marks == mine.marks


def test_a_changed_threshold_runs_no_step_again(found):
    again = cadlib.get_detector("cnn", threshold=0.1).detect(found.image, reuse=found)
    assert again.steps["peaks"] is found.steps["peaks"]


@pytest.mark.parametrize("bad", [{"scales": 0}, {"finest_mm": 0.01}, {"network": "absent.onnx"}])
def test_bad_parameters_are_named(found, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        cadlib.detect(found.image, "cnn", **bad)


def test_the_network_is_small_and_needs_no_pytorch():
    assert (MODELS / "cnn.onnx").stat().st_size < 12e6
    code = "import sys, cadlib; cadlib.detect(cadlib.samples()[0], 'cnn')"
    code += "; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
