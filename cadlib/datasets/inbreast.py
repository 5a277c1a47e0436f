"""INbreast (Moreira et al. 2012): digital mammograms, with outlines in OsiriX XML files.

It has no biopsy results. BI-RADS is a radiologist's opinion, so it goes into each lesion's
description, and pathology stays "unknown".
"""

import plistlib
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cadlib.datasets.dataset import Case
from cadlib.datasets.masks import fitted
from cadlib.datasets.tables import plain, read_table, read_text
from cadlib.io.checks import PixelSize, naming
from cadlib.io.known import INBREAST_NAME, INBREAST_PIXEL_MM
from cadlib.mammogram import InputError, Lesion

TABLE_NAME = "inbreast.csv"
_XML_FILES = 343  # in a whole copy, whose other 67 images are exactly those rated BI-RADS 1
_KINDS = {
    "mass": "mass",
    "calcification": "calcifications?|cluster",
    "asymmetry": "asymmetry|assymetry",
    "distortion": "distortion",
    "spiculation": "e?spiculated_region",
    "other": ".*",
}


def is_image(path: Path) -> bool:
    """Whether a file has the name of one of INbreast's DICOM files."""
    return bool(INBREAST_NAME.fullmatch(path.stem)) and path.suffix.lower() == ".dcm"


def read_inbreast(folder: Path, files: list[Path], size: PixelSize | None) -> list[Case]:
    """The images among `files`. One counts as normal only if something shows that it is."""
    outlines = {p.stem: p for p in files if p.suffix.lower() == ".xml" and p.stem.isdigit()}
    rows: dict[str, dict] = {}
    for table in (path for path in files if path.name.lower() == TABLE_NAME):
        with naming(table):
            found = read_table(table, {"file_name": "", "acr": "", "bi_rads": "birads"})
        # A spreadsheet may have put marks for thousands into the file's number.
        rows |= {re.sub(r"\D", "", row["file_name"]): row for row in found.to_dict("records")}
    cases = []
    for number, path in sorted({p.name.split("_")[0]: p for p in filter(is_image, files)}.items()):
        row = rows.get(number, {})
        case = Case.at(path, folder, size or INBREAST_PIXEL_MM, density=row.get("acr", ""))
        try:
            lesions = _lesions(outlines.get(number), row.get("bi_rads"), len(outlines))
            locate = tuple(partial(fitted, lesion.outline, None) for lesion in lesions)
            cases.append(replace(case, lesions=lesions, locate=locate))
        except InputError as error:
            cases.append(replace(case, fault=str(error)))
    return cases


def _lesions(xml: Path | None, bi_rads: str | None, xml_files: int) -> tuple[Lesion, ...]:
    if xml:
        with naming(xml.name):
            lesions = parse_xml(read_text(xml))
        rating = f", image rated BI-RADS {bi_rads}" if bi_rads else ""
        return tuple(replace(x, description=x.description + rating) for x in lesions)
    if bi_rads and bi_rads != "1":
        raise InputError(f"is rated BI-RADS {bi_rads}, but its XML file is missing")
    if not bi_rads and xml_files < _XML_FILES:
        raise InputError("has no XML file and no rating in INbreast.csv: its truth is unknown")
    return ()


def parse_xml(text: str) -> tuple[Lesion, ...]:
    """Every region as a lesion. Most calcifications are a single point, and stay one."""
    lesions = []
    for image in plistlib.loads(text.strip().encode(), fmt=plistlib.FMT_XML)["Images"]:
        for region in image["ROIs"]:
            name = region.get("Name", "").strip()
            points = np.array([xy.strip("() ").split(",") for xy in region["Point_px"]], float)
            if points.size:
                if points.shape[1] != 2 or not np.isfinite(points).all():
                    raise InputError("has a point that is not (x, y)")
                kind = next(k for k, words in _KINDS.items() if re.fullmatch(words, plain(name)))
                lesions.append(Lesion(kind, points, description=name))
    return tuple(lesions)
