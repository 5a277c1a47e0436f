"""Writing a data set as COCO or YOLO, for training a detector elsewhere."""

import json
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from cadlib.batch.candidates import Proposal, check_proposals, each_film, out_of_memory, sightings
from cadlib.batch.cross_validation import check_women_known
from cadlib.batch.leaks import one_key_each
from cadlib.batch.likeness import likeness
from cadlib.batch.training import Cases, as_dataset
from cadlib.breast.resampling import quantise, resample
from cadlib.datasets import Case
from cadlib.datasets.masks import rescale
from cadlib.datasets.patients import digest
from cadlib.evaluation import folds_by_woman
from cadlib.evaluation.truth import Truth
from cadlib.files import workspace
from cadlib.mammogram import PATHOLOGIES, InputError
from cadlib.methods.image_names import exported_id, exported_shape
from cadlib.parameters import check_choice, check_count, check_range

CLASSES = ("mass", "calcification", "mass+calcification", "other")


def export(
    cases: Cases,
    out: str | PathLike,
    format: str = "coco",
    pixel_size_mm: float = 0.2,
    pathology: str | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
    one_image_per_woman: bool = False,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Write 8-bit images, boxes and folds by woman, with no patient identifiers.

    `cadlib.evaluate(cases, marks=...)` takes predictions on these images back to the original
    files. An image with a lesion of unknown location is left out.

    Parameters
    ----------
    cases : Dataset or path
    out : path
        A folder that is new or empty. docs/predictions.md lists what it will hold.
    format : {"coco", "yolo"}
    pixel_size_mm : float
        The side of the new, square pixels, to the nearest 0.001 mm.
    pathology : {"malignant", "benign"}, optional
        Only lesions of this pathology get a box.
    folds, seed, one_image_per_woman, jobs
        As for `cadlib.evaluate`.

    Returns
    -------
    key : DataFrame
        Each `image` with its `exported` name and its `fold`. It is not written to the folder.
        `key.attrs["errors"]` lists the images that could not be read.
    """
    check_choice("format", format, ("coco", "yolo"))
    check_choice("pathology", pathology, (*PATHOLOGIES, None))
    check_range("pixel_size_mm", pixel_size_mm, 0.02, 5)
    check_count("folds", folds, 2)
    cases, out = as_dataset(cases, one_image_per_woman), Path(out).expanduser().resolve()
    check_women_known(cases.cases)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out}: is not empty; give a new folder")
    with workspace(out) as work:
        (work / "images").mkdir()
        write = partial(_write_image, work, round(pixel_size_mm, 3))
        written = list(each_film(write, cases, jobs, if_out_of_memory=out_of_memory))
        check_proposals(written)
        fold_of = _anonymous_folds(written, folds, seed)
        _write_case_table(work, fold_of)
        (_write_coco if format == "coco" else _write_yolo)(work, fold_of, pathology)
        for path in list(work.iterdir()):
            path.rename(out / path.name)
    fold_by_name = {image.name: fold for image, fold in fold_of.items()}
    rows = [(p.name, p.truth.name, fold_by_name[p.truth.name]) for p in written if p.truth]
    key = pd.DataFrame(rows, columns=["image", "exported", "fold"])
    key.attrs["errors"] = [proposal.error for proposal in written if proposal.error]
    return key


def _write_image(folder: Path, new_mm: float, case: Case) -> Proposal:
    """Write one image, and return its truth in its new pixels and under its new name."""
    try:
        image = case.load()
    except InputError as error:
        return Proposal(case.name, error=str(error))
    if not (truth := Truth.of(image)).located:
        return Proposal(case.name)
    rows, columns = exported_shape(image.pixels.shape, image.pixel_size_mm, new_mm).astype(int)
    pixels = resample(image.pixels, (rows, columns))
    black, white = (0, 255) if image.pixels.dtype == np.uint8 else (pixels.min(), pixels.max())
    name = f"images/{exported_id(case.name, new_mm)}.png"
    Image.fromarray(quantise((pixels - black) / (white - black or 1))).save(folder / name)
    move = partial(rescale, old=truth.shape, new=pixels.shape)
    lesions = tuple(replace(x, outline=move(np.asarray(x.outline))) for x in truth.lesions)
    size = tuple((truth.pixel_size_mm / np.divide(pixels.shape, truth.shape)).tolist())
    truth = replace(truth, name=name, shape=pixels.shape, pixel_size_mm=size, lesions=lesions)
    return Proposal(case.name, truth, likeness=likeness(image))


def _anonymous_folds(written: list[Proposal], folds: int, seed: int) -> dict[Truth, int]:
    """Each image's truth, with a digest in place of its woman's key, and its fold."""
    images = sorted((p.truth for p in written if p.truth), key=lambda image: image.name)
    if len({image.name for image in images}) < max(len(images), 1):
        raise InputError("no image has a known truth, or two would get the same name")
    woman = one_key_each(sightings(written))
    with_lesion = (woman[image.patient] for image in images if image.lesions)
    dealt = folds_by_woman(woman.values(), with_lesion, folds, seed)
    anonymous = {patient: digest(f"exported {key}") for patient, key in woman.items()}
    return {replace(x, patient=anonymous[x.patient]): dealt[woman[x.patient]] for x in images}


def _facts(image: Truth, fold: int) -> dict[str, object]:
    return {"patient": image.patient, "side": image.side, "view": image.view, "fold": fold}


def _write_case_table(folder: Path, fold_of: dict[Truth, int]) -> None:
    """The whole truth, with outlines and pathology. Free text, which may name her, is left out."""
    rows = []
    for image, fold in fold_of.items():
        row = {"image": image.name, **_facts(image, fold)}
        row["pixel_height_mm"], row["pixel_width_mm"] = image.pixel_size_mm
        for x in image.lesions:
            polygon = " ".join(f"{value:.2f}" for value in np.ravel(np.asarray(x.outline)))
            labels = {"kind": _class(x.kind), "pathology": x.pathology, "subtlety": x.subtlety}
            rows.append(row | labels | {"outline": polygon})
        rows += [] if image.lesions else [row]
    pd.DataFrame(rows).to_csv(folder / "cases.csv", index=False, lineterminator="\n")


def _class(kind: str) -> str:
    return kind if kind in CLASSES else "other"


def _boxes(image: Truth, pathology: str | None) -> list[tuple[int, np.ndarray, str]]:
    """Each lesion's class, its left, top, width and height within the image, and its pathology."""
    boxes, size = [], np.array(image.shape[::-1])
    for lesion in image.lesions:
        if pathology in (None, lesion.pathology):
            corners = np.asarray(lesion.outline) + 0.5  # COCO and YOLO count from a pixel's corner
            start = corners.min(axis=0).clip(0, size - 1)
            sides = corners.max(axis=0).clip(start + 1, size) - start
            number = CLASSES.index(_class(lesion.kind))
            boxes.append((number, np.append(start, sides), lesion.pathology))
    return boxes


def _parts(fold_of: dict[Truth, int]) -> dict[str, list[Truth]]:
    return {
        f"fold{fold}_{part}": [x for x in fold_of if (fold_of[x] == fold) == (part == "val")]
        for fold in sorted(set(fold_of.values()))
        for part in ("train", "val")
    }


def _write_coco(folder: Path, fold_of: dict[Truth, int], pathology: str | None) -> None:
    categories = [{"id": number, "name": name} for number, name in enumerate(CLASSES, 1)]
    for name, images in ({"annotations": list(fold_of)} | _parts(fold_of)).items():
        entries: list[dict] = []
        annotations: list[dict] = []
        for image in images:
            number, (height, width) = int(Path(image.name).stem), image.shape
            entry = {"id": number, "file_name": image.name, "height": height, "width": width}
            entry["pixel_size_mm"] = image.pixel_size_mm
            entries.append(entry | _facts(image, fold_of[image]))
            for kind, box, label in _boxes(image, pathology):
                item = {"id": len(annotations) + 1, "image_id": number, "category_id": kind + 1}
                item |= {"bbox": box.round(2).tolist(), "area": round(box[2] * box[3], 2)}
                annotations.append(item | {"iscrowd": 0, "pathology": label})
        content = {"info": {}, "images": entries, "annotations": annotations}
        (folder / f"{name}.json").write_text(json.dumps(content | {"categories": categories}))


def _write_yolo(folder: Path, fold_of: dict[Truth, int], pathology: str | None) -> None:
    (folder / "labels").mkdir()
    for image in fold_of:
        lines = []
        for kind, box, _ in _boxes(image, pathology):
            fractions = np.append(box[:2] + box[2:] / 2, box[2:]) / np.tile(image.shape[::-1], 2)
            lines.append("{} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(kind, *fractions))
        (folder / "labels" / f"{Path(image.name).stem}.txt").write_text("".join(lines))
    for name, images in _parts(fold_of).items():
        (folder / f"{name}.txt").write_text("".join(f"./{image.name}\n" for image in images))
    for fold in set(fold_of.values()):
        text = f"train: fold{fold}_train.txt\nval: fold{fold}_val.txt\nnames: {list(CLASSES)}\n"
        (folder / (f"fold{fold}.yaml" if fold else "data.yaml")).write_text(text)
