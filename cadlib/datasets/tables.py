"""Tables as people and spreadsheets save them: any usual separator, titles, empty rows, `.xlsx`.

Errors name the line. Wrap a call in `cadlib.io.naming(path)` to add the file.
"""

import csv
import io
import locale
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cadlib.mammogram import InputError

MAX_TEXT_BYTES = 200_000_000
_TITLE_LINES = 20
_SPARE_COLUMNS = 3  # read past the last heading, to notice a row with too many cells
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "-")
# "1.200" may be 1200. "232.900" may not, since no image has so many pixels along a side.
DOUBTFUL = re.compile(r"[1-9]\d?[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\s])\d{3}((?!\1)[.,]\d+|(?<![.,]...))")


def read_table(
    path: Path, headings: Mapping[str, str], numeric: Collection[str] = ()
) -> pd.DataFrame:
    """Read some columns of a text table, or of the first sheet of an Excel workbook.

    Parameters
    ----------
    path : Path
        The file.
    headings : dict of str to str
        Each wanted column and its other spellings, as `plain` gives them, with blanks between.
        The first column must exist. Of two spellings in one file, the earlier one is used.
    numeric : collection of str
        The columns that hold numbers.

    Returns
    -------
    table : DataFrame
        The wanted columns that the file has, indexed by line number. Numeric cells are floats,
        NaN when empty. Other cells are stripped text, "" when empty or N/A.
        ``table.attrs["headings"]`` gives the file's own spelling of each column.
    """
    text = read_text(path)
    start, separator, header, places = _find_header(text, headings)
    if not places:
        raise InputError(f"has no header row with a column named {next(iter(headings))!r}")
    spelled = {column: header[place] for column, place in places.items()}
    for column in (column for column, name in spelled.items() if header.count(name) > 1):
        raise InputError(f"line {start + 1}: two columns mean {column!r}")
    body = "".join(text.split("\n", start + 1)[start + 1 :])
    decimal = _decimal_mark(body, separator, {places[c]: c for c in places if c in numeric})
    texts = [place for column, place in places.items() if column not in numeric or not decimal]
    cells = _cells(body, separator, len(header), texts, decimal, start + 2)
    table = cells[list(places.values())].set_axis(list(places), axis=1).dropna(how="all")
    key = next(iter(headings))
    repeated_header = [cell for cell in table[key].unique() if plain(cell) == spelled[key]]
    table = table[~table[key].isin(repeated_header)].copy()
    for column in table:
        table[column] = (
            _floats(table, column, decimal) if column in numeric else table[column].fillna("")
        )
    table.attrs["headings"] = spelled
    return table


def numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    """A column as (rows,) floats. An empty or infinite cell, or text, is an error."""
    values = _floats(table, column, ".")
    check(table, ~np.isfinite(values), column, "a number")
    return values


def choices(table: pd.DataFrame, column: str, meanings: Mapping[str, str]) -> pd.Series:
    """What each cell's word means, given each meaning's other spellings; "" for an empty cell."""
    known = {plain(w): meant for meant, words in meanings.items() for w in [meant, *words.split()]}
    chosen = table[column].map({cell: known.get(plain(cell), "") for cell in set(table[column])})
    check(table, (chosen == "") & (table[column] != ""), column, "one of " + ", ".join(meanings))
    return chosen


def check(table: pd.DataFrame, bad: ArrayLike, column: str, wanted: str) -> None:
    """Raise an `InputError` for the first row that is `bad`, saying what its cell must be."""
    for line, cell in table[column][np.asarray(bad, bool)].head(1).items():
        text = "" if pd.isna(cell) else str(cell)[:40]
        raise InputError(f"line {line}: {column} must be {wanted}, got {text!r}")


def plain(words: str) -> str:
    """Lower case, with `_` between words: "Pixel size (mm)" becomes "pixel_size_mm"."""
    return "_".join(re.findall(r"[^\W_]+", str(words).casefold()))


def read_text(path: Path, most_bytes: int = -1) -> str:
    """A file's text, or its start; for a workbook, its first sheet with commas between cells."""
    from bs4.dammit import UnicodeDammit

    if most_bytes < 0 and path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"is over the limit of {MAX_TEXT_BYTES // 10**6} MB for a table")
    if path.suffix.lower() in (".xls", ".ods"):
        raise InputError("is a kind of spreadsheet that cannot be read; save it as .xlsx or CSV")
    if path.suffix.lower() == ".xlsx":
        sheet = pd.read_excel(path, header=None, dtype=str, na_filter=False, engine="openpyxl")
        return sheet.replace("\n", " ", regex=True).to_csv(None, header=False, index=False)
    with path.open("rb") as file:
        data = file.read(most_bytes)
    # Excel writes UTF-16 with a byte order mark, UTF-8, or the code page of its computer.
    encodings = ["utf-8", locale.getencoding(), "cp1252"]
    text = UnicodeDammit(data, user_encodings=encodings).unicode_markup if data else ""
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


def header_of(path: Path, headings: Mapping[str, str]) -> Collection[str]:
    """Those of `headings` that a file has, from its first lines only; none without the first."""
    return _find_header(read_text(path, 20_000), headings)[3]


def find_columns(names: Iterable[str], headings: Mapping[str, str]) -> dict[str, int]:
    """The place among `names` of each of `headings`. "PatientNo" and "Patient No." are one name."""
    letters = [plain(name).replace("_", "") for name in names]
    return {
        column: letters.index(spelled[0])
        for column, others in headings.items()
        if (spelled := [x for x in f"{column} {others}".replace("_", "").split() if x in letters])
    }


def _find_header(
    text: str, headings: Mapping[str, str]
) -> tuple[int, str, list[str], dict[str, int]]:
    """The header's line from 0, its separator, its plain names, and each wanted column's place."""
    found: list[tuple[int, str, list[str], dict[str, int]]] = [(0, "", [], {})]
    for number, line in enumerate(text[:100_000].split("\n")[:_TITLE_LINES]):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = list(map(plain, cells))
            places = find_columns(names, headings)
            if next(iter(headings)) in places:
                found.append((number, separator, names, places))
    return max(found, key=lambda header: (len(header[3]), len(header[2])))


def _cells(
    body: str, separator: str, width: int, texts: list[int], decimal: str, first_line: int
) -> pd.DataFrame:
    """The rows that are not comments, by line number, with NaN in the cells that are empty."""
    lines, columns = _line_numbers(body, separator, first_line), range(width + _SPARE_COLUMNS)
    cells = pd.read_csv(
        io.BytesIO(f"{separator.join(map(str, columns))}\n{body}".encode()),
        sep=separator,
        usecols=columns,
        index_col=False,
        dtype=dict.fromkeys(texts, object),
        decimal=decimal or ".",
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    cells = cells.set_axis(columns, axis=1).set_axis(lines[: len(cells)])
    for place in cells.select_dtypes(exclude="number"):
        codes, distinct = pd.factorize(cells[place])  # an empty cell's code is -1
        cleaned = np.array([*(_clean(str(cell)) for cell in distinct), None], object)
        cells[place] = pd.Series(cleaned[codes], cells.index, object)
    filled = cells.notna().to_numpy()
    # "# checked twice" is a comment. "# 1.png", and "# 1" with cells beside it, are data.
    alone = cells[0][filled[:, 0] & ~filled[:, 1:].any(axis=1)].astype(str)
    for line in cells.index[filled[:, width:].any(axis=1)]:
        raise InputError(
            f"line {line}: has more cells than the {width} headings; "
            f"put quotes round a cell that holds {separator!r}"
        )
    return cells.drop(alone.index[alone.str.fullmatch(r"#(?!.*\.\w{2,5}$).*")])


def _line_numbers(body: str, separator: str, first: int) -> np.ndarray:
    """The line on which each row starts. Only a quoted cell can hold a line break."""
    if '"' not in body:
        return first + np.arange(body.count("\n") + 1)
    csv.field_size_limit(MAX_TEXT_BYTES)  # a traced outline is one very long cell
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    starts = [first]
    try:
        starts.extend(first + reader.line_num for _ in reader)
    except csv.Error as error:
        raise InputError(f"line {starts[-1]}: has a misplaced or unclosed quote") from error
    return np.array(starts)


def _decimal_mark(body: str, separator: str, numeric: dict[int, str]) -> str:
    """The mark that the first rows' numbers show for certain, or "" if they show none.

    Only the `numeric` columns, by place, count: an age or a date may come from another program.
    A pixel size is often typed by hand as "0.2", so its point says nothing of the other columns.
    """
    marks = {
        number[1]
        for row in csv.reader(body[:100_000].split("\n"), delimiter=separator)
        for place, cell in enumerate(row)
        if place in numeric
        and (number := re.fullmatch(r"\s*-?\d+([.,])\d+\s*", cell))
        and not DOUBTFUL.fullmatch(cell.strip())
        and (number[1] == "," or not numeric[place].endswith("_mm"))
    }
    return "," if "," in marks else "." if marks or separator == "," else ""


def _clean(cell: str) -> str | None:
    text = cell.replace("\N{NO-BREAK SPACE}", " ").strip()
    whole = re.fullmatch(r"(\d+)[.,]00?", text)  # as a spreadsheet writes a rating or a key
    return None if text.lower() in _NO_VALUE else whole[1] if whole else text


def _floats(table: pd.DataFrame, column: str, decimal: str) -> np.ndarray:
    if table[column].dtype.kind in "fiu":
        return table[column].to_numpy(float)
    codes, cells = pd.factorize(table[column].fillna(""))
    unit = "mm" if column.endswith("_mm") else ""
    texts = [str(cell).replace("\N{MINUS SIGN}", "-").removesuffix(unit).strip() for cell in cells]
    doubtful = np.array([bool(DOUBTFUL.fullmatch(x)) and x[-4] != decimal for x in texts], bool)
    check(table, doubtful[codes], column, "written without a mark that could be for thousands")
    texts = [x.replace(mark[1], "") if (mark := _GROUPED.fullmatch(x)) else x for x in texts]
    values = pd.to_numeric([x.replace(",", ".") for x in texts], errors="coerce").astype(float)
    check(table, (np.isnan(values) & (cells != ""))[codes], column, "a number")
    return values[codes]
