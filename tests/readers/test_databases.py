"""mini-MIAS, CBIS-DDSM and INbreast, on constructed copies."""

import csv
import shutil

import numpy as np
import pytest
from readers.builders import bounds, box_mask, dicom, film, osirix, picture

import cadlib
from cadlib import InputError
from cadlib.datasets import find_films

pytestmark = pytest.mark.filterwarnings("ignore:CBIS-DDSM records no pixel size")

MIAS_ROWS = [
    "mdb001 G CIRC B 500 400 20",
    "mdb002 G NORM ",
    "mdb144 F MISC B 200 990 30",
    "mdb144 F ARCH M 300 500 30",
    "mdb212 G CALC B 600 800 3",
    "mdb216 D CALC M *NOTE 3* ",
]
MIAS_TABLES = {
    "Info.txt": "\n".join(["CALC - Calcification", "see mdb001", *MIAS_ROWS, "====="]),
    "kaggle.txt": "\r\n".join(["REFNUM BG CLASS SEVERITY X Y RADIUS ", *MIAS_ROWS]),
    "commas.csv": "\n".join(", ".join(row.split()).split(", *")[0] for row in MIAS_ROWS),
    "reordered.csv": "y;x;REFNUM;BG;CLASS;SEVERITY;RADIUS;note\n"
    "400.0;500.0;mdb001;G;CIRC;B;2E+01;a\n"
    ";;mdb002;G;NORM\n990;200;mdb144;F;MISC;B;30\n500;300;mdb144;F;ARCH;M;30\n"
    "800;600;mdb212;G;CALC;B;3\n;;mdb216;D;CALC;M",
}


@pytest.fixture
def mias(tmp_path):
    for number in (1, 2, 3, 144, 212, 216):
        picture(tmp_path / "mias" / "all" / f"mdb{number:03}.pgm", np.eye(1024, dtype=np.uint8))
    return tmp_path / "mias"


@pytest.mark.parametrize("table", MIAS_TABLES)
def test_mias_with_each_spelling_of_its_table(mias, table):
    (mias / table).write_text(MIAS_TABLES[table], newline="")
    (mias / "predicted.csv").write_text("image,kind,x,y,score\nall/mdb002.pgm,mass,9,9,0.5")
    cases = cadlib.load_dataset(mias)
    assert cases.names == cadlib.load_dataset(mias / table).names
    left, right, unlisted, double, misplaced, diffuse = cases.cases

    image = left.load()
    assert (image.side, image.view, image.density) == ("left", "MLO", "fatty-glandular")
    assert image.pixel_size_mm == (0.2, 0.2)
    assert bounds(image.lesions[0]) == pytest.approx([480, 603, 520, 643])
    assert (right.side, right.lesions) == ("right", ())
    assert left.patient == right.patient != unlisted.patient
    labels = [(x.kind, x.pathology, x.description) for x in double.lesions]
    assert labels == [("mass", "benign", "MISC"), ("distortion", "malignant", "ARCH")]
    assert [(c.lesions[0].outline, c.lesions[0].diffuse) for c in (misplaced, diffuse)] == [
        (None, False),
        (None, True),
    ]
    with pytest.raises(InputError, match="mdb003.pgm: has no row"):
        unlisted.load()


@pytest.mark.parametrize("row", ["mdb001 G CIRC B 500 400", "mbd001 G CIRC B 500 400 20"])
def test_a_broken_mias_row_is_not_skipped(mias, row):
    (mias / "Info.txt").write_text(f"mdb002 G NORM\n{row}")
    with pytest.raises(InputError, match="Info.txt: line 2"):
        cadlib.load_dataset(mias)


def test_mias_truth_is_not_laid_on_a_resized_film(mias):
    (mias / "Info.txt").write_text(MIAS_TABLES["Info.txt"])
    picture(mias / "all" / "mdb001.pgm", film(top=255))
    with pytest.raises(InputError, match="not 1024 x 1024"):
        cadlib.load_dataset(mias, 0.4)[0]


SHAPE = (200, 100)
CBIS_ROWS = [  # kind, split, woman, mask
    ("mass", "train", 1, box_mask(SHAPE, 20, 40, 39, 79)),
    ("calc", "train", 1, box_mask(SHAPE, 60, 100, 79, 119)),
    ("mass", "train", 2, box_mask((174, 87), 17, 35, 34, 69)),
    ("mass", "test", 3, box_mask((200, 110), 20, 40, 39, 79)),
    ("mass", "train", 4, box_mask(SHAPE, 20, 40, 39, 79)),
    ("calc", "test", 4, box_mask(SHAPE, 20, 40, 39, 79)),
]


@pytest.fixture(params=["tcia", "kaggle"])
def cbis(request, tmp_path):
    (tmp_path / "csv").mkdir()
    for number, (kind, split, woman, mask) in enumerate(CBIS_ROWS, 1):
        whole, region = f"1.3.{number}.1", f"1.3.{number}.2"
        pictures = [mask, film(40, 20, 255)][:: (-1) ** number]
        for index, pixels in enumerate([film(*SHAPE, 255), *pictures]):
            series = region if index else whole
            if request.param == "kaggle":
                picture(tmp_path / "jpeg" / series / f"{index}-204.jpg", pixels)
            else:
                path = tmp_path / "CBIS-DDSM" / f"ROI mask-{series[::-1]}" / f"1-{index}.dcm"
                dicom(path, pixels, SeriesInstanceUID=series, ImagerPixelSpacing=None)
        row = {
            "patient_id": f"P_{woman:05}",
            "breast density" if kind == "calc" else "breast_density": 2,
            "left or right breast": "LEFT",
            "image view": "CC",
            "abnormality id": 1,
            "abnormality type": "calcification" if kind == "calc" else "mass",
            "pathology": "BENIGN_WITHOUT_CALLBACK" if kind == "calc" else "MALIGNANT",
            "subtlety": 3,
            "image file path": f"subject/1.2/{whole}/000000.dcm",
            "cropped image file path": f"subject_1/1.2/{region}/000000.dcm\n",
            "ROI mask file path": f"subject_1/1.2/{region}/000001.dcm",
        }
        with (tmp_path / "csv" / f"{kind}_case_description_{split}_set.csv").open("a") as file:
            csv.writer(file).writerows([row.values()] if file.tell() else [row, row.values()])
    return tmp_path


def test_cbis_joins_on_series_and_finds_the_mask(cbis):
    with pytest.warns(UserWarning, match="0.05 mm is assumed"):
        cases = cadlib.load_dataset(cbis)
    assert [case.patient for case in cases.cases] == ["P_00001", "P_00002", "P_00003", "P_00004"]
    both = cases[0]
    assert (both.pixel_size_mm, both.side, both.density) == ((0.05, 0.05), "left", "2")
    assert {(x.kind, x.pathology): bounds(x) for x in both.lesions} == {
        ("mass", "malignant"): [19.5, 39.5, 39.5, 79.5],
        ("calcification", "benign"): [59.5, 99.5, 79.5, 119.5],
    }
    assert bounds(cases[1].lesions[0]) == pytest.approx([19.5, 39.5, 39.5, 79.5], abs=0.7)
    with pytest.warns(UserWarning, match="no mask fits"):
        assert cases[2].lesions[0].outline is None
    assert find_films(cbis).names == cases.names
    assert len(cadlib.load_dataset(cbis / "csv" / "mass_case_description_test_set.csv")) == 1


def test_the_cbis_split_drops_women_who_are_in_both(cbis):
    train, test = (cadlib.load_dataset(cbis, split=split) for split in ("train", "test"))
    assert [case.patient for case in train.cases] == ["P_00001", "P_00002"]
    assert [case.patient for case in test.cases] == ["P_00003"]


def test_one_cbis_table_drops_them_too(cbis):
    table = cbis / "csv" / "mass_case_description_train_set.csv"
    train = cadlib.load_dataset(table, split="train")
    assert [case.patient for case in train.cases] == ["P_00001", "P_00002"]
    assert len(train[:1].whole) == 3
    for other in set(table.parent.iterdir()) - {table}:
        other.unlink()
    table.write_text(table.read_text().replace("P_00004", "P_00016"))  # really in a test table
    assert cadlib.load_dataset(table, split="train").names == train.names


def test_cbis_without_its_tables_takes_no_mask_for_a_mammogram(tmp_path):
    for name, subject in [("a", "CC"), ("b", "MLO"), ("c", "CC_1")]:
        dicom(tmp_path / name / "1-1.dcm", PatientID=f"Mass-Test_P_00038_LEFT_{subject}")
    with pytest.warns(UserWarning, match="masks or crops.*c/1-1.dcm"):
        cases = find_films(tmp_path).cases
    assert [(x.name, x.patient) for x in cases] == [(f"{n}/1-1.dcm", "P_00038") for n in "ab"]
    with pytest.raises(InputError, match="mask or a crop"):
        cadlib.load(tmp_path / "c" / "1-1.dcm")
    picture(tmp_path / "jpeg" / "1.3.6.1.4.1.9590.100.1.2.77" / "1-204.jpg", film(top=255))
    with pytest.raises(InputError, match="as JPEG.*tables"):
        cadlib.load_dataset(tmp_path)


def test_cbis_tables_without_their_films(cbis):
    shutil.rmtree(next(path for path in cbis.iterdir() if path.name != "csv"))
    with pytest.raises(InputError, match="none of the listed images"):
        cadlib.load_dataset(cbis)


def test_inbreast(tmp_path):
    for name in ("11_ab12_MG_L_ML", "12_ab12_MG_R_CC", "13_cd34_MG_R_CC", "14_ef_MG_R_CC"):
        dicom(tmp_path / "AllDICOMs" / f"{name}_ANON.dcm", ImagerPixelSpacing=None)
    (tmp_path / "AllXML").mkdir()
    (tmp_path / "AllXML" / "11.xml").write_text(
        osirix(
            ("Mass", [(5.5, 6), (40, 6), (20, 30)]),
            ("Calcifications", [(3, 4)]),
            ("Assymetry", [(1, 1), (2, 2)]),
            ("Point 1", [(9, 9)]),
        )
    )
    (tmp_path / "INbreast.csv").write_bytes(
        b"Patient ID;Laterality;File Name;ACR;Bi-Rads\r\n"
        b"removed;L;11;3;6\r\nremoved;R;12.0; ;1.0\r\nremoved;R;13;2;4a\r\n"
    )
    cases = cadlib.load_dataset(tmp_path)
    image = cases[0]
    assert (image.patient, image.side, image.view, image.density) == ("ab12", "left", "MLO", "3")
    assert image.pixel_size_mm == find_films(tmp_path)[0].pixel_size_mm == (0.07, 0.07)
    assert [x.kind for x in image.lesions] == ["mass", "calcification", "asymmetry", "other"]
    mass, speck = image.lesions[:2]
    assert bounds(mass) == [5.5, 6, 31, 30] and speck.outline.tolist() == [[3, 4]]
    assert mass.pathology == "unknown" and "BI-RADS 6" in mass.description
    assert cases[1].lesions == ()
    with pytest.raises(InputError, match="13_cd34.*XML file is missing"):
        cases[2]
    with pytest.raises(InputError, match="14_ef.*truth is unknown"):
        cases[3]


@pytest.mark.parametrize("xml", [None, "11_muscle.xml", "12.xml"])
def test_an_inbreast_image_is_not_normal_merely_because_its_xml_is_absent(tmp_path, xml):
    dicom(tmp_path / "11_ab12_MG_L_ML_ANON.dcm")
    if xml:
        (tmp_path / xml).write_text(osirix(("Mass", [(5, 6), (9, 6), (9, 9)])))
    with pytest.raises(InputError, match="truth is unknown"):
        cadlib.load_dataset(tmp_path)[0]
    assert find_films(tmp_path)[0].pixel_size_mm == (0.07, 0.07)
