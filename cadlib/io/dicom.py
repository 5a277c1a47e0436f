"""Decoding DICOM mammograms."""

import struct
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, pixel_array

from cadlib.io import dicom_tags as tags
from cadlib.io import jpeg
from cadlib.io.checks import UNKNOWN_SIZE, PixelSize, as_grey, blank, check_shape, naming
from cadlib.io.dicom_grey import displayed, tissue_bright, window
from cadlib.io.known import CBIS_SUBJECT, assumed_cbis_pixel_size
from cadlib.mammogram import InputError, Mammogram

# pydicom's own plug-ins for some of these are under the GPL; imagecodecs is not.
_CODECS = (
    dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8")
    | dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls")
    | dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k")
)
_SHORTEST_CBIS_FILM = 3000  # rows; anything shorter is a reduced copy


def read_dicom(path: Path, size: PixelSize | None, decode: bool) -> Mammogram:
    """As `read_image`, but the pixel size may be left unknown. No patient tag is kept."""
    with _quietly():
        header = _image_header(path)
        tags.check_mammogram(header)
        spacing, side, view = tags.pixel_size(header), tags.side(header), tags.view(header)
        turns = tags.quarter_turns(header)
        cbis = CBIS_SUBJECT.search(tags.words(header, "PatientID"))
    if cbis:
        if cbis[4]:
            raise InputError("is a mask or a crop from CBIS-DDSM, not a whole mammogram")
        side, view = cbis[2].lower(), cbis[3]
        if size is None and spacing == UNKNOWN_SIZE and header.Rows >= _SHORTEST_CBIS_FILM:
            spacing = (assumed_cbis_pixel_size(),) * 2
    pixels, ends = read_dicom_pixels(path) if decode else (blank(header.Rows, header.Columns), None)
    return Mammogram(pixels, spacing, path.name, "", side, view, window=ends, quarter_turns=turns)


def read_dicom_pixels(path: Path) -> tuple[np.ndarray, tuple[float, float] | None]:
    """The full range of values, tissue bright, and the (black, white) of the file's window."""
    header, stored = _decode(path)
    if stored.ndim == 3:
        return as_grey(stored), None
    pixels = tissue_bright(as_grey(stored), header)
    with suppress(Exception):  # a window is only advice, so a broken one must not stop the reading
        return pixels, window(stored, header)
    return pixels, None


def for_display(path: str | Path) -> np.ndarray:
    """The image as a workstation shows it: through its VOI table or window function.

    Windows clip the skin line and bright calcifications, so detectors are given `load`'s pixels.

    Parameters
    ----------
    path : str or Path
        A DICOM file.

    Returns
    -------
    brightness : (rows, columns) ndarray
        From 0 for black to 1 for white.
    """
    with naming(path):
        header, stored = _decode(Path(path))
        return displayed(as_grey(stored), header)


def read_tag(path: Path, keyword: str) -> str:
    """One text attribute of a file's header, in capitals; empty if it is absent."""
    with _quietly():
        return tags.words(pydicom.dcmread(path, stop_before_pixels=True, force=True), keyword)


def _quietly() -> warnings.catch_warnings:
    """pydicom's warnings quote header values, which may name the patient."""
    return warnings.catch_warnings(action="ignore")


def _image_header(path: Path) -> pydicom.Dataset:
    header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
    if (frames := int(header.get("NumberOfFrames") or 1)) > 1:
        raise InputError(f"is tomosynthesis or another stack of {frames} slices, not a 2-D image")
    if header.get("Rows") is None or header.get("Columns") is None:
        raise InputError("is cut off, or is a DICOM object that is not an image")
    check_shape(header.Rows, header.Columns)
    return header


def _decode(path: Path) -> tuple[pydicom.Dataset, np.ndarray]:
    with _quietly():
        _image_header(path)
        header = pydicom.dcmread(path, force=True)
        if not any(header.get(keyword) for keyword in ("PixelData", "FloatPixelData")):
            raise InputError("is cut off, or is a DICOM header with no pixels")
        if "TransferSyntaxUID" not in header.file_meta:
            header.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
        header.setdefault("SamplesPerPixel", 1)
        stored = _stored_values(header, header.file_meta.TransferSyntaxUID)
        if header.get("PhotometricInterpretation") == "PALETTE COLOR":
            stored = apply_color_lut(stored, header)
    header.pop("PixelData", None)
    return header, stored


def _stored_values(header: pydicom.Dataset, syntax: uid.UID) -> np.ndarray:
    if syntax in _CODECS:
        return _decompress(header, syntax)
    if syntax not in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        raise InputError(f"is in {syntax.name}, which has no codec here; export it uncompressed")
    if not syntax.is_compressed:
        held = len(header.get("PixelData") or header.FloatPixelData)
        row = header.Columns * header.SamplesPerPixel * header.BitsAllocated / 8
        if not 0 <= held - header.Rows * row < max(row, 2):
            fault = "is cut off" if held < header.Rows * row else "has a wrong size in its header"
            raise InputError(f"{fault}: {held} bytes of pixels for {header.Rows * row:.0f}")
    stored = pixel_array(header, correct_unused_bits=False)
    return stored if stored.dtype.kind == "f" else _used_bits(stored, header, compressed=False)


def _decompress(header: pydicom.Dataset, syntax: uid.UID) -> np.ndarray:
    codec = _CODECS[syntax]
    stream = next(generate_frames(header.PixelData, number_of_frames=1))
    if codec == "jpeg2k":
        columns, rows = struct.unpack_from(">8xII", stream, stream.index(b"\xff\x4f\xff\x51"))
        if jpeg.END not in stream[-64:]:
            raise InputError("is cut off: the JPEG 2000 stream has no end marker")
    else:
        _, rows, columns, _ = jpeg.frame(jpeg.split(stream)[0])
    if (rows, columns) != (header.Rows, header.Columns):
        raise InputError("has one size in its DICOM header and another in its compressed pixels")
    try:
        import imagecodecs

        stored: Any = getattr(imagecodecs, f"{codec}_decode")(stream)
    except ImportError:
        raise InputError(
            f"is compressed as {syntax.name}, and the {codec} codec is missing; "
            "install it with: pip install --force-reinstall imagecodecs"
        ) from None
    # The codestreams do not reliably say whether samples are signed; the header does.
    stored = stored.view(f"{'i' if header.get('PixelRepresentation') else 'u'}{stored.itemsize}")
    return _used_bits(stored, header, compressed=True)


def _used_bits(stored: np.ndarray, header: pydicom.Dataset, compressed: bool) -> np.ndarray:
    """The pixels without any bits above BitsStored, unless it is BitsStored that is wrong.

    Uncompressed pixels may hold anything in those bits. Dropping such bits makes the image
    smoother, while dropping real ones makes its grey levels wrap round, which is rougher.
    """

    def roughness(pixels: np.ndarray) -> float:
        sample = pixels[::4, ::4].astype(float)
        return sum(np.abs(np.diff(sample, axis=axis)).sum() for axis in (0, 1))

    unused = max(8 * stored.itemsize - header.BitsStored, 0)
    kept = stored << unused >> unused
    low, high = int(stored.min()), int(stored.max())
    if (low >= 0 and high < 2**header.BitsStored) or np.array_equal(kept, stored):
        return kept
    if not compressed and roughness(kept) <= roughness(stored):
        return kept
    header.BitsStored = max(high, -low - 1).bit_length() + (stored.dtype.kind == "i")
    return stored
