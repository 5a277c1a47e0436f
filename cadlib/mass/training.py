"""False-positive reduction: learn which candidates are masses. Taught in notebook 11."""

import warnings
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from cadlib import learners
from cadlib.mammogram import InputError

LEARNERS = ("linear", "trees", "network")
HARD_SHARE, EASY_SHARE = 0.15, 0.1  # of healthy candidates: the most mass-like, and the rest
FEWEST_EASY = 2000
# Which hits are really the mass is uncertain, so the panels differ on it. Each has the share of
# healthy candidates that an image's best hit, and that any other hit, must outscore to count.
BARS = ((0, np.inf), (0.9, 0.97), (0.96, 0.96))


def inputs(features: Any) -> np.ndarray:
    """Compress the features' long tails, so that one bright clip cannot dominate a classifier.

    Parameters
    ----------
    features : (n, n_features) array

    Returns
    -------
    inputs : (n, n_features) array of float32
        arcsinh(features / 2).
    """
    return np.arcsinh(np.asarray(features, np.float32) / 2)


def best_hits(films: np.ndarray, hit: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Multiple-instance learning: of each image's hits on a mass, keep the one that scores best.

    Radiologists' outlines are loose, so most hits are normal tissue beside the mass.

    Parameters
    ----------
    films : (n,) array of int
        The number of each candidate's image.
    hit : (n,) array of bool
        Whether it hits a mass.
    scores : (n,) array

    Returns
    -------
    best : (n,) array of bool

    Examples
    --------
    >>> best_hits(np.array([0, 0, 0, 1]), np.array([1, 1, 0, 0], bool), np.arange(4.0)).tolist()
    [False, True, False, False]
    """
    best = pd.Series(np.where(hit, scores, -np.inf)).groupby(films).transform("max")
    return hit & (scores >= best.to_numpy())


def train(
    table: pd.DataFrame,
    names: list[str],
    kinds: Sequence[Any],
    best_hit_only: bool,
    panels: int,
    random_state: int | None,
) -> learners.Model:
    """Train an ensemble, with multiple-instance learning and hard-negative mining.

    Two quick models rank the examples. Each panel then takes the best hits, the healthy candidates
    that look most like masses, and a sample of the others. A mass of any pathology is an example,
    because benign and malignant ones look much alike.

    Parameters
    ----------
    table : DataFrame
        From `batch.labelled_candidates`.
    names : list of str
        The features to learn from.
    kinds : sequence
        Names from `LEARNERS`, or scikit-learn classifiers. A copy of each is fitted to each panel.
    best_hit_only : bool
        False takes every hit as an example.
    panels : int
        The number of sets of examples.
    random_state : int or None
        It also seeds a classifier that has no seed of its own.

    Returns
    -------
    model : dict
        As from `learners.export`, with the names of its features.
    """
    x = inputs(table[names])
    films = table.groupby(["patient", "image"]).ngroup().to_numpy()
    hit = table["lesion_kind"].str.contains("mass").to_numpy(bool)
    healthy = ~table["on_lesion"].to_numpy(bool)
    if not (hit.any() and healthy.any()):
        raise InputError("training needs candidates both on masses and on healthy tissue")
    rng = np.random.default_rng(random_state)

    def some_healthy() -> np.ndarray:
        return healthy & (rng.random(len(x)) < max(EASY_SHARE, FEWEST_EASY / healthy.sum()))

    def fit(kind: Any, masses: np.ndarray, others: np.ndarray) -> Any:
        rows = masses | others
        learner = _learner(kind, rows.sum(), int(rng.integers(2**31)))
        if kind not in LEARNERS:
            return {"classifier": learner.fit(x[rows], masses[rows]), "mean": x[rows].mean(axis=0)}
        # Stopping early is part of the regularisation.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return learner.fit(x[rows], masses[rows])

    scores = table["blob: strength"].to_numpy()
    for kind in ("linear", "network"):
        masses = best_hits(films, hit, scores) if best_hit_only else hit
        scores = learners.log_odds(learners.export(fit(kind, masses, some_healthy())), x)
    best = best_hits(films, hit, scores) if best_hit_only else hit
    beaten = np.searchsorted(np.sort(scores[healthy]), scores) / healthy.sum()

    members = []
    for best_bar, any_bar in islice(cycle(BARS), panels):
        masses = (best & (beaten >= best_bar)) | (hit & (beaten >= any_bar))
        others = some_healthy() | (healthy & (beaten >= 1 - HARD_SHARE))
        members += [fit(kind, masses if masses.any() else best, others) for kind in kinds]
    return learners.export(*members) | {"features": np.array(names)}


def _learner(kind: Any, rows: int, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if kind not in LEARNERS:
        params = kind.get_params()
        unseeded = [key for key in params if key.endswith("random_state") and params[key] is None]
        return clone(kind).set_params(**dict.fromkeys(unseeded, seed))
    if kind == "trees":
        return HistGradientBoostingClassifier(
            max_iter=120,
            max_leaf_nodes=12,
            max_bins=32,
            max_features=0.2,
            l2_regularization=5,
            early_stopping=False,
            random_state=seed,
        )
    if kind == "linear":
        return make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / 0.03, max_iter=40))
    network = MLPClassifier(
        64,
        alpha=0.8,
        batch_size=min(256, rows),
        learning_rate_init=0.002,
        max_iter=16,
        random_state=seed,
    )
    return make_pipeline(StandardScaler(), network)
