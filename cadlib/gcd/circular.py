"""Circular Gaussian filters (§2.2, Eq. 2-3). Taught in notebook 04."""

import numpy as np

from cadlib.gcd.spectrum import Band, Spectrum, reach

CGF_BANDS: tuple[Band, ...] = ((12, 6), (24, 12), (48, 24))


def circular_gaussian(u: np.ndarray, v: np.ndarray, f: float, sigma: float) -> np.ndarray:
    """Compute the gain of a circular Gaussian filter: an isotropic band-pass ring, as in Fig. 2.

    The gain is exp(-(√(u² + v²) - f)² / 2σ²). Eq. 3 as printed gives no ring. The constant of Eq. 2
    is left out, because no threshold depends on it.

    Parameters
    ----------
    u, v : array
        Frequencies across and down, in cycles per frame.
    f, sigma : float
        The band's centre and standard deviation, in cycles per frame.

    Returns
    -------
    gain : array
        From 0 to 1, with the broadcast shape of `u` and `v`.

    Examples
    --------
    >>> circular_gaussian(np.array([0, 12]), np.array(0), f=12, sigma=6).round(3)
    array([0.135, 1.   ])
    """
    return np.exp(-np.square((np.sqrt(u**2 + v**2) - f) / sigma) / 2)


def filter_bands(
    spectrum: Spectrum, shape: tuple[int, ...] | None = None, bands: tuple[Band, ...] = CGF_BANDS
) -> np.ndarray:
    """Filter an image with each ring, which gives the paper's I_F1 to I_F3.

    With `borders="wrap"` each equals `ifft2(fft2(image) * gain).real`: the amplitudes are
    multiplied by the gain, and the waves are added up again.

    Parameters
    ----------
    spectrum : Spectrum
    shape : (int, int), optional
        A smaller grid over the same image, on which to compute the result.
    bands : tuple of (f, sigma)
        In cycles per frame.

    Returns
    -------
    filtered : (bands, rows, columns) array of float32
        In grey levels.
    """
    spectrum = spectrum.on_grid(shape)
    filtered = np.empty((len(bands), *spectrum.shape), np.float32)
    for band, image in zip(bands, filtered, strict=True):
        part = spectrum.below(reach(band))
        gain = circular_gaussian(part.across.frequencies, part.down.frequencies[:, None], *band)
        np.matmul(part.down.cosines @ (part.amplitudes * gain), part.across.cosines.T, out=image)
    return filtered
