"""Feature extraction: every feature of an image's candidates, in one table. Notebook 11."""

import numpy as np
import pandas as pd

from cadlib.breast import Breast
from cadlib.mass import context, margin, rays, second_look, spicules
from cadlib.mass.tissue import PIXEL_MM

FAMILIES = (
    *("blob", "contrast", "convergence", "margin", "gradient", "texture"),
    *("spicules", "place", "muscle", "density", "gland", "rivals", "detail", "plain"),
)


def family(name: str) -> str:
    """Name the family of a feature.

    Parameters
    ----------
    name : str
        A column's name, such as "contrast: near worst".

    Returns
    -------
    family : str
        The part before the colon, or "" for a column that is not a feature.
    """
    return name.split(":")[0] if ":" in name else ""


def describe(
    breast: Breast,
    depth: np.ndarray,
    muscle: np.ndarray,
    tissue: np.ndarray,
    sharper: np.ndarray,
    plain: np.ndarray,
    blobs: np.ndarray,
) -> pd.DataFrame:
    """Measure every feature of every candidate.

    Parameters
    ----------
    breast : Breast
    depth : (rows, columns) array
        The distance from the skin, in mm.
    muscle : (rows, columns) array of bool
        The pectoral muscle.
    tissue : (3, rows, columns) array
        The layers from `tissue.normalise`, finest first.
    sharper : (3, rows, columns) array
        From `tissue.sharper`.
    plain : (3, rows, columns) array
        From `tissue.plain`.
    blobs : (n, 4) array
        From `blobs.strongest_blobs`.

    Returns
    -------
    table : DataFrame
        One row for each candidate: 279 features; x, y and the outline in working pixels; x_mm and
        y_mm from the nipple; and radius_mm.
    """
    centres, radii = blobs[:, :2], blobs[:, 2]
    unrolled = rays.unroll(tissue, centres, radii)
    margins = margin.trace_margins(unrolled, radii)
    sizes = np.sqrt((margins**2).mean(axis=1))
    images = {"raw": breast.pixels, "flat": tissue[1]}
    lines = spicules.ridge_fields(tissue)

    features = {"blob: size": np.log(radii), "blob: strength": blobs[:, 3]}
    features |= rays.contrast_features(unrolled)
    features |= rays.convergence_features(unrolled)
    features |= margin.margin_features(tissue, centres, margins)
    features |= margin.gradient_features(tissue, centres, margins)
    features |= spicules.spicule_features(lines, centres, radii)
    features |= spicules.star_features(lines, centres, radii)
    features |= context.muscle_features(muscle, centres, radii)
    features |= context.gland_features(tissue, breast.mask, blobs)
    features |= context.place_features(breast.mask, depth, centres, radii)
    features |= context.density_features(images, breast.mask, centres, radii)
    features |= context.rival_features(features)
    features |= second_look.detail_features(sharper, centres, radii, margins)
    features |= second_look.plain_features(plain, centres, radii)

    table = pd.DataFrame(np.array(list(features.values()), np.float32).T, columns=list(features))
    outline = pd.Series(list(margin.outlines(centres, margins)), dtype=object)
    x, y = centres.T
    x_mm, y_mm = (centres - context.nipple(breast.mask)).T * PIXEL_MM  # comparable between views
    places = {"x": x, "y": y, "x_mm": x_mm, "y_mm": y_mm, "radius_mm": sizes, "outline": outline}
    return pd.concat([table, pd.DataFrame(places)], axis=1)
