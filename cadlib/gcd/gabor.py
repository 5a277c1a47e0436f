"""The bank of 5 × 4 Gabor filters (§2.3, Eq. 4-6). Taught in notebook 05."""

from collections.abc import Callable

import numpy as np

from cadlib.gcd.spectrum import Band, Spectrum, Waves, reach
from cadlib.parameters import check_choice

GABOR_BANDS: tuple[Band, ...] = ((6, 3), (12, 6), (24, 12), (48, 24), (80, 30))
ANGLES = (0, 45, 90, 135)  # of the wave; the edges that it finds run at right angles to it
EDGES = ("vertical", "rising", "horizontal", "falling")
#: What "the filtered image" may mean, given the real (even) and imaginary (odd) parts of Eq. 4.
RESPONSES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "signed": lambda even, odd: even,  # Eq. 5 to the letter
    "rectified": lambda even, odd: np.abs(even),
    "edge": lambda even, odd: np.abs(odd),  # the odd filter answers to steps
    "magnitude": np.hypot,
}


def gabor_gain(u: np.ndarray, v: np.ndarray, f: float, sigma: float, angle: float) -> np.ndarray:
    """Compute the gain of an even Gabor filter: two round Gaussians, at ±f (Eq. 5).

    Parameters
    ----------
    u, v : array
        Frequencies across and down, in cycles per frame.
    f, sigma : float
        The band's centre and standard deviation, in cycles per frame.
    angle : float
        The direction of the wave, in degrees.

    Returns
    -------
    gain : array
        With the broadcast shape of `u` and `v`.
    """
    u0, v0 = f * np.cos(np.radians(angle)), f * np.sin(np.radians(angle))
    ahead, behind = (_bell(u - s * u0, sigma) * _bell(v - s * v0, sigma) for s in (1, -1))
    return ahead + behind


def gabor_bank(
    spectrum: Spectrum, response: str = "signed", bands: tuple[Band, ...] = GABOR_BANDS
) -> np.ndarray:
    """Filter an image with the Gabor bank, which gives the paper's 20 images I_Gmn.

    With `borders="wrap"`, each "signed" image equals the lesson's formula,

        ifft2(fft2(image) * gabor_gain(u, v, f, sigma, angle)).real

    but no FFT is needed. In space, that filter is 2 g(x) g(y) cos(ax + by), where g is a Gaussian
    and (a, b) is the wave's frequency. Its odd partner has a sine in place of the cosine. Since

        cos(ax + by) = cos(ax) cos(by) - sin(ax) sin(by)
        sin(ax + by) = sin(ax) cos(by) + cos(ax) sin(by)

    the filter is separable into products of a filter down the columns and a filter along the rows.
    Each of those is g times a cosine (`_even`) or a sine (`_odd`), and it only scales and shifts
    each wave of the spectrum. So one product is `down @ amplitudes @ across.T`. At 0° and 90°, a or
    b is 0 and one product is enough. The two diagonals differ only in the sign of a, so they share
    four.

    Parameters
    ----------
    spectrum : Spectrum
    response : str
        A key of `RESPONSES`.
    bands : tuple of (f, sigma)
        In cycles per frame.

    Returns
    -------
    images : (bands, 4, rows, columns) array of float32
        The orientations are in the order of `ANGLES`.
    """
    check_choice("response", response, RESPONSES)
    images = np.empty((len(bands), len(ANGLES), *spectrum.shape), np.float32)
    for band, row in zip(bands, images, strict=True):
        orientations = _orientations(spectrum.below(reach(band)), *band)
        row[:] = [RESPONSES[response](even, odd) for even, odd in orientations]
    return images


def _orientations(spectrum: Spectrum, f: float, sigma: float) -> list[tuple[np.ndarray, ...]]:
    """One band's (even, odd) images at each of `ANGLES`."""
    amplitudes, down, across = 2 * spectrum.amplitudes, spectrum.down, spectrum.across
    # A wave that runs along one axis is a plain blur along the other.
    blurred = _even(down, 0, sigma) @ amplitudes
    vertical = tuple(blurred @ part(across, f, sigma).T for part in (_even, _odd))
    blurred = amplitudes @ _even(across, 0, sigma).T
    horizontal = tuple(part(down, f, sigma) @ blurred for part in (_even, _odd))
    # The two diagonals share four products: cos(x ± y) and sin(x ± y), multiplied out.
    slant = f / 2**0.5
    cos_y, sin_y = (part(down, slant, sigma) @ amplitudes for part in (_even, _odd))
    cos_x, sin_x = (part(across, slant, sigma).T for part in (_even, _odd))
    cc, cs, sc, ss = cos_y @ cos_x, cos_y @ sin_x, sin_y @ cos_x, sin_y @ sin_x
    return [vertical, (cc - ss, sc + cs), horizontal, (cc + ss, sc - cs)]


def _even(waves: Waves, f: float, sigma: float) -> np.ndarray:
    """What a cosine under a Gaussian does to each wave: it scales it."""
    ahead, behind = _bell(waves.frequencies - f, sigma), _bell(waves.frequencies + f, sigma)
    return waves.cosines * ((ahead + behind) / 2)


def _odd(waves: Waves, f: float, sigma: float) -> np.ndarray:
    """A sine under a Gaussian also delays it by a quarter of a cycle."""
    ahead, behind = _bell(waves.frequencies - f, sigma), _bell(waves.frequencies + f, sigma)
    return waves.sines * ((ahead - behind) / 2)


def _bell(offset: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-np.square(offset / sigma) / 2)
