"""Multi-view analysis: compare candidates with those in the woman's other images. Notebook 11.

Every table is one image's, already scored, with `x_mm` and `y_mm` measured from the nipple.
"""

import numpy as np
import pandas as pd

_USUAL_ECHO = 0.03  # that of a mark in healthy tissue, so that the threshold keeps its meaning
_FAINT_ECHO = 0.05  # anything much weaker counts as none


def relation(table: pd.DataFrame, other: pd.DataFrame) -> str:
    """Say how another image of the same woman is related to this one.

    Parameters
    ----------
    table : DataFrame
        The n scored candidates of this image.
    other : DataFrame
        The scored candidates of another image of the same woman.

    Returns
    -------
    relation : str
        "other breast" (in the same view), "other view" (of the same breast), or "".
    """
    if table.empty or other.empty:
        return ""
    (side, view), (other_side, other_view) = (t[["side", "view"]].iloc[0] for t in (table, other))
    if not (side and other_side and {view, other_view} <= {"CC", "MLO"}):
        return ""
    kinds = {(False, True): "other breast", (True, False): "other view"}
    return kinds.get((side == other_side, view == other_view), "")


def mirror_echo(table: pd.DataFrame, other: pd.DataFrame) -> np.ndarray:
    """Bilateral comparison: add up the scores at each candidate's place in the other breast.

    Normal tissue is roughly symmetric, so a like candidate there counts against a mass.

    Parameters
    ----------
    table : DataFrame
        The n scored candidates of this image.
    other : DataFrame
        The scored candidates of another image of the same woman.

    Returns
    -------
    echo : (n,) array
        The other scores, weighted by a Gaussian of the distance, with σ = 10 mm.
    """
    alike = _alike(table["x_mm"], other["x_mm"], 10) * _alike(table["y_mm"], other["y_mm"], 10)
    return alike @ other["score"].to_numpy()


def view_echo(table: pd.DataFrame, other: pd.DataFrame) -> np.ndarray:
    """Ipsilateral comparison: add up the scores of possible matches in the other view.

    A change of view keeps a mass's size, and its distance from the nipple.

    Parameters
    ----------
    table : DataFrame
        The n scored candidates of this image.
    other : DataFrame
        The scored candidates of another image of the same woman.

    Returns
    -------
    echo : (n,) array
        The other scores, weighted by Gaussians of the differences in that distance (σ = 14 mm) and
        in the logarithm of size (σ = 0.3).
    """
    distance, other_distance = (np.hypot(t["x_mm"], t["y_mm"]) for t in (table, other))
    size, other_size = (np.log(t["radius_mm"]) for t in (table, other))
    alike = _alike(distance, other_distance, 14) * _alike(size, other_size, 0.3)
    return alike @ other["score"].to_numpy()


def evidence(echo: np.ndarray) -> np.ndarray:
    """Put an echo on the scale of log-odds, as ln((echo + 0.05) / 0.08).

    Parameters
    ----------
    echo : (n,) array
        From `mirror_echo` or `view_echo`.

    Returns
    -------
    evidence : (n,) array
        0 for an echo that is as strong as usual.
    """
    return np.log((echo + _FAINT_ECHO) / (_USUAL_ECHO + _FAINT_ECHO))


def _alike(ours: pd.Series, theirs: pd.Series, tolerance: float) -> np.ndarray:
    return np.exp(-((np.subtract.outer(ours.to_numpy(), theirs.to_numpy()) / tolerance) ** 2) / 2)
