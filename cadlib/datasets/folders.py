"""Working out which ground truth a folder or a file holds."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cadlib.datasets import cbis, coco, ddsm, inbreast, mias, yolo
from cadlib.datasets.case_table import IMAGE_FACTS, is_case_table, names_lesions, read_case_table
from cadlib.datasets.dataset import Case, Dataset
from cadlib.io import looks_like_image
from cadlib.io.checks import PixelSize, naming
from cadlib.io.known import MIAS_NAME
from cadlib.mammogram import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_REPORT_FILES = ("marks.csv", "lesions.csv", "films.csv", "spots.csv", "froc.png", "summary.json")


def list_files(folder: Path) -> list[Path]:
    """Every file below `folder` that is neither hidden nor part of a report, shallowest first."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    files, seen = [], set()
    hidden = (".", "__MACOSX", "~$")  # the last is Excel's lock on an open workbook
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        place = Path(parent)
        seen.add(place.resolve())
        shown = (name for name in sorted(folders) if not name.startswith(hidden))
        folders[:] = [name for name in shown if (place / name).resolve() not in seen]
        report = _REPORT_FILES if "summary.json" in names and "marks.csv" in names else ()
        files += [place / n for n in names if not n.startswith(hidden) and n not in report]
    return sorted(files, key=lambda path: (len(path.parts), path.parts))


def read_labelled(path: Path, size: PixelSize | None) -> Dataset:
    """The cases of a file of ground truth, or of the one in a folder; none if it has no truth."""
    if path.is_dir():
        return _read_folder(path, list_files(path), size)
    with naming(path):
        if looks_like_image(path):
            raise InputError("is one image, not a data set; open it with cadlib.load")
        is_mias = mias.is_mias_table(path)
    # Kaggle's CBIS-DDSM and COCO keep their truth in a folder beside the images.
    folder = path.parents[path.parent.name in ("csv", "annotations")]
    if cbis.TABLE_NAME.fullmatch(path.name):
        cases = cbis.read_cbis([path], folder, list_files(folder), size)
    elif path.name.lower() == inbreast.TABLE_NAME:
        cases = inbreast.read_inbreast(folder, list_files(folder), size)
    elif path.suffix.lower() in (".json", ".yaml", ".yml"):
        if found := _read_annotations([path], folder, list_files(folder), size):
            return found
        raise InputError(f"{path}: is neither COCO ground truth nor a YOLO data.yaml")
    elif is_mias:
        cases = mias.read_mias(path, folder, list_files(folder), size)
    else:
        cases = read_case_table(path, size)
    return Dataset(_not_empty(cases, path))


def _read_folder(folder: Path, files: list[Path], size: PixelSize | None) -> Dataset:
    tables = case_tables(path for path in files if path.parent == folder)
    # The user's own labels win over a database's, but a mere list of its files does not.
    if not any(map(names_lesions, tables)) and (
        found := Dataset(read_database(folder, files, size))
        or _read_annotations(files, folder, files, size)
    ):
        return found
    tables = tables or case_tables(files)
    tables = [path for path in tables if path.stem.lower() == "cases"] or tables
    return Dataset(read_case_table(_only(tables, "case tables", folder), size) if tables else [])


def read_database(folder: Path, files: list[Path], size: PixelSize | None) -> list[Case]:
    """The cases of the known database among `files`, if there is one."""
    if tables := [path for path in files if cbis.TABLE_NAME.fullmatch(path.name)]:
        return _not_empty(cbis.read_cbis(tables, folder, files, size), folder)
    suffixes = {path.suffix.lower() for path in files}
    if suffixes & {".ics", ".overlay"} and any(map(ddsm.is_film, files)):
        return ddsm.read_ddsm(folder, files, size)
    if any(map(inbreast.is_image, files)):
        return inbreast.read_inbreast(folder, files, size)
    if any(MIAS_NAME.fullmatch(path.stem) for path in files):
        texts = [p for p in files if p.suffix.lower() in (*TABLE_SUFFIXES, "") and p.is_file()]
        for path in sorted(texts, key=lambda path: path.name.lower() != "info.txt"):
            if mias.is_mias_table(path):
                return mias.read_mias(path, folder, files, size)
    return []


def _read_annotations(
    sources: list[Path], folder: Path, files: list[Path], size: PixelSize | None
) -> Dataset:
    """COCO or YOLO truth. Neither has women or pixel sizes, so a case table may add them."""
    if found := list(filter(yolo.is_yolo, sources)):
        cases = yolo.read_yolo(_only(found, "YOLO files", folder), size)
    elif found := list(filter(coco.is_coco, sources)):
        cases = coco.read_coco(found, folder, files, size)
    else:
        return Dataset([])
    tables = case_tables(path for path in files if path.parent in (folder, found[0].parent))
    rows = {row.path: row for path in tables for row in read_case_table(path, size, truth=False)}

    def completed(case: Case) -> Case:
        facts = vars(rows.get(case.path, case))
        return replace(case, **{x: facts[x] for x in (*IMAGE_FACTS, "pixel_size_mm") if facts[x]})

    return Dataset(map(completed, cases.cases), classes=cases.classes)


def case_tables(files: Iterable[Path]) -> list[Path]:
    """The case tables among `files`. A workbook gives way to a text copy of the same name."""
    tables = []
    for path in files:
        suffix = path.suffix.lower()
        copied = suffix == ".xlsx" and path.with_suffix(".csv").exists()
        yolo_labels = suffix == ".txt" and "labels" in path.parts[-3:]
        if suffix in TABLE_SUFFIXES and not copied and not yolo_labels:
            with suppress(InputError), naming(path):
                tables += [path] if is_case_table(path) and not mias.is_mias_table(path) else []
    return tables


def _only(paths: list[Path], what: str, folder: Path) -> Path:
    if len(paths) > 1:
        names = ", ".join(path.relative_to(folder).as_posix() for path in paths[:5])
        raise InputError(f"{folder}: holds several {what} ({names}); give one of them")
    return paths[0]


def _not_empty(cases: list[Case], path: Path) -> list[Case]:
    if not cases:
        raise InputError(f"{path}: none of the listed images is in the folder or below it")
    return cases
