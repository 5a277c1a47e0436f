"""Train the convolutional network on a CPU, and export it. It needs the extra `train`.

Makes: data/models/cnn.onnx, data/models/cnn.npz

A base network learns from the women outside the DDSM mass cohort, and is then fine-tuned on all
women. `combined_ddsm` fine-tunes the same base once for each fold. Checkpoints are kept in the
folder `--work`: run the command again to go on from them, or empty the folder to start anew.
"""

from collections.abc import Callable, Container
from copy import deepcopy
from pathlib import Path
from typing import Any

import joblib
import torch

import cadlib
from cadlib.batch.candidates import propose_all, sightings
from cadlib.cnn import CNNDetector, load_network
from cadlib.paths import MODELS, cache_dir
from experiments import CBIS, DDSM, MASS_COHORT
from experiments.cnn_crops import Example
from experiments.cnn_network import Network, export, from_imagenet
from experiments.cnn_training import mine, train

BASE_STEPS, BASE_RATE, MINE_AT = 3600, 1.5e-3, (900, 2100)
FINE_STEPS, FINE_RATE = 900, 7e-4
COHORT_WEIGHT = 2.0  # in fine-tuning, the images that the base has not seen are drawn more often


def kept(file: Path, make: Callable[[], Any]) -> Any:
    """What `make` returns, from `file` if an earlier run got that far."""
    if not file.exists():
        joblib.dump(make(), file.with_suffix(".part"))
        file.with_suffix(".part").replace(file)
    return joblib.load(file)


def work_folder(work: Path | None, seed: int) -> Path:
    """Where the checkpoints are kept: by default, in cadlib's cache."""
    folder = work or cache_dir() / f"cnn-seed-{seed}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class Trainer:
    """The prepared images and the base network, from which any number of networks are tuned."""

    def __init__(
        self, data: Path, work: Path | None, threads: int, seed: int, base_steps: int = BASE_STEPS
    ) -> None:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)
        torch.manual_seed(seed)
        self.work, self.seed = work_folder(work, seed), seed
        sets = [cadlib.load_dataset(data / name / "cases.csv") for name in (DDSM, CBIS)]
        self.cohort = {case.patient for case in cadlib.load_dataset(data / MASS_COHORT).cases}
        self.examples = kept(
            self.work / "examples.joblib", lambda: [Example.of(x) for cases in sets for x in cases]
        )
        self.record = kept(
            self.work / "record.joblib",
            lambda: [x for cases in sets for x in sightings(propose_all(None, cases, threads))],
        )
        outside = [x for x in self.examples if x.patient not in self.cohort]
        self.base = train(
            from_imagenet(),
            outside,
            {x.name: x.hard_places(x.bright_blobs()) for x in outside},
            self.work / "base.pt",
            steps=BASE_STEPS,
            rate=BASE_RATE,
            seed=seed,
            mine_at=MINE_AT,
            stop_at=base_steps,
        )
        self.hard = kept(self.work / "hard.joblib", lambda: mine(self.base, self.examples))

    def fine_tune(self, name: str, folder: Path, steps: int, without: Container[str] = ()) -> None:
        """Tune the base on all women but these, and write cnn.onnx and cnn.npz to `folder`."""
        examples = [x for x in self.examples if x.patient not in without]
        network = train(
            deepcopy(self.base),
            examples,
            self.hard,
            self.work / f"{name}.pt",
            steps=steps,
            rate=FINE_RATE,
            seed=self.seed + 1,
            weights=[COHORT_WEIGHT if x.patient in self.cohort else 1 for x in examples],
            frozen=True,
        )
        write(network, [x for x in self.record if x.patient not in without], folder)


def write(network: Network, record: list, folder: Path) -> None:
    """The network, and beside it the detector's model: the "mass" head and the training images."""
    folder.mkdir(exist_ok=True)
    export(network, folder / "cnn.onnx")
    CNNDetector.with_own_head(load_network(folder / "cnn.onnx"), record).save(folder / "cnn.npz")


def run(data: Path, work: Path | None = None, threads: int = 1, seed: int = 0) -> None:
    Trainer(data, work, threads, seed).fine_tune("shipped", MODELS, FINE_STEPS)
