"""JPEG headers, and DDSM's lossless JPEG, which conforming decoders get wrong without an error.

DDSM was written by Stanford's PVRG codec. The standard predicts each pixel of the first row from
its left neighbour; PVRG uses the file's predictor there too, as if a mid-grey row lay above the
image. So we put that imaginary row into the stream, let a conforming decoder work, and drop it.
"""

import re
import struct
import warnings

import numpy as np

from cadlib.io.checks import check_shape
from cadlib.mammogram import InputError

START, END = b"\xff\xd8", b"\xff\xd9"
LOSSLESS, HUFFMAN, SCAN, RESTART = 0xC3, 0xC4, 0xDA, 0xDD
_FRAMES = {*range(0xC0, 0xD0), 0xF7} - {HUFFMAN, 0xC8, 0xCC}
_MARKER = re.compile(rb"\xff++([^\xff])(..)", re.DOTALL)
_ADDED_ROWS = 8  # so that the added bits always make whole bytes
_PADDING_BITS = 16  # the most that PVRG writes after the last pixel
_PREDICTORS = {
    1: lambda left, above, corner: left,
    2: lambda left, above, corner: above,
    3: lambda left, above, corner: corner,
    4: lambda left, above, corner: left + above - corner,
    5: lambda left, above, corner: left + ((above - corner) >> 1),
    6: lambda left, above, corner: above + ((left - corner) >> 1),
    7: lambda left, above, corner: (left + above) >> 1,
}


def split(data: bytes) -> tuple[dict[int, bytes], bytes]:
    """A JPEG's header segments by marker, and the coded pixels that follow them."""
    segments: dict[int, bytes] = {}
    position = len(START)
    while SCAN not in segments:
        marker = _MARKER.match(data, position)
        if not marker or not data.startswith(START) or (length := int.from_bytes(marker[2])) < 2:
            raise InputError("has a damaged or cut-off JPEG header")
        position = marker.start(2) + length
        segments[marker[1][0]] = data[marker.end() : position]
    if data.rfind(END) < position:
        raise InputError("is cut off: the JPEG has no end marker")
    return segments, data[position : data.rfind(END)]


def frame(segments: dict[int, bytes]) -> tuple[int, int, int, int]:
    """The declared bits per sample, rows, columns and channels, checked against the size limit."""
    headers = [segments[marker] for marker in segments.keys() & _FRAMES]
    if len(headers) != 1:
        raise InputError("has a damaged JPEG header")
    bits, rows, columns, channels = struct.unpack_from(">BHHB", headers[0])
    check_shape(rows, columns)
    return bits, rows, columns, channels


def decode_ljpeg(data: bytes, name: str = "the LJPEG") -> np.ndarray:
    """The raw samples of a lossless JPEG written by PVRG, as DDSM's files are.

    Parameters
    ----------
    data : bytes
        The whole file.
    name : str
        What a warning calls the file.

    Returns
    -------
    samples : (rows, columns) ndarray of int
        Not calibrated, and in the shape that the header gives, which some files have swapped.
    """
    import imagecodecs

    segments, coded = split(data)
    bits, rows, columns, channels = frame(segments)
    if not {LOSSLESS, HUFFMAN} <= segments.keys() or channels != 1:
        raise InputError("is not a grey lossless JPEG")
    predictor, shift = segments[SCAN][-3], segments[SCAN][-1]
    if predictor not in _PREDICTORS or shift or any(segments.get(RESTART, b"")):
        raise InputError("uses lossless JPEG options that DDSM's files do not")
    bits_held = 8 * (len(coded) - coded.count(b"\xff\0"))
    if rows * columns > bits_held:
        raise InputError("is cut off: it has less than one bit for each pixel")

    table = _with_code_for_zero(segments[HUFFMAN])
    codes = _huffman_codes(table)
    grey_rows = codes[0] * columns * _ADDED_ROWS  # "no difference from mid-grey", over and over
    added = int(grey_rows, 2).to_bytes(len(grey_rows) // 8).replace(b"\xff", b"\xff\0")
    taller = struct.pack(">BH", bits, rows + _ADDED_ROWS) + segments[LOSSLESS][3:]
    header = b"".join(
        struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body
        for marker, body in [(LOSSLESS, taller), (HUFFMAN, table), (SCAN, segments[SCAN])]
    )
    pixels = imagecodecs.jpeg8_decode(START + header + added + coded + END)
    # Out of data, the decoder makes up the remaining pixels and says nothing.
    spare = bits_held - _bits_needed(pixels[_ADDED_ROWS - 1 :], predictor, codes)
    if spare < 0:
        raise InputError("is cut off or damaged: its coded pixels end too soon")
    if spare > _PADDING_BITS:
        warnings.warn(
            f"{name} may be damaged: {spare // 8} coded bytes are left over", stacklevel=2
        )
    return pixels[_ADDED_ROWS:]


def _with_code_for_zero(table: bytes) -> bytes:
    """JPEG never assigns the all-ones code, so there is room to add one after the longest."""
    counts, symbols = bytearray(table[1:17]), table[17:]
    if 0 in symbols:
        return table
    counts[len(counts.rstrip(b"\0"))] += 1
    return table[:1] + counts + symbols + b"\0"


def _huffman_codes(table: bytes) -> dict[int, str]:
    """The bits that announce a difference of each size, from 0 to 16 binary digits."""
    lengths = [length for length, count in enumerate(table[1:17], 1) for _ in range(count)]
    codes, code, previous = {}, 0, 0
    for length, size in zip(lengths, table[17:], strict=True):
        code <<= length - previous
        codes[size] = f"{code:0{length}b}"
        code, previous = code + 1, length
    return codes


def _bits_needed(pixels: np.ndarray, predictor: int, codes: dict[int, str]) -> int:
    """The length of the stream that codes all rows but the first."""
    difference = np.arange(2**16, dtype=np.uint16).view(np.int16).astype(float)
    sizes = np.frexp(difference)[1]
    cost = np.array([len(codes.get(size, "")) + size % 16 for size in range(17)], np.uint8)[sizes]
    total = 0
    for top in range(0, len(pixels) - 1, 64):
        strip = pixels[top : top + 65].astype(np.int32)
        guess = _PREDICTORS[predictor](strip[1:, :-1], strip[:-1, 1:], strip[:-1, :-1])
        guess = np.hstack([strip[:-1, :1], guess])
        total += int(cost.take((strip[1:] - guess).astype(np.uint16)).sum())
    return total
