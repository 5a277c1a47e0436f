"""Reading anyone's predictions: a table, COCO results, or a folder of YOLO files."""

import codecs
from collections import Counter
from operator import attrgetter
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from cadlib.datasets import Dataset
from cadlib.datasets.coco import coco_corners
from cadlib.datasets.tables import find_columns, read_table
from cadlib.datasets.yolo import yolo_rows
from cadlib.evaluation.matching import BOX
from cadlib.io import naming
from cadlib.mammogram import InputError
from cadlib.methods.image_names import refuse

YOLO_BOX = ["centre_x", "centre_y", "box_width", "box_height"]  # fractions of the image
IMAGE_HEADINGS = "image_path path image_file file filename file_name image_name image_id"
_NUMBERS = {
    "score": "confidence conf probability prob",
    **{axis: f"centre_{axis} center_{axis} {axis}_centre {axis}_center c{axis}" for axis in "xy"},
    **{"x0": "xmin x_min", "y0": "ymin y_min", "x1": "xmax x_max", "y1": "ymax y_max"},
    **{"radius": "r", "radius_mm": ""},
}
_HEADINGS = {"image": IMAGE_HEADINGS, **_NUMBERS, "width": "w", "kind": "", "method": ""}
_HEADINGS |= {"marked": ""}


class _Result(msgspec.Struct, gc=False):
    image_id: int | str
    bbox: tuple[float, float, float, float]
    score: float
    category_id: int | None = None


def read_marks(source: pd.DataFrame | str | PathLike, cases: Dataset) -> pd.DataFrame:
    """Read predictions into one table, and check that every number is one.

    Parameters
    ----------
    source : DataFrame or path
    cases : Dataset
        The data set, which says what COCO's image ids mean.

    Returns
    -------
    table : DataFrame
        `image`, `score`, and `x` and `y` or `BOX` or `YOLO_BOX`; from COCO and YOLO, `class` too.
        The index names each row's place in the source.
    """
    if isinstance(source, pd.DataFrame):
        table = with_headings(source, _HEADINGS)
    elif not isinstance(source, str | PathLike):
        raise InputError("must be a path, a DataFrame, or a dict of heat maps by image name")
    elif (path := Path(source).expanduser()).is_dir():
        table = _read_yolo(path)
    elif path.suffix.lower() == ".json":
        table = _read_coco(path, cases)
    else:
        table = read_table(path, _HEADINGS, _NUMBERS).rename_axis("line")
    place = next((form for form in (YOLO_BOX, BOX, ["x", "y"]) if set(form) <= set(table)), [])
    if not (place and {"image", "score"} <= set(table)):
        raise InputError("needs the columns image, score, and either x, y or x0, y0, x1, y1")
    if "width" in table and place != BOX:
        raise InputError("x and y beside a width may be a corner or a centre; give x0, y0, x1, y1")
    table = table.drop(columns=[] if place == BOX else BOX, errors="ignore")
    for column in table.columns.intersection([*_NUMBERS, *YOLO_BOX]):
        table[column] = pd.to_numeric(table[column], errors="coerce").astype(float)
        refuse(table, ~np.isfinite(table[column]), f"{column} is empty, or is not a number")
    return table


def with_headings(table: pd.DataFrame, headings: dict[str, str]) -> pd.DataFrame:
    """The columns of a table in memory that `read_table` would take from a file."""
    columns = {name: table.iloc[:, i] for name, i in find_columns(table, headings).items()}
    for column in columns.keys() - _NUMBERS.keys():
        columns[column] = columns[column].astype(object).fillna("").astype(str)
    return pd.DataFrame(columns, table.index).set_axis(table.index.to_flat_index().rename("row"))


def _read_coco(path: Path, cases: Dataset) -> pd.DataFrame:
    # Python writes NaN, which JSON lacks. As null, it gets an error that names the result.
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8).replace(b"NaN", b"null")
    try:
        results = msgspec.json.decode(content, type=list[_Result], strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"must be COCO results with image_id, bbox and score: {error}") from None
    fields = {"image": "image_id", "score": "score", "class": "category_id"}
    columns = {column: list(map(attrgetter(field), results)) for column, field in fields.items()}
    table = pd.DataFrame(columns).rename_axis("result")
    table[BOX] = coco_corners(np.fromiter(map(attrgetter("bbox"), results), (float, 4)))
    # Two splits may both number their images from 1, so the chosen one has the last word.
    numbered = [case for case in (*cases.whole, *cases.cases) if case.image_id is not None]
    name_of = {str(case.image_id): case.name for case in numbered}
    uses = Counter(case.image_id for case in cases.cases if case.image_id is not None)
    shared = table["image"].isin([number for number, count in uses.items() if count > 1])
    refuse(table, shared, "several images have this image_id; choose one split of the data set")
    codes, ids = pd.factorize(table["image"], use_na_sentinel=False)
    table["image"] = np.array([name_of.get(str(x), str(x)) for x in ids], object)[codes]
    return table


def _read_yolo(folder: Path) -> pd.DataFrame:
    folder = folder / "labels" if (folder / "labels").is_dir() else folder
    paths = sorted(path for path in folder.rglob("[!.]*.txt") if path.name != "classes.txt")
    if not paths:
        raise InputError("holds no YOLO .txt files; for a table, give the file's own name")
    rows = {}
    for path in paths:
        name = path.relative_to(folder).as_posix()
        with naming(name):
            for line, values in yolo_rows(path).items():
                if len(values) != 6:
                    raise InputError(
                        f"line {line}: must be class, x, y, width, height and confidence; "
                        "Ultralytics writes the confidence when save_conf=True"
                    )
                rows[f"{name}, line {line}"] = [name.removesuffix(".txt"), *values]
    columns = ["image", "class", *YOLO_BOX, "score"]
    return pd.DataFrame(rows.values(), pd.Index(rows, name="file"), columns)
