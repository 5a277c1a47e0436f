"""Score fusion: the parts' log-odds on one scale, and one mark for each lesion."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from cadlib.mass.crowding import compete

#: The columns from which each kind of candidate is scored.
INPUTS = {
    "mass": ["mass log-odds", "cnn mass log-odds", "cnn malignant log-odds"],
    "calcification": ["calc log-odds"],
}
#: A weight for each of those columns, and then a bias. docs/combined.md says how they were chosen.
WEIGHTS = {"mass": np.array([0.5, 0.25, 0.25, 0.0]), "calcification": np.array([4.0, -1.5])}
PARTS = ["mass", "cnn", "calc"]
SAME_PLACE_MM = 10.0  # or the radius of the larger candidate, if that is more
DUPLICATE_PENALTY = 20.0


def part_shares(table: pd.DataFrame, weights: dict[str, np.ndarray]) -> np.ndarray:
    """Weigh what each part says of each candidate.

    Parameters
    ----------
    table : DataFrame
        n candidates, with `kind` and the columns in `INPUTS`.
    weights : dict of str to array
        Like `WEIGHTS`.

    Returns
    -------
    shares : (n, 3) array
        The log-odds from `mass`, the network and `calc`. A row's sum is the candidate's log-odds.
    """
    is_mass = (table["kind"] == "mass").to_numpy()
    own, *heat = (table[INPUTS["mass"]].to_numpy(float) * weights["mass"][:-1]).T
    half_bias, (slope, bias) = weights["mass"][-1] / 2, weights["calcification"]
    calc = slope * table["calc log-odds"].to_numpy(float) + bias
    shares = np.column_stack([own + half_bias, sum(heat) + half_bias, calc])
    return shares * np.column_stack([is_mass, is_mass, ~is_mass])


def one_mark_each(
    log_odds: np.ndarray,
    is_mass: np.ndarray,
    centres_mm: np.ndarray,
    radii_mm: np.ndarray,
    rivalry: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Non-maximum suppression over both kinds of candidate.

    Masses first compete with each other, as in `mass`. Then, where a mass and a cluster lie in the
    same place, the better one takes the odds of both, and the other drops far below any threshold.

    Parameters
    ----------
    log_odds, is_mass, radii_mm : (n,) array
    centres_mm : (n, 2) array
    rivalry : float
        How strongly a mass is marked down for good masses elsewhere on the image.

    Returns
    -------
    log_odds : (n,) array
    gained : (n,) array
        How much of each came from a candidate of the other kind.

    Examples
    --------
    A mass with odds of 3 to 1 and a cluster with 1 to 1 become one mark with 4 to 1.

    >>> both = np.log([3.0, 1.0]), np.array([True, False]), np.zeros((2, 2)), np.ones(2)
    >>> np.exp(one_mark_each(*both, rivalry=0)[0]).round(2).tolist()
    [4.0, 0.0]
    """
    log_odds, reach = log_odds.copy(), radii_mm.clip(SAME_PLACE_MM)
    masses = log_odds[is_mass], centres_mm[is_mass], reach[is_mass]
    log_odds[is_mass] = compete(*masses, DUPLICATE_PENALTY, rivalry)
    together = cdist(centres_mm, centres_mm) < np.maximum.outer(reach, reach)
    together &= is_mass != is_mass[:, None]
    other = np.where(together, log_odds, -np.inf).max(axis=1, initial=-np.inf)
    beaten = other > log_odds
    gained = np.where(beaten, 0, np.logaddexp(0, other - log_odds))
    return log_odds + gained - DUPLICATE_PENALTY * beaten, gained
