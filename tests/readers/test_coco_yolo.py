"""COCO and YOLO ground truth, in the layouts that common tools write."""

import json
import pickle

import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from readers.builders import bounds, film, measured, picture

import cadlib
from cadlib import InputError
from cadlib.datasets.coco import coco_corners

BOX = [3.5, 11.5, 11.5, 23.5]  # columns 4 to 11 and rows 12 to 23, to their outer edges
CATEGORIES = [{"id": 3, "name": "Malignant Mass"}, {"id": 9, "name": "lesion"}]
YOLO_BOX = "0 0.25 0.375 0.25 0.25"


def coco(path, name, **annotation):
    images = [{"id": 5, "file_name": name, "height": 48, "width": 32}]
    found = {"id": 1, "image_id": 5, "category_id": 3, "bbox": [4, 12, 8, 12]} | annotation
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps({"images": images, "annotations": [found], "categories": CATEGORIES})
    )
    return path


@pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning:pycocotools")
def test_a_coco_box_holds_the_pixels_that_pycocotools_paints():
    painted = coco_mask.frPyObjects([[4, 12, 12, 12, 12, 24, 4, 24]], 48, 32)
    assert coco_corners(coco_mask.toBbox(painted)).tolist() == [BOX]
    rows, columns = coco_mask.decode(painted[0]).nonzero()
    assert [columns.min() - 0.5, rows.min() - 0.5, columns.max() + 0.5, rows.max() + 0.5] == BOX


@pytest.mark.parametrize(
    "truth, name, image",
    [
        ("annotations/instances_val2017.json", "a.png", "val2017/a.png"),
        ("valid/_annotations.coco.json", "a.png", "valid/a.png"),
        ("val.json", "C:\\old\\a.png", "images/a.png"),
    ],
)
def test_coco_layouts(tmp_path, truth, name, image):
    picture(tmp_path / image)
    if name == "a.png":
        picture(tmp_path / "train2017" / "a.png")
    coco(tmp_path / truth, name)
    for path, split in [(tmp_path, "val"), (tmp_path / truth, None)]:
        cases = pickle.loads(pickle.dumps(cadlib.load_dataset(path, 0.2, split)))
        (case,), (lesion,) = cases.cases, cases[0].lesions
        assert (case.path, case.image_id, case.patient) == (tmp_path / image, 5, "")
        assert (lesion.kind, lesion.pathology, bounds(lesion)) == ("mass", "malignant", BOX)
        assert cases.classes == {3: "mass", 9: "other"}


@pytest.mark.parametrize(
    "segmentation, corners",
    [([[4, 12, 12, 12, 4, 24]], 3), ([], 4), ({"counts": "abc", "size": [48, 32]}, 4)],
)
def test_coco_is_measured_without_its_images(tmp_path, segmentation, corners):
    path = coco(tmp_path / "t.json", "a.png", segmentation=segmentation)
    (tmp_path / "women.csv").write_text("image,patient,pixel_size_mm\na.png,P7,0.3")
    (case,) = cadlib.load_dataset(path).cases
    shape, size, (lesion,) = measured(case)
    assert (shape, size, case.patient) == ((48, 32), (0.3, 0.3), "P7")
    assert (bounds(lesion), len(lesion.outline)) == (BOX, corners)
    picture(tmp_path / "a.png", film(96, 64))
    with pytest.raises(InputError, match="a.png: is not 32 x 48"):
        case.load()


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"bbox": [0.1, 0.2, 0.3, 0.3]}, "fractions"),
        ({"bbox": [4, 12, -3, 5]}, "negative"),
        ({"bbox": [4, float("nan"), 3, 5]}, "NaN"),
        ({"image_id": 6}, "not listed"),
        ({"category_id": 0}, "not listed"),
    ],
)
def test_a_bad_coco_annotation_is_named(tmp_path, change, cause):
    with pytest.raises(InputError, match=f"t.json: annotation 1: .*{cause}"):
        cadlib.load_dataset(coco(tmp_path / "t.json", "a.png", **change))


def test_coco_results_are_not_truth(tmp_path):
    (tmp_path / "r.json").write_text('[{"image_id": 5, "bbox": [1, 2, 3, 4], "score": 1}]')
    with pytest.raises(InputError, match="neither COCO ground truth"):
        cadlib.load_dataset(tmp_path / "r.json")


def yolo(folder, config, layout="{}/{}", labels=YOLO_BOX):
    for split, name in [("train", "a"), ("val", "b")]:
        picture(folder / layout.format("images", split) / f"{name}.png")
    file = folder / layout.format("labels", "train") / "a.txt"
    file.parent.mkdir(parents=True)
    file.write_text(labels)
    (folder / "data.yaml").write_text(config)
    return folder / "data.yaml"


USUAL = "path: /moved/away\ntrain: images/train\nval: images/val\ntest:\nnames:\n  0: mass\n"


@pytest.mark.parametrize(
    "config, layout, labels",
    [
        (USUAL, "{}/{}", f"{YOLO_BOX}\r\n\r\n{YOLO_BOX}"),
        (USUAL, "{}/{}", "0 0.125 0.25 0.375 0.25 0.375 0.5"),
        ("train: ../train/images\nval: ../val/images\nnames: ['mass']", "{1}/{0}", YOLO_BOX),
        ("train: [list.txt]\nval: images/val\nnames: [mass]", "{}/{}", YOLO_BOX),
    ],
)
def test_yolo_layouts(tmp_path, config, layout, labels):
    yolo(tmp_path, config, layout, labels)
    (tmp_path / "list.txt").write_text("./images/train/a.png\n")
    cases = pickle.loads(pickle.dumps(cadlib.load_dataset(tmp_path, 0.2)))
    sick, well = cases.cases
    assert [bounds(x) for x in measured(sick)[2]] == [bounds(x) for x in cases[0].lesions] == [BOX]
    assert (well.load().lesions, cases.classes) == ((), {0: "mass"})
    part = cadlib.load_dataset(tmp_path / "data.yaml", 0.2, "val")
    assert (part.names, len(part.whole)) == ([well.name], 2)
    with pytest.raises(InputError, match="no images in .*'test'"):
        cadlib.load_dataset(tmp_path, 0.2, "test")


def test_a_data_yaml_kept_apart_from_its_images(tmp_path, caplog):
    yolo(tmp_path / "data", "", labels="")
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "my.yaml").write_text(USUAL.replace("/moved/away", "../data"))
    cases = cadlib.load_dataset(tmp_path / "project" / "my.yaml", 0.2)
    assert cases.names == ["images/train/a.png", "images/val/b.png"]
    assert cases[0].lesions == () and not caplog.records


@pytest.mark.parametrize(
    "line", ["0 8 18 8 12", "1 0.5 0.5 0.1 0.1", "0 0.5 0.5 0.1 0.1 0.9", "mass 0.5 0.5 0.1 0.1"]
)
def test_a_bad_yolo_line_fails_its_own_image(tmp_path, line):
    cases = cadlib.load_dataset(yolo(tmp_path, USUAL, labels=f"{YOLO_BOX}\n{line}"), 0.2)
    with pytest.raises(InputError, match="a.png: its labels a.txt: line 2"):
        cases[0]
    assert cases[1].lesions == ()


def test_yolo_truth_that_cannot_be_trusted_is_refused(tmp_path):
    path, exif = yolo(tmp_path, USUAL), Image.Exif()
    exif[274] = 3
    picture(tmp_path / "images/train/a.png", exif=exif)
    with pytest.raises(InputError, match="rotation tag"):
        measured(cadlib.load_dataset(path, 0.2).cases[0])
    (tmp_path / "labels").rename(tmp_path / "boxes")
    with pytest.raises(InputError, match="folder called labels"):
        cadlib.load_dataset(path, 0.2)
