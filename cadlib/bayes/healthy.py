"""Where the examples of healthy tissue come from (§3.3). Taught in notebook 09."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from cadlib.bayes.synthesis import random_square
from cadlib.frame import Frame
from cadlib.gcd.fuzzy import FuzzyCMeans

PAPER_PIXELS = 4300


def random_regions(
    tissue: np.ndarray, count: int = 2, pixels: int = PAPER_PIXELS, seed: int | None = 0
) -> np.ndarray:
    """Choose separate squares of tissue at random, as the paper's healthy regions.

    Parameters
    ----------
    tissue : (rows, columns) array of bool
        Where to choose from.
    count : int
        The number of squares.
    pixels : int
        Their total area, roughly.
    seed : int or None

    Returns
    -------
    regions : (rows, columns) array of bool
    """
    # Its own stream, so that with one seed the squares do not fall on the synthetic cluster.
    rng = np.random.default_rng(seed).spawn(1)[0]
    side = max(1, round((pixels / count) ** 0.5))
    regions = np.zeros(tissue.shape, bool)
    for _ in range(count):
        if (free := tissue & ~regions).any():
            regions[random_square(free, side, rng)] = True
    return regions & tissue


def marked_regions(boxes: ArrayLike, frame: Frame) -> np.ndarray:
    """Turn the user's boxes into a mask of healthy regions.

    Parameters
    ----------
    boxes : (n, 4) array_like
        (x0, y0, x1, y1) in the file's pixels.
    frame : Frame
        That of the working images.

    Returns
    -------
    regions : array of bool, of shape `frame.shape`
    """
    regions = np.zeros(frame.shape, bool)
    for box in np.reshape(boxes, (-1, 2, 2)):
        corners = np.rint(np.sort(frame.from_file(box), axis=0)) + [[0], [1]]
        (left, top), (right, bottom) = corners.clip(0, frame.shape[::-1]).astype(int)
        regions[top:bottom, left:right] = True
    return regions


def without_outliers(samples: np.ndarray) -> np.ndarray:
    """Drop the feature vectors in which some feature is over twice its 99th percentile.

    Dust, a dead pixel or a real calcification among the healthy samples would widen their class,
    and so make the detector less sensitive all over the image.

    Parameters
    ----------
    samples : (samples, features) array

    Returns
    -------
    kept : (fewer samples, features) array
    """
    size = np.abs(samples)
    return samples[(size <= 2 * np.quantile(size, 0.99, axis=0)).all(axis=1)]


def glandular_tissue(image: np.ndarray, tissue: np.ndarray) -> np.ndarray:
    """Segment the fibroglandular tissue by fuzzy C-means (§5).

    It is the brightest of three clusters of the local grey level. The others are the rim and fat.

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    tissue : (rows, columns) array of bool
        Leave out the pectoral muscle, which is as bright.

    Returns
    -------
    gland : (rows, columns) array of bool
    """
    smooth = ndimage.uniform_filter(image, 9)
    greys = smooth[tissue]
    sample = greys[:: max(1, len(greys) // 2000), None]
    start = np.quantile(sample, [0.1, 0.5, 0.9])
    centres = np.sort(FuzzyCMeans(3, init=start).fit(sample).cluster_centers_.ravel())
    # In one dimension, the largest membership changes hands half-way between two centres.
    return tissue & (smooth >= centres[1:].mean() - 1e-6)
