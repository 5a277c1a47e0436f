"""Simulated mammograms and lesions, for questions that need a known answer. Taught in notebook 01.

They are teaching aids, not models of disease: a score on them says nothing about real lesions.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, ndimage, special

from cadlib.breast import Breast, pectoral_muscle, prepare, resample
from cadlib.mammogram import Lesion, Mammogram, circle_outline
from cadlib.parameters import check_count, check_range

PHANTOM_MM = (180, 120)
PHANTOM_TEXTURE_MM = 0.4


def phantom(seed: int = 0, view: str = "CC", pixel_mm: float = 0.2) -> Mammogram:
    """A simulated normal mammogram, with a label in its corner and the chest wall on the left.

    Its tissue is power-law noise. One seed gives the same tissue at every pixel size; only the
    noise of the pixels differs.

    Parameters
    ----------
    seed : int
        Chooses the tissue.
    view : {"CC", "MLO"}
        An MLO view has a pectoral muscle.
    pixel_mm : float
        The pixel size, from 0.04 to 2 mm.

    Returns
    -------
    image : Mammogram
        180 by 120 mm, with 12-bit pixels.
    """
    depth, muscle = _anatomy(view, pixel_mm)
    rng = np.random.default_rng(seed)
    thickness = np.sqrt(1 - (1 - (depth / 0.3).clip(0, 1)) ** 2)  # flat between the paddles
    gland = special.expit((depth - 0.4) / 0.08) * special.expit(-(muscle + 10) / 5)
    texture = resample(_tissue_texture(rng), depth.shape)
    film = thickness * (0.42 + 0.14 * gland + (0.02 + 0.04 * gland) * texture)
    film += 0.2 * thickness * special.expit(muscle / 0.6)
    y, x = _grid_mm(pixel_mm)
    film[(np.abs(y - 15) < 7) & (np.abs(x - 103) < 10)] = 0.9
    film += 0.04 + 0.004 * rng.standard_normal(film.shape, np.float32)
    pixels = np.rint(4095 * film.clip(0, 1)).astype(np.uint16)
    name = f"simulated-phantom-{seed}"
    return Mammogram(pixels, (pixel_mm, pixel_mm), name, patient=name, side="left", view=view)


def phantom_truth(view: str = "CC", pixel_mm: float = 0.2) -> tuple[np.ndarray, np.ndarray]:
    """The true masks of every phantom's breast and pectoral muscle.

    Parameters
    ----------
    view : {"CC", "MLO"}
        An MLO view has a pectoral muscle.
    pixel_mm : float
        The pixel size, from 0.04 to 2 mm.

    Returns
    -------
    breast, muscle : (rows, columns) ndarray of bool
    """
    depth, muscle = _anatomy(view, pixel_mm)
    return depth > 0, (depth > 0) & (muscle > 0)


def insert_mass(
    image: Mammogram,
    centre: ArrayLike | None = None,
    diameter_mm: float = 15,
    contrast: float = 0.15,
    spiculation: float = 0,
    seed: int = 0,
) -> Mammogram:
    """Add a simulated mass to a mammogram.

    A smooth mass is the X-ray shadow of a ball: at a distance r from its centre, it adds
    ``contrast * sqrt(1 - (r / radius) ** 2)``.

    Parameters
    ----------
    image : Mammogram
        It is left unchanged.
    centre : (x, y), optional
        In the image's pixels. By default, a random place well inside the breast.
    diameter_mm : float
        Without the spicules.
    contrast : float
        The brightness added at the centre, on the 0 to 1 scale of `breast.prepare`. An image of
        whole numbers saturates at the limits of its type.
    spiculation : float
        0 is smooth; 1 has an irregular margin and long spicules.
    seed : int
        Chooses the place and the margin.

    Returns
    -------
    image : Mammogram
        A copy, with the new lesion as the last of its `lesions`.
    """
    check_range("diameter_mm", diameter_mm, 1, 100)
    check_range("contrast", contrast, 0, 1)
    check_range("spiculation", spiculation, 0, 1)
    rng = np.random.default_rng(seed)
    radius, breast = diameter_mm / 2, prepare(image, pixel_mm=1)
    centre = _place(image, breast, centre, radius, rng)
    window, y, x = _window(image, centre, 2.5 * radius + 2)
    distance, angle = np.hypot(x, y), np.arctan2(y, x)

    lobes = sum(np.cos(k * angle + rng.uniform(0, 2 * np.pi)) / k for k in range(3, 9))
    body = np.sqrt((1 - (distance / (radius * (1 + 0.25 * spiculation * lobes))) ** 2).clip(0))
    spicules = np.zeros_like(body)
    for direction in (np.arange(16) + rng.uniform(-0.5, 0.5, 16)) * np.pi / 8:
        along = x * np.cos(direction) + y * np.sin(direction)
        across = y * np.cos(direction) - x * np.sin(direction)
        taper = (1 - along / (radius * rng.uniform(1.6, 2.5))).clip(0) * (along > 0)
        spicules = np.maximum(spicules, taper * np.exp(-((across / (0.3 + 0.06 * radius)) ** 2)))
    shadow = body + 0.8 * spiculation * spicules * (1 - body)
    shadow = ndimage.gaussian_filter(shadow, 0.03 * radius / np.array(image.pixel_size_mm))

    words = "simulated spiculated mass" if spiculation >= 0.5 else "simulated mass"
    lesion = Lesion("mass", circle_outline(*centre, *radius / image.mm_per_xy), description=words)
    return _added(image, breast, window, contrast * shadow, lesion)


def insert_cluster(
    image: Mammogram,
    centre: ArrayLike | None = None,
    diameter_mm: float = 8,
    contrast: float = 0.15,
    count: int = 10,
    spot_mm: float = 0.4,
    seed: int = 0,
) -> Mammogram:
    """Add a simulated cluster of microcalcifications to a mammogram.

    Each is a Gaussian spot. They lie at `cluster_layout(count, diameter_mm, seed)` from the centre.

    Parameters
    ----------
    image : Mammogram
        It is left unchanged.
    centre : (x, y), optional
        In the image's pixels. By default, a random place well inside the breast.
    diameter_mm : float
        Of the circle that holds the spots.
    contrast : float
        A typical spot's peak, as for `insert_mass`. Pixels that are large beside the spot average
        the peak away, as a real detector's do.
    count : int
        The number of microcalcifications.
    spot_mm : float
        A typical spot's full width at half maximum. Widths and peaks vary by a quarter.
    seed : int
        Chooses the place and the spots.

    Returns
    -------
    image : Mammogram
        A copy, with the new lesion as the last of its `lesions`.
    """
    check_range("contrast", contrast, 0, 1)
    check_range("spot_mm", spot_mm, 0.05, 3)
    layout = cluster_layout(count, diameter_mm, seed)
    rng = np.random.default_rng([seed, 1])
    radius, breast = diameter_mm / 2 + spot_mm, prepare(image, pixel_mm=1)
    centre = _place(image, breast, centre, radius, rng)
    window, y, x = _window(image, centre, radius + 2 * spot_mm)
    sigmas = spot_mm / 2.355 * rng.uniform(0.75, 1.25, count)
    peaks = contrast * rng.uniform(0.75, 1.25, count)
    down = _pixel_averages(y - layout[:, 1], sigmas, image.pixel_size_mm[0])
    across = _pixel_averages(x.T - layout[:, 0], sigmas, image.pixel_size_mm[1])
    outline = circle_outline(*centre, *radius / image.mm_per_xy)
    lesion = Lesion("calcification", outline, description=f"simulated cluster of {count} spots")
    return _added(image, breast, window, (down * peaks) @ across.T, lesion)


def cluster_layout(count: int = 10, diameter_mm: float = 8, seed: int = 0) -> np.ndarray:
    """Where a simulated cluster's microcalcifications lie: irregularly, but not on each other.

    Each is the best of four random tries, the one farthest from those already placed.

    Parameters
    ----------
    count, diameter_mm, seed
        As for `insert_cluster`.

    Returns
    -------
    offsets : (count, 2) ndarray
        (x, y) from the cluster's centre, in mm.
    """
    check_count("count", count, 1, 500)
    check_range("diameter_mm", diameter_mm, 1, 100)
    rng = np.random.default_rng(seed)
    spots: list[complex] = []
    for _ in range(count):
        tries = np.sqrt(rng.random(4)) * np.exp(2j * np.pi * rng.random(4)) * diameter_mm / 2
        room = np.abs(tries[:, None] - np.array(spots)).min(axis=1, initial=np.inf)
        spots.append(tries[room.argmax()])
    return np.column_stack([np.real(spots), np.imag(spots)])


def _grid_mm(pixel_mm: float) -> tuple[np.ndarray, np.ndarray]:
    y, x = (
        (np.arange(round(mm / pixel_mm), dtype=np.float32) + 0.5) * pixel_mm for mm in PHANTOM_MM
    )
    return y[:, None], x[None, :]


def _anatomy(view: str, pixel_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """Depth in the breast (0 at the skin, 1 deepest), and mm inside the muscle's edge."""
    check_range("pixel_mm", pixel_mm, 0.04, 2)
    y, x = _grid_mm(pixel_mm)
    if view == "CC":
        depth = 1 - np.hypot(x / 90, (y - 90) / 72)
        return depth, np.full_like(depth, -100)
    if view != "MLO":
        raise ValueError(f"view must be 'CC' or 'MLO', got {view!r}")
    breast = 1 - np.hypot((x - 15) / 78, (y - 105) / 62)
    armpit = 1 - np.hypot(x / 66, (y - 30).clip(0) / 110)
    return np.logaddexp(12 * breast, 12 * armpit) / 12, 0.92 * (42 - x - 0.42 * y)


def _tissue_texture(rng: np.random.Generator) -> np.ndarray:
    """Noise whose power falls as the cube of frequency, roughly as breast tissue's does."""
    rows, columns = (round(mm / PHANTOM_TEXTURE_MM) for mm in PHANTOM_MM)
    frequency = np.hypot(fft.fftfreq(rows)[:, None], fft.rfftfreq(columns)) / PHANTOM_TEXTURE_MM
    spectrum = fft.rfft2(rng.standard_normal((rows, columns))) * (frequency + 0.03) ** -1.5
    texture = fft.irfft2(spectrum)
    return (texture - texture.mean()) / texture.std()


def _place(
    image: Mammogram,
    breast: Breast,
    centre: ArrayLike | None,
    radius_mm: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The centre asked for, or one clear of the skin, the muscle and the image's other lesions."""
    draw = rng.random()  # drawn either way, so that a seed's lesion looks the same anywhere
    if centre is not None:
        point = np.asarray(centre, float)
        rows, columns = image.pixels.shape
        if point.shape != (2,) or not (0 <= point[0] < columns and 0 <= point[1] < rows):
            raise ValueError(f"centre must be an (x, y) within {columns} x {rows}, got {centre!r}")
        return point
    tissue = np.pad(breast.mask & ~pectoral_muscle(breast, image.view), 1)
    free = ndimage.distance_transform_edt(tissue)[1:-1, 1:-1] > radius_mm + 8
    places = breast.frame.to_file(np.argwhere(free)[:, ::-1])
    for lesion in image.lesions:
        if lesion.outline is not None:
            reach = np.hypot(*np.ptp(lesion.outline, axis=0) * image.mm_per_xy) / 2
            apart = np.hypot(*((places - lesion.centre) * image.mm_per_xy).T)
            places = places[apart > reach + radius_mm + 5]
    if not len(places):
        raise ValueError(f"{image.name} has no free place for a lesion {2 * radius_mm:g} mm wide")
    return places[int(draw * len(places))]


def _window(
    image: Mammogram, centre: np.ndarray, reach_mm: float
) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray]:
    """The pixels within reach of a centre, and their y and x from it in mm."""
    reach = reach_mm / image.mm_per_xy + 1
    left, top = (centre - reach).clip(0).astype(int)
    right, bottom = np.minimum(centre + reach + 1, image.pixels.shape[::-1]).astype(int)
    y = (np.arange(top, bottom)[:, None] - centre[1]) * image.pixel_size_mm[0]
    x = (np.arange(left, right)[None, :] - centre[0]) * image.pixel_size_mm[1]
    return (slice(top, bottom), slice(left, right)), y, x


def _pixel_averages(offsets: np.ndarray, sigmas: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Gaussians of peak 1, averaged over the width of each pixel."""
    far, near = (special.ndtr((offsets + side * pixel_mm) / sigmas) for side in (0.5, -0.5))
    return (far - near) * sigmas * np.sqrt(2 * np.pi) / pixel_mm


def _added(
    image: Mammogram, breast: Breast, window: tuple[slice, slice], extra: np.ndarray, lesion: Lesion
) -> Mammogram:
    black, white = breast.file_greys
    pixels = image.pixels.copy()
    patch = pixels[window] + extra * (white - black)
    if np.issubdtype(pixels.dtype, np.integer):
        patch = np.rint(patch).clip(np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max)
    pixels[window] = patch
    return replace(image, pixels=pixels, lesions=(*image.lesions, lesion))
