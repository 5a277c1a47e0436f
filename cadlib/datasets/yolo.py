"""Ground truth in Ultralytics' YOLO format (docs.ultralytics.com/datasets/detect)."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cadlib.datasets.coco import SPLITS, class_labels, coco_corners
from cadlib.datasets.dataset import Case, Dataset
from cadlib.datasets.tables import read_text
from cadlib.io import looks_like_image
from cadlib.io.checks import PixelSize, naming
from cadlib.mammogram import InputError, Lesion, Mammogram, box_outline


def yolo_corners(boxes: ArrayLike, shape: ArrayLike) -> np.ndarray:
    """Turn YOLO's boxes into cadlib's.

    Parameters
    ----------
    boxes : (n, 4) array
        The centre's x and y, the width and the height, as fractions of the image.
    shape : (2,) or (n, 2) array
        Rows and columns of the image, or of each box's image.

    Returns
    -------
    corners : (n, 4) ndarray
        x0, y0, x1, y1, in pixels.

    Examples
    --------
    >>> yolo_corners([[0.5, 0.5, 1, 1]], (20, 10)).tolist()
    [[-0.5, -0.5, 9.5, 19.5]]
    """
    centre, size = np.split(np.asarray(boxes, float) * np.tile(np.flip(shape, -1), 2), 2, axis=-1)
    return coco_corners(np.concatenate([centre - size / 2, size], axis=-1))


def yolo_rows(path: Path) -> dict[int, list[float]]:
    """The numbers on each line of a YOLO file that is not empty, by line number."""
    rows = {}
    for line, text in enumerate(read_text(path).split("\n"), 1):
        try:
            rows[line] = list(map(float, text.split()))
        except ValueError:
            raise InputError(f"line {line}: must hold only numbers, got {text[:40]!r}") from None
    return {line: values for line, values in rows.items() if values}


def is_yolo(path: Path) -> bool:
    """Whether a file is a `data.yaml`, under any name."""
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return False
    return all(re.search(rf"\b{key}\W?:", read_text(path)) for key in ("names", "(train|val|test)"))


def read_yolo(source: Path, size: PixelSize | None) -> Dataset:
    """The images of the splits that a `data.yaml` lists."""
    import yaml

    splits = defaultdict(list)
    with naming(source):
        config = yaml.safe_load(read_text(source))
        root = Path(os.path.normpath(source.parent / str(config.get("path") or "")))
        folder, names = root if root.is_dir() else source.parent, config["names"]
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        labels = {int(number): class_labels(str(name)) for number, name in numbered}
        for split in SPLITS:
            for entry in np.ravel(config.get(split) or []):
                for path in _images(folder, str(entry)):
                    splits[path].append(split)
        # An image without a label file has no lesion, but not every image can be like that.
        if not any(_label_file(path).is_file() for path in splits):
            raise InputError(
                "no image of its splits is found with a file in a folder called labels"
            )
    cases = [Case.at(path, folder, size, splits=tuple(splits[path])) for path in sorted(splits)]
    classes = {number: named["kind"] for number, named in labels.items()}
    return Dataset([_with_truth(case, labels) for case in cases], "", classes)


def _images(folder: Path, entry: str) -> list[Path]:
    """A split is a folder or a list. Roboflow writes "../train/images" for "train/images"."""
    place = Path(os.path.normpath(folder / entry))
    place = place if place.exists() else folder / entry.removeprefix("../")
    if not place.is_file():  # and it may be absent, as the test split often is
        return list(filter(looks_like_image, place.rglob("[!.]*")))
    lines = filter(None, map(str.strip, read_text(place).replace("\\", "/").split("\n")))
    return [Path(os.path.normpath(place.parent / line)) for line in lines]


def _label_file(image: Path) -> Path:
    return Path("/labels/".join(image.as_posix().rsplit("/images/", 1))).with_suffix(".txt")


def _with_truth(case: Case, labels: dict[int, dict]) -> Case:
    file, lesions, locate = _label_file(Path(case.path or "")), [], []
    try:
        with naming(f"its labels {file.name}"):
            rows = yolo_rows(file) if file.exists() else {}
            for (number, *place), line in {tuple(row): line for line, row in rows.items()}.items():
                fractions = all(-0.01 <= value <= 1.01 for value in place)
                if number not in labels or len(place) < 4 or len(place) % 2 or not fractions:
                    raise InputError(
                        f"line {line}: must be a listed class, then a box or a polygon in "
                        "fractions of the image"
                    )
                if labels[int(number)]["kind"] != "normal":
                    lesions.append(Lesion(**labels[int(number)]))
                    locate.append(partial(_outline, place))
    except InputError as error:
        return replace(case, fault=str(error))
    return replace(case, lesions=tuple(lesions), locate=tuple(locate))


def _outline(place: list[float], image: Mammogram) -> list:
    if image.quarter_turns:
        raise InputError("has a rotation tag, so it is not known which way up its labels are")
    if len(place) == 4:
        return [box_outline(*yolo_corners(place, image.pixels.shape))]
    return [np.reshape(place, (-1, 2)) * image.pixels.shape[::-1] - 0.5]
