"""Clustering: from classified peaks to one mark for each cluster. Taught in notebook 12."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from cadlib.calc.spots import PIXEL_MM

LENIENCE = 0.7  # added to the log-odds, so that many doubtful spots can add up
MOST_EVIDENCE = 2.5  # from one spot, which may be dust however bright it is
CLEAR_EVIDENCE = 2  # a spot with this much is reported as a calcification
EVEN_EVIDENCE = 5.5  # a cluster with this much scores 0.5
SPOTS_GROUPED, CLUSTERS_KEPT = 300, 12
SHARES = ["strongest spot", "second spot", "third spot", "further spots"]


def film_baseline(log_odds: np.ndarray, area: np.ndarray) -> float:
    """Find the log-odds that this image's ordinary peaks reach about once in each cm².

    A cluster is too small to move it, but a scanner whose noise looks like spots does. It is
    bounded, so that calcifications all over a breast cannot hide themselves.

    Parameters
    ----------
    log_odds : (n,) array
        The classifier's log-odds that each peak is a microcalcification.
    area : (rows, columns) array of bool
        The search area.

    Returns
    -------
    baseline : float
        From -2 to 2.
    """
    rank = round(0.8 * np.count_nonzero(area) * PIXEL_MM**2 / 100) + 5
    return float(np.clip(np.sort(log_odds)[-rank], -2, 2)) if len(log_odds) >= rank else -2.0


def spot_evidence(log_odds: np.ndarray, baseline: float, weight: ArrayLike = 1) -> np.ndarray:
    """Turn each peak's log-odds z into evidence that can be added up.

        e = 2.5 tanh(ln(1 + exp(z - baseline + 0.7)) / 2.5)

    An ordinary peak gives almost nothing, and no peak gives more than `MOST_EVIDENCE`.

    Parameters
    ----------
    log_odds : (n,) array
        The classifier's log-odds that each peak is a microcalcification.
    baseline : float
        In log-odds; see `film_baseline`.
    weight : float or (n,) array
        It multiplies the evidence.

    Returns
    -------
    evidence : (n,) array
    """
    surprise = np.logaddexp(0, log_odds - baseline + LENIENCE)
    return MOST_EVIDENCE * np.tanh(surprise / MOST_EVIDENCE) * np.asarray(weight)


def cluster_score(evidence: np.ndarray) -> np.ndarray:
    """Put a cluster's evidence E on a scale from 0 to 1, as E / (E + 5.5).

    Parameters
    ----------
    evidence : (n,) array
        The total evidence of each cluster.

    Returns
    -------
    score : (n,) array
        It ranks clusters, and is not a probability of cancer.
    """
    return evidence / (evidence + EVEN_EVIDENCE)


def find_clusters(
    peaks: np.ndarray, evidence: np.ndarray, weight: np.ndarray, reach_mm: float, most_spots: int
) -> pd.DataFrame:
    """Group peaks into clusters, by mean shift and non-maximum suppression.

    A window moves from each peak to the weighted centre of what it holds, and adds up its
    `most_spots` best peaks. The best window is a cluster. It suppresses the windows near it, and
    those along any chain of clear spots that runs through it. The best window that is left is the
    next cluster.

    Parameters
    ----------
    peaks : (n, 2) array of int
        The (x, y) of each peak.
    evidence : (n,) array
        From `spot_evidence`.
    weight : (n,) array
        A peak counts for its evidence times this.
    reach_mm : float
        A peak at this distance from the window's centre counts for 0.4.
    most_spots : int

    Returns
    -------
    clusters : DataFrame
        At most `CLUSTERS_KEPT` rows, best first: x and y in working pixels, radius_mm, the number
        of clear spots, the evidence, and its `SHARES`.
    """
    best = np.argsort(-evidence * weight, kind="stable")[:SPOTS_GROUPED]
    points, clear = peaks[best] * PIXEL_MM, evidence[best] >= CLEAR_EVIDENCE
    evidence = (evidence * weight)[best]

    def held_from(centres: np.ndarray) -> np.ndarray:
        # The window fades out, so tight clusters lead, and no spot on its edge flips the score.
        return evidence * np.clip(1.2 - 0.8 * cdist(centres, points) / reach_mm, 0, 1)

    hearts = points
    for _ in range(2):
        held = held_from(hearts)
        hearts = held @ points / held.sum(axis=1, keepdims=True)
    held = held_from(hearts)
    counted = -np.sort(-held, axis=1)[:, :most_spots]
    _, chain = connected_components((cdist(points, points) < reach_mm) & clear & clear[:, None])

    free = np.ones(len(points), bool)
    rows: list[tuple] = []
    for i in np.argsort(-counted.sum(axis=1), kind="stable"):
        if free[i] and len(rows) < CLUSTERS_KEPT:
            members = points[clear & np.isin(chain, chain[held[i] > 0])]
            radius = cdist(hearts[[i]], members).max(initial=1) + 1
            shares = [part.sum() for part in np.split(counted[i], [1, 2, 3])]
            rows.append((*hearts[i] / PIXEL_MM, radius, len(members), sum(shares), *shares))
            free &= cdist(hearts[[i]], hearts)[0] > 2 * reach_mm
            free &= cdist(hearts, members).min(axis=1, initial=np.inf) > reach_mm
    columns = ["x", "y", "radius_mm", "clear spots", "evidence", *SHARES]
    return pd.DataFrame(np.reshape(rows, (-1, len(columns))), columns=columns)
