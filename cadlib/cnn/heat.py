"""From the network's output to heat maps, and from a heat map to candidates."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from cadlib.breast import resample
from cadlib.cnn.contrast import PIXEL_MM
from cadlib.cnn.network import CELL, Network

MAP_MM = 1.0  # the side of a heat map's pixels
TOP = 2.0  # a peak's top reaches this far below its summit, in log-odds
WINDOW = 17  # a summit is the highest place in a square this many pixels wide
MOST_PEAKS = 20


def frozen_features(image: np.ndarray, network: Network, scales_mm: Sequence[float]) -> np.ndarray:
    """Describe every place by the 64 values that the network's last layer reads.

    The network reads the image once at each scale, every second time upside down, and the results
    are averaged (test-time augmentation). On larger pixels, it sees larger masses whole.

    Parameters
    ----------
    image : (rows, columns) array
        From `local_contrast`, on pixels of 0.5 mm.
    network : Network
    scales_mm : sequence of float
        The sides of the pixels on which the network reads the image, in mm.

    Returns
    -------
    features : (64, rows // 2, columns // 2) array of float32
        On pixels of 1 mm.
    """
    rows, columns = np.array(image.shape) // 2
    total = np.zeros((1, rows, columns), np.float32)
    for number, scale in enumerate(scales_mm):
        height, width = np.ceil(np.array(image.shape) * PIXEL_MM / scale).astype(int)
        way = (-1) ** number
        cells = network.layer(resample(image, (height, width))[::way], "features")
        down = _enlarging(cells.shape[1], height / CELL, rows)[::way]
        across = _enlarging(cells.shape[2], width / CELL, columns)
        total = total + down @ (cells @ across.T)
    return total / len(scales_mm)


def heat_map(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Apply a linear classifier at every place, which is a 1 x 1 convolution.

    Parameters
    ----------
    features : (64, ...) array
        From `frozen_features`.
    weights : (65,) array
        One for each feature, and then the bias: one of `Network.heads`.

    Returns
    -------
    heat : (...) array
        Log-odds.

    Examples
    --------
    >>> heat_map(np.array([[1.0, 0.0], [1.0, 3.0]]), np.array([2.0, 1.0, -1.0])).tolist()
    [2.0, 2.0]
    """
    return np.tensordot(weights[:-1], features, 1) + weights[-1]


def on_heat_map(mask: np.ndarray) -> np.ndarray:
    """Bring a (rows, columns) mask on pixels of 0.5 mm to the heat maps' pixels of 1 mm."""
    return mask[1::2, 1::2]


def heat_peaks(heat: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Candidate detection: the highest peaks of a heat map inside the breast.

    A summit has no higher place within 8 mm along either axis (non-maximum suppression).
    A peak's top is the part of its hill (its watershed basin) within `TOP` of the summit. The
    candidate lies at the centroid of the top, which is steadier than the summit of a broad hill.

    Parameters
    ----------
    heat : (rows, columns) array
        Log-odds, on pixels of 1 mm.
    mask : (rows, columns) array of bool
        The breast.

    Returns
    -------
    peaks : (n, 5) array
        Highest first, at most `MOST_PEAKS`. Each row holds the x and y of the centroid, a radius
        in mm, and the x and y of the summit. The radius is twice that of the top, because the
        network was taught only the middle of each mass.
    """
    highest = ndimage.maximum_filter(np.where(mask, heat, -np.inf), WINDOW)
    summits = np.argwhere((heat == highest) & mask)
    summits = summits[np.argsort(-heat[tuple(summits.T)], kind="stable")]
    numbers, seeds = np.arange(len(summits)) + 1, np.zeros(heat.shape, int)
    seeds[tuple(summits.T)] = numbers
    hills = watershed(-heat, seeds, connectivity=2, mask=mask)
    feet = np.concatenate([[np.inf], heat[tuple(summits.T)] - TOP])  # the air is hill 0
    above = (heat - feet[hills]).clip(0)
    kept = numbers[:MOST_PEAKS]
    centroids = np.reshape(ndimage.center_of_mass(above, hills, kept), (-1, 2))
    radii = 2 * MAP_MM * np.sqrt(ndimage.sum_labels(above > 0, hills, kept) / np.pi)
    return np.column_stack([centroids[:, ::-1], radii, summits[:MOST_PEAKS, ::-1]])


def _enlarging(cells: int, extent: float, pixels: int) -> np.ndarray:
    """The (pixels, cells) matrix that does what `resample` does along one axis."""
    return resample(np.eye(cells), (pixels, cells), (extent, cells))
