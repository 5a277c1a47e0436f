"""One file, or one array, to a `Mammogram`. Taught in notebooks 01 and 14."""

import re
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from cadlib.io import ddsm, pictures
from cadlib.io.checks import UNKNOWN_SIZE, PixelSize, as_grey, blank, height_and_width, naming
from cadlib.io.known import with_database_facts
from cadlib.mammogram import InputError, Mammogram

# The last ones cannot be read. They are listed so that they fail, and are not passed over.
_IMAGE_SUFFIX = re.compile(
    r"\.(dcm|dicom|ljpeg|p[gpn]m|png|tiff?|jpe?g|jp2|j2k|bmp|npy|webp|gif|heic|avif|jxl|nii|mha)"
)


def load(
    source: str | PathLike | np.ndarray | Mammogram, pixel_size_mm: PixelSize | None = None
) -> Mammogram:
    """Read one mammogram at its full depth, with tissue bright.

    Parameters
    ----------
    source : path, (rows, columns) ndarray or Mammogram
        A DICOM, DDSM LJPEG, PGM, PNG, TIFF, JPEG, BMP or ``.npy`` file, or an array. The format is
        recognised from the file's content.
    pixel_size_mm : float or (height, width), optional
        It overrides what the file says, and is needed unless the file records it or belongs to a
        known database.

    Returns
    -------
    image : Mammogram
        In the rows and columns of the file, with no ground truth and no patient.

    Raises
    ------
    InputError
        One line that names the file and the cause.

    Examples
    --------
    >>> load(np.eye(3), pixel_size_mm=0.1).pixel_size_mm
    (0.1, 0.1)
    """
    if isinstance(source, Mammogram):
        return _sized(source, pixel_size_mm)
    if isinstance(source, str | PathLike):
        with naming(source):
            return read_image(Path(source).expanduser(), pixel_size_mm)
    with naming("array"):
        image = Mammogram(as_grey(np.array(source)), UNKNOWN_SIZE, "array")
        return _sized(_not_blank(image), pixel_size_mm)


def read_image(path: Path, size: PixelSize | None, decode: bool = True) -> Mammogram:
    """The mammogram in a file. Without `decode`, its pixels may be `blank` ones of that shape."""
    if path.is_dir():
        raise InputError("is a folder; open it with cadlib.load_dataset")
    if is_dicom(path):
        from cadlib.io.dicom import read_dicom

        image = read_dicom(path, size, decode)
    else:
        entry = ddsm.ics_entry(path) if ddsm.is_ljpeg(path) else None
        shape, turns = (entry.shape, 0) if entry else pictures.peek(path)
        pixels = blank(*shape) if shape and not decode else read_pixels(path)
        image = Mammogram(pixels, UNKNOWN_SIZE, path.name, quarter_turns=turns)
    return _sized(with_database_facts(_not_blank(image) if decode else image, path), size)


def read_pixels(path: Path) -> np.ndarray:
    """The grey levels of a mammogram or a mask, whether or not its pixel size is known."""
    if is_dicom(path):  # first, since a DICOM file's preamble may be a TIFF header
        from cadlib.io.dicom import read_dicom_pixels

        return read_dicom_pixels(path)[0]
    return ddsm.read_ljpeg(path) if ddsm.is_ljpeg(path) else as_grey(pictures.read_picture(path))


def header_text(path: Path | None, keyword: str) -> str:
    """One attribute of a DICOM file's header, in capitals; empty for any other file."""
    with suppress(Exception):  # a file that cannot be read will say so when it is loaded
        if path and is_dicom(path):
            from cadlib.io.dicom import read_tag

            return read_tag(path, keyword)
    return ""


def looks_like_image(path: Path) -> bool:
    """By its ending, so that a damaged picture counts; or else by its content."""
    if _IMAGE_SUFFIX.fullmatch(path.suffix.lower()):
        return True
    if path.name.upper() == "DICOMDIR" or not path.is_file():
        return False
    return is_dicom(path) or (not path.suffix and pictures.peek(path)[0] is not None)


def is_dicom(path: Path) -> bool:
    """By its content. Old files have no preamble, and open with an early tag of group 2 or 8."""
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or (start[:2] in (b"\2\0", b"\10\0") and start[3:4] == b"\0")


def _not_blank(image: Mammogram) -> Mammogram:
    if image.pixels.min() == image.pixels.max():
        raise InputError(f"is blank: every pixel is {image.pixels.flat[0]}")
    return image


def _sized(image: Mammogram, size: PixelSize | None) -> Mammogram:
    if size is None and image.pixel_size_mm == UNKNOWN_SIZE:
        raise InputError(
            "its pixel size is unknown; give it in mm with pixel_size_mm=... in Python, "
            "--pixel-size on the command line, or a pixel_size_mm column in a case table"
        )
    size = image.pixel_size_mm if size is None else size
    return replace(image, pixel_size_mm=height_and_width(size))
