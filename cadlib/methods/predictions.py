"""Scoring predictions that were made elsewhere. No pixels are read."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cadlib import __version__
from cadlib.batch.candidates import Proposal, check_proposals
from cadlib.batch.training import cohort_of
from cadlib.datasets import Case, Dataset
from cadlib.datasets.coco import class_labels
from cadlib.datasets.yolo import yolo_corners
from cadlib.detection import MARK_COLUMNS
from cadlib.evaluation import Protocol, Report
from cadlib.evaluation.matching import BOX
from cadlib.evaluation.tally import tally
from cadlib.evaluation.truth import Truth
from cadlib.io import naming
from cadlib.mammogram import KINDS, InputError
from cadlib.methods.exporting import CLASSES
from cadlib.methods.heat_maps import heat_map_peaks
from cadlib.methods.image_names import exported_parts, exported_shape, find_images, refuse
from cadlib.methods.mark_files import YOLO_BOX, read_marks

type Marks = pd.DataFrame | str | PathLike | Mapping[str, ArrayLike]
_YES = ("true", "1", "yes")


def score_marks(
    cases: Dataset,
    marks: Marks,
    protocol: Protocol,
    kind_is_given: bool,
    fold_of: Mapping[str, Any] | None,
    seed: int,
) -> Report:
    """The work behind `cadlib.evaluate(cases, marks=...)`, which describes the parameters."""
    source = marks if isinstance(marks, str | PathLike) else "marks"
    with naming(source):
        if isinstance(marks, Mapping):
            table = pd.DataFrame({"image": list(map(str, marks))}).rename_axis("heat map")
        else:
            table = read_marks(marks, cases)
        table["place"], table["exported_mm"] = find_images(table["image"], cases)
        table["kind"] = _kinds(table, cases, protocol.kind)
        kinds = set(table["kind"].unique())
        if not kind_is_given and "class" not in table and len(kinds) == 1 and kinds < set(KINDS):
            protocol = replace(protocol, kind=min(kinds))
        if kinds and "class" not in table and not any(map(protocol.keeps, kinds)):
            raise InputError(f"no mark is of the kind {protocol.kind!r}; use the kind 'any'")
    measured = [_measured(case) for case in cohort_of(cases, protocol, fold_of).cases]
    check_proposals(measured)
    images = [proposal.truth for proposal in measured if proposal.truth]

    # From here on, a place is a position in `images`. Marks on any other image are not scored.
    names = pd.Index([image.name for image in images])
    table["place"] = names.get_indexer([case.name for case in cases.whole])[table["place"]]
    table = table[table["place"] >= 0]
    with naming(source):
        if isinstance(marks, Mapping):
            keys, places = list(marks), table["place"].items()
            peaks = {i: heat_map_peaks(marks[keys[i]], images[place]) for i, place in places}
            none = pd.DataFrame(columns=["x", "y", "score"], dtype=float)
            table = table.join(pd.concat(peaks or {0: none}).droplevel(1), how="inner")
        table = _in_file_pixels(table, images)
        if protocol.hit_rule.startswith("iou") and len(table) and not table["radius"].any():
            raise InputError("IoU needs marks with a size: x0, y0, x1, y1, or a radius")
    table["image"] = names[table["place"]]
    table["method"] = table.get("method", Path(source).absolute().stem)
    table["marked"] = table["marked"].str.lower().isin(_YES) if "marked" in table else True
    table = table[[*MARK_COLUMNS, "radius_mm", *table.columns.intersection(BOX), "marked"]]
    table = table.drop_duplicates(MARK_COLUMNS)  # a row that was pasted twice is one mark

    about = {
        "method": "+".join(table["method"].unique()) or Path(source).absolute().stem,
        "training": f"Marks made elsewhere, on {table['image'].nunique()} of {len(images)} images; "
        "the women who trained their detector are not known.",
        "seed": seed,
        "versions": {"cadlib": __version__},
        "data": {"name": cases.name},
        "errors": [proposal.error for proposal in measured if proposal.error],
    }
    fold_of = fold_of or {image.patient: 0 for image in images}
    return tally(images, [table], {}, fold_of, about, protocol)


def _measured(case: Case) -> Proposal:
    try:
        image = case.load(decode=False)
    except InputError as error:
        return Proposal(case.name, error=str(error))
    return Proposal(case.name, replace(Truth.of(image), patient=case.patient or case.name))


def _kinds(table: pd.DataFrame, cases: Dataset, wanted: str) -> pd.Series:
    """What each mark claims to be, or "" if that is not known."""
    if "class" not in table:
        words = table.get("kind", pd.Series("", table.index))
        kinds = {word: class_labels(word)["kind"] for word in words.unique()}
        return words.map({word: kind.replace("other", "") for word, kind in kinds.items()})
    classes = cases.classes
    if not classes and all(map(exported_parts, table["image"].unique())):
        classes = dict(enumerate(CLASSES, 0 if YOLO_BOX[0] in table else 1))
    kinds = table["class"].map(classes).astype(object)
    if classes and wanted != "any":
        refuse(table, kinds.isna(), f"its class is not one of {classes}")
    return kinds.fillna("")


def _in_file_pixels(table: pd.DataFrame, images: list[Truth]) -> pd.DataFrame:
    """The marks with `x`, `y`, `radius` and `radius_mm` in the pixels of the data set's files."""
    shape = np.array([image.shape for image in images])[table["place"]]
    pixel_mm = np.array([image.pixel_size_mm for image in images])[table["place"]]
    exported = exported_shape(shape, pixel_mm, table[["exported_mm"]].to_numpy())
    seen = np.where(np.isnan(exported), shape, exported)  # the shape that the detector was given
    if YOLO_BOX[0] in table:
        table[BOX] = yolo_corners(table[YOLO_BOX], seen)
    if "x0" in table:
        starts, ends = table[BOX[:2]].to_numpy(), table[BOX[2:]].to_numpy()
        cause = "the box ends before it starts; x1 and y1 are a corner, not a width and a height"
        refuse(table, (ends < starts).any(axis=1), cause)
        table[["x", "y"]] = (starts + ends) / 2
        table["radius"] = np.sqrt((ends - starts).prod(axis=1)) / 2
    xy = table[["x", "y"]].to_numpy(float)
    outside = ((xy < -1) | (xy > seen[:, ::-1])).any(axis=1)
    for (x, y), (rows, columns) in zip(xy[outside], seen[outside], strict=True):
        size = f"{columns:.0f} wide and {rows:.0f} high"
        refuse(table, outside, f"x={x:g}, y={y:g} lies outside the image, which is {size}")
    all_tiny = pd.Series((xy <= 1).all(axis=1)).groupby(table["place"].to_numpy()).transform("all")
    cause = "all the marks of its image lie in the first pixel; give pixels, not fractions"
    refuse(table, all_tiny.to_numpy(bool) & (xy % 1 != 0).any(axis=1), cause)

    scale = (shape / seen)[:, ::-1]
    for pair in (["x", "y"], BOX[:2], BOX[2:]):
        if pair[0] in table:
            table[pair] = table[pair].to_numpy() * scale + (scale - 1) / 2
    side_mm = np.sqrt(pixel_mm.prod(axis=1))
    if "radius" in table:
        table["radius_mm"] = table["radius"] * np.sqrt(scale.prod(axis=1)) * side_mm
    table["radius_mm"] = table.get("radius_mm", 0.0)
    refuse(table, table["radius_mm"] < 0, "the radius is negative")
    return table.assign(radius=table["radius_mm"] / side_mm)
