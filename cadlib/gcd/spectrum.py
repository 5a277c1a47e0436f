"""An image as a sum of slow waves: all of it that GCD's filters can see. Taught in notebook 04.

Every filter here is a Gaussian in frequency, so it ignores nearly all of an image's spectrum.
Keeping only the waves that it passes turns the inverse transform into two small matrix products,
and lets a filtered image be worked out at just the pixels that are wanted.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct

from cadlib.parameters import check_choice

BORDERS = ("mirror", "wrap")
Band = tuple[float, float]  # the paper's (f, σ), in cycles per frame


def reach(band: Band) -> float:
    """Find the frequency above which a filter passes about 1% or less.

    Parameters
    ----------
    band : (f, sigma)
        In cycles per frame.

    Returns
    -------
    frequency : float
        In cycles per frame.
    """
    return band[0] + 3 * band[1]


@dataclass(frozen=True)
class Waves:
    """An orthonormal basis of waves along one axis, slowest first.

    Attributes
    ----------
    frequencies : (waves,) array
        In cycles per frame.
    cosines : (pixels, waves) array
    sines : (pixels, waves) array
        The same waves, a quarter of a cycle later.
    """

    frequencies: np.ndarray
    cosines: np.ndarray
    sines: np.ndarray

    def below(self, limit: float) -> Waves:
        """Only the waves of up to `limit` cycles per frame."""
        keep = slice(np.searchsorted(self.frequencies, limit, side="right"))
        return Waves(self.frequencies[keep], self.cosines[:, keep], self.sines[:, keep])

    def at(self, pixels: np.ndarray) -> Waves:
        """The same waves, sampled only at these pixels."""
        return Waves(self.frequencies, self.cosines[pixels], self.sines[pixels])


@dataclass(frozen=True)
class Spectrum:
    """An image as a sum of waves: `down.cosines @ amplitudes @ across.cosines.T`.

    Attributes
    ----------
    amplitudes : (waves down, waves across) array
    down, across : Waves
    """

    amplitudes: np.ndarray
    down: Waves
    across: Waves

    def below(self, limit: float) -> Spectrum:
        """Only the waves of up to `limit` cycles per frame."""
        down, across = self.down.below(limit), self.across.below(limit)
        amplitudes = self.amplitudes[: len(down.frequencies), : len(across.frequencies)]
        return Spectrum(amplitudes, down, across)

    def at(self, rows: np.ndarray, columns: np.ndarray) -> Spectrum:
        """The same spectrum, for filters that should work out only these rows and columns."""
        return Spectrum(self.amplitudes, self.down.at(rows), self.across.at(columns))

    def on_grid(self, shape: tuple[int, ...] | None) -> Spectrum:
        """The same spectrum, for filtered images of a smaller shape. None keeps every pixel."""
        return self if shape is None else self.at(*grid_lines(self.shape, shape))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of a filtered image."""
        return len(self.down.cosines), len(self.across.cosines)


def grid_lines(shape: tuple[int, ...], smaller: tuple[int, ...]) -> list[np.ndarray]:
    """Find the rows and columns at the middles of the cells of a coarser grid over an image.

    Parameters
    ----------
    shape, smaller : (int, int)
        The shapes of the image and of the grid.

    Returns
    -------
    rows, columns : array of int

    Examples
    --------
    >>> [lines.tolist() for lines in grid_lines((9, 6), (3, 2))]
    [[1, 4, 7], [1, 4]]
    """
    return [(2 * np.arange(m) + 1) * n // (2 * m) for n, m in zip(shape, smaller, strict=True)]


def transform(
    image: np.ndarray, frame: tuple[float, float], limit: float = 170, borders: str = "mirror"
) -> Spectrum:
    """Compute the low frequencies of an image: a truncated cosine or Fourier transform.

    Parameters
    ----------
    image : (rows, columns) array
    frame : (float, float)
        The height and width, in pixels, over which cycles are counted.
    limit : float
        The highest frequency to keep, in cycles per frame.
    borders : {"mirror", "wrap"}
        What lies beyond an edge: the mirror image, as in a DCT, or the far side, as in an FFT.

    Returns
    -------
    spectrum : Spectrum
    """
    check_choice("borders", borders, BORDERS)
    down, across = (_waves(n, f, limit, borders) for n, f in zip(image.shape, frame, strict=True))
    image = np.asarray(image, np.float32)
    if borders == "wrap":
        return Spectrum(down.cosines.T @ image @ across.cosines, down, across)
    # For mirrored borders that product is a DCT, which has a fast algorithm.
    along_rows = dct(image, norm="ortho")[:, : len(across.frequencies)]
    return Spectrum(dct(along_rows, axis=0, norm="ortho")[: len(down.frequencies)], down, across)


def _waves(length: int, frame: float, limit: float, borders: str) -> Waves:
    order: np.ndarray = np.arange(length, dtype=np.float32)
    if borders == "mirror":  # whole half cycles, level at both edges
        cycles, lag = order / 2, np.zeros_like(order)
    else:  # whole cycles, each as a sine and as a cosine
        cycles, lag = (order + 1) // 2, order % 2 / 4
    keep = cycles * frame / length <= limit
    cycles, lag = cycles[keep], lag[keep]
    angles = 2 * np.pi * (np.outer((order + 0.5) / length, cycles) - lag)
    alone = (cycles == 0) | (2 * cycles == length)
    scale = np.sqrt(np.where(alone, 1, 2) / length, dtype=np.float32)
    return Waves(
        cycles * np.float32(frame / length), np.cos(angles) * scale, np.sin(angles) * scale
    )
