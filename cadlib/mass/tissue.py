"""Put every breast on the same footing, whatever its scanner. Taught in notebook 11."""

import numpy as np
from scipy import ndimage as ndi

from cadlib import filters
from cadlib.mammogram import InputError

PIXEL_MM = 0.5  # every array in this package is on this grid, or on one half as fine
BLURS_MM = (0.6, 1.2, 2.4)
_GREY_BANDS = 50


def blur(image: np.ndarray, sigma_mm: float, pixel_mm: float = PIXEL_MM) -> np.ndarray:
    """Gaussian smoothing. Borders are mirrors, so half a mass at the chest wall looks whole."""
    return filters.blur(image, sigma_mm, pixel_mm, mode="mirror")


def interior(mask: np.ndarray) -> np.ndarray:
    """The breast less 2 mm all round, where scanners leave bright edges."""
    inside = filters.eroded(mask, 9)
    if not inside[::4, ::4].any():
        raise InputError("the breast is too thin to hold a mass (check the pixel size)")
    return inside


def even_greys(pixels: np.ndarray, mask: np.ndarray, strength: float) -> np.ndarray:
    """Bend the grey scale until fine texture is equally strong at every grey level.

    Film squeezes its brightest greys together, and every scanner adds a curve of its own. At a
    `strength` of 1 each stretch of greys is divided by its texture, which undoes any such curve.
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
    """Lift the thin, dark rim of the breast, and fill the air with the tissue next to it.

    Down to `reach_mm` below the skin, each pixel loses the mean grey level of its own depth.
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
    """The tissue blurred by each of `BLURS_MM`, in units of this breast's own typical texture."""
    layers = [flat]
    for extra in np.sqrt(np.diff(np.square([0, *BLURS_MM]))):
        layers.append(blur(layers[-1], extra))
    texture = np.abs(layers[2] - layers[3])[mask]
    unit = 2 * np.minimum(texture, np.quantile(texture, 0.9)).mean()
    if unit < 1e-6:
        raise InputError("the breast is one flat grey, with no tissue to read")
    return (np.array(layers[1:]) - np.median(flat[mask])) / unit


def sharper(flat: np.ndarray, mask: np.ndarray, tissue: np.ndarray) -> np.ndarray:
    """Layers like `tissue`, which `normalise` made from `flat`, but each half as blurred."""
    gain = tissue[0][mask].std() / blur(flat, BLURS_MM[0])[mask].std()
    finest = gain * (blur(flat, BLURS_MM[0] / 2) - np.median(flat[mask]))
    return np.array([finest, *tissue[:2]])


def plain(pixels: np.ndarray, mask: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Normalised layers of the film as it is, with only its air filled."""
    return normalise(flatten(pixels, mask, depth, 0), mask)


def hessian(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Second derivatives as (mean curvature, its direction-dependent part).

    The eigenvalues are mean ± |part|. The part is complex, and its angle is twice the direction
    along a bright ridge, so that a line and the same line reversed are one.
    """
    p = np.pad(image, 1, mode="reflect")
    xx = p[1:-1, 2:] + p[1:-1, :-2] - 2 * image
    yy = p[2:, 1:-1] + p[:-2, 1:-1] - 2 * image
    xy = (p[2:, 2:] + p[:-2, :-2] - p[2:, :-2] - p[:-2, 2:]) / 4
    return (xx + yy) / 2, (xx - yy) / 2 + 1j * xy
