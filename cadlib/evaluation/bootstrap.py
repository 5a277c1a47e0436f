"""95% intervals and p-values, from the bootstrap over women. Taught in notebook 07.

The bootstrap can only redraw the women that it has. If all 7 of 7 were found, so are they in every
redraw, and its interval has no width. But a share u of the population is absent from a sample of n
with probability (1 - u)^n, which is 2.5% at u = 1 - 0.025^(1/n). So a sensitivity's interval also
reaches as far as it would move if that share of women had the best or the worst possible result.
At 0% and 100% this is the Clopper-Pearson interval. In a large study it changes nothing.

The other figures vary more smoothly, and the bootstrap serves them well. Their intervals only
reach as far as that of a perfect, or a worthless, result would.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cadlib.evaluation.figures import Figure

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


def inference(
    figures: Sequence[Figure],
    values: np.ndarray,
    draws: np.ndarray,
    women: np.ndarray,
    worst: float = 0,
) -> dict[str, np.ndarray]:
    """Give each figure its 95% interval, and test it against zero.

    Parameters
    ----------
    figures : sequence of float or str
    values : (figures,) array
    draws : (draws, figures) array
    women : (figures,) array
        The number of women on whom each figure rests.
    worst : float
        The lowest possible value: 0 for a figure, and -1 for a difference. The highest is 1.

    Returns
    -------
    columns : dict of str to (figures,) array
        `low`, `high`, and for a difference `p`: the two-sided level at which its interval reaches
        zero. The least possible p-value is about 0.001.

    Examples
    --------
    >>> inference([0.5], np.zeros(1), np.zeros((2000, 1)), np.array([25]))["high"].round(3)
    array([0.137])
    """
    low, high = central_95(draws)
    unseen = 1 - 0.025 ** (1 / women)
    stepwise = (low == high) | [not isinstance(figure, str) for figure in figures]
    low = np.minimum(low, (1 - unseen) * np.where(stepwise, values, 1) + unseen * worst)
    high = np.maximum(high, (1 - unseen) * np.where(stepwise, values, worst) + unseen)
    if worst == 0:
        return {"low": low, "high": high}
    crossing = np.minimum((draws <= 0).sum(axis=0), (draws >= 0).sum(axis=0))
    by_redraws = (crossing + 1) / (np.isfinite(draws).sum(axis=0) + 1)
    by_unseen = (1 + np.where(stepwise, np.abs(values), 1)) ** -women
    return {"low": low, "high": high, "p": np.minimum(2 * np.maximum(by_redraws, by_unseen), 1)}
