"""Small files in each format, written without the code under test."""

import plistlib

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate


def film(rows=48, columns=32, top=4095, seed=0):
    """A lopsided, noisy picture that reaches both 0 and `top`."""
    ramp = np.add.outer(np.linspace(0, 0.3, rows), np.linspace(0.6, 0, columns))
    values = ramp + 0.1 * np.random.default_rng(seed).random((rows, columns))
    values = (values - values.min()) / np.ptp(values)
    return np.rint(values * top).astype(np.uint8 if top < 256 else np.uint16)


def picture(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(film() if pixels is None else pixels).save(path, **options)
    return path


def box_mask(shape, x0, y0, x1, y1):
    mask = np.zeros(shape, np.uint8)
    mask[y0 : y1 + 1, x0 : x1 + 1] = 255
    return mask


def bounds(lesion):
    return [*lesion.outline.min(axis=0), *lesion.outline.max(axis=0)]


def measured(case):
    """What a case tells without its pixels: the shape, the pixel size and the lesions."""
    image = case.load(decode=False)
    return image.pixels.shape, image.pixel_size_mm, image.lesions


def dicom(path, pixels=None, syntax=uid.ExplicitVRLittleEndian, stream=None, **tags):
    """A 12-bit mammogram at 0.1 mm unless `tags` differ. A tag given as None is left out."""
    pixels = film() if pixels is None else pixels
    data = pydicom.Dataset()
    data.SOPClassUID = uid.DigitalMammographyXRayImageStorageForPresentation
    bits = tags.pop("BitsStored", min(12, 8 * pixels.itemsize))
    data.set_pixel_data(pixels, tags.pop("PhotometricInterpretation", "MONOCHROME2"), bits)
    for keyword, value in ({"ImagerPixelSpacing": [0.1, 0.1]} | tags).items():
        if value is not None:
            setattr(data, keyword, value)
    if syntax == uid.RLELossless:
        data.compress(syntax, encoding_plugin="pydicom")
    elif stream:
        data.PixelData = encapsulate([bytes(stream)])
        data["PixelData"].VR = "OB"
    elif syntax == uid.ExplicitVRBigEndian:
        data.PixelData = pixels.byteswap().tobytes()
    data.file_meta.TransferSyntaxUID = syntax
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def lut(first, values, bits):
    item = pydicom.Dataset()
    item.add_new("LUTDescriptor", "US", [len(values), first, bits])
    item.add_new("LUTData", "OW", np.asarray(values, "<u2").tobytes())
    return [item]


def ljpeg(pixels, predictor=7, precision=16):
    """PVRG's lossless JPEG, a pixel at a time, with a five-bit code for each size that occurs."""
    rows, columns = pixels.shape
    grid = [[2 ** (precision - 1)] * columns, *pixels.tolist()]
    differences = []
    for row in range(1, rows + 1):
        for column in range(columns):
            a, b, c = grid[row][column - 1], grid[row - 1][column], grid[row - 1][column - 1]
            guesses = [a, b, c, a + b - c, a + (b - c) // 2, b + (a - c) // 2, (a + b) // 2]
            guess = guesses[predictor - 1] if column else b
            differences.append((grid[row][column] - guess + 32768) % 65536 - 32768)
    sizes = sorted({abs(difference).bit_length() for difference in differences})
    bits = ""
    for difference in differences:
        size = abs(difference).bit_length()
        bits += f"{sizes.index(size):05b}"
        if 0 < size < 16:
            bits += f"{difference if difference > 0 else difference + 2**size - 1:0{size}b}"
    bits += "1" * (-len(bits) % 8)
    coded = int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")
    table = bytes([0, 0, 0, 0, 0, len(sizes), *[0] * 11, *sizes])
    frame = bytes([precision]) + rows.to_bytes(2) + columns.to_bytes(2) + b"\1\1\x11\0"
    return b"".join(
        [
            b"\xff\xd8\xff\xc3\0\x0b" + frame,
            b"\xff\xc4" + (len(table) + 2).to_bytes(2) + table,
            b"\xff\xda\0\x08\1\1\0" + bytes([predictor, 0, 0]) + coded + b"\xff\xd9",
        ]
    )


def ics(shape=(48, 32), digitizer="LUMISYS LASER", bits=12, microns=50, overlays=()):
    views = [
        f"{view} LINES {shape[0]} PIXELS_PER_LINE {shape[1]} BITS_PER_PIXEL {bits} "
        f"RESOLUTION {microns} {'OVERLAY' if view in overlays else 'NON_OVERLAY'} "
        for view in ("LEFT_CC", "LEFT_MLO", "RIGHT_CC", "RIGHT_MLO")
    ]
    return "\n".join(
        [" ", "ics_version 1.0", "FILM ", "DENSITY 3", f"DIGITIZER {digitizer}", *views]
    )


# Says that it holds one abnormality and holds two, as seven real overlays do.
OVERLAY = """TOTAL_ABNORMALITIES 1
ABNORMALITY 1
LESION_TYPE CALCIFICATION TYPE PLEOMORPHIC DISTRIBUTION N/A
LESION_TYPE MASS SHAPE OVAL  MARGINS OBSCURED-ILL_DEFINED
ASSESSMENT 4
SUBTLETY 2
PATHOLOGY BENIGN_WITHOUT_CALLBACK
TOTAL_OUTLINES 2
BOUNDARY
10 20 2 2 2 2 4 4 6 6 6 6 0 0 #
CORE
11 21 2 4 6 0 #

ABNORMALITY 2
LESION_TYPE MASS SHAPE ROUND MARGINS SPICULATED
ASSESSMENT 5
SUBTLETY 0
PATHOLOGY MALIGNANT
TOTAL_OUTLINES 2
BOUNDARY
29 30 1 1 3 3 5 5 7 7 #
"""


def osirix(*regions):
    rois = [{"Name": name, "Point_px": [str(xy) for xy in points]} for name, points in regions]
    return plistlib.dumps({"Images": [{"NumberOfROIs": len(rois), "ROIs": rois}]}).decode()
