"""The free-response ROC (FROC) curve, from scores alone. Taught in notebook 07."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def froc_curve(lesion_scores: ArrayLike, false_scores: ArrayLike, films: int) -> pd.DataFrame:
    """Count the marks at or above each score (Zheng 2010, Eq. 9a and 9b).

    Parameters
    ----------
    lesion_scores : (lesions,) array
        The score of each lesion's best mark, or NaN where nothing hit it.
    false_scores : (false positives,) array
    films : int
        The number of images, those with no marks included.

    Returns
    -------
    curve : DataFrame
        For each `threshold`, the false positives per image (`fpi`) and the `sensitivity`.

    Examples
    --------
    >>> froc_curve([0.9, 0.4, np.nan, 0.4], [0.6, 0.4], films=2)
       threshold  fpi  sensitivity
    0        inf  0.0         0.00
    1        0.9  0.0         0.25
    2        0.6  0.5         0.25
    3        0.4  1.0         0.75
    """
    lesions = np.asarray(lesion_scores, float)
    found, false = np.sort(lesions[~np.isnan(lesions)]), np.sort(np.asarray(false_scores, float))
    if np.isnan(false).any():
        raise ValueError("false_scores must be numbers, got NaN")
    thresholds = np.concatenate([[np.inf], np.union1d(found, false)[::-1]])
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "fpi": (len(false) - np.searchsorted(false, thresholds)) / films,
            "sensitivity": (len(found) - np.searchsorted(found, thresholds)) / len(lesions),
        }
    )


def sensitivity_at(curve: pd.DataFrame, fpi: float) -> float:
    """Read the last point of a FROC curve at or below a rate of false positives.

    Parameters
    ----------
    curve : DataFrame
        As `froc_curve` returns it.
    fpi : float
        False positives per image.

    Returns
    -------
    sensitivity : float
        The share of lesions found, from 0 to 1.
    """
    return float(point_at(curve, fpi)["sensitivity"])


def point_at(curve: pd.DataFrame, fpi: float) -> pd.Series:
    """The curve's row for `sensitivity_at`, with its threshold."""
    if not fpi >= 0:
        raise ValueError(f"fpi must be 0 or more, got {fpi!r}")
    return curve.iloc[np.searchsorted(curve["fpi"], fpi, side="right") - 1]
