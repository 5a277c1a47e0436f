"""Keep the peaks round one very bright object from passing for a cluster. Notebook 12.

Compression and sharpening leave ringing artefacts round it, and a coarse object has several peaks.
"""

import numpy as np

from cadlib.calc.spots import PIXEL_MM
from cadlib.filters import patches

RIVAL_MM, PIT_MM = 1.5, 1.0
#: A spot's own dark ring is shallow, so a pit counts as a rival this many times its depth.
PIT_WEIGHT = 3


def rival_and_pit(strength: np.ndarray, peaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the greatest and the least strength close to each peak, its own included.

    Parameters
    ----------
    strength : (rows, columns) array
        Contrast in units of noise.
    peaks : (n, 2) array of int
        The (x, y) of each peak.

    Returns
    -------
    rival : (n,) array
        The greatest strength within `RIVAL_MM`.
    pit : (n,) array
        The least strength within `PIT_MM`.
    """
    reach = int(RIVAL_MM / PIXEL_MM)
    away_mm = PIXEL_MM * np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]).ravel()
    nearby = patches(strength, peaks, reach)
    return nearby[:, away_mm < RIVAL_MM].max(axis=1), nearby[:, away_mm < PIT_MM].min(axis=1)


def glare_weight(strength: np.ndarray, peaks: np.ndarray, glare: float) -> np.ndarray:
    """Lower the weight of a peak that lies beside a much stronger peak or a deep pit.

        weight = min(1, s / (glare · max(rival, -3 pit)))²,  for a peak of strength s

    Parameters
    ----------
    strength : (rows, columns) array
        Contrast in units of noise.
    peaks : (n, 2) array of int
        The (x, y) of each peak.
    glare : float
        The share of its rival's strength that a peak needs for full weight; 0 for off.

    Returns
    -------
    weight : (n,) array
        From 0 to 1.
    """
    rival, pit = rival_and_pit(strength, peaks)
    own = strength[peaks[:, 1], peaks[:, 0]]
    return (own / np.maximum(own, glare * np.maximum(rival, -PIT_WEIGHT * pit))) ** 2
