"""From a heat map for each image to a table of marks, by non-maximum suppression."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage

from cadlib.evaluation.truth import Truth
from cadlib.filters import points_of
from cadlib.mammogram import InputError

SUPPRESSION_MM = 5.0


def heat_map_peaks(heat: ArrayLike, image: Truth) -> pd.DataFrame:
    """Mark each place that nothing exceeds within 5 mm along either axis.

    A flat top, as in a binary mask, gives one mark near its middle. The lowest value gives none.

    Parameters
    ----------
    heat : (rows, columns) array
        Higher is more suspicious. It covers the whole image, at any resolution.
    image : Truth

    Returns
    -------
    marks : DataFrame
        `score`, and `x` and `y` in the image's pixels.
    """
    heat = np.squeeze(np.asarray(heat, float))
    if heat.ndim != 2 or not heat.size or not np.isfinite(heat).all():
        raise InputError(f"{image.name}: its heat map must be a 2-D array of numbers, with no NaN")
    if (heat.shape[0] - heat.shape[1]) * (image.shape[0] - image.shape[1]) < 0:
        raise InputError(f"{image.name}: is {image.shape}, but its heat map is {heat.shape}")
    scale = np.divide(image.shape, heat.shape)
    reach = np.ceil(SUPPRESSION_MM / (scale * image.pixel_size_mm)).astype(int)
    is_top = (heat == ndimage.maximum_filter(heat, 2 * reach + 1)) & (heat > heat.min())
    tops = pd.DataFrame(points_of(is_top), columns=["x", "y"])
    patch = ndimage.label(is_top, np.ones((3, 3)))[0][is_top]
    off_centre = ((tops - tops.groupby(patch).transform("mean")) ** 2).sum(axis=1)
    middles = off_centre.groupby(patch).idxmin().to_numpy(int)
    marks = (tops.iloc[middles] + 0.5) * scale[::-1] - 0.5
    return marks.assign(score=heat[is_top][middles])
