"""One film in many forms gives the same marks, in each file's own pixels."""

from dataclasses import replace
from functools import cache

import imagecodecs
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from readers.builders import dicom, ics

import cadlib
from cadlib.datasets.simulate import insert_cluster, insert_mass

METHODS = ["gcd", "bayes", "mass", "calc"]


@cache
def film():
    """Real 12-bit tissue with a simulated mass and cluster, so every detector has a clear mark."""
    tissue = cadlib.samples()["P_00820_LEFT_CC"]
    both = insert_cluster(insert_mass(tissue, diameter_mm=16, contrast=0.3, seed=1), contrast=0.2)
    return cadlib.load(both.pixels.clip(0, 4095), pixel_size_mm=0.2)


@cache
def original(method):
    return cadlib.detect(film(), method)


def save_picture(pixels, pixel_mm, path):
    Image.fromarray(pixels).save(path)
    return cadlib.load(path, pixel_size_mm=pixel_mm)


def save_dicom(pixels, pixel_mm, path):
    return cadlib.load(dicom(path, pixels, ImagerPixelSpacing=[pixel_mm] * 2))


def save_inverted_dicom(pixels, pixel_mm, path):
    tags = {"ImagerPixelSpacing": [pixel_mm] * 2, "PhotometricInterpretation": "MONOCHROME1"}
    return cadlib.load(dicom(path, 4095 - pixels, **tags))


def save_ddsm(pixels, pixel_mm, path):
    raw = np.rint(1100 + 0.7 * pixels).astype(np.uint16)  # within the scanner's calibrated range
    path.write_bytes(imagecodecs.jpeg8_encode(raw, lossless=True, predictor=1, bitspersample=16))
    (path.parent / "B-0001-1.ics").write_text(ics(pixels.shape, microns=1000 * pixel_mm))
    return cadlib.load(path)


LOSSLESS = {
    "film.png": save_picture,
    "film.TIF": save_picture,
    "film.pgm": save_picture,
    "film.dcm": save_dicom,
    "inverted": save_inverted_dicom,
}
FORMS = LOSSLESS | {"B_0001_1.LEFT_CC.LJPEG": save_ddsm}


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_copy_gives_exactly_the_same_marks(name, tmp_path):
    copy = FORMS[name](film().pixels, 0.2, tmp_path / name)
    for method in METHODS:
        assert cadlib.detect(copy, method).candidates == original(method).candidates


@settings(max_examples=5)
@given(
    name=st.sampled_from(list(FORMS)),
    mirrored=st.booleans(),
    finer=st.sampled_from([1, 2, 3]),
    padding=st.tuples(*[st.integers(0, 90)] * 4),
    padding_grey=st.sampled_from([0, 4095]),
)
@example(name="B_0001_1.LEFT_CC.LJPEG", mirrored=False, finer=1, padding=(0,) * 4, padding_grey=0)
@example(name="inverted", mirrored=True, finer=2, padding=(7, 0, 33, 90), padding_grey=0)
def test_clear_marks_stay_within_3_mm_and_in_order(
    tmp_path_factory, name, mirrored, finer, padding, padding_grey
):
    top, bottom, left, right = padding
    pixels = film().pixels.repeat(finer, axis=0).repeat(finer, axis=1)
    pixels = np.pad(pixels, ((top, bottom), (left, right)), constant_values=padding_grey)
    pixels = np.fliplr(pixels).copy() if mirrored else pixels
    copy = FORMS[name](pixels, round(0.2 / finer, 8), tmp_path_factory.mktemp("form") / name)

    for method in METHODS:
        table = cadlib.detect(copy, method).table
        x = pixels.shape[1] - 1 - table["x"] if mirrored else table["x"]
        back = (np.column_stack([x - left, table["y"] - top]) + 0.5) / finer - 0.5
        clear = [mark for mark in original(method).marks if is_clear(mark, original(method))]
        assert clear, method
        apart_mm = 0.2 * np.linalg.norm(back - np.array([[[m.x, m.y]] for m in clear]), axis=2)
        twins = apart_mm.argmin(axis=1)
        assert apart_mm.min(axis=1).max() < 3, method
        assert table["marked"][twins].all(), method
        assert twins.tolist() == sorted(twins), method


def is_clear(mark, found):
    """Not nearly tied with the threshold, nor with another candidate."""
    rivals = [other.score for other in found.candidates if other is not mark]
    return min(abs(mark.score - score) for score in [*rivals, found.detector.threshold]) > 0.02


@pytest.mark.parametrize("method", METHODS)
def test_the_grey_scale_does_not_move_the_best_mark(method):
    wider = replace(film(), pixels=film().pixels * 15 + 1000)
    best, expected = cadlib.detect(wider, method).marks[0], original(method).marks[0]
    assert np.hypot(best.x - expected.x, best.y - expected.y) * 0.2 < 3


@pytest.mark.parametrize("method", METHODS)
def test_a_negative_with_a_tagged_turn_gives_the_upright_marks_in_its_own_pixels(method):
    pixels = np.rot90(4095 - film().pixels, -1)
    table = cadlib.detect(replace(film(), pixels=pixels, quarter_turns=1), method).table.head(3)
    upright = original(method).table.head(3)
    assert np.allclose(table["score"], upright["score"], atol=1e-3)
    assert np.allclose(table["x"], pixels.shape[1] - 1 - upright["y"], atol=0.05)
    assert np.allclose(table["y"], upright["x"], atol=0.05)
