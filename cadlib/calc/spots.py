"""Candidate detection: small bright peaks, measured against the image's own noise. Notebook 12."""

import numpy as np
from scipy import ndimage

from cadlib import filters
from cadlib.filters import find_peaks, patches  # noqa: F401 (public under these names too)
from cadlib.mammogram import InputError

#: The grid that every image is brought to. The spot model is taught on it, so it is no parameter.
PIXEL_MM = 0.2
SPOT_MM, SURROUND_MM = 0.14, 0.4
#: No grey level is trusted to be quieter than this share of the image's usual noise.
NOISE_FLOOR = 0.5


def blur(pixels: np.ndarray, sigma_mm: float) -> np.ndarray:
    """Smooth an image on the working grid with a Gaussian filter.

    Parameters
    ----------
    pixels : (rows, columns) array
    sigma_mm : float
        The Gaussian's standard deviation, in mm.

    Returns
    -------
    blurred : (rows, columns) array
    """
    return filters.blur(pixels, sigma_mm, PIXEL_MM)


def spot_contrast(pixels: np.ndarray, surround: np.ndarray) -> np.ndarray:
    """Keep what is about the size of a microcalcification, with a difference of Gaussians.

        c = G(0.14 mm) * I - G(0.4 mm) * I

    Parameters
    ----------
    pixels : (rows, columns) array
        The image on the working grid of 0.2 mm pixels, from 0 to 1.
    surround : (rows, columns) array
        The second term, ``blur(pixels, SURROUND_MM)``.

    Returns
    -------
    contrast : (rows, columns) array
        In grey levels.
    """
    return blur(pixels, SPOT_MM) - surround


def noise_curve(
    detail: np.ndarray, grey: np.ndarray, bands: int = 16
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate the noise at each grey level, from the median absolute deviation.

    The pixels are sorted into equally full bands of grey. A band's noise is 1.4826
    median(|detail|). That is the standard deviation of Gaussian noise, but a few bright spots do
    not change it.

    Parameters
    ----------
    detail : (n,) array
        Each pixel's response to a filter whose mean response is 0.
    grey : (n,) array
        The grey level of the same pixels.
    bands : int
        The number of bands.

    Returns
    -------
    levels : (bands,) array
        Each band's mean grey level.
    spread : (bands,) array
        Each band's noise, in the units of `detail`.
    """
    groups = np.array_split(np.argsort(grey), min(bands, len(grey)))
    levels = np.array([grey[band].mean() for band in groups])
    return levels, np.array([1.4826 * np.median(np.abs(detail[band])) for band in groups])


def local_noise(
    detail: np.ndarray, grey: np.ndarray, mask: np.ndarray, bands: int = 16
) -> np.ndarray:
    """Look up each pixel's noise from its grey level. Dividing by it is noise equalisation.

    Parameters
    ----------
    detail : (rows, columns) array
        From `spot_contrast`.
    grey : (rows, columns) array
        The image, blurred by `spots.SURROUND_MM`.
    mask : (rows, columns) array of bool
        The pixels from which `noise_curve` is measured.
    bands : int
        The number of bands of grey; 1 for one noise level in the whole image.

    Returns
    -------
    noise : (rows, columns) array
        In the units of `detail`, and always above 0.
    """
    levels, spread = noise_curve(detail[mask][::3], grey[mask][::3], bands)
    textured = spread[spread > 1e-6]  # burnt-out tissue is flat, and says nothing of the noise
    if not textured.size:
        raise InputError("the breast is flat, with no fine detail in which to seek calcifications")
    spread = np.maximum(spread, NOISE_FLOOR * np.median(textured))
    return np.interp(grey, levels, spread).astype(np.float32)


def search_area(mask: np.ndarray, margin_mm: float) -> np.ndarray:
    """Erode the breast, because the skin line and the image's edge give false peaks.

    Parameters
    ----------
    mask : (rows, columns) array of bool
        The breast.
    margin_mm : float
        The width of the rim that is removed, in mm.

    Returns
    -------
    area : (rows, columns) array of bool
    """
    area = filters.eroded(mask, 2 * round(margin_mm / PIXEL_MM) + 1)
    if not area.any():
        raise InputError(f"nothing of the breast is left inside a margin of {margin_mm:g} mm")
    return area


def paint(shape: tuple[int, int], peaks: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Draw one value for each peak, as a dot that is large enough to see.

    Parameters
    ----------
    shape : (rows, columns)
    peaks : (n, 2) array of int
        The (x, y) of each peak.
    values : (n,) array
        Each peak's value, 0 or more.

    Returns
    -------
    picture : (rows, columns) array
    """
    picture = np.zeros(shape, np.float32)
    picture[peaks[:, 1], peaks[:, 0]] = values
    return ndimage.maximum_filter(picture, 5)
