"""Edge histogram descriptors, EHD (§2.3, Eq. 7). Taught in notebook 05."""

import numpy as np

from cadlib.gcd.gabor import ANGLES, EDGES, GABOR_BANDS, gabor_bank
from cadlib.gcd.spectrum import Spectrum

EHD_COLUMNS = [f"band{m + 1}_{edge}" for m in range(len(GABOR_BANDS)) for edge in EDGES]


def edge_histograms(winners: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """Count the share of each segment's pixels that each orientation wins, band by band (Eq. 7).

    This is a histogram of oriented edges, a texture feature.

    Parameters
    ----------
    winners : (bands, pixels) array of int
        The orientation with the largest response, from 0 to 3.
    owners : (pixels,) array of int
        The segment of each pixel, from 1 to `count`.
    count : int
        The number of segments.

    Returns
    -------
    ehd : (count, 4 * bands) array
        The four shares of a band add up to 1.

    Examples
    --------
    >>> edge_histograms(np.array([[0, 0, 0, 2]]), np.array([1, 1, 1, 1]), count=1)
    array([[0.75, 0.  , 0.25, 0.  ]])
    """
    bins = (owners - 1) * len(ANGLES) + winners
    wins = [np.bincount(band, minlength=count * len(ANGLES)) for band in bins]
    areas = np.bincount(owners - 1, minlength=count)
    return np.hstack([band.reshape(count, len(ANGLES)) for band in wins]) / areas[:, None]


def describe_segments(spectrum: Spectrum, segments: np.ndarray, response: str) -> np.ndarray:
    """Compute the edge histogram descriptor of each segment (feature extraction).

    The Gabor images are computed only on the rows and columns that cross a segment.

    Parameters
    ----------
    spectrum : Spectrum
    segments : (rows, columns) array of int
        0 outside, then 1, 2, and so on. It covers the spectrum's image, perhaps on a coarser grid.
    response : str
        A key of `gabor.RESPONSES`.

    Returns
    -------
    ehd : (segments, 20) array
        In the order of `EHD_COLUMNS`.
    """
    rows, columns = (np.flatnonzero(segments.any(axis=axis)) for axis in (1, 0))
    owners = segments[np.ix_(rows, columns)]
    images = gabor_bank(spectrum.on_grid(segments.shape).at(rows, columns), response)
    inside = np.flatnonzero(owners)
    winners = images.reshape(*images.shape[:2], owners.size).take(inside, axis=2).argmax(axis=1)
    return edge_histograms(winners, owners.take(inside), segments.max())


def mirror_descriptors(ehd: np.ndarray) -> np.ndarray:
    """Describe the same segments as seen in a mirror: rising and falling edges change places.

    Parameters
    ----------
    ehd : (segments, 20) array

    Returns
    -------
    mirrored : (segments, 20) array
    """
    return ehd.reshape(-1, len(ANGLES))[:, [0, 3, 2, 1]].reshape(ehd.shape)
