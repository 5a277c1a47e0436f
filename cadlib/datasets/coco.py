"""Ground truth in COCO's object detection format (cocodataset.org/#format-data)."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cadlib.datasets.case_table import KINDS, PATHOLOGIES
from cadlib.datasets.dataset import Case, Dataset
from cadlib.datasets.tables import plain
from cadlib.io.checks import PixelSize, naming
from cadlib.mammogram import InputError, Lesion, box_outline

SPLITS = ("train", "val", "test")


def coco_corners(boxes: ArrayLike) -> np.ndarray:
    """Turn COCO's boxes into cadlib's.

    COCO's (0, 0) is the top-left pixel's corner, and cadlib's is its centre.

    Parameters
    ----------
    boxes : (n, 4) array
        Left, top, width and height, in pixels.

    Returns
    -------
    corners : (n, 4) ndarray
        x0, y0, x1, y1, in pixels.

    Examples
    --------
    >>> coco_corners([[0, 0, 2, 1]]).tolist()
    [[-0.5, -0.5, 1.5, 0.5]]
    """
    start, size = np.split(np.asarray(boxes, float), 2, axis=-1)
    return np.concatenate([start, start + size], axis=-1) - 0.5


def class_labels(name: str) -> dict[str, Any]:
    """A lesion's kind, pathology and description, from a class name such as "malignant mass"."""

    def named(meanings: dict[str, str]) -> list[str]:
        words = set(plain(name).split("_"))
        return [meant for meant, others in meanings.items() if words & {meant, *others.split()}]

    kind, pathology = "+".join(named(KINDS)) or "other", [*named(PATHOLOGIES), "unknown"][0]
    return {"kind": kind, "pathology": pathology, "description": name}


def is_coco(path: Path) -> bool:
    """Whether a file is COCO ground truth, and not a list of results or any other JSON."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    content = path.read_bytes()
    return all(key in content for key in (b'"images"', b'"annotations"', b'"categories"'))


def read_coco(
    sources: list[Path], folder: Path, files: list[Path], size: PixelSize | None
) -> Dataset:
    """Each image that any of the JSON files lists, once. Its file is sought among `files`."""
    by_name = defaultdict(list)
    for path in files:
        by_name[path.name].append(path)
    cases: dict[Path, dict[str, Any]] = {}
    classes: dict[int, str] = {}
    for source in sources:
        where = source.relative_to(folder).as_posix().lower()
        splits = tuple(split for split in SPLITS if re.search(rf"(?<![a-z]){split}", where))
        with naming(source):
            data = json.loads(source.read_bytes())
            labels = {item["id"]: class_labels(item["name"]) for item in data["categories"]}
            classes |= {number: named["kind"] for number, named in labels.items()}
            lesions: dict[Any, list[Lesion]] = {image["id"]: [] for image in data["images"]}
            if len(lesions) < len(data["images"]):
                raise InputError("gives two images the same id")
            for item in data["annotations"]:
                with naming(f"annotation {item.get('id')}"):
                    if item["image_id"] not in lesions or item["category_id"] not in labels:
                        raise InputError("names an image or a category that is not listed")
                    lesions[item["image_id"]].append(_lesion(item, labels[item["category_id"]]))
            for image in data["images"]:
                path = _place(image["file_name"], source, folder, by_name)
                facts = cases.setdefault(path, _facts(image, lesions[image["id"]], size))
                facts["splits"] += splits
    return Dataset([Case.at(path, folder, **facts) for path, facts in cases.items()], "", classes)


def _facts(image: dict[str, Any], lesions: list[Lesion], size: PixelSize | None) -> dict[str, Any]:
    shape = int(image.get("height") or 0), int(image.get("width") or 0)
    return {key: str(image[key]) for key in ("patient", "side", "view") if image.get(key)} | {
        "size": size or image.get("pixel_size_mm"),
        "lesions": tuple(x for x in lesions if x.kind != "normal"),
        "shape": shape if all(shape) else None,
        "image_id": image["id"],
        "splits": (),
    }


def _lesion(item: dict[str, Any], labels: dict[str, Any]) -> Lesion:
    """Outlined by its polygon. Several polygons, or a run-length mask, give way to the box."""
    if item.get("pathology") in PATHOLOGIES:
        labels = labels | {"pathology": item["pathology"]}
    polygons = item.get("segmentation")
    if isinstance(polygons, list) and len(polygons) == 1 and len(polygons[0]) >= 6:
        outline = np.array(polygons[0], float).reshape(-1, 2) - 0.5
    else:
        x0, y0, x1, y1 = coco_corners(item["bbox"])
        if x1 < x0 or y1 < y0:
            raise InputError("has a negative width or height")
        outline = box_outline(x0, y0, x1, y1)
    if not np.isfinite(outline).all() or outline.max() <= 1:
        raise InputError("its place must be in pixels, not NaN or fractions of the image")
    return Lesion(outline=outline, **labels)


def _place(name: str, source: Path, folder: Path, by_name: dict[str, list[Path]]) -> Path:
    """COCO does not say where `file_name` starts from, and each tool has a layout of its own."""
    parts = tuple(part for part in re.split(r"[\\/]", name) if part not in ("", ".", ".."))
    namesakes = by_name.get(parts[-1], [])
    found = [path for path in namesakes if path.parts[-len(parts) :] == parts] or namesakes
    if len(found) > 1:
        homes = (source.parent, folder, folder / "images")
        near = [path for path in found if any(path == home.joinpath(*parts) for home in homes)]
        found = near or [path for path in found if path.parent.name in source.stem]
        if len(found) != 1:
            raise InputError(f"names {name}, which could be any of several files")
    return found[0] if found else folder.joinpath(*parts)
