import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from readers.builders import film, ljpeg, measured, picture

import cadlib
from cadlib import InputError
from cadlib.datasets import Case
from cadlib.paths import SAMPLES

DEEP, BYTES = film(), film(top=255)


def planes(pixels, *alpha):
    return np.dstack([pixels] * 3 + [np.full_like(pixels, value) for value in alpha])


def palette_picture(path):
    indexed = Image.fromarray(255 - BYTES)
    indexed.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    indexed.save(path)


def raw(content):
    return lambda path: path.write_bytes(content)


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


FALLING_GREYS = np.tile(np.arange(65535, -1, -257, dtype=np.uint16), (3, 1))
FORMS = {
    "12 in 16.png": (DEEP, lambda path: picture(path, DEEP)),
    "côté É.PNG": (BYTES, lambda path: picture(path, BYTES)),
    "png-by-content.jpg": (DEEP, lambda path: picture(path, DEEP, format="PNG")),
    "rgb.png": (BYTES, lambda path: picture(path, planes(BYTES))),
    "rgba.png": (BYTES, lambda path: picture(path, planes(BYTES, 255))),
    "alpha.png": (BYTES, lambda path: picture(path, planes(BYTES, 255)[..., 2:])),
    "rgb16.png": (DEEP, raw(imagecodecs.png_encode(planes(DEEP)))),
    "palette.png": (BYTES, palette_picture),
    "palette.bmp": (BYTES, palette_picture),
    "palette.tif": (BYTES.astype(int) * 257, tiff(255 - BYTES, colormap=FALLING_GREYS)),
    "12.pgm": (DEEP, raw(b"P5 # note\n32\t48\n4095\n" + DEEP.astype(">u2").tobytes())),
    "text.pgm": (DEEP, raw(b"P2 32 48 4095\n" + " ".join(map(str, DEEP.flat)).encode() + b"\n")),
    "rgb.ppm": (BYTES, lambda path: picture(path, planes(BYTES))),
    "lzw.TIFF": (DEEP, tiff(DEEP, compression="lzw", byteorder=">")),
    "white-is-zero.tif": (DEEP, tiff(65535 - DEEP, photometric="miniswhite")),
    "planar.tif": (DEEP, tiff(np.stack([DEEP] * 3), photometric="rgb", planarconfig="separate")),
    "float.tif": (DEEP / 8, tiff(DEEP.astype(np.float32) / 8)),
    "deep.jp2": (DEEP, lambda path: picture(path, DEEP)),
    "lossless.jpg": (DEEP, raw(ljpeg(DEEP, predictor=1))),
    "array.npy": (DEEP, lambda path: np.save(path, DEEP.astype(">u2"))),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_lossless_form_gives_the_same_pixels(tmp_path, name):
    expected, write = FORMS[name]
    write(tmp_path / name)
    image = cadlib.load(tmp_path / name, pixel_size_mm=(0.2, 0.1))
    np.testing.assert_array_equal(image.pixels, expected)
    assert (image.name, image.pixel_size_mm) == (name, (0.2, 0.1))
    assert image.pixels.dtype.isnative
    assert measured(Case.at(tmp_path / name, tmp_path, 0.2)) == (DEEP.shape, (0.2, 0.2), ())


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_orientation_tag_gives_the_turns_and_leaves_the_pixels(tmp_path, suffix, orientation):
    shown = Image.fromarray(BYTES)
    shown.getexif()[274] = orientation
    path = picture(tmp_path / f"a{suffix}", BYTES, exif=shown.getexif())
    shown = np.array(ImageOps.exif_transpose(shown))
    image = cadlib.load(path, 0.2)
    np.testing.assert_allclose(image.pixels, BYTES, atol=40 * (suffix == ".jpg"))
    turned = np.rot90(BYTES, image.quarter_turns)
    assert np.array_equal(turned, shown) or np.array_equal(turned[:, ::-1], shown)
    assert measured(Case.at(path, tmp_path, 0.2))[0] == BYTES.shape


@pytest.mark.parametrize("name", FORMS)
def test_every_form_is_refused_when_cut_off(tmp_path, name):
    path = tmp_path / name
    FORMS[name][1](path)
    whole = path.read_bytes()
    for length in (0, 5, 30, len(whole) // 2):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError) as refusal:
            cadlib.load(path, 0.2)
        assert str(refusal.value).startswith(f"{path}: ") and "\n" not in str(refusal.value)


def test_lossy_jpeg_keeps_its_depth(tmp_path):
    (tmp_path / "12.jpg").write_bytes(imagecodecs.jpeg8_encode(DEEP, level=100, bitspersample=12))
    picture(tmp_path / "rgb.jpg", planes(BYTES), quality=100)
    np.testing.assert_allclose(cadlib.load(tmp_path / "12.jpg", 0.2).pixels, DEEP, atol=3)
    np.testing.assert_allclose(cadlib.load(tmp_path / "rgb.jpg", 0.2).pixels, BYTES, atol=3)


def test_pgm_pixels_that_look_like_white_space_are_kept(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5\n2 2\n255\n\n \t\r")
    assert cadlib.load(tmp_path / "a.pgm", 0.2).pixels.tolist() == [[10, 32], [9, 13]]


HUGE = struct.pack(">II", 20_000, 20_000)
BAD = {
    "is empty": raw(b""),
    "is not a DICOM": raw(b"<html>Not found</html>"),
    "is blank": lambda path: picture(path, np.full((9, 9), 7, np.uint8)),
    "NaN": tiff(np.where(DEEP == 0, np.nan, DEEP)),
    "colour": lambda path: picture(path, np.dstack([BYTES, BYTES // 2, BYTES])),
    "stack": tiff(np.stack([DEEP] * 5)),
    "200 megapixels": raw(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + HUGE),
    "over the limit": raw(b"P5 20000 20000 255\n"),
    "limit of 200": raw(b"\xff\xd8\xff\xc0\0\x0b\x08N N \1\1\x11\0\xff\xda\0\2\xff\xd9"),
    "more than the 2 x 2": raw(b"P5 2 2 255\nabcdefgh"),
    "give it back its name": raw(ljpeg(DEEP)),
    "no such file": lambda path: None,
    "is a folder": lambda path: path.mkdir(),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_named_with_its_cause(tmp_path, cause):
    BAD[cause](tmp_path / "film.png")
    with pytest.raises(InputError, match=f"film.png: .*{cause}"):
        cadlib.load(tmp_path / "film.png", 0.2)


def test_arrays_are_copied_and_checked():
    image = cadlib.load(DEEP, 0.1)
    assert np.array_equal(image.pixels, DEEP) and not np.shares_memory(image.pixels, DEEP)
    assert cadlib.load(image, 0.3).pixel_size_mm == (0.3, 0.3)
    with pytest.raises(InputError, match="2-D"):
        cadlib.load(np.arange(9), 0.1)


@pytest.mark.parametrize("size", [0, -0.2, 50, float("nan"), "wide", (0.1, 0.1, 0.1)])
def test_an_impossible_pixel_size_is_refused(size):
    with pytest.raises(InputError, match="pixel_size_mm must be"):
        cadlib.load(DEEP, size)


@pytest.mark.parametrize(
    "name",
    ["a.png", "mdb001.png", "mdb001lm.png", "P_00820_LEFT_MLO.png", "C_0001_1.LEFT_CC.png"],
)
def test_a_pixel_size_is_never_guessed_from_a_name_or_dpi(tmp_path, name):
    with pytest.raises(InputError, match="pixel_size_mm=.*--pixel-size"):
        cadlib.load(picture(tmp_path / name, dpi=(72, 72)))


@pytest.mark.parametrize(
    "name, shape, facts",
    [
        ("MDB002.PGM", (1024, 1024), (0.2, "right", "MLO")),
        ("mdb001ls.pgm", (4320, 1600), (0.05, "left", "MLO")),
        ("22580192_5530d5782fc89dd7_MG_R_ML_ANON.pgm", (3328, 2560), (0.07, "right", "MLO")),
    ],
)
def test_known_databases_supply_their_own(tmp_path, name, shape, facts):
    image = cadlib.load(picture(tmp_path / name, np.eye(*shape, dtype=np.uint8)))
    assert (image.pixel_size_mm[0], image.side, image.view) == facts


def test_a_sample_is_known_by_its_path_and_agrees_with_its_table():
    for case in cadlib.samples().cases:
        alone, listed = cadlib.load(SAMPLES / case.name), case.load()
        assert alone.pixel_size_mm == listed.pixel_size_mm == (0.2, 0.2)
        assert (alone.side, alone.view) == (listed.side, listed.view)
        assert 255 < listed.pixels.max() <= 4095 and listed.lesions
