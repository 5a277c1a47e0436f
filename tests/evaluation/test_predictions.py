"""Scoring marks that were made elsewhere."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from readers.builders import dicom
from toy import Dots, Memoriser, mass_at, toy_film, toy_women

import cadlib
from cadlib import InputError, Lesion
from cadlib.datasets import Case, Dataset
from cadlib.evaluation import Report, compare

CASES = Dataset.of(
    [
        toy_film("a/Left.png", "a", lesions=[mass_at(20, 20, pathology="malignant")]),
        toy_film("b/one.dcm", "b", lesions=[Lesion.box("calcification", 60, 60, 70, 70)]),
        toy_film("c/one.dcm", "c"),
        toy_film("1.2.840", "d", lesions=[mass_at(20, 20, pathology="benign")]),
    ]
)
ROWS = "a/Left.png,0.9,20.5,21\nb/one.dcm,0.5,65,65\nc/one.dcm,0.7,50,50\n1.2.840,0.8,20,20\n"
TABLE = f"image,score,x,y\n{ROWS}"


@pytest.fixture
def evaluate(tmp_path):
    def run(text, name="net.csv", cases=CASES, **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return cadlib.evaluate(cases, marks=tmp_path / name, **options)

    return run


@pytest.mark.parametrize(
    ("options", "images", "lesions", "false"),
    [
        ({}, 4, 3, 1),
        ({"kind": "mass"}, 3, 2, 1),
        ({"kind": "calcification"}, 2, 1, 1),
        ({"pathology": "malignant"}, 2, 1, 1),
        ({"pathology": "malignant", "benign_as_normal": True}, 3, 1, 2),
    ],
)
def test_the_protocol_decides_what_counts(evaluate, options, images, lesions, false):
    report = evaluate(TABLE, **options)
    assert [*map(len, (report.films, report.lesions, report.false_marks))] == [
        images,
        lesions,
        false,
    ]
    assert report.sensitivity(9) == 1
    assert options.items() <= report.about.items()


def test_names_and_headings_as_people_write_them(evaluate):
    text = (
        "My network\n\nFilename;Confidence;X;Y\nD:\\data\\A\\left.PNG;0,9;20,5;21\n"
        "./b/one.png;0,5;65;65\n\nc/one;0,7;50;50\nc/one;0,7;50;50\n1.2.840.jpg;0,8;20;20\n"
    )
    pd.testing.assert_frame_equal(evaluate(text).marks, evaluate(TABLE).marks)


def test_a_table_in_memory_is_read_like_a_file_and_left_unchanged(evaluate, tmp_path):
    from_file = evaluate(TABLE, "marks.csv")
    table = pd.read_csv(tmp_path / "marks.csv").rename(columns=str.upper).set_axis([7, 7, 1, 0])
    before = table.copy()
    pd.testing.assert_frame_equal(cadlib.evaluate(CASES, marks=table).marks, from_file.marks)
    pd.testing.assert_frame_equal(table, before)
    with pytest.raises(InputError, match="row 1: y is empty"):
        cadlib.evaluate(CASES, marks=table.assign(Y=[1, 2, None, 4]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{TABLE}z.png,1,5,5", "line 6: the data set has no image 'z.png'"),
        (f"{TABLE}z/one.dcm,1,5,5", "line 6: the data set has no image"),
        (f"{TABLE}one.dcm,1,5,5", "line 6: several images fit 'one.dcm'"),
        (f"{TABLE}c/one.dcm,NaN,5,5", "line 6: score is empty, or is not a number"),
        (f"{TABLE}c/one.dcm,1,inf,5", "line 6: x "),
        (f"{TABLE}c/one.dcm,1,5,101", "line 6: x=5, y=101 lies outside the image"),
        ("image,score,x,y\nc/one.dcm,1,0.5,0.25", "line 2: .* not fractions"),
        ("image,score,x0,y0,x1,y1\nc/one.dcm,1,0.1,0.1,0.4,1.01", "line 2: .* not fractions"),
        ("image,score,x0,y0,x1,y1\nc/one.dcm,1,50,50,9,9", "line 2: .* not a width"),
        ("image,score,x,y,w,h\nc/one.dcm,1,50,50,9,9", "a corner or a centre"),
        ("image,x,y\nc/one.dcm,50,50", "needs the columns image, score"),
    ],
)
def test_bad_rows_are_named(evaluate, text, message):
    with pytest.raises(InputError, match=f"net.csv: .*{message}"):
        evaluate(text)


def test_options_that_cannot_apply_are_refused(evaluate):
    for options, message in [
        ({"hit_rule": "iou:0.5"}, "IoU needs marks with a size"),
        ({"hit_rule": "iou:50"}, "hit_rule must be"),
        ({"hit_rule": "centre", "any_overlap": True}, "not both"),
        ({"method": "gcd"}, "marks cannot be given with method"),
        ({"refit": True, "k": 3}, "marks cannot be given with refit, k"),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluate(TABLE, **options)


def test_no_rows_are_no_marks_and_rows_outside_the_split_are_dropped(evaluate):
    assert evaluate("image,score,x,y\n").sensitivity(9) == 0
    assert cadlib.evaluate(CASES, marks={}).sensitivity(9) == 0
    assert evaluate(TABLE, cases=CASES[:1]).marks["image"].tolist() == ["a/Left.png"]


def test_marks_of_another_kind_are_left_out(evaluate):
    text = "image,score,x,y,kind\nb/one.dcm,1,65,65,Calc\nc/one.dcm,2,50,50,mass\n"
    assert evaluate(text, kind="calcification").marks["outcome"].tolist() == ["hit"]
    assert evaluate(text).marks["outcome"].tolist() == ["hit", "false"]
    only_masses = text.replace("Calc", "mass")
    assert evaluate(only_masses).about["kind"] == "mass"
    with pytest.raises(InputError, match="no mark is of the kind"):
        evaluate(only_masses, kind="calcification")


def test_a_reports_own_marks_give_the_same_report(tmp_path):
    cases = Dataset.of(replace(film, name=f"={film.name}") for film in toy_women(6))
    report = cadlib.evaluate(cases, Dots())
    report.save(tmp_path / "first")
    cadlib.evaluate(cases, marks=tmp_path / "first" / "marks.csv").save(tmp_path / "again")
    again = Report.load(tmp_path / "again")
    assert again.operating_point == report.operating_point
    assert again.about["method"] == "custom"
    assert not compare(report, again, figures=["ap"])["difference"].any()


def test_an_unreadable_image_is_listed_and_left_out(evaluate):
    cases = Dataset([*CASES.cases, Case("cut.png", "e", fault="is cut off")])
    with pytest.warns(UserWarning, match="1 of 5 images"):
        report = evaluate(f"{TABLE}cut.png,1,5,5", cases=cases)
    assert (report.about["errors"], len(report.marks)) == (["cut.png: is cut off"], 4)


def test_the_side_in_a_dicom_header_gives_the_auc_per_breast(evaluate, tmp_path):
    for name, side in [("a.dcm", "L"), ("b.dcm", "R")]:
        dicom(tmp_path / name, ImageLaterality=side, PatientID="7")
    (tmp_path / "cases.csv").write_text("image,kind,x,y,radius\na.dcm,mass,9,9,3\nb.dcm\n")
    report = evaluate("image,score,x,y\na.dcm,1,9,9\n", cases=tmp_path / "cases.csv")
    assert report.films["side"].tolist() == ["left", "right"]
    assert report.values(["auc_breast"]).tolist() == [1]


def test_heat_maps_at_any_resolution():
    y, x = np.mgrid[:25, :50]
    hills = (
        np.exp(-((x - 10) ** 2 + (y - 5) ** 2) / 9) + np.exp(-((x - 40) ** 2 + (y - 20) ** 2)) / 2
    )
    mask = np.zeros((100, 100), bool)
    mask[40:91, 50:81] = True
    report = cadlib.evaluate(CASES, marks={"left": hills, "b/one": mask, "c/one": np.ones((9, 9))})
    expected = [[20.5, 21.5, 1], [80.5, 81.5, 0.5], [65, 65, 1]]
    np.testing.assert_allclose(report.marks[["x", "y", "score"]], expected, atol=1e-6)
    assert report.marks["outcome"].tolist() == ["hit", "false", "hit"]
    with pytest.raises(InputError, match="with no NaN"):
        cadlib.evaluate(CASES, marks={"left": hills * np.nan})


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ({"bbox": [1, 2, 3]}, r"length 4.*\[1\].bbox"),
        ({"bbox": [1, 2, 3, float("nan")]}, r"\[1\].bbox\[3\]"),
        ({"score": None}, r"\[1\].score"),
        ({"image_id": 7}, "result 1: the data set has no image '7'"),
    ],
)
def test_bad_coco_results_are_named(evaluate, result, message):
    good = {"image_id": "left", "bbox": [10, 10, 20, 20], "score": 1}
    with pytest.raises(InputError, match=message):
        evaluate(json.dumps([good, good | result]), "results.json")


def test_bad_yolo_lines_are_named(tmp_path):
    for line, message in [
        ("0 0.2 0.2 0.1 0.1", "Left.txt: line 2: .*save_conf"),
        ("0 20 20 10 10 0.9", "Left.txt, line 2: .*outside the image"),
    ]:
        (tmp_path / "Left.txt").write_text(f"0 0.2 0.2 0.1 0.1 0.9\n{line}\n")
        with pytest.raises(InputError, match=message):
            cadlib.evaluate(CASES, marks=tmp_path)


def test_any_kind_scores_a_mass_detector_against_every_lesion():
    calcification = Lesion.box("calcification", 60, 60, 70, 70)
    films = [*toy_women(4), toy_film("calc", "x", [(65, 65, 0.9)], [calcification])]
    for detector in (Dots(), Memoriser()):
        report = cadlib.evaluate(films, detector, kind="any", folds=2)
        assert (len(report.lesions), report.sensitivity(0), report.about["kind"]) == (5, 1, "any")


class Teller(Dots):
    """Scores every mark with the number of women that it was trained on."""

    def learn(self, table):
        return {"women": table["patient"].nunique()}

    def score(self, table):
        return np.full(len(table), self.model_["women"])


def test_her_own_folds_are_used():
    folds = {f"W{n}": "ab"[n > 1] for n in range(6)}
    report = cadlib.evaluate(toy_women(6), Teller(), folds=folds)
    assert report.films["fold"].tolist() == ["a"] * 4 + ["b"] * 8
    assert report.marks.groupby("patient")["score"].max().tolist() == [4, 4, 2, 2, 2, 2]


def test_her_own_split_trains_on_the_rest_and_scores_the_test_women(tmp_path):
    rows = "".join(f"{n}a,{'Test' if n < 2 else 'train'}\n" for n in range(6))
    (tmp_path / "split.csv").write_text(f"image,split\n{rows}")
    report = cadlib.evaluate(toy_women(6), Teller(), folds=tmp_path / "split.csv")
    assert (set(report.films["patient"]), set(report.marks["score"])) == ({"w0", "w1"}, {4})
    marks = report.marks.assign(image="2a")
    other = cadlib.evaluate(toy_women(6), marks=marks, folds=tmp_path / "split.csv", split="train")
    assert other.films["patient"].nunique() == 4


@pytest.mark.parametrize(
    ("folds", "split", "message"),
    [
        ({"image": ["0a", "1a", "0b"], "fold": [0, 1, 1]}, None, "row 2: .* also in another fold"),
        ({"patient": ["w0"], "fold": [0]}, None, "no fold for 1 women, such as w1"),
        ({"patient": ["w0", "w1"], "fold": [0, 1]}, 2, "split must be one of '0', '1'"),
        ({"patient": ["w0", "w1"], "fold": [0, 0]}, None, "at least two"),
    ],
)
def test_bad_folds_are_refused(folds, split, message):
    with pytest.raises(ValueError, match=message):
        cadlib.evaluate(toy_women(2), Teller(), folds=pd.DataFrame(folds), split=split)


def test_a_woman_under_two_keys_in_two_of_her_own_folds_trains_neither():
    a, b = (
        replace(image, pixels=image.pixels[::4, ::4], lesions=()) for image in cadlib.samples()[::4]
    )
    images = [replace(a, lesions=(mass_at(20, 20),)), b, replace(a, name="copy", patient="other")]
    folds = {image.patient: number for number, image in enumerate(images)}
    report = cadlib.evaluate(images, Teller(floor=np.percentile(a.pixels, 99.9)), folds=folds)
    assert report.marks.groupby("patient")["score"].max().tolist() == [1, 2, 1]


def test_a_report_of_points_can_be_drawn_and_explored(evaluate):
    report = evaluate(TABLE)
    assert cadlib.viz.froc_png(report).startswith(b"\x89PNG")
    assert cadlib.explore(report, CASES)._repr_mimebundle_()
