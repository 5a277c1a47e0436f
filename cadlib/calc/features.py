"""What tells a calcification from a grain of noise or a knot in a fibre. Notebook 12.

Every contrast is divided by the local noise, and no feature depends on direction, so none changes
with the image's gain and offset, or with the way it faces.
"""

from functools import cache

import numpy as np
import pandas as pd

from cadlib.calc.glare import rival_and_pit
from cadlib.calc.spots import PIXEL_MM, blur, noise_curve
from cadlib.filters import patches

REACH = 9  # pixels each side of a peak
DIRECTIONS = 16
_Y, _X = PIXEL_MM * np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1].reshape(2, -1)


def describe_peaks(
    pixels: np.ndarray,
    grey: np.ndarray,
    noise: np.ndarray,
    strength: np.ndarray,
    area: np.ndarray,
    peaks: np.ndarray,
) -> pd.DataFrame:
    """Feature extraction: describe the neighbourhood of each peak.

    The families are size (the contrast at several scales), curvature (Hessian eigenvalues), ring
    (the drop to a circle round the peak), arm (ridges that leave it), texture, and film (the
    image's noise).

    Parameters
    ----------
    pixels : (rows, columns) array
        The image on the working grid of 0.2 mm pixels, from 0 to 1.
    grey : (rows, columns) array
        The image, blurred by `spots.SURROUND_MM`.
    noise : (rows, columns) array
        From `spots.local_noise`, in grey levels.
    strength : (rows, columns) array
        Contrast in units of noise.
    area : (rows, columns) array of bool
        The search area.
    peaks : (n, 2) array of int
        The (x, y) of each peak.

    Returns
    -------
    features : DataFrame
        One row for each peak, and 46 columns with no units. A name's first word is its family.
    """
    at = peaks[:, 1], peaks[:, 0]
    level, unit = grey[at][:, None], noise[at][:, None]
    around = (patches(pixels, peaks, REACH) - level) / unit
    afar = (patches(grey, peaks, REACH, stride=3) - level) / unit
    nearby = patches(strength, peaks, REACH)
    features = {"size strength": strength[at]}
    features |= _sizes(around) | _curvatures(around) | _rings(around) | _arms(around)
    features |= {f"{name}, long": arm for name, arm in _arms(afar).items()}
    features["texture rival"], features["texture pit"] = rival_and_pit(strength, peaks)
    # arcsinh is linear near zero and logarithmic far from it, so one bright spot cannot dominate.
    features = {name: np.arcsinh(values) for name, values in features.items()}

    features["texture near"] = np.log(np.minimum(nearby, 0) ** 2 @ _ring(1.4) + 0.05)
    busy = np.minimum(np.abs(strength), 3)[::2, ::2]
    for sigma_mm in (1.5, 4):
        features[f"texture {sigma_mm} mm"] = blur(busy, sigma_mm / 2)[at[0] // 2, at[1] // 2]
    grain = pixels - grey - strength * noise  # all that is finer than a spot
    grain_noise = np.interp(grey[at], *noise_curve(grain[area][::7], grey[area][::7]))
    features["film grain"] = np.log(grain_noise / noise[at] + 0.1)
    features["film noise"] = np.log(noise[at] / np.median(noise[area][::5]))
    return pd.DataFrame(features, dtype=np.float32)


def _sizes(around: np.ndarray) -> dict[str, np.ndarray]:
    """The brightness lost at each further blur. Dust loses it first, a lobule last."""
    sigmas = (0.02, 0.12, 0.2, 0.32, 0.5, 0.8)
    blurred = around @ np.column_stack([_disc(sigma) for sigma in sigmas])
    return {f"size {s} mm": loss for s, loss in zip(sigmas[1:], -np.diff(blurred).T, strict=True)}


def _curvatures(around: np.ndarray) -> dict[str, np.ndarray]:
    """The Hessian's eigenvalues: a spot curves down both ways, a fibre only across itself."""
    features = {}
    for sigma in (0.18, 0.3, 0.5):
        u, v, weight = _X / sigma, _Y / sigma, _disc(sigma)
        shapes = np.column_stack([1 - (u**2 + v**2) / 2, (u**2 - v**2) / 2, u * v, u, v])
        kernels = weight[:, None] * (shapes - weight @ shapes)
        mean, stretch, shear, dx, dy = (around @ kernels.astype(np.float32)).T
        features[f"curvature along {sigma} mm"] = mean - np.hypot(stretch, shear)
        features[f"curvature across {sigma} mm"] = mean + np.hypot(stretch, shear)
        features[f"curvature slope {sigma} mm"] = np.hypot(dx, dy)
    return features


def _rings(around: np.ndarray) -> dict[str, np.ndarray]:
    """The drop from the peak to a ring round it. A true spot drops in every direction."""
    features = {}
    top = around @ _disc(0.12)
    for radius in (0.4, 0.65, 1.0, 1.5):
        drops = np.sort(top[:, None] - around @ _compass(radius), axis=1)
        for name, rank in (("least", 0), ("low", 3), ("middle", 8), ("most", 14)):
            features[f"ring {name} {radius} mm"] = drops[:, rank]
    return features


def _arms(around: np.ndarray) -> dict[str, np.ndarray]:
    """Bright ridges that run out from the peak, as along a fibre, a vessel or a scratch."""
    radii = (0.7, 1.0, 1.3, 1.6)
    ridge = sum(_compass(r) - (_compass(r, 0.45) + _compass(r, -0.45)) / 2 for r in radii)
    arms = around @ ridge / len(radii)
    opposite = np.roll(arms, DIRECTIONS // 2, axis=1)
    bent = np.max([np.roll(opposite, turn, axis=1) for turn in (-2, -1, 0, 1, 2)], axis=0)
    return {
        "arm strongest": arms.max(axis=1),
        "arm straight": (arms + opposite).max(axis=1),
        "arm both ways": np.minimum(arms, bent).max(axis=1),
        "arm darkest": arms.min(axis=1),
    }


def _disc(sigma: float, x: float = 0, y: float = 0) -> np.ndarray:
    """Weights for a Gaussian average at (x, y) mm from the peak."""
    weights = np.exp(-((_X - x) ** 2 + (_Y - y) ** 2) / (2 * sigma**2))
    weights[weights < 1e-6] = 0  # numbers near the smallest float are very slow to multiply
    return (weights / weights.sum()).astype(np.float32)


def _ring(radius: float) -> np.ndarray:
    return _compass(radius).mean(axis=1)


@cache
def _compass(radius: float, aside: float = 0) -> np.ndarray:
    """Weights for one sample in each direction, `radius` mm out and `aside` mm to the side."""
    places = (radius + 1j * aside) * np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)
    return np.column_stack([_disc(0.12, place.real, place.imag) for place in places])
