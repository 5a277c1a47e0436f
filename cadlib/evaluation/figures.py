"""Figures of merit: sensitivity, CPM, average precision and AUC. Taught in notebook 07.

A figure is named by a number, for the sensitivity at that many false positives per image (FPI),
or by a word: "cpm", "cpm:0.25,0.5,1" for other FPIs, "ap", "auc_image", "auc_breast", "auc_woman".

Each is computed from `times`, a (draws, women) array that says how often each woman counts. A row
of ones gives the figure itself, and the rows of `bootstrap.redraws` give its bootstrap draws.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

CPM_FPIS = (0.125, 0.25, 0.5, 1, 2, 4, 8)
TITLES = {"ap": "average precision"} | {
    f"auc_{unit}": f"AUC per {unit}" for unit in ("image", "breast", "woman")
}
ALL_FIGURES = ("cpm", *TITLES)

Figure = float | str
Measure = Callable[[np.ndarray], np.ndarray]


def fpis_of(figure: Figure) -> Sequence[float]:
    """The FPIs at which a figure averages the sensitivity; none for AP and AUC."""
    if not isinstance(figure, str):
        if not figure >= 0:
            raise ValueError(f"fpi must be 0 or more, got {figure!r}")
        return [figure]
    if re.fullmatch(r"cpm(:\d*\.?\d+(,\d*\.?\d+)*)?", figure):
        return [float(fpi) for fpi in figure[4:].split(",")] if figure[4:] else CPM_FPIS
    if figure not in TITLES:
        names = ", ".join(["cpm:0.25,0.5,1", *ALL_FIGURES])
        raise ValueError(f"a figure must be an FPI, or a name like {names}; got {figure!r}")
    return []


def title(figure: Figure) -> str:
    """A figure's name in words, such as "sensitivity at 0.3 FPI"."""
    fpis = ", ".join(f"{fpi:g}" for fpi in fpis_of(figure))
    if isinstance(figure, str):
        return TITLES.get(figure, f"CPM over {fpis} FPI")
    return f"sensitivity at {fpis} FPI"


def describe(table: pd.DataFrame) -> list[str]:
    """A sentence for each row of `Report.figures` that has a value."""
    lines = []
    for figure, *numbers in table.dropna().itertuples():
        value, low, high = (format(x, ".3f" if figure in TITLES else ".1%") for x in numbers)
        lines.append(f"{title(figure)}: {value} (95% interval {low} to {high})")
    return lines


def lesion_figures(
    lesions: pd.DataFrame, false: pd.DataFrame, films: pd.DataFrame, figures: Sequence[Figure]
) -> Measure:
    """Prepare the figures that are read from the FROC curve.

    The competition performance metric (CPM) is the mean sensitivity over a set of FPIs. Average
    precision is the sum, over thresholds, of the gain in sensitivity times TP / (TP + FP).

    Parameters
    ----------
    lesions, false, films : DataFrame
        A row for each target, false positive and image, with the woman's number in `woman`. The
        first two have a `score`, which is NaN for a lesion that nothing hit.
    figures : sequence of float or str

    Returns
    -------
    measure : callable
        From `times` to a (draws, len(figures)) array. A draw with no lesion gives NaN.
    """
    # Sensitivity rises only at a lesion's score, so no other threshold needs to be tried.
    thresholds = np.concatenate([[np.inf], np.unique(lesions["score"].dropna())[::-1]])
    count_found, count_false = _counter(lesions, thresholds), _counter(false, thresholds)
    fpis = np.unique([fpi for figure in figures for fpi in fpis_of(figure)])
    columns = [np.searchsorted(fpis, fpis_of(figure)) for figure in figures]

    def measure(times: np.ndarray) -> np.ndarray:
        found, wrong = count_found(times), count_false(times)
        sensitivity = found / _total(lesions, times)
        last = [np.searchsorted(row, fpis, "right") - 1 for row in wrong / _total(films, times)]
        at_fpis = np.take_along_axis(sensitivity, np.array(last), axis=1)
        ap = (np.diff(sensitivity, prepend=0) * found / np.maximum(found + wrong, 1)).sum(axis=1)
        return np.column_stack([at_fpis[:, c].mean(axis=1) if len(c) else ap for c in columns])

    return measure


def auc_figure(units: pd.DataFrame) -> Measure:
    """Prepare the area under the ROC curve (AUC), as the Mann-Whitney statistic.

    It is the chance that a unit with a target outscores a unit with none. A tie counts a half.

    Parameters
    ----------
    units : DataFrame
        A row for each image, breast or woman, with `woman`, `score` and `target`.

    Returns
    -------
    measure : callable
        From `times` to a (draws,) array. A draw without both sorts of unit gives NaN.
    """
    positive, negative = units[units["target"]], units[~units["target"]]
    scores = np.unique(positive["score"])[::-1]
    count_positive = _counter(positive, scores)
    at_or_above, above = _counter(negative, scores), _counter(negative, scores, "right")

    def measure(times: np.ndarray) -> np.ndarray:
        share = np.diff(count_positive(times), prepend=0) / _total(positive, times)
        outscored = (at_or_above(times) + above(times)) / 2 / _total(negative, times)
        return 1 - (share * outscored).sum(axis=1) if len(scores) else np.full(len(times), np.nan)

    return measure


def _counter(
    rows: pd.DataFrame, thresholds: np.ndarray, side: Literal["left", "right"] = "left"
) -> Measure:
    """From `times` to the number of rows at or above ("right": above) each falling threshold."""
    # Each woman's rows are counted once, here, so a draw is only a weighted sum of her counts.
    first = np.searchsorted(-thresholds, -rows["score"].to_numpy(float), side)
    women = rows["woman"].to_numpy()
    shape = (len(thresholds) + 1, women.max(initial=0) + 1)
    counts = csr_array((np.ones(len(rows)), (first, women)), shape)[:-1]
    return lambda times: (counts @ times[:, : shape[1]].T).T.cumsum(axis=1)


def _total(rows: pd.DataFrame, times: np.ndarray) -> np.ndarray:
    """How many rows each draw holds, as a column; NaN for none, so that its figure is NaN."""
    total = times @ np.bincount(rows["woman"], minlength=times.shape[1])
    return np.where(total > 0, total, np.nan)[:, None]
