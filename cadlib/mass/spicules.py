"""Spiculation: fine lines that radiate from a place. Taught in notebook 11."""

from functools import lru_cache

import numpy as np
from scipy import fft

from cadlib.mass import rays as ray
from cadlib.mass.rays import Features
from cadlib.mass.tissue import blur, hessian

_ANGLES = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_BANDS_MM = {"rim": (-2, 3), "near": (3, 10), "far": (10, 22)}  # from the candidate's radius
STAR_RINGS_MM = ((3, 10), (6, 18), (12, 30))
_REACH = STAR_RINGS_MM[-1][1]
Fields = dict[str, np.ndarray]


def line_field(smooth: np.ndarray) -> np.ndarray:
    """Estimate the orientation of the bright line through each pixel, from the Hessian.

    Dark lines are left out, because the one between two spicules would count as a line across them.

    Parameters
    ----------
    smooth : (rows, columns) array
        One layer of tissue.

    Returns
    -------
    field : (rows, columns) array of complex
        The angle is twice the line's direction. The size is its clarity, from 0 to 1.
    """
    mean, part = hessian(smooth)
    strength = np.abs(part)
    usual = blur(strength[::4, ::4], 6, pixel_mm=2).repeat(4, 0).repeat(4, 1)
    return (mean < 0) * part / (strength + usual[: len(part), : part.shape[1]] + 1e-4)


def ridge_fields(tissue: np.ndarray) -> Fields:
    """Find the `line_field` of each of the first two layers of tissue.

    Parameters
    ----------
    tissue : (3, rows, columns) array
        The layers from `tissue.normalise`, finest first.

    Returns
    -------
    fields : dict of str to (rows, columns) array of complex
        The keys are "fine" and "coarse".
    """
    return dict(zip(("fine", "coarse"), map(line_field, tissue), strict=False))


def star_maps(field: np.ndarray) -> np.ndarray:
    """Detect stellate patterns: how far the lines round each place point at it.

    A line of direction θ, at distance r and bearing φ from a place, votes cos 2(θ - φ) / r for it.
    That is the real part of the field times exp(-2iφ) / r, so the sum over a ring is one
    convolution.

    Parameters
    ----------
    field : (rows, columns) array of complex
        From `line_field`.

    Returns
    -------
    votes : (3, rows / 2, columns / 2) array
        The mean vote of each of `STAR_RINGS_MM`, from -1 to 1, on 1 mm pixels.
    """
    rows, columns = np.array(field.shape) // 2
    coarse = np.mean([field[a::2, b::2][:rows, :columns] for a, b in np.ndindex(2, 2)], axis=0)
    behind = np.fliplr(coarse[:, 1 : _REACH + 1]).conj()  # mirrored in the chest wall
    coarse = np.hstack([behind, coarse])
    shape = tuple(-(-(side + _REACH) // 32) * 32 for side in coarse.shape)
    votes = fft.ifft2(fft.fft2(coarse, shape) * _star_filters(shape)).real
    return votes[:, :rows, behind.shape[1] : coarse.shape[1]]


@lru_cache(32)
def _star_filters(shape: tuple[int, int]) -> np.ndarray:
    y, x = (fft.fftfreq(side, 1 / side) for side in shape)
    offset = x + 1j * y[:, None]
    distance = np.maximum(np.abs(offset), 1)
    rings = np.array([((distance > a) & (distance < b)) / distance for a, b in STAR_RINGS_MM])
    spokes = (offset.conj() / distance) ** 2 * rings / rings.sum(axis=(1, 2), keepdims=True)
    return fft.fft2(spokes.astype(np.complex64))


def star_features(fields: Fields, centres: np.ndarray, radii_mm: np.ndarray) -> Features:
    """Read `star_maps` near each candidate, since spicules need not meet at its brightest point.

    Parameters
    ----------
    fields : dict of str to complex array
        From `ridge_fields`.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    radii_mm : (n,) array
        Each candidate's radius, in mm.

    Returns
    -------
    features : dict of str to (n,) array
        Part of the family "spicules".
    """
    features = {}
    points = ray.ray_points(centres / 2, radii_mm[:, None, None] * np.array([0.1, 0.3, 0.6]) / 2)
    for scale, field in fields.items():
        for (_, reach), votes in zip(STAR_RINGS_MM, 10 * star_maps(field), strict=True):
            near, name = ray.nearest(votes, points), f"spicules: {scale} star {reach}"
            best = near.max(axis=(1, 2))
            features[f"{name} best"] = best
            features[f"{name} centre"] = near[:, :, 0].mean(axis=1)
            features[f"{name} lead"] = best - np.quantile(votes[::2, ::2], 0.98)
    return features


def spicule_features(fields: Fields, centres: np.ndarray, radii_mm: np.ndarray) -> Features:
    """Measure how far the lines round each candidate point at it, on all sides and not only two.

    Parameters
    ----------
    fields : dict of str to complex array
        From `ridge_fields`.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    radii_mm : (n,) array
        Each candidate's radius, in mm.

    Returns
    -------
    features : dict of str to (n,) array
        Part of the family "spicules": means of cos 2(θ - φ), as in `star_maps`, in three bands.
    """
    features = {}
    spoke = np.exp(-2j * _ANGLES).astype(np.complex64)[:, None]
    for band, (start, end) in _BANDS_MM.items():
        distance = radii_mm[:, None, None] + np.linspace(start, end, 7)
        points = ray.ray_points(centres, distance, _ANGLES)
        for scale, field in fields.items():
            lines = ray.nearest(field, points)
            lines = np.where(points[1] < 0, lines.conj(), lines)  # mirrored in the chest wall
            radial = (lines * spoke).real  # 1 along a spoke, -1 across it
            per_ray = radial.mean(axis=2)
            sectors = np.sort(per_ray.reshape(len(centres), 8, 8).mean(axis=2), axis=1)
            name = f"spicules: {scale} {band}"
            features[f"{name} mean"] = per_ray.mean(axis=1)
            features[f"{name} worst"] = sectors[:, :3].mean(axis=1)
            features[f"{name} best"] = sectors[:, -3:].mean(axis=1)
            features[f"{name} spokes"] = (np.maximum(per_ray, 0) ** 2).mean(axis=1)
            features[f"{name} parallel"] = np.abs(lines.mean(axis=(1, 2)))
    return features
