"""Measure each candidate again, on other versions of its image. Taught in notebook 11."""

import numpy as np

from cadlib.mass import margin, spicules
from cadlib.mass import rays as ray
from cadlib.mass.rays import Features, round_the_clock


def detail_features(
    sharper: np.ndarray, centres: np.ndarray, radii_mm: np.ndarray, margins_mm: np.ndarray
) -> Features:
    """Measure the finest features of the margin and the spicules again, with half the blur.

    Parameters
    ----------
    sharper : (3, rows, columns) array
        From `tissue.sharper`.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    radii_mm : (n,) array
        Each candidate's radius, in mm.
    margins_mm : (n, 32) array
        From `margin.trace_margins`.

    Returns
    -------
    features : dict of str to (n,) array
        The family "detail".
    """
    features = margin.margin_features(sharper, centres, margins_mm)
    features |= margin.gradient_features(sharper[:1], centres, margins_mm)
    features |= spicules.star_features(spicules.ridge_fields(sharper[:1]), centres, radii_mm)
    return {
        f"detail: {name.replace(':', '')}": values
        for name, values in features.items()
        if "fine" in name or "sharp" in name
    }


def plain_features(plain: np.ndarray, centres: np.ndarray, radii_mm: np.ndarray) -> Features:
    """Measure contrast and convergence before any equalisation, which can create a false blob.

    Parameters
    ----------
    plain : (3, rows, columns) array
        From `tissue.plain`.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    radii_mm : (n,) array
        Each candidate's radius, in mm.

    Returns
    -------
    features : dict of str to (n,) array
        The family "plain".
    """
    rays = ray.unroll(plain, centres, radii_mm)
    drop = rays[:, :, :4].mean(axis=(1, 2))[:, None] - rays[:, :, 10:14].mean(axis=2)
    cosine = ray.slopes(rays)[1][:, :, 4:12].mean(axis=2)
    return round_the_clock("plain: contrast", drop) | round_the_clock("plain: convergence", cosine)
