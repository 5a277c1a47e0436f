"""The four features of every pixel (§3.2). Taught in notebook 08.

Each function takes a film on 0.2 mm pixels. Those with a `where` mask return one value for each of
its pixels, in the order of `image[where]`, which spares the work of describing all the others.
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
    """x2: (top - median) / (median - minimum + floor) in 9 x 9 at a local maximum, 0 elsewhere.

    The top of the bright tail is the "peak" itself, or the brightest pixel of its "window".
    `floor` keeps the ratio finite where the dark tail has no length.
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
    """x3: the image rebuilt from its wavelet details alone (§3.2.1).

    That equals the image less its rebuilt approximation, which needs no detail band at all.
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
    """x4, Eq. 9: the sum of a pixel's absolute differences from its eight neighbours."""
    around = patches(image, points_of(where), 1)
    return np.abs(around - around[:, 4:5]).sum(axis=1)


def feature_vectors(image: np.ndarray, where: np.ndarray, tail: str = "peak") -> np.ndarray:
    """One row (x1, x2, x3, x4) for each chosen pixel. Greys run from 0 to 1."""
    return np.column_stack([_feature(image, where, name, tail) for name in FEATURES])


def feature_image(image: np.ndarray, name: str, tail: str = "peak") -> np.ndarray:
    """One of the paper's four registered images (its Fig. 3), by its name in `FEATURES`."""
    check_choice("name", name, FEATURES)
    return _feature(image, np.ones(image.shape, bool), name, tail).reshape(image.shape)


def _feature(image: np.ndarray, where: np.ndarray, name: str, tail: str) -> np.ndarray:
    if name == "tail ratio":
        return tail_ratio(image, where, tail)
    if name == "discontinuity":
        return point_discontinuity(image, where)
    return (wavelet_highpass(image) if name == "high-pass" else image)[where]
