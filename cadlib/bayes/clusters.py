"""From classified pixels to spots, and from spots to clusters (§4.4). Notebook 09."""

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial import KDTree

CLUSTER_RADIUS_MM = 10 / np.pi**0.5  # a circle of 1 cm²
FEWEST_SPOTS = 3
MOST_SPOTS = 5000


def find_spots(log_odds: np.ndarray) -> pd.DataFrame:
    """Find the candidate microcalcifications: the 8-connected spots with log-odds above 0.

    Parameters
    ----------
    log_odds : (rows, columns) array

    Returns
    -------
    spots : DataFrame
        Each spot's centroid `x` and `y` in pixels, and its highest `log_odds`.
    """
    where = log_odds > 0
    labels, count = ndimage.label(where, np.ones((3, 3)))
    pixels = np.flatnonzero(where)
    spot = labels.ravel()[pixels] - 1
    rows, columns = np.divmod(pixels, where.shape[1])
    area, best = np.bincount(spot), np.full(count, -np.inf)
    np.maximum.at(best, spot, log_odds.ravel()[pixels])
    x, y = np.bincount(spot, columns) / area, np.bincount(spot, rows) / area
    return pd.DataFrame({"x": x, "y": y, "log_odds": best})


def group_spots(points: np.ndarray, weights: np.ndarray, pixel_mm: float) -> pd.DataFrame:
    """Group spots into clusters of three or more within 1 cm², by non-maximum suppression.

    The circle of 1 cm² around each point gathers evidence: the sum of the weights in it, which fade
    towards the rim so that tight groups count for more. The best circle becomes a cluster and
    suppresses the points within twice its radius. Then the next best does.

    Parameters
    ----------
    points : (n, 2) array
        The (x, y) of each spot, in pixels.
    weights : (n,) array
        Positive.
    pixel_mm : float
        The side of a pixel, in mm.

    Returns
    -------
    clusters : DataFrame
        `x` and `y` in pixels, `radius_mm`, the number of `spots`, their mean weight as `strength`,
        and `evidence`, by which the rows are sorted.
    """
    heaviest = np.argsort(-weights, kind="stable")[:MOST_SPOTS]
    points_mm, weights = points[heaviest] * pixel_mm, weights[heaviest]
    tree = KDTree(points_mm)
    pairs = tree.sparse_distance_matrix(tree, CLUSTER_RADIUS_MM, output_type="ndarray")
    faded = weights[pairs["j"]] * np.exp(-2 * (pairs["v"] / CLUSTER_RADIUS_MM) ** 2)
    evidence = np.bincount(pairs["i"], faded)
    free, rows = np.bincount(pairs["i"]) >= FEWEST_SPOTS, []
    for best in np.argsort(-evidence, kind="stable"):
        if free[best]:
            own = pairs["i"] == best
            members = pairs["j"][own]
            centre = np.average(points_mm[members], axis=0, weights=faded[own])
            radius_mm = np.hypot(*(points_mm[members] - centre).T).max() + 1
            counts = (len(members), weights[members].mean(), evidence[best])
            rows.append((*centre / pixel_mm, radius_mm, *counts))
            free[tree.query_ball_point(points_mm[best], 2 * CLUSTER_RADIUS_MM)] = False
    columns = ["x", "y", "radius_mm", "spots", "strength", "evidence"]
    return pd.DataFrame(np.reshape(rows, (-1, len(columns))), columns=columns)
