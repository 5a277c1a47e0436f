"""From a mammogram as it was stored to the standard image that every detector starts from."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from cadlib.breast import orientation
from cadlib.breast.region import air_and_tissue, bounding_box, breast_mask, zheng_region
from cadlib.breast.resampling import resample, without_padding
from cadlib.filters import eroded
from cadlib.frame import Frame
from cadlib.mammogram import InputError, Mammogram
from cadlib.parameters import check_choice, check_range

REGIONS = ("robust", "zheng")
FILM_SIDE_MM = (20, 500)
MARGIN_MM = 4
DENSEST_TISSUE = 0.8  # leaves room above it for calcifications
Box = tuple[float, float, float, float]

# On Linux, malloc returns freed memory to the system until it has freed one larger block (see
# M_MMAP_THRESHOLD in mallopt(3)). Fetching it again for every image is a quarter of GCD's time.
np.empty(30_000_000, np.uint8)


@dataclass(frozen=True, eq=False)
class Breast:
    """A mammogram with square pixels, the chest wall on the left and a standard grey scale.

    Attributes
    ----------
    pixels : (rows, columns) array of float32
        From 0 to 1. Air is 0 and the densest tissue about 0.8. They are not rounded or masked.
    mask : (rows, columns) array of bool
        True inside the breast.
    frame : Frame
        The way back to the file's pixels.
    pixel_mm : float
        The side of a pixel, in mm.
    grey_level : float
        What the smallest step between the file's grey levels is worth in `pixels`.
    file_greys : (float, float)
        The file's grey levels that became 0 and 1. In a negative, the first is the larger.
    """

    pixels: np.ndarray = field(repr=False)
    mask: np.ndarray = field(repr=False)
    frame: Frame
    pixel_mm: float
    grey_level: float = 0.0
    file_greys: tuple[float, float] = (0.0, 1.0)


def prepare(
    image: Mammogram, pixel_mm: float = 0.2, crop: bool = True, region: str = "robust"
) -> Breast:
    """Segment the breast, face it to the right, and resample it. Taught in notebook 02.

    This is the preprocessing that all detectors share. A mirrored or padded copy of an image gives
    exactly the same arrays, and so does a turned copy whose `quarter_turns` says how it lies.
    A negative is inverted.

    Parameters
    ----------
    image : Mammogram
    pixel_mm : float
        The side of the new pixels, from 0.02 to 5 mm.
    crop : bool
        Keep only the breast and a small margin. False keeps the whole image, less any padding.
    region : {"robust", "zheng"}
        The mask of `breast_mask`, or that of Zheng's Eq. 1.

    Returns
    -------
    breast : Breast

    Raises
    ------
    InputError
        When the image holds no breast, cannot be a mammogram at its pixel size, lies on its side
        with no tag to say so, or may be a negative but not clearly.
    """
    check_range("pixel_mm", pixel_mm, 0.02, 5)
    check_choice("region", region, REGIONS)
    turns = image.quarter_turns % 4
    upright = np.rot90(image.pixels, turns)
    rows, columns = without_padding(upright)
    stored, file_mm = upright[rows, columns], np.roll(np.array(image.pixel_size_mm, float), turns)
    _check_film(stored, file_mm)

    film, coarse, mirrored, mask, air, negative = _find_breast(stored, file_mm)
    if not orientation.chest_wall_is_left(coarse, mask):
        mirrored, film, coarse, mask = not mirrored, film[:, ::-1], coarse[:, ::-1], mask[:, ::-1]
        air, _ = air_and_tissue(coarse)
    greys, file_step = _grey_scale(film, coarse, mask, air)
    if region == "zheng":
        mask = zheng_region(coarse)

    per_cell = np.divide(film.shape, mask.shape)
    start, stop = np.zeros(2, int), np.array(film.shape)
    if crop:
        start, stop = _crop_corners(mask, per_cell, pixel_mm / file_mm).clip(0, stop)
    shape = np.maximum((stop - start) * file_mm / pixel_mm + 1e-6, 1).astype(int)
    height, width = (shape * pixel_mm / file_mm).tolist()
    top, left = start.tolist()

    pixels = resample(film[top:, left:], tuple(shape), (height, width))
    pixels -= greys[0]
    pixels /= greys[1] - greys[0]
    left = columns.stop - left - width if mirrored else columns.start + left
    box = _box_in_file((left, rows.start + top, width, height), upright.shape, turns)
    return Breast(
        pixels.clip(0, 1, out=pixels),
        _enlarged(mask, start / per_cell, (height, width) / per_cell, shape),
        Frame(*box, pixels.shape, mirrored, turns),
        pixel_mm,
        file_step / (greys[1] - greys[0]),
        tuple((float(stored.max()) - np.array(greys)).tolist()) if negative else greys,
    )


def skin_distance(breast: Breast) -> np.ndarray:
    """Measure each pixel's distance from the skin line, to within about 1 mm.

    The chest wall is not skin, and neither is an edge where the image cuts the breast off.

    Parameters
    ----------
    breast : Breast

    Returns
    -------
    distance : (rows, columns) array of float32
        In mm, and 0 outside the breast.
    """
    stride = max(1, round(1 / breast.pixel_mm))
    inside = breast.mask[stride // 2 :: stride, stride // 2 :: stride].copy()
    heights = inside.sum(axis=0)
    wall = np.argmax(heights >= 0.8 * heights.max())  # a film's edge may be slanted
    inside[:, :wall] = inside[:, wall : wall + 1]
    inside = np.pad(inside, ((0, 0), (0, 1)))  # air lies beyond the nipple, even if cropped away
    distance = (ndimage.distance_transform_edt(inside) - 0.5) * stride * breast.pixel_mm
    rows, columns = breast.mask.shape
    enlarged = resample(distance, (rows, columns), (rows / stride, columns / stride))
    return enlarged.clip(0) * breast.mask


def refuse_coarse(image: Mammogram, coarsest_mm: float, needed_by: str) -> None:
    """Raise `InputError` if an image's pixels are too large to show microcalcifications.

    Parameters
    ----------
    image : Mammogram
    coarsest_mm : float
        The longest side that a pixel may have, in mm.
    needed_by : str
        For the message, such as "method 'bayes'".
    """
    if (size := max(image.pixel_size_mm)) > coarsest_mm + 1e-6:
        raise InputError(
            f"pixels of {size:.3g} mm are too coarse to show microcalcifications, which are about "
            f"0.3 mm across; {needed_by} needs {coarsest_mm} mm or finer"
        )


def _check_film(film: np.ndarray, file_mm: np.ndarray) -> None:
    if film.size == 0:
        raise InputError("no breast found: the image is blank")
    if np.issubdtype(film.dtype, np.floating) and not np.isfinite(film).all():
        raise InputError("the image holds NaN or infinite values")
    height, width = film.shape * file_mm
    least, most = FILM_SIDE_MM
    if not (least <= height <= most and least <= width <= most):
        raise InputError(
            f"no breast found: without its blank borders the image is {width:.4g} x {height:.4g}"
            f" mm, and a mammogram's sides are {least} to {most} mm (check the pixel size)"
        )


def _find_breast(stored: np.ndarray, file_mm: np.ndarray) -> tuple:
    """`_brighter_side_left` of the positive; its mask and air; and whether it was a negative."""
    as_stored = _brighter_side_left(stored, file_mm)
    polarity = orientation.polarity(as_stored[1])
    if polarity < -orientation.CLEAR_POLARITY:
        with suppress(InputError):  # or a wide white scanner band was mistaken for bright air
            positive = np.subtract(stored.max(), stored, dtype=np.float32)
            inverted = _brighter_side_left(positive, file_mm)
            return *inverted, *_mask_and_air(inverted[1], orientation.SOLIDITY_INVERTED), True
    if polarity > orientation.CLEAR_POLARITY:
        return *as_stored, *_mask_and_air(as_stored[1]), False
    try:
        return *as_stored, *_mask_and_air(as_stored[1], orientation.SOLIDITY_IN_DOUBT), False
    except InputError as error:
        raise InputError(f"{error}; if it is a negative (bright air), invert it") from None


def _mask_and_air(coarse: np.ndarray, least_solidity: float = 0) -> tuple[np.ndarray, float]:
    air, tissue = air_and_tissue(coarse)
    mask = breast_mask(coarse, (air, tissue))
    if least_solidity and (orientation.solidity(mask) < least_solidity or mask.mean() > 0.95):
        raise InputError("no breast found: the bright region is hollow, or leaves no air")
    return mask, air


def _brighter_side_left(
    film: np.ndarray, file_mm: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The image, its 1 mm copy, and whether they were mirrored.

    An image and its mirror image become one array here, before rounding can tell them apart.
    """
    lines, half = film[:: max(1, len(film) // 16)].astype(float), film.shape[1] // 2
    mirrored = bool((lines[:, ::-1][:, :half] - lines[:, :half]).sum() > 0)
    film = film[:, ::-1] if mirrored else film
    return film, _millimetre_copy(film, file_mm), mirrored


def _millimetre_copy(film: np.ndarray, file_mm: np.ndarray) -> np.ndarray:
    """The image on 1 mm pixels. Samples 0.2 mm apart are plenty for that, and quick to read."""
    down, across = np.maximum(0.2 / file_mm + 1e-6, 1).astype(int)
    sample = film[down // 2 :: down, across // 2 :: across]
    coarse = resample(sample, tuple(np.rint(film.shape * file_mm).astype(int)))
    grain = np.abs(np.diff(sample[:: max(1, len(sample) // 16)].astype(float))).mean()
    if grain > coarse.std():
        raise InputError("no breast found: the image is only noise")
    return coarse


def _grey_scale(
    film: np.ndarray, coarse: np.ndarray, mask: np.ndarray, air: float
) -> tuple[tuple[float, float], float]:
    """The grey levels that become 0 and 1, and the smallest step between grey levels."""
    inner = eroded(mask, 11)  # clear of any bright film edge
    densest = float(np.percentile(coarse[inner], 99.5))
    greys = np.unique(film[:: max(1, len(film) // 16)]).astype(float)
    step = np.diff(greys).min() if len(greys) > 1 else 0
    return (air, air + (densest - air) / DENSEST_TISSUE), float(step)


def _crop_corners(mask: np.ndarray, per_cell: np.ndarray, per_pixel: np.ndarray) -> np.ndarray:
    """The first and last corner of the crop. They go by whole new pixels, as in a finer copy."""
    box = np.array([(s.start - MARGIN_MM, s.stop + MARGIN_MM) for s in bounding_box(mask)])
    box[1, 0] += MARGIN_MM  # behind the chest wall there is only the film's edge
    return np.rint(np.rint(box.T * per_cell / per_pixel) * per_pixel).astype(int)


def _box_in_file(box: Box, upright_shape: tuple[int, ...], turns: int) -> Box:
    """A (left, top, width, height) of the upright image, as it lies in the file."""
    (left, top, width, height), (rows, columns) = box, upright_shape
    for _ in range(turns):
        left, top, width, height = rows - top - height, left, height, width
        rows, columns = columns, rows
    return left, top, width, height


def _enlarged(
    mask: np.ndarray, start: np.ndarray, extent: np.ndarray, shape: np.ndarray
) -> np.ndarray:
    """The part of a coarse mask from `start` over `extent`, on finer pixels with a smooth edge."""
    top, left = np.rint(start).astype(int)
    soft = ndimage.gaussian_filter(mask.astype(np.float32), 1.5, mode="nearest", truncate=3)
    return resample(soft[top:, left:], tuple(shape), tuple(extent)) > 0.5
