import pickle
import shutil
import subprocess

import numpy as np
import pytest
from readers.builders import OVERLAY, bounds, film, ics, ljpeg, measured, picture

import cadlib
from cadlib import InputError
from cadlib.datasets.ddsm import parse_overlay
from cadlib.io.ddsm import optical_density
from cadlib.io.jpeg import decode_ljpeg

RAW = film(top=2800) + 1200  # inside every 12-bit scanner's useful range
PVRG_VECTOR = (
    "ffd8ffc3000b100003000401011100ffc4001a0000020203000000000000000000000000000e0304080c0f"
    "ffda0008010100070000e00c68062806a807212dcaa663ef96ff00ffd9"
)


def write_case(folder, case="C_0001_1", raw=RAW, **entry):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{case.replace('_', '-')}.ics").write_text(ics(**entry))
    for view in ("RIGHT_CC", "LEFT_CC"):
        (folder / f"{case}.{view}.LJPEG").write_bytes(ljpeg(raw))
    return folder / f"{case}.LEFT_CC.LJPEG"


def density(image):
    return 3.0 - 2.95 * image.pixels / 65535


def test_a_stream_written_by_pvrg():
    expected = [[100, 100, 104, 110], [100, 100, 107, 120], [90, 95, 300, 4095]]
    assert decode_ljpeg(bytes.fromhex(PVRG_VECTOR)).tolist() == expected


@pytest.mark.skipif(not shutil.which("pvrg-jpeg"), reason="needs Debian's pvrg-jpeg")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("predictor", range(1, 8))
def test_against_pvrg_itself(tmp_path, predictor):
    RAW.astype(">u2").tofile(tmp_path / "raw")
    command = f"pvrg-jpeg -iw 32 -ih 48 -p 16 -k {predictor} -s out raw"
    subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True)
    np.testing.assert_array_equal(decode_ljpeg((tmp_path / "out").read_bytes()), RAW)


@pytest.mark.parametrize("header_shape", [(48, 32), (32, 48)])
def test_the_ics_shape_wins_over_a_swapped_header(tmp_path, header_shape):
    image = cadlib.load(write_case(tmp_path, raw=RAW.reshape(header_shape)))
    np.testing.assert_allclose(density(image), (4096.99 - RAW) / 1009.01, atol=1e-4)
    assert (image.pixel_size_mm, image.side, image.view) == ((0.05, 0.05), "left", "CC")
    assert measured(cadlib.load_dataset(tmp_path).cases[0]) == ((48, 32), (0.05, 0.05), ())


@pytest.mark.parametrize(
    "letter, digitizer, grey, expected",
    [
        ("A", "DBA", [55722, 5648, 393, 47], [0.056, 0.981, 2.057, 2.914]),
        ("A", "HOWTEK", [1000, 3000], [2.843, 0.952]),
        ("B", "LUMISYS", [1500, 3000], [2.574, 1.087]),
        ("D", "HOWTEK", [1000, 3000], [2.975, 0.994]),
    ],
)
def test_calibration(letter, digitizer, grey, expected):
    np.testing.assert_allclose(optical_density(grey, letter, digitizer), expected, atol=1e-3)


def test_the_ends_of_the_dba_range_neither_wrap_nor_blow_up(tmp_path):
    raw = np.array([[0, 1], [393, 65535]], np.uint16)
    path = write_case(
        tmp_path, "A_0002_1", raw, shape=(2, 2), digitizer="DBA 21", bits=16, microns=42
    )
    image = cadlib.load(path)
    np.testing.assert_allclose(density(image), [[3, 3], [2.057, 0.05]], atol=1e-3)
    assert image.pixel_size_mm == (0.042, 0.042)


@pytest.mark.parametrize(
    "entry, cause",
    [
        ({"shape": (50, 32)}, "its .ics file says"),
        ({"bits": 8}, "overflow"),
        ({"digitizer": "DBA"}, "no calibration"),
        ({"microns": ""}, "C-0001-1.ics: has no complete line"),
    ],
)
def test_a_film_that_contradicts_its_ics_is_refused(tmp_path, entry, cause):
    with pytest.raises(InputError, match=cause):
        cadlib.load(write_case(tmp_path, **entry))


def test_without_its_ics_a_film_is_raw_and_needs_a_pixel_size(tmp_path):
    (tmp_path / "a.ljpeg").write_bytes(ljpeg(RAW))
    with pytest.warns(UserWarning, match="not calibrated"):
        np.testing.assert_array_equal(cadlib.load(tmp_path / "a.ljpeg", 0.05).pixels, RAW)
        with pytest.raises(InputError, match="pixel size is unknown"):
            cadlib.load(tmp_path / "a.ljpeg")


def test_overlay_counts_are_not_trusted_and_cores_are_not_lesions():
    first, second = parse_overlay(OVERLAY)
    assert (first.kind, first.pathology, first.subtlety) == ("mass+calcification", "benign", 2)
    assert first.outline.tolist() == [[10, 20], [14, 20], [14, 22], [10, 22], [10, 20]]
    assert (second.kind, second.pathology, second.subtlety) == ("mass", "malignant", None)
    assert bounds(second) == [29, 28, 33, 32]


def test_ddsm_as_distributed(tmp_path):
    for volume in ("benign_13", "benign_14"):
        write_case(tmp_path / volume / "case0001", overlays=["LEFT_CC"])
    write_case(tmp_path / "cancer_01" / "case0001", "B_0001_1", overlays=["RIGHT_CC"])
    (tmp_path / "cancer_01" / "case0001" / "C_0001_1.LEFT_CC.OVERLAY").write_text(OVERLAY)

    cases = pickle.loads(pickle.dumps(cadlib.load_dataset(tmp_path)))
    assert [case.patient for case in cases.cases] == ["B_0001"] * 2 + ["C_0001"] * 2
    assert cases[0].lesions == () and cases[0].density == "3"
    with pytest.raises(InputError, match="B_0001_1.RIGHT_CC.LJPEG: .*OVERLAY"):
        cases[1]
    assert [bounds(lesion) for lesion in cases[2].lesions] == [[10, 20, 14, 22], [29, 28, 31, 32]]


def test_two_cases_of_one_name_keep_their_own_films_and_overlays(tmp_path):
    benign, cancer = tmp_path / "benign_04" / "case1500", tmp_path / "cancer_10" / "case1500"
    write_case(benign, "B_3497_1", overlays=["RIGHT_CC"])
    write_case(cancer, "B_3497_1", film(50, 36, 2800), shape=(50, 36), overlays=["LEFT_CC"])
    (benign / "B_3497_1.RIGHT_CC.OVERLAY").write_text(OVERLAY.split("ABNORMALITY 2")[0])
    (cancer / "B_3497_1.LEFT_CC.OVERLAY").write_text(OVERLAY)

    cases = cadlib.load_dataset(tmp_path)
    truth = {(x.name[:6], x.side): [y.pathology for y in x.lesions] for x in cases}
    assert truth == {
        ("benign", "left"): [],
        ("benign", "right"): ["benign"],
        ("cancer", "left"): ["benign", "malignant"],
        ("cancer", "right"): [],
    }
    assert {case.patient for case in cases.cases} == {
        "B_3497"
    }  # one fold, in case she is one woman
    (benign / "B_3497_1.RIGHT_CC.OVERLAY").rename(cancer / "B_3497_1.RIGHT_MLO.OVERLAY")
    with pytest.raises(InputError, match="OVERLAY file, which is missing"):
        cadlib.load_dataset(tmp_path)["benign_04/case1500/B_3497_1.RIGHT_CC"]


def test_mini_ddsm_is_rescaled_to_its_pictures(tmp_path):
    (tmp_path / "C-0001-1.ics").write_text(ics((96, 64), overlays=["LEFT_CC", "LEFT_MLO"]))
    for view, columns in [("LEFT_CC", 32), ("LEFT_MLO", 20)]:
        (tmp_path / f"C_0001_1.{view}.OVERLAY").write_text(OVERLAY)
        picture(tmp_path / f"C_0001_1.{view}.jpg", film(48, columns, 255))
    picture(tmp_path / "C_0001_1.LEFT_CC_Mask.jpg", film(top=255))

    whole, cropped = cadlib.load_dataset(tmp_path).cases
    assert cadlib.load(tmp_path / whole.name).pixel_size_mm == (0.1, 0.1)
    assert bounds(whole.load().lesions[0]) == [4.75, 9.75, 6.75, 10.75]
    with pytest.raises(InputError, match="pixel size is unknown"):
        cropped.load()
    with pytest.raises(InputError, match="overlay does not fit"):
        cadlib.load_dataset(tmp_path, 0.1)[1]
