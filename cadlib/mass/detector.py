"""The steps of the mass detector, chained. Taught in notebook 11."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, is_classifier

from cadlib import learners
from cadlib.breast import pectoral_muscle, prepare, skin_distance
from cadlib.detection import Candidates, Detection, Gate, Mark
from cadlib.detector import Detector
from cadlib.mammogram import Mammogram
from cadlib.mass import blobs, tissue, training, views
from cadlib.mass.crowding import compete
from cadlib.mass.features import FAMILIES, describe, family
from cadlib.mass.training import LEARNERS
from cadlib.parameters import check_choice, check_count, check_range
from cadlib.steps import Steps

_SUREST = 30  # log-odds; much beyond this a score rounds to 1, and has no way back


@dataclass(eq=False, repr=False)
class MassDetector(Detector):
    """Find bright round blobs of every size, describe each along rays, and score it.

    `MassDetector()` is untrained; `cadlib.get_detector("mass")` has the shipped model. A score
    runs from 0 to 1 and ranks candidates. It is not a probability of cancer. See docs/mass.md.

    Parameters
    ----------
    evening : float
        Noise equalisation: how far the grey scale is bent to make texture even, from 0 to 1.
    fall_off_mm : float
        Peripheral equalisation: how far in from the skin the breast's thinning is corrected.
    ridge_penalty : float
        0 takes any bright place as a blob; 1 gives a straight ridge nothing.
    max_candidates : int
        How many blobs of an image are described and scored.
    families : sequence of str
        The families of features to learn from, out of `features.FAMILIES`.
    learners : scikit-learn classifier, str, or a tuple of them
        What tells masses from false positives. The built-in kinds are "linear", "trees" and
        "network". The log-odds of several are averaged.
    best_hit_only : bool
        Multiple-instance learning: learn a mass from its best candidates, and not from every one
        inside its outline.
    panels : int
        The ensemble: how many times the learners are trained, each time on different examples.
    duplicate_penalty : float
        Non-maximum suppression: the log-odds lost for a better candidate in the same place.
    rivalry : float
        How strongly a candidate's score is lowered for good candidates elsewhere in its image.
    asymmetry, agreement : float
        The weights of a like candidate in the other breast (against), and in the other view of
        this breast (for). They act only when those images are given.
    threshold : float
        A mark scores above this.
    max_marks : int or None
        The most marks on one image.
    random_state : int or None
        Fixes every random choice in training.
    """

    evening: float = 1.0
    fall_off_mm: float = 30.0
    ridge_penalty: float = 0.6
    max_candidates: int = 60
    families: Sequence[str] = FAMILIES
    learners: Any = ("trees", "network")
    best_hit_only: bool = True
    panels: int = 3
    duplicate_penalty: float = 3.0
    rivalry: float = 1.25
    asymmetry: float = 0.5
    agreement: float = 0.6
    threshold: float = 0.2
    max_marks: int | None = 4
    random_state: int | None = 0

    method: ClassVar[str] = "mass"
    training_params: ClassVar = ("families", "learners", "best_hit_only", "panels", "random_state")
    scoring_params: ClassVar = ("duplicate_penalty", "rivalry", "asymmetry", "agreement")
    controls: ClassVar[dict[str, Any]] = {
        "evening": (0.0, 1.0, 0.25),
        "fall_off_mm": (0.0, 50.0, 5.0),
        "ridge_penalty": (0.0, 1.0, 0.1),
        "max_candidates": (10, 150, 10),
        "duplicate_penalty": (0.0, 5.0, 0.5),
        "rivalry": (0.0, 2.0, 0.25),
    }

    def propose(self, image: Mammogram, steps: Steps) -> Candidates:
        check_range("evening", self.evening, 0, 1)
        check_range("fall_off_mm", self.fall_off_mm, 0)
        check_range("ridge_penalty", self.ridge_penalty, 0, 1)
        check_count("max_candidates", self.max_candidates, 1)
        breast = steps.run("breast", prepare, image, tissue.PIXEL_MM)
        mask = steps.run("breast mask", tissue.interior, breast.mask)
        depth = steps.run("skin distance", skin_distance, breast)
        muscle = steps.run("pectoral muscle", pectoral_muscle, breast, image.view)
        even = steps.run("even greys", tissue.even_greys, breast.pixels, mask, self.evening)
        flat = steps.run("flattened", tissue.flatten, even, mask, depth, self.fall_off_mm)
        layers = steps.run("tissue", tissue.normalise, flat, mask)
        maps = steps.run("blobness", blobs.blobness, layers, self.ridge_penalty)
        found = steps.run("blobs", blobs.strongest_blobs, maps, mask, self.max_candidates)
        sharper = steps.run("sharper tissue", tissue.sharper, flat, mask, layers)
        plain = steps.run("plain tissue", tissue.plain, breast.pixels, mask, depth)
        versions = layers, sharper, plain
        table = steps.run("features", describe, breast, depth, muscle, *versions, found)
        return Candidates(table, breast.frame)

    def learn(self, table: pd.DataFrame) -> dict[str, Any]:
        self._check_parameters()
        names = [name for name in table if family(name) in self.families]
        settings = self._learner_list(), self.best_hit_only, self.panels, self.random_state
        return training.train(table, names, *settings)

    def score(self, table: pd.DataFrame) -> np.ndarray:
        self._check_parameters()
        alone = learners.log_odds(self.model_, training.inputs(table[self.model_["features"]]))
        place = table[["x_mm", "y_mm"]].to_numpy(), table["radius_mm"].to_numpy()
        return _as_score(compete(alone, *place, self.duplicate_penalty, self.rivalry))

    def compare_views(self, table: pd.DataFrame, others: Sequence[pd.DataFrame]) -> np.ndarray:
        """Images whose side or view is unknown are left out, and repeated views are averaged."""
        scores = table["score"].to_numpy()
        for relation, echo, weight in (
            ("other breast", views.mirror_echo, -self.asymmetry),
            ("other view", views.view_echo, self.agreement),
        ):
            echoes = [echo(table, x) for x in others if views.relation(table, x) == relation]
            if echoes and weight:
                scores = _as_score(logit(scores) + weight * views.evidence(np.mean(echoes, axis=0)))
        return scores

    def reasons(self, mark: Mark) -> dict[str, float]:
        """Explain a mark's score, by `learners.contributions`.

        Parameters
        ----------
        mark : Mark

        Returns
        -------
        reasons : dict of str to float
            The log-odds that each family of features gave, against an average training example, and
            those from the other candidates. The largest is first.
        """
        names = self.model_["features"].tolist()
        x = training.inputs([[mark.features[name] for name in names]])
        shares = pd.Series(learners.contributions(self.model_, x)[0], names).groupby(family).sum()
        shares["other candidates"] = logit(mark.score) - learners.log_odds(self.model_, x)[0]
        return shares.sort_values(key=abs, ascending=False).to_dict()

    def gates(self, found: Detection, region: np.ndarray) -> list[Gate]:
        maps, kept, mask = (found.steps[name] for name in ("blobness", "blobs", "breast mask"))
        return blobs.blob_gates(maps, kept, self.max_candidates, mask, region)

    def _check_parameters(self) -> None:
        """Those of learning and scoring, which `propose` must not read."""
        for name in self.scoring_params:
            check_range(name, getattr(self, name), 0)
        check_count("panels", self.panels, 1)
        check_choice("best_hit_only", self.best_hit_only, (True, False))
        chosen = self.families
        if not (isinstance(chosen, list | tuple) and chosen and set(chosen) <= set(FAMILIES)):
            raise ValueError(f"families must be a tuple of some of {FAMILIES}, got {chosen!r}")

    def _learner_list(self) -> Sequence[Any]:
        kinds = self.learners if isinstance(self.learners, list | tuple) else [self.learners]
        for kind in kinds or [()]:
            if not (is_classifier(kind) if isinstance(kind, BaseEstimator) else kind in LEARNERS):
                raise ValueError(f"learners must be classifiers or in {LEARNERS}, got {kind!r}")
        return kinds


def _as_score(log_odds: np.ndarray) -> np.ndarray:
    return expit(log_odds.clip(-_SUREST, _SUREST))
