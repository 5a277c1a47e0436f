"""The steps of the network's mass detector, chained."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from cadlib.breast import Breast, prepare
from cadlib.cnn import heat
from cadlib.cnn.contrast import PIXEL_MM, local_contrast
from cadlib.cnn.head import fit_head
from cadlib.cnn.network import LAYERS, Network, load_network
from cadlib.detection import Candidates, Detection, Gate, Mark
from cadlib.detector import Detector
from cadlib.mammogram import InputError, Mammogram
from cadlib.parameters import check_count, check_range
from cadlib.steps import Steps

FEATURES = [f"feature {number}" for number in range(64)]
HEAT_MAPS = ("mass heat map", "malignant heat map")


@dataclass(eq=False, repr=False)
class CNNDetector(Detector):
    """Find masses with a fully convolutional network. See docs/cnn.md.

    The candidates are the peaks of the network's "mass" heat map. A linear classifier (the head)
    scores each from the network's 64 frozen features. `cadlib.get_detector("cnn")` has the head
    that was trained with the network, and `fit` trains a new one: this is transfer learning.
    A score runs from 0 to 1 and ranks candidates. It is not a probability of cancer.

    Parameters
    ----------
    finest_mm : float
        The side of the smallest pixels on which the network reads the image, in mm.
    scales : int
        How many times it reads the image, each time on pixels that are 1.41 times as large.
    network : str, optional
        The path of another network, as for `load_network`.
    regularisation : float
        How strongly `fit` keeps the head's weights small: the logistic regression's `alpha`.
    rivalry : float
        How strongly a candidate is marked down for the image's other candidates, because many
        suspicious places mean busy tissue. At 0, its log-odds are those of the head alone.
    threshold : float
        A mark scores above this.
    max_marks : int or None
        The most marks on one image.
    """

    finest_mm: float = 0.5
    scales: int = 4
    network: str | None = None
    regularisation: float = 10.0
    rivalry: float = 1.0
    threshold: float = 0.3
    max_marks: int | None = 4

    method: ClassVar[str] = "cnn"
    training_params: ClassVar = ("regularisation",)
    scoring_params: ClassVar = ("rivalry",)
    controls: ClassVar[dict[str, Any]] = {
        "finest_mm": (0.4, 1.0, 0.05),
        "scales": (1, 4, 1),
        "rivalry": (0.0, 2.0, 0.25),
    }

    def propose(self, image: Mammogram, steps: Steps) -> Candidates:
        return self.read(steps.run("breast", prepare, image, PIXEL_MM), steps)

    def read(self, breast: Breast, steps: Steps) -> Candidates:
        """Run every step that follows "breast".

        Parameters
        ----------
        breast : Breast
            On pixels of 0.5 mm.
        steps : Steps

        Returns
        -------
        candidates : Candidates
            Each has the height of both heat maps and the frozen features, read at its summit.
        """
        check_range("finest_mm", self.finest_mm, 0.3, 1.5)
        check_count("scales", self.scales, 1, 4)
        network = load_network(self.network)
        scales_mm = tuple(self.finest_mm * 2 ** (step / 2) for step in range(self.scales))
        image = steps.run("local contrast", local_contrast, breast)
        for name in LAYERS[:4]:
            steps.defer(name, Network.layer, network, image, name)
        features = steps.run("frozen features", heat.frozen_features, image, network, scales_mm)
        maps = [
            steps.run(name, heat.heat_map, features, weights)
            for name, weights in zip(HEAT_MAPS, network.heads, strict=True)
        ]
        mask = steps.run("breast mask", heat.on_heat_map, breast.mask)
        peaks = steps.run("peaks", heat.heat_peaks, maps[0], mask)
        x, y = peaks[:, 3:].T.astype(int)
        centres = (peaks[:, :2] + 0.5) * np.divide(image.shape, mask.shape)[::-1] - 0.5
        values = [*centres.T, peaks[:, 2], *(each[y, x] for each in maps), *features[:, y, x]]
        names = ["x", "y", "radius_mm", *HEAT_MAPS, *FEATURES]
        return Candidates(pd.DataFrame(np.transpose(values), columns=names), breast.frame)

    def learn(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """Fit a logistic regression to the frozen features, of targets against healthy places."""
        check_range("regularisation", self.regularisation, 1e-6)
        head = fit_head(table, FEATURES, self.regularisation)
        return {"head": head, "network": np.array(load_network(self.network).digest)}

    def score(self, table: pd.DataFrame) -> np.ndarray:
        if self.model_["network"] != load_network(self.network).digest:
            raise InputError("this head was trained on another network's features: call fit(cases)")
        check_range("rivalry", self.rivalry, 0)
        alone = heat.heat_map(table[FEATURES].to_numpy().T, self.model_["head"])
        others = expit(alone).sum() - expit(alone)
        return expit(alone - self.rivalry * np.log(others + 0.3))

    def reasons(self, mark: Mark) -> dict[str, float]:
        """The mark's log-odds, split among the frozen features, the bias and its rivals."""
        values = [*(mark.features[name] for name in FEATURES), 1]
        shares = pd.Series(self.model_["head"] * values, [*FEATURES, "bias"])
        shares["other candidates"] = logit(mark.score) - shares.sum()
        return shares.sort_values(key=abs, ascending=False).to_dict()

    def gates(self, found: Detection, region: np.ndarray) -> list[Gate]:
        mask, peaks = found.steps["breast mask"], found.steps["peaks"]
        rows, columns = (np.argwhere(region) * np.divide(mask.shape, region.shape)).astype(int).T
        heights = found.steps["mass heat map"]
        top = float(heights[rows, columns].max())
        lowest = float(heights[int(peaks[-1, 4]), int(peaks[-1, 3])])
        text = f"The heat map reaches {top:.1f} in it; the weakest candidate has {lowest:.1f}."
        return [Gate("mass heat map", top >= lowest, top, lowest, text)]

    @property
    def frozen_images(self) -> Sequence[Sequence[str]]:
        return load_network(self.network).images

    def candidate_settings(self) -> dict[str, Any]:
        return super().candidate_settings() | {"network": load_network(self.network).digest}

    @classmethod
    def with_own_head(cls, network: Network, images: Sequence[Sequence[str]]) -> Self:
        """The model to save beside a new `network`, which was trained on `images`."""
        detector = cls()
        detector.model_ = {"head": network.heads[0], "network": np.array(network.digest)}
        detector._record(images)
        return detector
