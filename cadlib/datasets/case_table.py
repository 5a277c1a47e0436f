"""The case table: one row per lesion, and one for each image without any. See docs/formats.md."""

import posixpath
import re
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from cadlib.datasets import tables
from cadlib.datasets.dataset import Case
from cadlib.datasets.masks import from_mask
from cadlib.datasets.patients import digest, joined_by_headers
from cadlib.datasets.tables import check, choices, header_of, plain, read_table
from cadlib.io.checks import PixelSize, height_and_width, naming
from cadlib.io.known import from_name, plain_view
from cadlib.mammogram import InputError, Lesion, box_outline, circle_outline
from cadlib.women import woman_key

SIDES = {"left": "l", "right": "r"}
PATHOLOGIES = {
    "malignant": "m cancer",
    "benign": "b benign_without_callback",
    "unknown": "unproven",
}
KINDS = {
    "mass": "masses",
    "calcification": "calc calcs calcifications microcalcification microcalcifications cluster",
    "mass+calcification": "calcification_mass",
    "distortion": "architectural_distortion",
    "asymmetry": "",
    "other": "",
    "normal": "norm none",
}
IMAGE_FACTS = ("patient", "side", "view", "density")
_RECORD_NUMBERS = (
    "mrn patient_mrn medical_record medical_record_number medical_record_no record_number "
    "record_no hospital_number hospital_no nhs_number nhs_no"
)
_CIRCLE, _BOX = ["x", "y", "radius"], ["x0", "y0", "x1", "y1"]
_SIZES = ["pixel_height_mm", "pixel_width_mm", "pixel_size_mm"]
_NUMERIC = [*_CIRCLE, *_BOX, *_SIZES, "subtlety"]
_HEADINGS = {
    "image": "image_path path image_file file file_name image_name",
    **dict.fromkeys([*_NUMERIC, "view", "density", "pathology", "description"], ""),
    # A woman may have several cases, so those headings come last.
    "patient": "patient_id patient_no patient_nr patient_number patient_code pid pat_id woman "
    f"woman_id subject subject_id subject_no participant participant_id {_RECORD_NUMBERS} "
    "case case_id case_no case_number",
    "box": "bbox bounding_box",
    "side": "laterality",
    "kind": "lesion_type lesion_kind",
    "pixel_size_mm": "pixel_size pixel_spacing pixel_spacing_mm",
    "outline": "polygon",
    "radius": "r",
    "x0": "x_min",
    "y0": "y_min",
    "x1": "x_max",
    "y1": "y_max",
    "mask": "mask_file mask_path",
}
_OF_A_LESION = attrgetter(
    "kind", "pathology", "subtlety", "description", "mask", "outline", "box", *_BOX, *_CIRCLE
)
_TELLING_COLUMNS = {"patient", "kind", "outline", "mask", "pixel_size_mm", "pixel_height_mm"}
_DDSM_CASE = re.compile(r"([A-D])[-_](\d{4})([-_]1)?")


def is_case_table(path: Path) -> bool:
    """Whether a file in a folder is a case table, and not, say, the marks of an earlier run."""
    if path.name.lower() == "cases.csv":
        return True
    header = set(header_of(path, _HEADINGS | {"method": "", "score": "confidence"}))
    predictions = "score" in header and ("method" in header or "pathology" not in header)
    return bool(header & _TELLING_COLUMNS) and not predictions


def names_lesions(path: Path) -> bool:
    """Whether a table holds ground truth, and does not merely list images."""
    return "kind" in header_of(path, _HEADINGS)


def read_case_table(path: Path, size: PixelSize | None, truth: bool = True) -> list[Case]:
    """The table's cases. Without `truth`, lesions are not read and patients may be missing."""
    with naming(path):
        found = read_table(path, _HEADINGS, _NUMERIC if truth else _SIZES)
        if found.empty:
            raise InputError("lists no images")
        absent = {c: np.nan if c in _NUMERIC else "" for c in _HEADINGS if c not in found}
        table = found.assign(**absent)
        check(table, table["image"] == "", "image", "a file's path")
        table["image"], table["mask"] = table["image"].map(_posix), table["mask"].map(_posix)
        table["side"], table["view"] = choices(table, "side", SIDES), table["view"].map(plain_view)
        table["patient"] = _patients(table, found.attrs["headings"].get("patient", ""), path.parent)
        table = _with_labels(table) if truth else table
        images: dict[str, list[Any]] = {}
        for row in table.itertuples():
            images.setdefault(row.image, []).append(row)
        cases = [_case(path.parent, rows, size, truth) for rows in images.values()]
        if truth and any(table["patient"]):
            nameless = table["image"].isin([case.name for case in cases if not case.patient])
            check(table, nameless, "patient", "given, so that folds can split by woman")
    return cases


def subtleties(table: pd.DataFrame) -> pd.Series:
    """The checked `subtlety` column, with 0 where it is not known, as DDSM writes it."""
    values = table["subtlety"].fillna(0)
    check(table, ~values.isin(range(6)), "subtlety", "a whole number from 1 to 5")
    return values.astype(int)


def _patients(table: pd.DataFrame, heading: str, folder: Path) -> pd.Series:
    """One spelling for each woman: keeping "p01" and "P1" apart would let her into two folds."""
    cells, private = table["patient"], tables.find_columns([heading], {"mrn": _RECORD_NUMBERS})
    if heading.startswith("case"):  # it may be one image, so a database's file name knows better
        named = table["image"].map(lambda name: from_name(Path(name).stem)[0])
        cells = named.where(named != "", cells)
        cells = joined_by_headers(cells, [folder / name for name in table["image"]])
    first: dict[str, str] = {}
    spellings = {"": ""}
    for cell in filter(None, cells.unique()):
        ddsm = _DDSM_CASE.fullmatch(cell.upper())
        key = f"{ddsm[1]}_{ddsm[2]}" if ddsm else " ".join(cell.split())
        spellings[cell] = digest(key) if private else first.setdefault(woman_key(key), key)
    return cells.map(spellings)


def _with_labels(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its labels in their usual spelling, and its circles and boxes checked."""
    kind = choices(table, "kind", KINDS).replace("normal", "")
    given = table.notna() & table.ne("")
    healthy = table["pathology"].map(plain).isin(["", "normal", "none", "unknown"])
    has_lesion = given[["mask", "outline", "box", *_BOX, *_CIRCLE]].any(axis=1) | ~healthy
    wanted = "mass, calcification or the like in a row that has a lesion"
    check(table, (kind == "") & has_lesion, "kind", wanted)
    placed = given[["outline", "box"]].any(axis=1)
    for columns in (_BOX, _CIRCLE):
        rows = given[columns].any(axis=1) & ~placed
        for column in columns:
            tables.numbers(table[rows], column)
        placed |= rows
    check(table, table["radius"] < 0, "radius", "zero or more")
    pathology = choices(table[kind != ""], "pathology", PATHOLOGIES).replace("", "unknown")
    return table.assign(kind=kind, pathology=pathology, subtlety=subtleties(table[kind != ""]))


def _case(folder: Path, rows: list[Any], size: PixelSize | None, truth: bool) -> Case:
    name = rows[0].image

    def agreed(what: str, values: list | None = None) -> Any:
        """A fact about the image, which any of its rows may give, but none contradict."""
        values = values or [getattr(row, what) for row in rows]
        lines = {value: row.Index for row, value in zip(rows, values, strict=True) if value}
        if len(lines) > 1:
            one, other, *_ = lines.values()
            raise InputError(f"lines {one} and {other} disagree on the {what} of {name}")
        return next(iter(lines), values[0])

    # A lesion that is listed twice is one lesion, whatever else its two rows hold.
    distinct = {repr(_OF_A_LESION(row)): row for row in rows if truth and row.kind}
    lesions = tuple(map(_lesion, distinct.values()))
    masks = [_place(folder, row.mask) if row.mask else None for row in distinct.values()]
    locate = (partial(from_mask, mask, x.outline) for mask, x in zip(masks, lesions, strict=True))
    size = size or agreed("pixel size", list(map(_pixel_size, rows)))
    facts = {fact: value for fact in IMAGE_FACTS if (value := agreed(fact))}
    case = Case.at(_place(folder, name), folder, size, **facts)
    return replace(case, name=name, lesions=lesions, locate=tuple(locate) if any(masks) else ())


def masks_of(path: Path) -> list[Path]:
    """The mask files that a case table names."""
    names = read_table(path, {key: _HEADINGS[key] for key in ("image", "mask")}).get("mask", [])
    return [_place(path.parent, _posix(name)) for name in names if name]


def _place(folder: Path, name: str) -> Path:
    """The named file. macOS and other systems spell accented letters in two different ways."""
    path = folder.absolute() / name
    forms = [] if name.isascii() else [path, folder.absolute() / normalize("NFD", name)]
    return next(filter(Path.exists, forms), path)


def _posix(path: str) -> str:
    return path and normalize("NFC", posixpath.normpath(path.replace("\\", "/")))


def _pixel_size(row: Any) -> tuple[float, float] | None:
    forms = [(row.pixel_height_mm, row.pixel_width_mm), row.pixel_size_mm]
    with naming(f"line {row.Index}"):
        sizes = {height_and_width(form) for form in forms if not np.isnan(form).all()}
        if len(sizes) > 1:
            raise InputError("pixel_size_mm contradicts pixel_height_mm and pixel_width_mm")
    return next(iter(sizes), None)


def _lesion(row: Any) -> Lesion:
    with naming(f"line {row.Index}"):
        outline = _outline(row)
        if outline is not None and np.abs(outline.mean(axis=0)).max() <= 1:
            raise InputError("the lesion's place must be in pixels, not fractions of the image")
    return Lesion(row.kind, outline, row.pathology, int(row.subtlety) or None, row.description)


def _outline(row: Any) -> np.ndarray | None:
    """The most exact of the shapes that the row gives."""
    if row.outline:
        return _points(row.outline, "outline")
    corners = _points(row.box, "box") if row.box else np.array([[row.x0, row.y0], [row.x1, row.y1]])
    if np.isnan(corners).all():
        return None if np.isnan(row.x) else circle_outline(row.x, row.y, row.radius, row.radius)
    if len(corners) != 2 or (corners[1] < corners[0]).any():
        raise InputError("a box is its top left and bottom right corners, not a width and a height")
    return box_outline(*corners.ravel())


def _points(text: str, column: str) -> np.ndarray:
    if re.fullmatch(r"[\d\s,]+", text) and re.search(r"\d,\d+\s+\d", text):
        raise InputError(f"{column} needs blanks between numbers: a comma may be a decimal mark")
    cells = re.findall(r"[^\s,;()\[\]]+", text)
    points = pd.to_numeric(cells, errors="coerce").astype(float)
    if "." in text and all(tables.DOUBTFUL.fullmatch(cell) for cell in cells if "." in cell):
        raise InputError(f"{column} must be written without a mark that could be for thousands")
    if not len(points) or len(points) % 2 or not np.isfinite(points).all():
        raise InputError(f"{column} must be pairs of numbers, x y x y ..., got {text[:40]!r}")
    return points.reshape(-1, 2)
