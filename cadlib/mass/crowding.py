"""Let an image's candidates compete, once each has its own score. Taught in notebook 11."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit


def compete(
    log_odds: np.ndarray,
    centres_mm: np.ndarray,
    radii_mm: np.ndarray,
    duplicate_penalty: float,
    rivalry: float,
) -> np.ndarray:
    """Apply soft non-maximum suppression, and lower the scores in an image with many good ones.

    A breast seldom holds several masses, so many suspicious places suggest normal, patchy tissue.

        z' = z - duplicate_penalty d - rivalry ln(0.3 + Σ p)

    Here d is 1 if a better candidate lies in the same place, and the sum is over the probabilities
    of the candidates elsewhere.

    Parameters
    ----------
    log_odds : (n,) array
        Each candidate's own log-odds, z.
    centres_mm : (n, 2) array
        Each candidate's position, in mm.
    radii_mm : (n,) array
        Each candidate's radius, in mm.
    duplicate_penalty : float
        In log-odds; 0 for off.
    rivalry : float
        0 for off.

    Returns
    -------
    log_odds : (n,) array
    """
    same_place = cdist(centres_mm, centres_mm) < np.maximum.outer(radii_mm, radii_mm).clip(5)
    duplicate = (same_place & (log_odds > log_odds[:, None])).any(axis=1)
    elsewhere = ~same_place @ expit(log_odds)
    return log_odds - duplicate_penalty * duplicate - rivalry * np.log(elsewhere + 0.3)
