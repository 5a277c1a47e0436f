"""95% intervals and p-values, from the bootstrap over women. Taught in notebook 07.

The bootstrap can only redraw the women that it has. If all 7 of 7 were found, so are they in every
redraw, and its interval has no width. But a share u of the population is absent from a sample of n
with probability (1 - u)^n, which is 2.5% at u = 1 - 0.025^(1/n). So an interval here also reaches
as far as the figure would move if that share of women had the best or the worst possible result.
At 0% and 100% this is the Clopper-Pearson interval. In a large study it changes nothing.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

BOOTSTRAP_DRAWS = 2000
_BLOCKS = 40  # draws are made in blocks, so that a large cohort needs little memory


def redraws(women: int, seed: int) -> Iterator[np.ndarray]:
    """Draw the women again with replacement, many times.

    Parameters
    ----------
    women : int
        How many there are.
    seed : int
        The same seed gives the same draws, so that two detectors can be compared draw by draw.

    Yields
    ------
    times : (draws, women) array
        How often each woman was drawn. She counts that often, with all her images and marks.
    """
    rng = np.random.default_rng(seed)
    for _ in range(_BLOCKS):
        drawn = rng.integers(women, size=(BOOTSTRAP_DRAWS // _BLOCKS, women))
        yield np.array([np.bincount(row, minlength=women) for row in drawn], float)


def central_95(draws: np.ndarray) -> np.ndarray:
    """The 2.5th and 97.5th percentiles of each column of draws, leaving out NaN."""
    table = pd.DataFrame(draws).quantile([0.025, 0.975])
    return table.to_numpy().reshape(2, *draws.shape[1:])


def interval_95(
    values: np.ndarray, draws: np.ndarray, women: np.ndarray, worst: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Give each figure its 95% interval.

    Parameters
    ----------
    values : (figures,) array
    draws : (draws, figures) array
    women : (figures,) array
        The number of women on whom each figure rests.
    worst : float
        The lowest possible value: 0 for a figure, and -1 for a difference. The highest is 1.

    Returns
    -------
    low, high : (figures,) arrays

    Examples
    --------
    >>> np.round(interval_95(np.zeros(1), np.zeros((2000, 1)), np.array([25])), 3).tolist()
    [[0.0], [0.137]]
    """
    low, high = central_95(draws)
    unseen = 1 - 0.025 ** (1 / women)
    reach = [values + unseen * (extreme - values) for extreme in (worst, 1)]
    return np.minimum(low, reach[0]), np.maximum(high, reach[1])


def p_values(differences: np.ndarray, draws: np.ndarray, women: np.ndarray) -> np.ndarray:
    """Test each difference against zero: the two-sided level at which its interval reaches zero.

    Parameters are as for `interval_95`. The least possible p-value is about 0.001.
    """
    crossing = np.minimum((draws <= 0).sum(axis=0), (draws >= 0).sum(axis=0))
    by_redraws = (crossing + 1) / (np.isfinite(draws).sum(axis=0) + 1)
    by_unseen_women = (1 + np.abs(differences)) ** -women
    return np.minimum(2 * np.maximum(by_redraws, by_unseen_women), 1)
