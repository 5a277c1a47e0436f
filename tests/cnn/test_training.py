"""The training experiment, for a few steps on the shipped samples. It needs the extra `train`."""

from copy import deepcopy

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")

import cadlib  # noqa: E402
from cadlib.cnn import LAYERS, CNNDetector, load_network  # noqa: E402
from experiments import cnn_crops, cnn_training  # noqa: E402
from experiments.cnn_crops import HEALTHY, IGNORED, MASS, Crops, Example  # noqa: E402
from experiments.cnn_model import write  # noqa: E402
from experiments.cnn_network import Network  # noqa: E402

STEPS = 3


@pytest.fixture(scope="module")
def examples():
    torch.set_num_threads(1)
    return [Example.of(cadlib.samples()[name]) for name in ("P_00173_LEFT_CC", "P_00820_LEFT_MLO")]


@pytest.fixture(scope="module")
def start():
    torch.manual_seed(0)
    return Network()


def trained(start, examples, checkpoint):
    hard = {x.name: x.hard_places(x.bright_blobs()) for x in examples}
    settings = {"steps": STEPS, "rate": 1e-3, "seed": 0, "mine_at": (1,)}
    return cnn_training.train(deepcopy(start), examples, hard, checkpoint, **settings)


@pytest.fixture(scope="module")
def network(start, examples, tmp_path_factory):
    return trained(start, examples, tmp_path_factory.mktemp("work") / "whole.pt")


def test_a_resumed_run_equals_an_unbroken_one(start, examples, network, tmp_path, monkeypatch):
    mosaic, calls = Crops.mosaic, []

    def failing_once(self, rng):
        calls.append(rng)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return mosaic(self, rng)

    monkeypatch.setattr(cnn_training, "SAVE_EVERY", 2)
    monkeypatch.setattr(Crops, "mosaic", failing_once)
    with pytest.raises(KeyboardInterrupt):
        trained(start, examples, tmp_path / "broken.pt")
    resumed = trained(start, examples, tmp_path / "broken.pt")
    assert len(calls) == STEPS + 1
    assert not torch.equal(network.conv1.weight, start.conv1.weight)
    torch.testing.assert_close(resumed.state_dict(), network.state_dict(), rtol=0, atol=0)


def test_onnx_gives_what_pytorch_gives(network, examples, tmp_path):
    write(network, [("P_00173",)], tmp_path)
    exported, image = load_network(tmp_path / "cnn.onnx"), examples[0].input[:160, :96]
    with torch.no_grad():
        expected = network(torch.from_numpy(np.pad(image, 16))[None, None])
    for name in LAYERS:
        maps = expected[name][0].numpy()
        margin = 16 * maps.shape[1] // 192
        maps = maps[:, margin:-margin, margin:-margin]
        np.testing.assert_allclose(exported.layer(image, name), maps, atol=0.005 * abs(maps).max())
    np.testing.assert_array_equal(exported.filters, network.conv1.weight.detach()[:, 0])

    detector = CNNDetector.load(tmp_path / "cnn.npz")
    with pytest.raises(cadlib.InputError, match="another network"):
        detector.detect(cadlib.samples()[0])
    detector.set_params(network=str(tmp_path / "cnn.onnx"))
    assert detector.detect(cadlib.samples()[0]).candidates
    assert detector.has_seen(cadlib.samples()[0])


def test_training_reads_what_the_detector_reads(examples):
    found = cadlib.detect(cadlib.samples()["P_00173_LEFT_CC"], "cnn")
    np.testing.assert_allclose(examples[0].input, found.steps["local contrast"], atol=1e-5)


def test_a_benign_mass_is_a_target_of_one_heat_map_only(examples):
    for example, malignant in zip(examples, (HEALTHY, MASS), strict=True):
        centre, radii, _ = example.lesions[0]
        places = np.transpose([centre, centre + (radii[0], 0), centre + 4 * radii])
        expected = [[MASS, IGNORED, HEALTHY], [malignant, IGNORED, HEALTHY]]
        assert example.targets(places).tolist() == expected


@pytest.mark.parametrize("seed", range(10))
def test_labels_turn_and_flip_with_the_crop(examples, seed):
    centre, radii, lesion = (
        np.array([200.0, 150.0]),
        np.array([12.0, 12.0]),
        examples[0].lesions[0][2],
    )
    disc = np.linalg.norm(np.indices((400, 300)).T - centre, axis=-1).T < 12
    layers = np.array([0.2 + 0.6 * disc, np.zeros(disc.shape)])
    example = Example("disc", "", layers, disc, 1, [(centre, radii, lesion)])
    image, labels = cnn_crops.crop(example, centre, 12, np.random.default_rng(seed))
    bright = np.argwhere(image > 0.7 * image.max()).mean(axis=0)
    labelled = (np.argwhere(labels[0] == MASS) * 8 + 3.5).mean(axis=0)
    assert np.linalg.norm(bright - labelled) < 6


def test_the_loss_has_its_known_value_and_ignores_ignored_cells():
    labels = torch.tensor([[[[MASS, MASS], [IGNORED, HEALTHY]]]])
    log_odds = torch.tensor([[[[2.0, -1.0], [50.0, 1.0]]]])
    best, other = np.logaddexp(0, -2), np.logaddexp(0, 1)
    expected = np.log(2) + (best + (best + other) / 2) / 2
    assert cnn_training.loss(log_odds, labels).item() == pytest.approx(expected)
