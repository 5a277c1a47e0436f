"""Features from rays that run outwards from each candidate. Taught in notebook 11.

A mass is brighter than its surroundings in every direction; normal tissue, in only some. So most
features here are low quantiles over the angle. Arrays are (candidate, angle, step outwards).
"""

import numpy as np
from scipy import ndimage as ndi

from cadlib.mass.tissue import PIXEL_MM

ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
STEPS = (np.arange(24) + 0.5) / 8  # in radii of the candidate
RINGS = {"core": (0, 4), "inner": (4, 7), "edge": (7, 10), "near": (10, 14), "mid": (14, 19)}
RINGS["far"] = (19, 24)
Features = dict[str, np.ndarray]


def ray_points(centres: np.ndarray, distance_mm: np.ndarray, angles: np.ndarray = ANGLES) -> tuple:
    """Convert polar coordinates round each candidate to positions in the image.

    Parameters
    ----------
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    distance_mm : array that broadcasts to (n, angles, steps)
        The distances from the centre, in mm.
    angles : (angles,) array
        In radians, clockwise from the direction of x.

    Returns
    -------
    rows, columns : (n, angles, steps) arrays
        In working pixels.
    """
    reach = (distance_mm / PIXEL_MM).astype(np.float32)
    x, y = centres.T.astype(np.float32)[:, :, None, None]
    turn = angles.astype(np.float32)[:, None]
    return y + reach * np.sin(turn), x + reach * np.cos(turn)


def sample(image: np.ndarray, points: tuple) -> np.ndarray:
    """Read an image between its pixels, by linear interpolation. Its borders are mirrored.

    Parameters
    ----------
    image : (rows, columns) array
    points : tuple of two arrays of one shape
        Rows and columns, as from `ray_points`.

    Returns
    -------
    values : array, shaped like each of `points`
    """
    return ndi.map_coordinates(image, points, order=1, mode="mirror")


def nearest(image: np.ndarray, points: tuple) -> np.ndarray:
    """Read the nearest pixel to each point, which is quicker than `sample`.

    Parameters
    ----------
    image : (rows, columns) array
    points : tuple of two arrays of one shape
        Rows and columns, as from `ray_points`.

    Returns
    -------
    values : array, shaped like each of `points`
    """
    rows, columns = (np.rint(np.abs(p)).astype(np.intp) for p in points)
    return image.take(np.ravel_multi_index((rows, columns), image.shape, mode="clip"))


def unroll(tissue: np.ndarray, centres: np.ndarray, radii_mm: np.ndarray) -> np.ndarray:
    """Take the polar transform round each candidate, out to three radii.

    Larger candidates are read from smoother layers.

    Parameters
    ----------
    tissue : (3, rows, columns) array
        The layers from `tissue.normalise`, finest first.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    radii_mm : (n,) array
        Each candidate's radius, in mm.

    Returns
    -------
    rays : (n, 32, 24) array
        The tissue at each of `ANGLES` and `STEPS`.
    """
    rays = np.zeros((len(centres), len(ANGLES), len(STEPS)), np.float32)
    level = np.log2(np.clip(radii_mm / 5, 1, 4))
    for step, layer in enumerate(tissue):
        share = np.maximum(1 - np.abs(level - step), 0)
        used = share > 0
        points = ray_points(centres[used], radii_mm[used, None, None] * STEPS)
        rays[used] += share[used, None, None] * sample(layer, points)
    return rays


def slopes(rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Measure the radial gradient, and the gradient convergence of the iris filter.

    Parameters
    ----------
    rays : (n, 32, 24) array
        From `rays.unroll`.

    Returns
    -------
    inward : (n, 32, 24) array
        How steeply the tissue brightens towards the centre, in units of texture per radius.
    cosine : (n, 32, 24) array
        The cosine of the angle between the gradient and the direction to the centre. It is 1 where
        the gradient points at the centre, at any contrast.
    """
    inward = -np.gradient(rays, axis=2) * 8
    sideways = (np.roll(rays, -1, 1) - np.roll(rays, 1, 1)) / (2 * ANGLES[1] * STEPS)
    return inward, inward / (np.hypot(inward, sideways) + 1e-3)


def round_the_clock(name: str, values: np.ndarray) -> Features:
    """Summarise one value for each angle, in a way that does not depend on direction.

    Parameters
    ----------
    name : str
        The start of each feature's name.
    values : (n, angles) array

    Returns
    -------
    features : dict of str to (n,) array
        The mean; the mean of the lowest eighth (worst); that of the rest of the lower half (low);
        and the standard deviation (spread).
    """
    ordered, count = np.sort(values, axis=1), values.shape[1]
    return {
        f"{name} mean": values.mean(axis=1),
        f"{name} worst": ordered[:, : count // 8].mean(axis=1),
        f"{name} low": ordered[:, count // 8 : count // 2].mean(axis=1),
        f"{name} spread": values.std(axis=1),
    }


def contrast_features(rays: np.ndarray) -> Features:
    """Measure how much brighter the core is than each of `RINGS`, and how evenly.

    Parameters
    ----------
    rays : (n, 32, 24) array
        From `rays.unroll`.

    Returns
    -------
    features : dict of str to (n,) array
        The family "contrast", in units of texture or as ratios.
    """
    core = rays[:, :, :4].mean(axis=(1, 2))[:, None]
    drops = {name: core - rays[:, :, a:b].mean(axis=2) for name, (a, b) in RINGS.items()}
    height = np.maximum(np.median(drops["near"], axis=1), 0)[:, None] + 0.5
    features: Features = {}
    for name in list(RINGS)[1:]:
        features |= round_the_clock(f"contrast: {name}", drops[name])
        tilt, stretch = np.abs(np.fft.rfft(drops[name] / height, axis=1))[:, 1:3].T / len(ANGLES)
        features[f"contrast: {name} tilt"] = tilt
        features[f"contrast: {name} stretch"] = stretch
        features[f"contrast: {name} share"] = (drops[name] / height).mean(axis=1)
    features |= round_the_clock("contrast: valley", core - rays[:, :, 4:16].min(axis=2))
    around = rays[:, :, 11:].reshape(len(rays), len(ANGLES) * 13)
    features["contrast: over clutter"] = (core[:, 0] - around.mean(1)) / (around.std(1) + 0.1)
    features["contrast: outshone"] = (around > core - height / 3).mean(axis=1)
    return features


def convergence_features(rays: np.ndarray) -> Features:
    """Measure gradient convergence (the iris filter), in each ring and each ray's best part.

    Parameters
    ----------
    rays : (n, 32, 24) array
        From `rays.unroll`.

    Returns
    -------
    features : dict of str to (n,) array
        The family "convergence": summaries of the cosines from `slopes`.
    """
    cosine = slopes(rays)[1]
    features: Features = {}
    for name, (a, b) in list(RINGS.items())[:5]:
        features |= round_the_clock(f"convergence: {name}", cosine[:, :, a:b].mean(axis=2))
    iris = (np.cumsum(cosine, axis=2) / np.arange(1, len(STEPS) + 1))[:, :, 5:].max(axis=2)
    band = ndi.uniform_filter1d(cosine, 5, axis=2)[:, :, 4:16].max(axis=2)
    features |= round_the_clock("convergence: iris", iris)
    return features | round_the_clock("convergence: band", band)
