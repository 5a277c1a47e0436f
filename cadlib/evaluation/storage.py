"""A report's folder on disk: summary.json and a CSV for each table."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cadlib.evaluation.tables import read_csv, to_csv
from cadlib.files import check_replaceable, save_together
from cadlib.mammogram import InputError

FORMAT_VERSION = 1
TABLES = ("marks", "lesions", "films", "spots")


def write_folder(
    folder: Path, summary: dict[str, Any], tables: dict[str, pd.DataFrame], picture: bytes
) -> Path:
    """Write a report in place of an unedited earlier one, and return the folder that holds it."""
    contents = contents_of(summary, tables) | {"froc.png": picture}
    return save_together(folder, contents, "report", outdated=[f"{x}.csv" for x in TABLES])


def read_folder(folder: Path) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """The summary and the tables."""
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
        version = summary["format_version"]
    except OSError, ValueError, KeyError, TypeError:
        raise InputError(f"{folder}: no summary.json from cadlib evaluate here") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{folder}: report format {version} needs a newer cadlib")
    del summary["format_version"]
    # A file that the summary does not list is the user's own. Version 0.1 wrote no list.
    listed = summary.pop("tables", TABLES)
    files = {
        name: folder / f"{name}.csv{gz}"
        for name in TABLES
        for gz in (".gz", "")
        if name in listed and (folder / f"{name}.csv{gz}").exists()
    }
    if missing := {"marks", "lesions", "films"} - set(files):
        raise InputError(f"{folder}: {min(missing)}.csv is missing")
    return summary, {name: read_csv(path) for name, path in files.items()}


def check_output_folder(folder: Path) -> None:
    """Refuse, before the work is done, a folder in which a report would replace a user's file."""
    for name in ("summary.json", "marks.csv", "lesions.csv", "films.csv", "froc.png"):
        check_replaceable(folder / name, "report")


def contents_of(summary: dict[str, Any], tables: dict[str, pd.DataFrame]) -> dict[str, bytes]:
    """The bytes of summary.json and of each table, by file name."""
    summary = {"format_version": FORMAT_VERSION, "tables": list(tables), **summary}
    contents = {f"{name}.csv": to_csv(table) for name, table in tables.items()}
    text = json.dumps(summary, indent=1, default=_as_json)
    return contents | {"summary.json": f"{text}\n".encode()}


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)
