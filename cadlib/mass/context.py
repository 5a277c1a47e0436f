"""Context features: where a candidate lies, and how it compares with its image. Notebook 11."""

import numpy as np
from scipy import ndimage as ndi

from cadlib.mass import rays as ray
from cadlib.mass.rays import Features
from cadlib.mass.tissue import PIXEL_MM, blur

_COMPARED = (
    "blob: strength",
    "contrast: near low",
    "contrast: valley worst",
    "contrast: over clutter",
    "convergence: iris mean",
    "margin: wide low",
    "margin: step",
    "texture: step over fine inside",
    "gradient: fine edge inward",
    "spicules: fine star 18 best",
)


def nipple(mask: np.ndarray) -> np.ndarray:
    """Estimate the nipple's position, as the middle of the breast's foremost 3 mm.

    Parameters
    ----------
    mask : (rows, columns) array of bool
        The breast.

    Returns
    -------
    nipple : (2,) array
        Its (x, y), in working pixels.
    """
    rows, columns = np.nonzero(mask)
    front = columns >= columns.max() - 3 / PIXEL_MM
    return np.array([columns.max(), rows[front].mean()])


def place_features(
    mask: np.ndarray, depth: np.ndarray, centres: np.ndarray, radii_mm: np.ndarray
) -> Features:
    """Measure the distances to the skin, the chest wall and the nipple.

    Parameters
    ----------
    mask : (rows, columns) array of bool
        The breast.
    depth : (rows, columns) array
        The distance from the skin, in mm.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    radii_mm : (n,) array
        Each candidate's radius, in mm.

    Returns
    -------
    features : dict of str to (n,) array
        The family "place": distances in mm or their logarithms, shares, and an angle in radians.
    """
    here = tuple(centres.T[::-1])
    tip = nipple(mask)
    wall = np.argmax(mask.any(axis=0))
    to_wall, (back, down) = (centres[:, 0] - wall) * PIXEL_MM, (centres - tip).T * PIXEL_MM
    rows, columns = ring = ray.ray_points(centres, 1.5 * radii_mm[:, None, None])
    in_image = (columns >= 0) & (rows >= 0) & (rows < len(mask))
    return {
        "place: from skin": np.log1p(ray.sample(depth, here)),
        "place: depth share": ray.sample(depth, here) / depth.max(),
        "place: from wall": np.log1p(np.maximum(to_wall, 0)),
        "place: wall share": to_wall / ((tip[0] - wall + 1) * PIXEL_MM),
        "place: from nipple": np.hypot(back, down),
        "place: off axis": np.abs(np.arctan2(down, 1 - back)),
        "place: ring in breast": (ray.nearest(mask, ring) & in_image).mean(axis=(1, 2)),
    }


def muscle_features(muscle: np.ndarray, centres: np.ndarray, radii_mm: np.ndarray) -> Features:
    """Measure the distance to the pectoral muscle, and how much of it surrounds the candidate.

    Parameters
    ----------
    muscle : (rows, columns) array of bool
        The pectoral muscle.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    radii_mm : (n,) array
        Each candidate's radius, in mm.

    Returns
    -------
    features : dict of str to (n,) array
        The family "muscle". The distance is in cm, from -4 (inside the muscle) to 4.
    """
    coarse = muscle[::4, ::4]
    outside_mm = np.full(coarse.shape, np.inf)
    if coarse.any():
        outside_mm = 2 * (ndi.distance_transform_edt(~coarse) - ndi.distance_transform_edt(coarse))
    ring = ray.ray_points(centres, 1.5 * radii_mm[:, None, None])
    return {
        "muscle: distance": ray.sample(outside_mm.clip(-40, 40), tuple(centres.T[::-1] / 4)) / 10,
        "muscle: ring": ray.nearest(muscle, ring).mean(axis=(1, 2)),
    }


def gland_features(tissue: np.ndarray, mask: np.ndarray, blobs: np.ndarray) -> Features:
    """Compare each candidate with the fibroglandular tissue near it, and locate it there.

    Parameters
    ----------
    tissue : (3, rows, columns) array
        The layers from `tissue.normalise`, finest first.
    mask : (rows, columns) array of bool
        The breast.
    blobs : (n, 4) array
        From `blobs.strongest_blobs`.

    Returns
    -------
    features : dict of str to (n,) array
        The family "gland", mostly in standard deviations. The numbers in the names are the widths
        of neighbourhoods, in mm.
    """
    (fine, middle, broad), inside = tissue[:, ::4, ::4], mask[::4, ::4]
    here = y, x = tuple(blobs[:, 1::-1].T / 4)
    core, spread = ray.sample(broad, here), broad[inside].std() + 1e-3
    images = inside * np.array([inside, broad, broad**2, abs(fine - middle), abs(middle - broad)])
    features = {}
    for reach in (10, 25):
        weight, *sums = (ray.sample(blur(image, reach, 4 * PIXEL_MM), here) for image in images)
        mean, square, *textures = np.array(sums) / (weight + 1e-4)
        features[f"gland: {reach} lead"] = (core - mean) / np.sqrt((square - mean**2).clip(0.01))
        features[f"gland: {reach} level"] = mean / spread
        for scale, texture in zip(("fine", "coarse"), textures, strict=True):
            features[f"gland: {reach} over {scale}"] = np.log(blobs[:, 3] / (texture + 0.01))

    rows, columns = np.nonzero(inside)
    row, column = np.average([rows, columns], axis=1, weights=broad[inside].clip(0) + 1e-3)
    opposite = ((nipple(mask)[1] / 2 - y).clip(0, len(inside) - 1), x)  # across the nipple's line
    brightest = ray.sample(ndi.maximum_filter(broad, 7), opposite)
    features["gland: over other half"] = (core - brightest) / spread
    features["gland: ahead"] = (x - column) / (columns.std() + 1)
    features["gland: aside"] = np.abs(y - row) / (rows.std() + 1)
    features["gland: below"] = (y - rows.mean()) / (rows.std() + 1)
    return features


def density_features(
    images: dict[str, np.ndarray], mask: np.ndarray, centres: np.ndarray, radii_mm: np.ndarray
) -> Features:
    """Compare the grey level of each candidate, and of its surroundings, with the breast's.

    Parameters
    ----------
    images : dict of str to (rows, columns) array
        Versions of the image, each with a name for its features.
    mask : (rows, columns) array of bool
        The breast.
    centres : (n, 2) array
        The (x, y) of each candidate, in working pixels.
    radii_mm : (n,) array
        Each candidate's radius, in mm.

    Returns
    -------
    features : dict of str to (n,) array
        The family "density". A rank is the share of the breast that is darker.
    """
    features = {}
    zones = {"core": [0.2, 0.5], "near": [1.4, 1.8], "far": [2.5, 3.5]}
    for name, smooth in images.items():
        levels = np.sort(smooth[::2, ::2][mask[::2, ::2]])
        low, middle, high = np.quantile(levels, [0.2, 0.5, 0.97])
        for zone, steps in zones.items():
            points = ray.ray_points(centres, radii_mm[:, None, None] * steps)
            grey = np.median(ray.nearest(smooth, points), axis=(1, 2))
            features[f"density: {name} {zone} rank"] = np.searchsorted(levels, grey) / len(levels)
            features[f"density: {name} {zone}"] = (grey - middle) / (high - low + 1e-6)
    return features


def rival_features(features: Features) -> Features:
    """Compare each candidate with the image's others: among many blobs, one more is normal.

    Parameters
    ----------
    features : dict of str to (n,) array
        The other features of all the candidates of one image.

    Returns
    -------
    features : dict of str to (n,) array
        The family "rivals": minus the logarithm of the rank, and the lead over the best eight.
    """
    compared = {}
    for name in _COMPARED:
        values, short = features[name], name.replace(":", "")
        rivals = np.sort(values)[::-1][:8]
        compared[f"rivals: {short} rank"] = -np.log((values[:, None] <= values).sum(axis=1))
        compared[f"rivals: {short} lead"] = values - rivals.sum() / max(len(rivals), 1)
    return compared
