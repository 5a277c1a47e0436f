import numpy as np
import openpyxl
import pytest
from readers.builders import bounds, box_mask, dicom, film, picture

import cadlib
from cadlib import InputError

HEADER = "image,patient,pixel_size_mm,kind,pathology,x,y,radius"
TABLE = f"{HEADER}\nsub/é 1.png,P1,0.2,mass,malignant,10.5,20,4\nb.png,P2,0.2,,,,,\n"


@pytest.fixture
def read(tmp_path):
    picture(tmp_path / "sub" / "é 1.png")
    picture(tmp_path / "b.png")

    def read(text, **options):
        (tmp_path / "table.csv").write_text(text, "utf-8", newline="")
        return cadlib.load_dataset(tmp_path / "table.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n").replace("/", "\\"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        TABLE.replace(",", ";").replace("0.", "0,"),
        TABLE.replace("0.2", "0.2 mm").replace("é 1", "e\u0301\xa01"),
        "My study, 2024\n\n" + TABLE.replace("\n", "\n,,,\n") + "# checked twice\n",
        TABLE.replace(HEADER, "File name,Patient ID,Pixel size (mm),Kind,Pathology,X,Y,R"),
        TABLE.replace("mass,malignant", "MASS,M").replace(",,,,,", ",normal,N/A,NA,nan,"),
        TABLE + TABLE,
        TABLE + "sub/é 1.png,P1,,mass,malignant,10.5,20,4",
        TABLE.replace("image,patient,pixel_size_mm", "FileName,PatientNo,PixelSize"),
        "sep=;\n" + TABLE.replace(",", ";"),
        "".join(f"{n},{row}\n" for n, row in enumerate((TABLE + TABLE.split("\n")[1]).split("\n"))),
        "".join(f"# {n},{row}\n" for n, row in enumerate(TABLE.splitlines())),
    ],
)
def test_ordinary_spellings_read_alike(read, text):
    sick, well = read(text)
    assert (sick.name, sick.patient, sick.pixel_size_mm) == ("sub/é 1.png", "P1", (0.2, 0.2))
    (lesion,) = sick.lesions
    assert (lesion.kind, lesion.pathology) == ("mass", "malignant")
    assert bounds(lesion) == pytest.approx([6.5, 16, 14.5, 24])
    assert well.lesions == ()


@pytest.mark.parametrize(
    "cell, pixel, value",
    [("1,200.5", "0.2", 1200.5), ("1.200,5", "0,2", 1200.5), ("1 200", "0.2", 1200)]
    + [
        ("1,200", "0,2", 1.2),
        ("1.200", "0.2", None),
        ("1,200", "0.2", None),
        ("1.200", "0,2", None),
    ],
)
def test_thousands_are_read_only_when_certain(read, cell, pixel, value):
    text = f"image;patient;pixel_size_mm;kind;x;y;radius\nb.png;P;{pixel};mass;{cell};5;1"
    if value is None:
        with pytest.raises(InputError, match="line 2: x .*thousands"):
            read(text)
    else:
        assert read(text).cases[0].lesions[0].centre[0] == pytest.approx(value)


@pytest.mark.parametrize(
    "columns, cells",
    [
        ("outline", "4.5 9.5 12.5 9.5 12.5 20.5"),
        ("outline", '"[(4.5, 9.5), (12.5, 9.5), (12.5, 20.5)]"'),
        ("x0,y0,x1,y1", "4.5,9.5,12.5,20.5"),
        ("box", "4.5 9.5 12.5 20.5"),
        ("mask", "masks/b.png"),
        ("mask", "masks/b.jpg"),
        ("mask", "masks/ones.png"),
        ("mask", "masks/double.png"),
    ],
)
def test_each_way_to_give_a_lesion(read, tmp_path, columns, cells):
    mask = box_mask((48, 32), 5, 10, 12, 20)
    pictures = {"b.png": mask, "b.jpg": mask, "ones.png": mask // 255}
    for name, pixels in (pictures | {"double.png": mask.repeat(2, 0).repeat(2, 1)}).items():
        picture(tmp_path / "masks" / name, pixels)
    header = f"image,patient,pixel_height_mm,pixel_width_mm,kind,{columns}"
    image = read(f"{header}\nb.png,P,0.4,0.2,mass+calcification,{cells}")[0]
    assert image.pixel_size_mm == (0.4, 0.2)
    assert [bounds(lesion) for lesion in image.lesions] == [[4.5, 9.5, 12.5, 20.5]]


def test_near_pieces_of_a_mask_are_one_lesion_and_far_ones_are_two(read, tmp_path):
    specks = [box_mask((48, 32), x, y, x + 1, y + 1) for x, y in [(2, 2), (6, 5), (25, 40)]]
    picture(tmp_path / "m.png", sum(specks))
    image = read("image,patient,pixel_size_mm,kind,mask\nb.png,P,0.5,calc,m.png")[0]
    assert [bounds(x) for x in image.lesions] == [[1.5, 1.5, 7.5, 6.5], [24.5, 39.5, 26.5, 41.5]]


@pytest.mark.parametrize(
    "mask, cause",
    [
        (np.zeros((48, 32), np.uint8), "blank"),
        (box_mask((48, 48), 5, 5, 9, 9), "does not fit"),
        (255 - box_mask((48, 32), 5, 5, 9, 9), "white on black"),
        (film(top=255), "not a mask"),
        (
            film(top=255) // 4 + 190 * (box_mask((48, 32), 0, 9, 12, 40) > 0).astype("u1"),
            "not a mask",
        ),
    ],
)
def test_a_wrong_mask_fails_its_own_film(read, tmp_path, mask, cause):
    picture(tmp_path / "m.png", mask)
    cases = read("image,patient,pixel_size_mm,kind,mask\nb.png,P,0.5,mass,m.png")
    with pytest.raises(InputError, match=f"^b.png: its mask m.png: .*{cause}"):
        cases[0]


def test_a_bad_film_fails_alone(read):
    cases = read(TABLE.replace("10.5,20", "40,20") + "gone.png,P3,0.2\n")
    with pytest.raises(InputError, match="^sub/é 1.png: .*outside the image"):
        cases[0]
    with pytest.raises(InputError, match="^gone.png: no such file"):
        cases[2]
    assert cases["b"].patient == "P2"


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("P2", "", "line 3: patient must be given"),
        ("mass", "mas", "line 2: kind must be one of"),
        ("mass", "", "line 2: kind"),
        ("malignant", "4b", "line 2: pathology"),
        (",4\n", ",\n", "line 2: radius must be a number"),
        (",4\n", ",-4\n", "line 2: radius"),
        ("10.5,20,4", "0.33,0.42,0.1", "line 2: .*fractions"),
        ("10.5", "10 mm", "line 2: x must be a number"),
        ("P1,0.2", "P1,200", "line 2: pixel_size_mm must be"),
        ("10.5", "10,5", "line 2: has more cells"),
        ("P1", '"P1', "line 2: .*quote"),
        ("b.png", "sub/é 1.png", "lines 2 and 3 disagree on the patient"),
        ("pathology", "x", "two columns mean 'x'"),
        ("image", "picture", "no header row"),
        (TABLE, HEADER, "lists no images"),
    ],
)
def test_a_malformed_table_names_the_line(read, old, new, cause):
    with pytest.raises(InputError, match=f"table.csv: .*{cause}"):
        read(TABLE.replace(old, new))


@pytest.mark.parametrize("columns, gap", [("x0,y0,x1,y1", ","), ("box", " "), ("bbox", " ")])
@pytest.mark.parametrize(
    "box, cause",
    [
        ("0.2 0.3 0.5 0.6", "not fractions"),
        ("20 30 8 9", "not a width"),
        ("2 30 8 9", "not a width"),
    ],
)
def test_a_box_in_another_convention_is_refused(read, columns, gap, box, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read(f"image,patient,kind,{columns}\nb.png,P,mass,{box.replace(' ', gap)}")


@pytest.mark.parametrize(
    "columns, cells",
    [
        ("age;x;y;radius", "54.5;1.200;2.310;50"),
        ("age;x;y;radius", "54,5;1,200;2,310;50"),
        ("box", "1.200 950 1.300 1.050"),
        ("outline", "1.200 2.310 1.300 2.400 1.250 2.500"),
    ],
)
def test_thousands_never_pass_for_decimals(read, columns, cells):
    with pytest.raises(InputError, match="line 2: .*thousands"):
        read(f"image;kind;{columns}\nb.png;mass;{cells}")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_each_encoding_that_excel_saves(read, tmp_path, encoding):
    (tmp_path / "saved.csv").write_text(TABLE.replace("P1", "Zoë’s"), encoding)
    image = cadlib.load_dataset(tmp_path / "saved.csv")[0]
    assert (image.name, image.patient) == ("sub/é 1.png", "Zoë’s")


def test_a_workbook(read, tmp_path):
    book = openpyxl.Workbook()
    sick = ["sub/é 1.png", 7, 0.2, "mass", "malignant", 10.125, 20, 4]
    for row in [["My\nstudy"], [], HEADER.split(","), sick, ["b.png", "007", 0.2]]:
        book.active.append(row)
    book.save(tmp_path / "study.xlsx")
    (tmp_path / "~$study.xlsx").write_text("Excel's lock")
    image, healthy = cadlib.load_dataset(tmp_path)
    assert bounds(image.lesions[0]) == pytest.approx([6.125, 16, 14.125, 24])
    assert (image.patient, healthy.patient, healthy.lesions) == ("7", "7", ())
    book.active["F4"] = "left"
    book.save(tmp_path / "study.xlsx")
    with pytest.raises(InputError, match="study.xlsx: line 4: x must be a number"):
        cadlib.load_dataset(tmp_path)


def test_one_woman_has_one_key(read):
    rows = ["a,B-3085-1", "b,b_3085", "B_3085_1.LEFT_CC.png,", "c,Ann", "d,ANN", "e,007", "f,=$<a"]
    keys = [case.patient for case in read("\n".join(["image,patient", *rows])).cases]
    assert keys == ["B_3085"] * 3 + ["Ann", "Ann", "007", "=$<a"]


def test_a_table_with_no_patients_does_not_make_them_up(read):
    assert [case.patient for case in read("image,kind\na.png,\nb.png,").cases] == ["", ""]


def test_pixel_size_comes_from_the_caller_then_the_table_then_the_file(read, tmp_path):
    dicom(tmp_path / "1.dcm"), dicom(tmp_path / "2.dcm")
    text = "image,patient,pixel_size_mm\n1.dcm,P,0.3\n2.dcm,P,"
    assert [image.pixel_size_mm[0] for image in read(text)] == [0.3, 0.1]
    assert [image.pixel_size_mm[0] for image in read(text, pixel_size_mm=0.5)] == [0.5, 0.5]
