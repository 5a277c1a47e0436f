"""mini-MIAS: 322 oblique views of 161 women (Suckling et al. 1994), with its errors fixed."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from cadlib.datasets.case_table import names_lesions
from cadlib.datasets.dataset import Case
from cadlib.datasets.tables import header_of, read_table, read_text
from cadlib.io import looks_like_image
from cadlib.io.checks import PixelSize, naming
from cadlib.io.known import MIAS_NAME, MINI_MIAS_SHAPE
from cadlib.mammogram import InputError, Lesion, circle_outline

KINDS = {
    "CIRC": "mass",
    "SPIC": "mass",
    "MISC": "mass",
    "CALC": "calcification",
    "ARCH": "distortion",
    "ASYM": "asymmetry",
}
DENSITIES = {"F": "fatty", "G": "fatty-glandular", "D": "dense"}
DIFFUSE = (216, 233, 245)
MISPLACED = (212, 214)  # the table's circles lie in the air beside the breast

_COLUMNS = {
    "refnum": "name image file filename id",
    "bg": "background background_tissue tissue",
    "finding": "class abnormality",
    "severity": "type",
    "x": "",
    "y": "",
    "radius": "r",
}
_FINDING = re.compile(rf"\b(?:NORM|{'|'.join(KINDS)})\b", re.IGNORECASE)
_NUMBER = r"(\d{1,4}(?:\.\d*)?(?:E\+?0?\d)?)"
_ROW = re.compile(
    rf"MDB(\d{{3}})(?:\.\w+)? ([FGD]) (?:NORM|({'|'.join(KINDS)}) ([BM])"
    rf"(?: {_NUMBER} {_NUMBER} {_NUMBER}| \*?NOTE \d\*?)?)"
)


def is_mias_table(path: Path) -> bool:
    """Whether a text lists mini-MIAS films in the database's words, and is not a case table."""
    lines = read_text(path, 20_000).splitlines()
    rows = any(MIAS_NAME.search(line) and _FINDING.search(line) for line in lines)
    return rows and not names_lesions(path)


def read_mias(info: Path, folder: Path, files: list[Path], size: PixelSize | None) -> list[Case]:
    """Those of the table's films that are among `files`."""
    with naming(info):
        truth = parse_table(_lines(info))
    films: dict[int, Path] = {}
    # Where a film is there twice, the original PGM wins over a converted copy.
    for path in sorted(files, key=lambda path: path.suffix.lower() != ".pgm"):
        if (name := MIAS_NAME.fullmatch(path.stem)) and looks_like_image(path):
            films.setdefault(int(name[1]), path)
    cases = []
    for number, path in sorted(films.items()):
        density, lesions = truth.get(number, ("", ()))
        fault = "" if number in truth else f"has no row in {info.name}, so its truth is unknown"
        case = Case.at(path, folder, size, density=density, lesions=lesions, fault=fault)
        cases.append(replace(case, shape=MINI_MIAS_SHAPE))
    return cases


def _lines(info: Path) -> Iterable[tuple[int, str]]:
    """Numbered lines with their cells in Info.txt's order, whatever order a header gives them."""
    if len(header_of(info, _COLUMNS)) == len(_COLUMNS):
        return [(line, " ".join(cells)) for line, *cells in read_table(info, _COLUMNS).itertuples()]
    return enumerate(read_text(info).splitlines(), 1)


def parse_table(lines: Iterable[tuple[int, str]]) -> dict[int, tuple[str, tuple[Lesion, ...]]]:
    """Each film number's density and lesions, from the rows among any prose."""
    rows: dict[tuple, None] = {}
    for line, words in lines:
        cells = re.findall(r"[^\s,;|\"']+", words.upper())
        cells = [cell for cell in cells if cell not in ("NA", "N/A", "NAN", "NULL")]
        if cells and cells[0].isdigit():  # the row number that pandas writes
            cells = cells[1:]
        text = " ".join(cells)
        if row := _ROW.fullmatch(text):
            rows[row.groups()] = None  # in order, and once each
        elif re.match(r"MDB\d", text) or re.search(rf"\b[FGD] {_FINDING.pattern}", text):
            raise InputError(
                f"line {line}: expected a row like 'mdb001 G CIRC B 535 425 197', "
                f"got {words[:60].strip()!r}"
            )
    films: dict[int, tuple[str, tuple[Lesion, ...]]] = {}
    for number, tissue, finding, severity, *circle in rows:
        _, lesions = films.get(int(number), ("", ()))
        if finding:
            lesions += (_lesion(int(number), finding, severity, circle),)
        films[int(number)] = DENSITIES[tissue], lesions
    return films


def _lesion(number: int, finding: str, severity: str, circle: list[str]) -> Lesion:
    pathology = "malignant" if severity == "M" else "benign"
    lesion = Lesion(KINDS[finding], None, pathology, description=finding)
    if circle[0] is None or number in MISPLACED:
        return replace(lesion, diffuse=number in DIFFUSE)
    x, y_from_bottom, radius = map(float, circle)
    y = MINI_MIAS_SHAPE[0] - 1 - y_from_bottom
    return replace(lesion, outline=circle_outline(x, y, radius, radius))
