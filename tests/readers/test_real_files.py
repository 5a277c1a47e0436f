"""Real files from each database. These are skipped where the files are absent."""

import shutil
import tarfile
from collections import Counter

import numpy as np
import pytest
from pydicom.pixels import pixel_array
from readers.builders import bounds, dicom

import cadlib
from cadlib import InputError
from cadlib.datasets import cbis, mias
from cadlib.datasets.ddsm import parse_overlay
from cadlib.datasets.tables import read_table
from cadlib.io import read_pixels
from cadlib.io.ddsm import parse_ics
from cadlib.io.jpeg import decode_ljpeg


@pytest.fixture
def real(shared_data):
    return shared_data / "formats"


def test_every_spelling_of_the_mias_table(real, tmp_path):
    films = [tmp_path / f"mdb{number:03}.pgm" for number in range(1, 323)]
    seen = []
    for table in (real / "mias-tables").iterdir():
        cases = mias.read_mias(table, tmp_path, films, None)
        lesions = [lesion for case in cases for lesion in case.lesions]
        located = [lesion for lesion in lesions if lesion.outline is not None]
        kinds = Counter(lesion.kind for lesion in located)
        assert (kinds["mass"], kinds["calcification"]) == (58, 25)
        assert sum(not case.lesions for case in cases) == 207
        assert sum(lesion.diffuse for lesion in lesions) == 3
        seen.append([bounds(lesion) for lesion in located])
    assert len(seen) == 4 and all(circles == seen[0] for circles in seen)


def test_all_ddsm_overlays(real):
    with tarfile.open(real / "ddsm" / "overlays.tar.xz") as tar:
        texts = [tar.extractfile(member).read().decode() for member in tar if member.isfile()]
    lesions = [lesion for text in texts for lesion in parse_overlay(text)]
    assert (len(texts), len(lesions)) == (1897, 2114)
    assert max(abs(x.outline[0] - x.outline[-1]).max() for x in lesions) <= 1


def test_ics(real):
    entry = parse_ics((real / "ddsm" / "D-4000-1.ics").read_text(), "RIGHT_CC")
    assert (entry.shape, entry.digitizer, entry.has_overlay) == ((5056, 2416), "HOWTEK", False)
    assert entry.pixel_mm == pytest.approx(0.0435)


def test_the_start_of_a_real_ljpeg(real):
    path = real / "ddsm" / "A_0002_1.RIGHT_CC.first-200k.LJPEG"
    with pytest.raises(InputError, match="cut off"):
        cadlib.load(path, 0.042)
    data = path.read_bytes()
    with pytest.warns(UserWarning, match="left over"):
        pixels = decode_ljpeg(data[:7] + (120).to_bytes(2) + data[9:] + b"\xff\xd9")
    assert pixels[0, :8].tolist() == [103, 51, 29, 30, 23, 26, 28, 27]
    assert pixels.sum() == 12457797


def test_mini_ddsm_outlines_agree_with_its_own_masks(real):
    folder = real / "ddsm" / "mini-ddsm"
    cases = cadlib.load_dataset(folder)
    marked = cases.select(lambda case: case.lesions)
    assert (len(cases), len(marked)) == (12, 6)
    assert cases["0011/A_0011_1.LEFT_CC"].pixel_size_mm[0] == pytest.approx(0.084, rel=1e-3)
    for image in marked:
        y, x = np.nonzero(read_pixels(folder / image.name.replace(".jpg", "_Mask.jpg")) > 128)
        assert bounds(image.lesions[0]) == pytest.approx(
            [x.min(), y.min(), x.max(), y.max()], abs=3
        )


def test_the_cbis_tables_and_their_leak(real, tmp_path):
    with tarfile.open(real / "cbis-ddsm-tables.tar.xz") as tar:
        tar.extractall(tmp_path, filter="data")
    tables = sorted(tmp_path.glob("*_set.csv"))
    paths = [read_table(table, {"image_file_path": ""})["image_file_path"] for table in tables]
    films = list({tmp_path / path.split("/")[2] / "1.jpg" for column in paths for path in column})
    cases = cbis.read_cbis(tables, tmp_path, films, 0.05)
    assert (len(cases), sum(len(case.lesions) for case in cases)) == (3032, 3568)
    assert len({case.patient for case in cases}) == 1566
    in_neither = {case.patient for case in cases if not case.splits}
    assert len(in_neither) == 31
    # A table that is alone in its folder leaves out the same women.
    alone = [case for table in tables for case in cbis.read_cbis([table], tmp_path, films, 0.05)]
    assert {case.patient for case in alone if not case.splits} == in_neither


def test_inbreast_table_and_outline(real, tmp_path):
    for path in (real / "inbreast").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    dicom(tmp_path / "22580192_ab_MG_R_CC_ANON.dcm", np.eye(1500, 1900, dtype=np.uint8))
    image = cadlib.load_dataset(tmp_path)[0]
    (mass,) = image.lesions
    assert (image.density, mass.description) == ("2", "Mass, image rated BI-RADS 3")
    assert len(mass.outline) == 62 and mass.outline[0] == pytest.approx([1747.56, 1367.18])


def test_dicom_conformance_files(real):
    def load(name):
        return cadlib.load(real / "dicom" / name, 0.1)

    mammogram = load("MG1_J2KI")
    assert (mammogram.pixels.shape, mammogram.side, mammogram.view) == ((4664, 3064), "left", "MLO")
    assert mammogram.quarter_turns == 0
    inverted = 1023 - pixel_array(real / "dicom" / "RG3_J2KI.dcm")
    np.testing.assert_allclose(read_pixels(real / "dicom" / "RG3_J2KI.dcm"), inverted, atol=1)
    assert read_pixels(real / "dicom" / "JPEG-LL.dcm").max() == 278  # its LargestImagePixelValue
    for name, cause in [("RG3_J2KI.dcm", "EXTREMITY"), ("JPEG-LL.dcm", "NM")]:
        with pytest.raises(InputError, match=f"not a mammogram.*{cause}"):
            load(name)
    assert np.ptp(load("mlut_18.dcm").pixels) == 65535
    assert load("vlut_04.dcm").window == pytest.approx((0, 255), abs=4)
