"""Changing the size of pixels and the number of grey levels. Taught in notebook 02."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from cadlib.parameters import check_count


def resample(
    pixels: np.ndarray, shape: tuple[int, int], extent: tuple[float, float] | None = None
) -> np.ndarray:
    """Resample: area averages along an axis that shrinks, cubic along one that grows.

    Parameters
    ----------
    pixels : (rows, columns) array
    shape : (int, int)
        The new rows and columns.
    extent : (float, float), optional
        The height and width that the result covers, in old pixels from the top-left corner. It need
        not be whole. By default, all of `pixels`.

    Returns
    -------
    resampled : array of float32, of shape `shape`

    Examples
    --------
    >>> resample(np.array([[0, 2, 4, 6], [0, 2, 4, 6]]), (1, 2)).tolist()
    [[1.0, 5.0]]
    """
    height, width = extent or pixels.shape
    if all(abs(old - new) < 1e-6 for old, new in zip((height, width), shape, strict=True)):
        result = np.array(pixels[: shape[0], : shape[1]], np.float32, order="C")
        if result.shape == tuple(shape):
            return result
    result = np.ascontiguousarray(pixels[: int(height) + 2, : int(width) + 2], np.float32)
    down = _weights(result.shape[0], height, shape[0])
    across = _weights(result.shape[1], width, shape[1])
    if shape[0] > height:  # transposing is the slow part, so do it while the image is small
        return down @ (across @ result.T).T
    return np.ascontiguousarray((across @ (down @ result).T).T)


def quantise(pixels: np.ndarray, bits: int = 8) -> np.ndarray:
    """Round an image to whole grey levels (quantisation).

    Parameters
    ----------
    pixels : array
        From 0 to 1. Values outside that range are clipped.
    bits : int
        From 1 to 16.

    Returns
    -------
    levels : array of uint8 or uint16
        From 0 to 2**bits - 1.

    Examples
    --------
    >>> quantise(np.array([0.0, 0.4, 1.0]), bits=2).tolist()
    [0, 1, 3]
    """
    check_count("bits", bits, 1, 16)
    levels = np.rint(np.clip(pixels, 0, 1) * (2**bits - 1))
    return levels.astype(np.uint8 if bits <= 8 else np.uint16)


def without_padding(pixels: np.ndarray) -> tuple[slice, slice]:
    """Find what is left when every constant row and column is removed from the edges.

    Parameters
    ----------
    pixels : (rows, columns) array

    Returns
    -------
    rows, columns : slice
    """
    top, left, (bottom, right) = 0, 0, pixels.shape
    before = None
    while before != (before := (top, bottom, left, right)):
        top, bottom = _varying_rows(pixels[:, left:right], top, bottom)
        left, right = _varying_rows(pixels[top:bottom].T, left, right)
    # Half of mini-MIAS has a stray line drawn across its padding.
    left, right = _varying_rows(pixels[top:bottom].T, left, right, specks=0.01)
    return slice(top, bottom), slice(left, right)


def _varying_rows(pixels: np.ndarray, start: int, stop: int, specks: float = 0) -> tuple[int, int]:
    """Narrow a range of rows past those that hold one value, but for a share of `specks`."""
    middle, most = pixels.shape[1] // 2, specks * pixels.shape[1]

    def varying(first: int, last: int) -> np.ndarray:
        differs = pixels[first:last] != pixels[first:last, middle : middle + 1]
        counts = differs.view(np.uint8).sum(axis=1, dtype=np.uint32) if specks else differs.any(1)
        return first + np.flatnonzero(counts > most)

    batch = 1  # most images have no padding at all
    while start < stop and not len(found := varying(start, min(start + batch, stop))):
        start, batch = start + batch, 128
    if start >= stop:
        return stop, stop
    start, batch = int(found[0]), 1
    while not len(found := varying(max(stop - batch, start), stop)):
        stop, batch = stop - batch, 128
    return start, int(found[-1]) + 1


@lru_cache(16)
def _weights(old: int, extent: float, new: int) -> sparse.csr_array:
    """The (new, old) matrix that resamples one axis. The last old pixel repeats past the edge."""
    step = extent / new
    starts = np.arange(new)[:, None] * step
    if step >= 1:
        taps = np.floor(starts) + np.arange(int(step) + 2)
        overlap = np.minimum(taps + 1, starts + step) - np.maximum(taps, starts)
        weights = overlap.clip(0) / step
    else:
        centres = starts + step / 2 - 0.5
        taps = np.floor(centres) + np.arange(-1, 3)
        d = np.abs(taps - centres)  # Keys' cubic convolution kernel
        weights = np.where(d < 1, (1.5 * d - 2.5) * d**2 + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2)
    columns = taps.clip(0, old - 1).astype(np.int32).ravel()
    row_starts = np.arange(0, taps.size + 1, taps.shape[1], dtype=np.int32)
    return sparse.csr_array((weights.astype(np.float32).ravel(), columns, row_starts), (new, old))
