"""DDSM as distributed, and Mini-DDSM, which keeps its `.ics` and `.OVERLAY` files."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cadlib.datasets.dataset import Case
from cadlib.datasets.masks import fitted
from cadlib.datasets.tables import read_text
from cadlib.io.checks import PixelSize, naming
from cadlib.io.ddsm import DDSM_NAME, ics_entry
from cadlib.mammogram import KINDS, InputError, Lesion

_PATHOLOGY = re.compile(r"(MALIGNANT|BENIGN)(_WITHOUT_CALLBACK)?|UNPROVEN")
# The (x, y) step of each chain code, clockwise from "up".
_STEPS = np.array([(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)])
_SUFFIXES = (".ljpeg", ".png", ".tif", ".tiff", ".pgm", ".jpg", ".jpeg")  # best first


def is_film(path: Path) -> bool:
    """Whether a file has the name of one of DDSM's scanned films."""
    return bool(DDSM_NAME.fullmatch(path.stem)) and path.suffix.lower() in _SUFFIXES


def read_ddsm(folder: Path, files: list[Path], size: PixelSize | None) -> list[Case]:
    """Each view once, though DDSM repeats some cases in two volumes."""
    overlays = defaultdict(list)
    for path in (path for path in files if path.suffix.upper() == ".OVERLAY"):
        overlays[_identity(path)].append(path)
    films: dict[tuple, Path] = {}
    for path in sorted(filter(is_film, files), key=lambda p: _SUFFIXES.index(p.suffix.lower())):
        films.setdefault(_identity(path), path)
    cases = []
    for (stem, sizes), path in sorted(films.items()):
        own = sorted(overlays[stem, sizes], key=lambda overlay: overlay.parent != path.parent)
        case = Case.at(path, folder, size)
        try:
            cases.append(_with_truth(case, path, own, overlays[stem, ()]))
        except InputError as error:
            cases.append(replace(case, fault=str(error)))
    return cases


def _identity(path: Path) -> tuple[str, tuple[str, ...]]:
    """A view's name and its case's film sizes, since four names each belong to two cases."""
    with suppress(InputError):
        if entry := ics_entry(path):
            return path.stem.upper(), entry.case_sizes
    return path.stem.upper(), ()


def _with_truth(case: Case, path: Path, own: list[Path], strays: list[Path]) -> Case:
    entry = ics_entry(path)
    if entry is None:
        raise InputError("has no .ics file beside it")
    lesions: tuple[Lesion, ...] = ()
    if own or entry.has_overlay:
        if not own + strays:  # two of DDSM's overlays are filed under another case
            raise InputError("its .ics file promises an .OVERLAY file, which is missing")
        with naming((own + strays)[0].name):
            lesions = parse_overlay(read_text((own + strays)[0]))
    labels = tuple(replace(lesion, outline=None) for lesion in lesions)
    locate = tuple(partial(fitted, lesion.outline, entry.shape) for lesion in lesions)
    return replace(case, lesions=labels, locate=locate, density=entry.density)


def parse_overlay(text: str) -> tuple[Lesion, ...]:
    """Every abnormality's BOUNDARY, in full-size pixels. A CORE is not a further lesion.

    The file's own counts are too low in some real files, so they are used only to notice a cut.
    """
    start, *blocks = re.split(r"^[ \t]*ABNORMALITY\b", text, flags=re.MULTILINE)
    promised = re.fullmatch(r"\s*TOTAL_ABNORMALITIES\s+(\d{1,4})\s*", start)
    if promised is None:
        raise InputError("does not start with TOTAL_ABNORMALITIES, so it is not an overlay")
    if len(blocks) < int(promised[1]):
        raise InputError(f"is cut off: it holds {len(blocks)} of {promised[1]} abnormalities")
    return tuple(map(_lesion, blocks))


def _lesion(block: str) -> Lesion:
    def after(keyword: str) -> list[str]:
        return [rest.strip() for rest in re.findall(rf"^[ \t]*{keyword}[ \t]+(\S.*)", block, re.M)]

    types, pathology = after("LESION_TYPE"), _PATHOLOGY.fullmatch("".join(after("PATHOLOGY")))
    chains = re.findall(r"\bBOUNDARY\s([\d\s-]*+)#", block)
    if not types or not pathology or len(chains) != 1:
        raise InputError("has an abnormality without a type, a pathology or one whole BOUNDARY")
    named = {words.split()[0].lower() for words in types}
    subtlety = "".join(after("SUBTLETY"))
    return Lesion(
        "+".join(kind for kind in KINDS if kind in named) or "other",
        _trace(chains[0]),
        (pathology[1] or "unknown").lower(),
        int(subtlety) if subtlety in list("12345") else None,
        "; ".join(" ".join(words.split()) for words in types),
    )


def _trace(chain: str) -> np.ndarray:
    """The corners of the path that starts at a column and row, and steps by chain codes."""
    if not re.fullmatch(r"\s*-?\d{1,5}\s+-?\d{1,5}(?:\s+[0-7])*+\s*", chain):
        raise InputError("has a BOUNDARY that is not a start point and codes from 0 to 7")
    values = np.array(chain.split(), int)
    start, codes = values[:2], values[2:]
    path = np.vstack([start, _STEPS[codes]]).cumsum(axis=0)
    return path[np.diff(codes, prepend=-1, append=-2) != 0].astype(float)
