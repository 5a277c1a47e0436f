"""Data out as COCO or YOLO, and predictions on it back in."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

import cadlib
from cadlib import InputError, Lesion, Mammogram
from cadlib.cli import main
from cadlib.datasets import Dataset


def image_of(woman, view):
    """Pixels that are not square, and a bright box where the lesion is."""
    pixels = np.random.default_rng([woman, view]).integers(0, 900, (150, 201), np.uint16)
    x, y, kind = 30 + 20 * woman, 20 + 50 * view, ["mass", "calcification", "distortion"][woman % 3]
    lesion = Lesion.box(kind, x - 0.5, y - 0.5, x + 39.5, y + 29.5, description="Jane's lump")
    pixels[y : y + 30, x : x + 40] = 4000
    lesions = (lesion,) if woman < 4 else ()
    return Mammogram(
        pixels, (0.5, 0.25), f"Jane{woman}/{view}.dcm", f"MRN-{woman}", lesions=lesions
    )


CASES = Dataset.of(image_of(woman, view) for woman in range(6) for view in range(2))


@pytest.fixture(scope="module", params=["coco", "yolo"])
def exported(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return folder, cadlib.export(CASES, folder, request.param, 0.7, folds=3)


def truth_as_predictions(folder, out):
    if (folder / "labels").is_dir():
        for path in (folder / "labels").iterdir():
            (out / path.name).write_text(path.read_text().replace("\n", " 0.9\n"))
        return out
    boxes = COCO(folder / "annotations.json").dataset["annotations"]
    (out / "results.json").write_text(json.dumps([box | {"score": 0.9} for box in boxes]))
    return out / "results.json"


def test_the_truth_comes_back_whole(exported, tmp_path):
    folder, _ = exported
    marks = truth_as_predictions(folder, tmp_path)
    own_file = folder / ("data.yaml" if marks.is_dir() else "annotations.json")
    for cases in (CASES, folder, own_file):
        report = cadlib.evaluate(cases, marks=marks, hit_rule="iou:0.995")
        assert (len(report.lesions), report.sensitivity(0), len(report.false_marks)) == (8, 1, 0)
        assert report.films["patient"].nunique() == 6
    assert set(cadlib.evaluate(CASES, marks=marks, kind="mass").marks["kind"]) == {"mass"}


def test_boxes_lie_on_the_exported_pixels_and_a_table_of_them_maps_back(exported):
    folder, key = exported
    name = key.set_index("image")["exported"]["Jane1/1.dcm"]
    y, x = np.nonzero(np.asarray(Image.open(folder / name)) > 128)
    copy = cadlib.load_dataset(folder)[name]
    assert copy.pixel_size_mm == pytest.approx((0.7, 0.7), abs=0.005)
    assert copy.lesions[0].centre == pytest.approx([x.mean(), y.mean()], abs=0.5)
    table = pd.DataFrame({"image": [folder / name], "x": x.mean(), "y": y.mean(), "score": 1})
    mark = cadlib.evaluate(CASES, marks=table.assign(radius=10)).marks.iloc[0]
    assert mark["image"] == "Jane1/1.dcm"
    assert mark[["x", "y"]].tolist() == pytest.approx([69.5, 84.5], abs=1.5)
    assert mark["radius_mm"] == pytest.approx(7, abs=0.05)


def test_folds_are_by_woman_and_can_be_used_again(exported, tmp_path):
    folder, key = exported
    assert key.groupby(key["image"].str[:5])["fold"].nunique().eq(1).all()
    if (folder / "labels").is_dir():
        lists = yaml.safe_load((folder / "fold1.yaml").read_text())
        parts = [
            (folder / lists[x]).read_text().replace("./", "").split() for x in ("train", "val")
        ]
    else:
        files = [COCO(folder / f"fold1_{x}.json") for x in ("train", "val")]
        parts = [[image["file_name"] for image in x.imgs.values()] for x in files]
    assert parts == [sorted(key["exported"][(key["fold"] == 1) == val]) for val in (False, True)]
    marks = truth_as_predictions(folder, tmp_path)
    report = cadlib.evaluate(CASES, marks=marks, folds=folder / "cases.csv", split=1)
    assert report.films["image"].tolist() == key["image"][key["fold"] == 1].tolist()


def test_nothing_names_her(exported):
    for path in exported[0].rglob("*.*"):
        content = path.name.encode() + path.read_bytes()
        assert b"Jane" not in content and b"MRN-" not in content


def test_another_user_cannot_work_out_the_names(exported, tmp_path, monkeypatch):
    marks = truth_as_predictions(exported[0], tmp_path)
    monkeypatch.setenv("CADLIB_STATE_DIR", str(tmp_path / "another user"))
    with pytest.raises(InputError, match="give its folder as the data set"):
        cadlib.evaluate(CASES, marks=marks)


def test_one_picture_under_two_keys_stays_in_one_fold(tmp_path):
    samples = list(cadlib.samples()[::4])
    images = [*samples, replace(samples[0], name="copy", patient="someone else")]
    key = cadlib.export(images, tmp_path, pixel_size_mm=2, folds=3)
    assert key["fold"][0] == key["fold"][2] != key["fold"][1]


def test_a_users_folder_is_left_alone_and_a_failure_leaves_nothing(tmp_path):
    (tmp_path / "cases.csv").write_text("mine")
    with pytest.raises(InputError, match="is not empty"):
        cadlib.export(CASES, tmp_path)
    with pytest.raises(InputError, match="no image has a known truth"):
        cadlib.export([replace(CASES[0], lesions=(Lesion("mass"),))], tmp_path / "new")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_from_export_to_comparison_on_the_command_line(tmp_path, capsys):
    def run(*words):
        assert main(list(map(str, words))) == 0
        return capsys.readouterr().out

    cases, a, b = cadlib.paths.SAMPLES, tmp_path / "a", tmp_path / "b"
    run("export", cases, "--format", "COCO", "--pixel-size", 1, "--out", tmp_path / "coco")
    marks = truth_as_predictions(tmp_path / "coco", tmp_path)
    printed = run("evaluate", cases, "--marks", marks, "--fpi", 0.05, "--out", a)
    assert "sensitivity at 0.05 FPI: 100.0% (95% interval 15.8% to 100.0%)" in printed
    marks.write_text("[]")
    run("evaluate", cases, "--marks", marks, "--kind", "mass", "--out", b)
    row = run("compare", a, b, "--format", "markdown").splitlines()[2].split("|")
    assert [cell.strip() for cell in row[2:6]] == [
        "sensitivity at 0.15 FPI",
        "1.000",
        "0.000",
        "1.000",
    ]
    run("evaluate", cases, "--marks", marks, "--hit-rule", "centre", "--out", b)
    assert main(["compare", str(a), str(b)]) == 2
    assert "different protocols" in capsys.readouterr().err
