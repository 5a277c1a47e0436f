"""Preprocessing: make breasts comparable, whatever their scanner. Taught in notebook 11."""

import numpy as np
from scipy import ndimage as ndi

from cadlib import filters
from cadlib.mammogram import InputError

PIXEL_MM = 0.5  # every array in this package is on this grid, or on one half as fine
BLURS_MM = (0.6, 1.2, 2.4)
_GREY_BANDS = 50


def blur(image: np.ndarray, sigma_mm: float, pixel_mm: float = PIXEL_MM) -> np.ndarray:
    """Smooth with a Gaussian. Borders are mirrored, so half a mass at the chest wall looks whole.

    Parameters
    ----------
    image : (rows, columns) array
    sigma_mm : float
        The Gaussian's standard deviation, in mm.
    pixel_mm : float
        The side of a pixel, in mm.

    Returns
    -------
    blurred : (rows, columns) array
    """
    return filters.blur(image, sigma_mm, pixel_mm, mode="mirror")


def interior(mask: np.ndarray) -> np.ndarray:
    """Erode the breast by 2 mm, because scanners leave bright edges.

    Parameters
    ----------
    mask : (rows, columns) array of bool
        The breast.

    Returns
    -------
    inside : (rows, columns) array of bool
    """
    inside = filters.eroded(mask, 9)
    if not inside[::4, ::4].any():
        raise InputError("the breast is too thin to hold a mass (check the pixel size)")
    return inside


def even_greys(pixels: np.ndarray, mask: np.ndarray, strength: float) -> np.ndarray:
    """Noise equalisation: bend the grey scale until texture is equally strong at every grey.

    Film compresses its brightest greys, and every scanner adds a curve of its own. With t(g) the
    mean fine texture at grey level g, the new grey level is

        f(g) = ∫ t(u)^-strength du,  from u = 0 to g

    At a `strength` of 1, this undoes any such curve.

    Parameters
    ----------
    pixels : (rows, columns) array
        The image on the working grid of 0.5 mm pixels, from 0 to 1.
    mask : (rows, columns) array of bool
        The breast.
    strength : float
        From 0 (no change) to 1.

    Returns
    -------
    even : (rows, columns) array
        From 0 to 1.
    """
    fine, smooth = blur(pixels, BLURS_MM[0]), blur(pixels, BLURS_MM[1])
    texture = np.abs(fine - smooth)[mask]
    texture = np.minimum(texture, np.quantile(texture, 0.95)) + 1e-6  # specks are not texture
    band = (smooth[mask] * _GREY_BANDS).astype(int).clip(0, _GREY_BANDS - 1)
    count, total = (
        ndi.gaussian_filter1d(np.bincount(band, weights, _GREY_BANDS), 2)
        for weights in (np.ones(len(band)), texture / texture.mean())
    )
    prior = 0.002 * len(band)  # greys that hardly occur are left as they are
    curve = np.append(0, np.cumsum(((count + prior) / (total + prior)) ** strength))
    greys = np.linspace(0, 1, _GREY_BANDS + 1)
    return np.interp(pixels, greys, curve / curve[-1]).astype(np.float32)


def flatten(pixels: np.ndarray, mask: np.ndarray, depth: np.ndarray, reach_mm: float) -> np.ndarray:
    """Peripheral equalisation: lift the breast's thin, dark rim, and fill the air with tissue.

    Each pixel loses the mean grey level at its own distance from the skin. The air takes the grey
    of the nearest tissue, so that the skin line is no edge.

    Parameters
    ----------
    pixels : (rows, columns) array
        The image on the working grid of 0.5 mm pixels, from 0 to 1.
    mask : (rows, columns) array of bool
        The breast.
    depth : (rows, columns) array
        The distance from the skin, in mm.
    reach_mm : float
        Deeper pixels are treated as if they lay at this depth.

    Returns
    -------
    flat : (rows, columns) array
        In grey levels, about 0 on average.
    """
    layer = depth[mask].astype(int)
    total, count = np.bincount(layer, pixels[mask]), np.bincount(layer)
    seen = np.flatnonzero(count)
    usual = ndi.gaussian_filter1d(total[seen] / count[seen], 1, mode="nearest")
    # A breast only thickens inwards, so a dip in the curve is tissue, not shape.
    fall_off = np.interp(np.minimum(depth, reach_mm), seen + 0.5, np.maximum.accumulate(usual))
    flat = (pixels - fall_off).astype(np.float32)

    weight = mask[::2, ::2].astype(np.float32)
    nearby = blur(flat[::2, ::2] * weight, 2, 1) / np.maximum(blur(weight, 2, 1), 1e-6)
    nearest = ndi.distance_transform_edt(weight == 0, return_distances=False, return_indices=True)
    filling = nearby[tuple(nearest)].repeat(2, 0).repeat(2, 1)
    return np.where(mask, flat, filling[: len(mask), : mask.shape[1]])


def normalise(flat: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Blur at three scales, and divide by this breast's own typical texture.

    Parameters
    ----------
    flat : (rows, columns) array
        From `flatten`.
    mask : (rows, columns) array of bool
        The breast.

    Returns
    -------
    tissue : (3, rows, columns) array
        One layer for each of `BLURS_MM`, in units of texture. The median tissue is 0.
    """
    layers = [flat]
    for extra in np.sqrt(np.diff(np.square([0, *BLURS_MM]))):
        layers.append(blur(layers[-1], extra))
    texture = np.abs(layers[2] - layers[3])[mask]
    unit = 2 * np.minimum(texture, np.quantile(texture, 0.9)).mean()
    if unit < 1e-6:
        raise InputError("the breast is one flat grey, with no tissue to read")
    return (np.array(layers[1:]) - np.median(flat[mask])) / unit


def sharper(flat: np.ndarray, mask: np.ndarray, tissue: np.ndarray) -> np.ndarray:
    """Make layers like those of `normalise`, but each half as blurred.

    Parameters
    ----------
    flat : (rows, columns) array
        From `flatten`.
    mask : (rows, columns) array of bool
        The breast.
    tissue : (3, rows, columns) array
        What `normalise` made from `flat`.

    Returns
    -------
    sharper : (3, rows, columns) array
        In the units of `tissue`.
    """
    gain = tissue[0][mask].std() / blur(flat, BLURS_MM[0])[mask].std()
    finest = gain * (blur(flat, BLURS_MM[0] / 2) - np.median(flat[mask]))
    return np.array([finest, *tissue[:2]])


def plain(pixels: np.ndarray, mask: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Make the layers of `normalise` with no noise equalisation and no peripheral equalisation.

    Parameters
    ----------
    pixels : (rows, columns) array
        The image on the working grid of 0.5 mm pixels, from 0 to 1.
    mask : (rows, columns) array of bool
        The breast.
    depth : (rows, columns) array
        The distance from the skin, in mm.

    Returns
    -------
    plain : (3, rows, columns) array
        In units of texture.
    """
    return normalise(flatten(pixels, mask, depth, 0), mask)


def hessian(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Measure curvature. The Hessian's eigenvalues are mean ± |part|.

        mean = (Ixx + Iyy) / 2,  part = (Ixx - Iyy) / 2 + i Ixy

    Parameters
    ----------
    image : (rows, columns) array

    Returns
    -------
    mean : (rows, columns) array
        The mean curvature, in grey levels per square pixel.
    part : (rows, columns) array of complex
        Its angle is twice the direction along a bright ridge, so that a line and the same line
        reversed are one.
    """
    p = np.pad(image, 1, mode="reflect")
    xx = p[1:-1, 2:] + p[1:-1, :-2] - 2 * image
    yy = p[2:, 1:-1] + p[:-2, 1:-1] - 2 * image
    xy = (p[2:, 2:] + p[:-2, :-2] - p[2:, :-2] - p[:-2, 2:]) / 4
    return (xx + yy) / 2, (xx - yy) / 2 + 1j * xy
