"""Images of well-known databases, whose files do not record a pixel size.

A name alone is never enough: a resized copy keeps its name, so the shape must be right too.
"""

import filecmp
import re
import warnings
from dataclasses import replace
from pathlib import Path

from cadlib.io.checks import UNKNOWN_SIZE, same_proportions
from cadlib.io.ddsm import DDSM_NAME, ics_entry
from cadlib.mammogram import Mammogram
from cadlib.paths import SAMPLES

SAMPLE_PIXEL_MM = 0.2
CBIS_PIXEL_MM = 0.05
INBREAST_PIXEL_MM = 0.07
MINI_MIAS_PIXEL_MM = 0.2
MINI_MIAS_SHAPE = (1024, 1024)
MIAS_NAME = re.compile(r"mdb(\d{3})", re.IGNORECASE)
INBREAST_NAME = re.compile(r"(\d+)_([0-9a-f]+)_MG_([LR])_(CC|ML|FB)_ANON", re.IGNORECASE)
# Woman, side and view, then the lesion's number if the file is a mask or a crop.
CBIS_SUBJECT = re.compile(r"(P_\d{5})_(LEFT|RIGHT)_(CC|MLO)(_\d)?")

_FULL_MIAS_NAME = re.compile(r"mdb(\d{3})[lr][smlx]", re.IGNORECASE)
_FULL_MIAS_SIDES = ([1600, 4320], [2048, 4320], [2600, 4320], [4000, 5200])
_INBREAST_SHAPES = ((3328, 2560), (4084, 3328))


def from_name(stem: str) -> tuple[str, str, str]:
    """The woman, side and view that a database's file name gives; empty for any other name."""
    if name := MIAS_NAME.fullmatch(stem) or _FULL_MIAS_NAME.fullmatch(stem):
        number = int(name[1])
        # Odd films are left breasts: the lead markers say so, though the database's README differs.
        return f"mias_{(number + 1) // 2:03}", "left" if number % 2 else "right", "MLO"
    if name := DDSM_NAME.fullmatch(stem.upper()):
        return f"{name[1]}_{name[2]}", name[4].lower(), name[5]
    if name := INBREAST_NAME.fullmatch(stem.upper()):
        side = "left" if name[3] == "L" else "right"
        return name[2].lower(), side, name[4].replace("ML", "MLO")
    return "", "", ""


def plain_view(text: str) -> str:
    """A view without the side that is often written before it: "RMLO" and "R MLO" are "MLO"."""
    return re.sub(r"^(LEFT|RIGHT|L|R)[ _-]?(?=(CC|MLO?|LMO?|XCC.?|FB|SIO|ISO)$)", "", text.upper())


def with_database_facts(image: Mammogram, path: Path) -> Mammogram:
    """`image` with its database's pixel size, side and view, if it belongs to a known one."""
    size = image.pixel_size_mm
    if size == UNKNOWN_SIZE:
        size = (_pixel_mm(path, image.pixels.shape),) * 2
    _, side, view = from_name(path.stem)
    sample = SAMPLES / path.name
    if sample.is_file() and filecmp.cmp(path, sample, shallow=False):
        size, (side, view) = (SAMPLE_PIXEL_MM,) * 2, path.stem.split("_")[-2:]
    side, view = side.lower() or image.side, view or image.view
    return replace(image, pixel_size_mm=size, side=side, view=view)


def assumed_cbis_pixel_size() -> float:
    """The commonest size, with a warning: the files do not say which scanner made them."""
    warnings.warn(
        f"CBIS-DDSM records no pixel size. Unless one is given, {CBIS_PIXEL_MM} mm is assumed; "
        "its full-size films have 0.042, 0.0435 or 0.05 mm.",
        stacklevel=1,
    )
    return CBIS_PIXEL_MM


def _pixel_mm(path: Path, shape: tuple[int, ...]) -> float:
    if MIAS_NAME.fullmatch(path.stem) and shape == MINI_MIAS_SHAPE:
        return MINI_MIAS_PIXEL_MM
    if _FULL_MIAS_NAME.fullmatch(path.stem) and sorted(shape) in _FULL_MIAS_SIDES:
        return 0.05
    if INBREAST_NAME.fullmatch(path.stem) and shape in _INBREAST_SHAPES:
        return INBREAST_PIXEL_MM
    # Mini-DDSM's pictures are reduced, but its .ics files still describe the full-size films.
    if (entry := ics_entry(path)) and same_proportions(shape, entry.shape):
        return entry.pixel_mm * (entry.shape[0] / shape[0])
    return UNKNOWN_SIZE[0]
