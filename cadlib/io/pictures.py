"""Ordinary picture files, at their full depth. Each reader checks the header's size first."""

import re
import struct
import warnings
from pathlib import Path

import numpy as np

from cadlib.io import jpeg
from cadlib.io.checks import as_grey, check_shape
from cadlib.mammogram import InputError

_GAP = rb"(?:\s|#[^\r\n]*+)++"
# Exactly one blank ends the header: the first pixel may itself be a 9, 10, 13 or 32.
_NETPBM = re.compile(rb"P([2356])" + (_GAP + rb"(\d{1,10})") * 3 + rb"\s")
# Each EXIF or TIFF orientation as anticlockwise turns. Mirroring left and right changes nothing.
_QUARTER_TURNS = {3: 2, 4: 2, 5: 3, 6: 3, 7: 1, 8: 1}
_ORIENTATION_TAG = 274


def peek(path: Path) -> tuple[tuple[int, int] | None, int]:
    """A picture's shape, or None if only decoding can tell it, and its `quarter_turns`."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            # Not the picture's own getexif, which decodes a PNG in search of a late chunk.
            turns = _QUARTER_TURNS.get(Image.Image.getexif(picture).get(_ORIENTATION_TAG, 1), 0)
            already_turned = picture.format == "TIFF" and turns % 2
            return picture.size if already_turned else picture.size[::-1], turns
    except Exception:  # the reader of its format will say what is wrong, if anything is
        return None, 0


def read_picture(path: Path) -> np.ndarray:
    """A picture in any of the formats below, which is told from its first bytes."""
    with path.open("rb") as file:
        start = file.read(8)
    for signatures, read in [
        ((b"P2", b"P3", b"P5", b"P6"), read_pgm),
        ((b"\x89PNG",), read_png),
        ((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), read_tiff),
        ((jpeg.START,), read_jpeg),
        ((b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  ", b"BM"), read_with_pillow),
        ((b"\x93NUMPY",), read_npy),
    ]:
        if start.startswith(signatures):
            return read(path)
    formats = "DICOM, LJPEG, PGM, PNG, TIFF, JPEG, BMP or NumPy"
    raise InputError(f"is not a {formats} file" if start else "is empty")


def read_pgm(path: Path) -> np.ndarray:
    """PGM or PPM. Pillow would rescale a 12-bit file's values, a pixel at a time."""
    with path.open("rb") as file:
        header = _NETPBM.match(file.read(65536))
        if header is None:
            raise InputError("has a damaged or cut-off PGM header")
        form, columns, rows, white = map(int, header.groups())
        check_shape(rows, columns)
        if not 0 < white < 65536:
            raise InputError(f"declares {white} as its largest grey level; PGM allows 1 to 65535")
        file.seek(header.end())
        stored = np.dtype(">u2" if white > 255 else "u1")
        count = rows * columns * (3 if form in (3, 6) else 1)
        if form in (5, 6):
            values = np.fromfile(file, stored, count)
        else:
            values = np.fromstring(re.sub(rb"#[^\r\n]*", b"", file.read()), np.int64, sep=" ")
        surplus = file.read(64).strip()
    if values.size < count:
        raise InputError(f"is cut off: it holds {values.size} of {count} pixel values")
    if surplus or values.size > count:
        raise InputError(f"holds more than the {columns} x {rows} pixels that it declares")
    if values.min() < 0 or values.max() > white:
        raise InputError(f"holds values outside its declared range, 0 to {white}")
    return values.astype(stored, copy=False).reshape(rows, columns, -1)


def read_png(path: Path) -> np.ndarray:
    """PNG through libpng, since Pillow cuts 16-bit RGB down to 8 bits."""
    import imagecodecs

    data = path.read_bytes()
    check_shape(*struct.unpack_from(">16xII", data)[::-1])
    if b"IEND" not in data:
        raise InputError("is cut off: the PNG has no end marker")
    return imagecodecs.png_decode(data)


def read_tiff(path: Path) -> np.ndarray:
    """A one-picture TIFF, with its palette applied and white-is-zero undone."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        pages = [p.aspage() for p in tiff.pages[:8] if not p.aspage().is_reduced]
        if not pages:
            raise InputError("is cut off: the TIFF holds no picture")
        page = pages[0]
        if len(pages) > 1 or page.imagedepth > 1 or page.samplesperpixel > 4:
            raise InputError("is a stack of pictures; one 2-D picture is needed")
        check_shape(page.imagelength, page.imagewidth)
        ends = np.add(page.dataoffsets, page.databytecounts)
        if ends.max() > tiff.filehandle.size:
            raise InputError("is cut off: the TIFF's pixels run past its end")
        pixels = page.asarray(maxworkers=1)
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            return page.colormap.T[pixels]
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
            return 2**page.bitspersample - 1 - pixels if pixels.dtype.kind in "ub" else -pixels
        if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
            raise InputError("is a CMYK picture; save it as grey")
        return pixels


def read_jpeg(path: Path) -> np.ndarray:
    """A JPEG of any depth, but not DDSM's."""
    data = path.read_bytes()
    segments, _ = jpeg.split(data)
    bits, *_ = jpeg.frame(segments)
    # With these predictors, DDSM's codec and the standard read the first row differently.
    if jpeg.LOSSLESS in segments and segments[jpeg.SCAN][-3] in (2, 3, 6, 7):
        raise InputError(
            "is a lossless JPEG that DDSM's codec and the standard read differently; "
            "if it is from DDSM, give it back its name, ending in .LJPEG"
        )
    if bits == 8 and jpeg.LOSSLESS not in segments:
        return read_with_pillow(path)
    import imagecodecs

    return imagecodecs.jpeg8_decode(data)


def read_with_pillow(path: Path) -> np.ndarray:
    """8-bit JPEG, JPEG 2000 or BMP."""
    from PIL import BmpImagePlugin, Jpeg2KImagePlugin, JpegImagePlugin

    with path.open("rb") as file:
        # Not Image.open, which has a size limit of its own, below ours.
        opener = {jpeg.START: JpegImagePlugin.JpegImageFile, b"BM": BmpImagePlugin.BmpImageFile}
        open_picture = opener.get(file.read(2), Jpeg2KImagePlugin.Jpeg2KImageFile)
        file.seek(0)
        picture = open_picture(file)
        check_shape(picture.height, picture.width)
        return np.array(picture.convert("RGB") if picture.mode in ("P", "CMYK") else picture)


def read_npy(path: Path) -> np.ndarray:
    """A saved NumPy array. It is mapped, not read, until its shape has been checked."""
    return np.array(as_grey(np.load(path, mmap_mode="r", allow_pickle=False)))
