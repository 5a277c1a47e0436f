"""The four features of every pixel (§3.2). Taught in notebook 08.

The functions with a `where` mask return one value for each of its pixels, in the order of
`image[where]`, which spares the work of describing all the others.
"""

import numpy as np
import pywt

from cadlib.filters import local_maxima, patches, points_of
from cadlib.parameters import check_choice

FEATURES = ("grey level", "tail ratio", "high-pass", "discontinuity")
TAILS = ("peak", "window")
RANK_WINDOW = 9
GREY_STEP = 1 / 255


def tail_ratio(
    image: np.ndarray, where: np.ndarray, tail: str = "peak", floor: float = GREY_STEP
) -> np.ndarray:
    """Compute x2: (top - median) / (median - minimum + floor), in 9 x 9 pixels.

    It measures how skewed the local histogram is towards bright values.

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    where : (rows, columns) array of bool
        The n pixels to describe.
    tail : {"peak", "window"}
        The top of the bright tail is the peak itself, or the brightest pixel of its window.
    floor : float
        Keeps the ratio finite where the dark tail has no length.

    Returns
    -------
    ratio : (n,) array of float32
        It is 0 at each pixel that is not a local maximum.
    """
    peaks = where & local_maxima(image)
    ranked = patches(image, points_of(peaks), RANK_WINDOW // 2, border="symmetric")
    ranked.sort(axis=1)
    darkest, median = ranked[:, 0], ranked[:, RANK_WINDOW**2 // 2]
    top = image[peaks] if tail == "peak" else ranked[:, -1]
    ratio = np.zeros(np.count_nonzero(where), np.float32)
    ratio[peaks[where]] = (top - median) / (median - darkest + floor)
    return ratio


def wavelet_highpass(image: np.ndarray, wavelet: str = "db4", levels: int = 2) -> np.ndarray:
    """Compute x3: the image rebuilt from its wavelet details alone (§3.2.1).

    That equals the image less its rebuilt approximation, which needs no detail band at all.

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    wavelet : str
        A name that PyWavelets knows.
    levels : int
        The depth of the transform.

    Returns
    -------
    highpass : (rows, columns) array
    """
    smooth, lengths = image, []
    for axis in (1, 0):
        for _ in range(levels):
            lengths.append((axis, smooth.shape[axis]))
            smooth = pywt.dwt(smooth, wavelet, axis=axis)[0]
    for axis, length in reversed(lengths):
        smooth = pywt.idwt(smooth, None, wavelet, axis=axis)
        smooth = smooth[:, :length] if axis else smooth[:length]
    return image - smooth


def point_discontinuity(image: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Compute x4: the sum of a pixel's absolute differences from its eight neighbours (Eq. 9).

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    where : (rows, columns) array of bool
        The n pixels to describe.

    Returns
    -------
    discontinuity : (n,) array
    """
    around = patches(image, points_of(where), 1)
    return np.abs(around - around[:, 4:5]).sum(axis=1)


def feature_vectors(image: np.ndarray, where: np.ndarray, tail: str = "peak") -> np.ndarray:
    """Compute the four features of some pixels (feature extraction).

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    where : (rows, columns) array of bool
        The n pixels to describe.
    tail : {"peak", "window"}
        The top of the bright tail is the peak itself, or the brightest pixel of its window.

    Returns
    -------
    vectors : (n, 4) array
        In the order of `FEATURES`.
    """
    return np.column_stack([_feature(image, where, name, tail) for name in FEATURES])


def feature_image(image: np.ndarray, name: str, tail: str = "peak") -> np.ndarray:
    """Compute one feature at every pixel: one of the four images of the paper's Fig. 3.

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    name : str
        One of `FEATURES`.
    tail : {"peak", "window"}
        The top of the bright tail is the peak itself, or the brightest pixel of its window.

    Returns
    -------
    feature : (rows, columns) array
    """
    check_choice("name", name, FEATURES)
    return _feature(image, np.ones(image.shape, bool), name, tail).reshape(image.shape)


def _feature(image: np.ndarray, where: np.ndarray, name: str, tail: str) -> np.ndarray:
    if name == "tail ratio":
        return tail_ratio(image, where, tail)
    if name == "discontinuity":
        return point_discontinuity(image, where)
    return (wavelet_highpass(image) if name == "high-pass" else image)[where]
