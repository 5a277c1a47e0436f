"""The checks that every file reader shares."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cadlib.mammogram import InputError

MAX_PIXELS = 200_000_000
PIXEL_SIZE_RANGE_MM = (0.005, 5.0)
UNKNOWN_SIZE = (0.0, 0.0)  # of a pixel, only while a file is being read

PixelSize = float | tuple[float, float]


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Turn any failure to read `name` into a one-line `InputError` that starts with it."""
    try:
        yield
    except MemoryError, Warning:
        raise
    # Decoders report damage with exceptions of every type, so no list of them would be complete.
    except Exception as error:
        if isinstance(error, InputError):
            cause = str(error).removeprefix(f"{name}: ")
        elif isinstance(error, OSError) and error.strerror:
            cause = error.strerror.lower()
        else:
            cause = f"is damaged or cut off ({str(error)[:120] or type(error).__name__})"
        raise InputError(" ".join(f"{name}: {cause}".splitlines())) from error


def check_shape(rows: int, columns: int) -> None:
    """Refuse a size that a header declares, before memory is taken for it."""
    if rows < 1 or columns < 1:
        raise InputError(f"is empty: it has {rows} rows and {columns} columns")
    if rows * columns > MAX_PIXELS:
        raise InputError(
            f"has {columns} x {rows} pixels, over the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def blank(rows: int, columns: int) -> np.ndarray:
    """Black pixels that take no memory, for when only an image's shape is needed."""
    check_shape(rows, columns)
    return np.broadcast_to(np.uint8(0), (rows, columns))


def same_proportions(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether one shape is the other rescaled, give or take the rounding of each side."""
    return abs(one[0] / other[0] - one[1] / other[1]) <= 1 / other[0] + 1 / other[1]


def height_and_width(pixel_size_mm: Any) -> tuple[float, float]:
    """A checked (height, width) in mm, from one number or a pair."""
    low, high = PIXEL_SIZE_RANGE_MM
    try:
        height, width = np.broadcast_to(np.asarray(pixel_size_mm, float), 2).tolist()
    except TypeError, ValueError:
        height = width = np.nan
    if not (low <= height <= high and low <= width <= high):
        raise InputError(
            f"pixel_size_mm must be a number or a (height, width) pair from {low} to {high:g} mm "
            f"(50 microns is 0.05), got {pixel_size_mm!r}"
        )
    return height, width


def as_grey(pixels: np.ndarray) -> np.ndarray:
    """One plane of numbers from a grey picture, even one stored as RGB or with alpha."""
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8)
    if pixels.dtype.kind not in "uif":
        raise InputError(f"holds {pixels.dtype} values, not grey levels")
    if pixels.ndim == 3 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.ndim != 2 and not (pixels.ndim == 3 and 1 <= pixels.shape[2] <= 4):
        raise InputError(f"has shape {pixels.shape}; one 2-D picture is needed")
    check_shape(*pixels.shape[:2])
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError("holds NaN or infinite values")
    if pixels.ndim == 3:
        pixels = _merge_channels(pixels)
    native = np.float32 if pixels.dtype == np.float16 else pixels.dtype.newbyteorder("=")
    return np.ascontiguousarray(pixels, native)


def _merge_channels(pixels: np.ndarray) -> np.ndarray:
    channels = pixels.shape[2]
    grey = functools.reduce(np.maximum, np.moveaxis(pixels, 2, 0)[: 3 if channels >= 3 else 1])
    if channels >= 3:
        # JPEG leaves a little colour noise in a grey picture; a photograph or a heat map has more.
        spread = np.ptp(pixels[::4, ::4, :3].astype(np.float32), axis=2)
        if np.mean(spread > 0.04 * float(pixels[::4, ::4, :3].max())) > 0.01:
            raise InputError("is a colour picture; a mammogram is grey")
    if channels in (2, 4) and pixels[..., -1].any():
        grey = np.where(pixels[..., -1] == 0, grey.min(), grey)
    return grey
