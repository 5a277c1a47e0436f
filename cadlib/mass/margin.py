"""Segmentation: trace each candidate's margin, and describe it. Taught in notebook 11."""

import numpy as np
from scipy import ndimage as ndi

from cadlib.mass import rays as ray
from cadlib.mass.rays import ANGLES, STEPS, Features, round_the_clock


def best_path(reward: np.ndarray, turn_cost: float = 0.15) -> np.ndarray:
    """Find the contour with the greatest total reward, by dynamic programming.

    The contour moves at most one step from one ray to the next. The search goes round twice and
    keeps the middle lap, so that the ends meet.

    Parameters
    ----------
    reward : (n, angles, steps) array
    turn_cost : float
        What each move inwards or outwards costs.

    Returns
    -------
    path : (n, angles) array of int
        The step that is chosen on each ray.
    """
    count, angles, steps = reward.shape
    laps = np.arange(-angles // 2, angles + angles // 2) % angles
    total, moves = np.zeros((count, steps)), []
    options = np.full((3, count, steps), -np.inf)
    for angle in laps:
        options[0, :, 1:], options[2, :, :-1] = total[:, :-1] - turn_cost, total[:, 1:] - turn_cost
        options[1] = total
        moves.append(options.argmax(axis=0) - 1)
        total = options.max(axis=0) + reward[:, angle]
    path = [total.argmax(axis=1)]
    for move in moves[:0:-1]:
        path.append(path[-1] + move[np.arange(count), path[-1]])
    return np.array(path[::-1])[angles // 2 : -angles // 2].T


def trace_margins(rays: np.ndarray, radii_mm: np.ndarray) -> np.ndarray:
    """Segment each candidate, along the contour on which the tissue darkens fastest.

    Parameters
    ----------
    rays : (n, 32, 24) array
        From `rays.unroll`.
    radii_mm : (n,) array
        Each candidate's radius, in mm.

    Returns
    -------
    margins_mm : (n, 32) array
        The distance from the centre to the margin on each ray, in mm.
    """
    inward = ray.slopes(rays)[0][:, :, 3:18]
    typical = np.abs(inward).mean(axis=(1, 2), keepdims=True) + 1e-6
    reward = np.tanh(inward / typical / 3) * 3
    reach = STEPS[3 + best_path(reward)] * radii_mm[:, None]
    return ndi.gaussian_filter1d(reach, 0.8, axis=1, mode="wrap")


def outlines(centres: np.ndarray, margins_mm: np.ndarray) -> np.ndarray:
    """Turn margins into polygons.

    Parameters
    ----------
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    margins_mm : (n, 32) array
        From `margin.trace_margins`.

    Returns
    -------
    outlines : (n, 32, 2) array
        The (x, y) of each corner, in working pixels.
    """
    return np.concatenate(ray.ray_points(centres, margins_mm[:, :, None])[::-1], axis=2)


def margin_features(tissue: np.ndarray, centres: np.ndarray, margins_mm: np.ndarray) -> Features:
    """Measure the margin's shape and sharpness, and the texture on both sides of it.

    Parameters
    ----------
    tissue : (3, rows, columns) array
        The layers from `tissue.normalise`, finest first.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    margins_mm : (n, 32) array
        From `margin.trace_margins`.

    Returns
    -------
    features : dict of str to (n,) array
        The families "margin" and "texture". Shape is measured by Fourier descriptors.
    """
    reach = margins_mm[:, :, None]
    size = np.sqrt((margins_mm**2).mean(axis=1))
    waves = np.abs(np.fft.rfft(margins_mm / size[:, None], axis=1)) / len(ANGLES)
    features = {"margin: size": np.log(size), "margin: off centre": waves[:, 1]}
    features |= {"margin: oval": waves[:, 2], "margin: lobes": waves[:, 3:7].sum(axis=1)}

    smooth, middle, broad = tissue
    across = ray.sample(smooth, ray.ray_points(centres, reach + np.array([-3, -1, 1, 3, 6])))
    inside = ray.ray_points(centres, reach * np.sqrt(np.linspace(0.03, 0.7, 6)))
    outside = ray.ray_points(centres, reach + np.linspace(2, 12, 6))
    within, without = ray.nearest(smooth, inside), ray.nearest(smooth, outside)
    step = within.mean(axis=(1, 2)) - without.mean(axis=(1, 2))
    height = np.maximum(step, 0) + 0.5
    sharp, wide = across[:, :, 1] - across[:, :, 2], across[:, :, 0] - across[:, :, 3]
    features |= round_the_clock("margin: sharp", sharp) | round_the_clock("margin: wide", wide)
    features["margin: step"] = step
    features["margin: sharpness"] = sharp.mean(axis=1) / height
    features["margin: evenness"] = wide.mean(axis=1) / (wide.std(axis=1) + 0.1)
    features["margin: level"] = across[:, :, 1:3].mean(axis=2).std(axis=1) / height
    features["margin: halo"] = (across[:, :, 3] - across[:, :, 4]).mean(axis=1) / height
    features["texture: mottle inside"] = within.std(axis=(1, 2)) / height
    features["texture: mottle outside"] = without.std(axis=(1, 2)) / height
    for name, band in {"fine": smooth - middle, "coarse": middle - broad}.items():
        a, b = ray.nearest(band, inside), ray.nearest(band, outside)
        rough_in, rough_out = (v.std(axis=(1, 2)) + 0.02 for v in (a, b))
        features[f"texture: {name} inside"] = np.log(rough_in)
        features[f"texture: {name} outside"] = np.log(rough_out)
        features[f"texture: {name} ratio"] = np.log(rough_in / rough_out)
        features[f"texture: step over {name} inside"] = np.log(height / rough_in)
        features[f"texture: step over {name} outside"] = np.log(height / rough_out)
        features[f"texture: {name} holes"] = (a < 0).mean(axis=(1, 2))
        features[f"texture: {name} speck"] = np.log(np.abs(a).max(axis=(1, 2)) / height + 0.01)
    return features


def gradient_features(tissue: np.ndarray, centres: np.ndarray, margins_mm: np.ndarray) -> Features:
    """Measure the directions of the gradients inside, on and outside the margin.

    Each gradient counts by its size. The feature "inward" is the radial gradient index: the mean
    radial part of the gradient, divided by its mean size.

    Parameters
    ----------
    tissue : (3, rows, columns) array
        The layers from `tissue.normalise`, finest first.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    margins_mm : (n, 32) array
        From `margin.trace_margins`.

    Returns
    -------
    features : dict of str to (n,) array
        The family "gradient", at a fine and a coarse scale.
    """
    reach = margins_mm[:, :, None]
    zones = {
        "inside": reach * np.linspace(0.3, 0.8, 5),
        "edge": reach + np.linspace(-1, 1, 3),
        "outside": reach + np.linspace(2, 8, 6),
    }
    features = {}
    for scale, smooth in zip(("fine", "coarse"), tissue, strict=False):
        down, right = np.gradient(smooth)
        field = right + 1j * down
        for zone, distance in zones.items():
            points = ray.ray_points(centres, distance)
            uphill = ray.nearest(field, points)
            uphill = np.where(points[1] < 0, -uphill.conj(), uphill)  # mirrored in the chest wall
            turned = -uphill * np.exp(-1j * ANGLES)[:, None]  # the real part points at the centre
            steepness = np.abs(uphill) + 1e-3
            usual, name = steepness.mean(axis=(1, 2)), f"gradient: {scale} {zone}"
            features[f"{name} steepness"] = np.log(usual)
            features[f"{name} inward"] = turned.real.mean(axis=(1, 2)) / usual
            features[f"{name} sideways"] = np.abs(turned.imag).mean(axis=(1, 2)) / usual
            features[f"{name} parallel"] = np.abs((uphill**2 / steepness).mean(axis=(1, 2))) / usual
            features[f"{name} spread"] = steepness.std(axis=(1, 2)) / usual
    return features
