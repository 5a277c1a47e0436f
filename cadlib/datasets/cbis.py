"""CBIS-DDSM (Lee et al. 2017), as TCIA delivers it or as Kaggle's JPEG copy.

The paths in its tables match no download, so files are joined to rows by series UID alone.
"""

import re
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cadlib.datasets.case_table import PATHOLOGIES, SIDES, subtleties
from cadlib.datasets.dataset import Case
from cadlib.datasets.masks import mask_outlines
from cadlib.datasets.tables import check, choices, read_table
from cadlib.io import header_text, read_pixels
from cadlib.io.checks import PixelSize, naming
from cadlib.io.known import CBIS_SUBJECT, assumed_cbis_pixel_size
from cadlib.mammogram import KINDS, InputError, Lesion, Mammogram

TABLE_NAME = re.compile(r"(calc|mass)_case_description_(train|test)_set.*\.csv", re.IGNORECASE)
# The women who are in one kind's training table and in the other kind's test table.
_IN_BOTH_SPLITS = re.compile(
    "P_0*(16|41|159|394|495|510|591|601|639|652|678|723|753|882|906|924|969|1108|1152|1179|1237"
    "|1307|1365|1467|1566|1605|1621|1635|1741|1803|1883)"
)
_SERIES_UID = "1.3.6.1.4.1.9590.100.1.2."
_VIEW = ["patient_id", "left_or_right_breast", "image_view"]
_LABELS = ["abnormality_type", "abnormality_id", "pathology", "subtlety", "breast_density"]
_DESCRIPTORS = ["mass_shape", "mass_margins", "calc_type", "calc_distribution"]
_PATHS = ["image_file_path", "roi_mask_file_path", "cropped_image_file_path"]


def is_mask_or_crop(path: Path) -> bool:
    """Whether a file that was found without the tables shows a lesion, not a whole breast."""
    if path.suffix.lower() == ".jpg" and path.parent.name.startswith(_SERIES_UID):
        raise InputError(
            "holds CBIS-DDSM as JPEG, whose masks only its tables tell from its images"
        )
    subject = CBIS_SUBJECT.search(f"{header_text(path, 'PatientID')} {path.parent}")
    return bool(subject and subject[4])


def read_cbis(
    tables: list[Path], folder: Path, files: list[Path], size: PixelSize | None
) -> list[Case]:
    """The listed images that are present. One listed under both kinds has both kinds' lesions."""
    others = [path for path in files if TABLE_NAME.fullmatch(path.name)]
    read = {table: _rows(table) for table in {*tables, *others}}
    splits = pd.concat(read.values()).groupby("patient_id")["split"].unique()
    rows = pd.concat(read[table] for table in tables).drop_duplicates(_VIEW + _LABELS[:2])
    series, cases = _index(folder, files, set(rows[_PATHS].to_numpy().ravel()))
    views: dict[tuple, list[Any]] = defaultdict(list)
    for row in rows.itertuples():
        views[row.patient_id, row.left_or_right_breast, row.image_view].append(row)
    for (patient, side, view), listed in sorted(views.items()):
        if not (images := [path for row in listed for path in series[row.image_file_path]]):
            continue
        lesions = tuple(map(_lesion, listed))
        # The columns of the mask and of the crop are often exchanged.
        masks = [series[r.roi_mask_file_path] + series[r.cropped_image_file_path] for r in listed]
        in_both = len(splits[patient]) > 1 or _IN_BOTH_SPLITS.fullmatch(patient)
        size = size or assumed_cbis_pixel_size()
        case = Case.at(images[0], folder, size, patient=patient, side=side, view=view)
        case = replace(case, lesions=lesions, locate=tuple(partial(_outline, m) for m in masks))
        density, split = listed[0].breast_density.strip("0"), () if in_both else (listed[0].split,)
        cases.append(replace(case, density=density, splits=split))
    return cases


def _rows(path: Path) -> pd.DataFrame:
    """A table's checked rows, with each path cut down to its series UID."""
    columns = _VIEW + _LABELS + _DESCRIPTORS + _PATHS
    with naming(path):
        table = read_table(path, dict.fromkeys(columns, ""), ["subtlety"])
        table = table.assign(**{column: "" for column in columns if column not in table})
        for column in _PATHS:
            series = table[column].str.replace("\\", "/").str.split("/").str[-2]
            check(table, series.isna(), column, "a path like subject/study UID/series UID/0.dcm")
            table[column] = series
        check(table, table["abnormality_type"] == "", "abnormality_type", "mass or calcification")
        return table.assign(
            abnormality_type=choices(table, "abnormality_type", dict.fromkeys(KINDS, "")),
            left_or_right_breast=choices(table, "left_or_right_breast", SIDES),
            pathology=choices(table, "pathology", PATHOLOGIES).replace("", "unknown"),
            subtlety=subtleties(table),
            split="test" if "_test_" in path.name.lower() else "train",
        )


def _lesion(row: Any) -> Lesion:
    description = " ".join(filter(None, (getattr(row, column) for column in _DESCRIPTORS)))
    return Lesion(row.abnormality_type, None, row.pathology, row.subtlety or None, description)


def _outline(crop_and_mask: list[Path], image: Mammogram) -> list:
    """Neither column nor file number says which is the mask, so the pictures must."""
    for path in dict.fromkeys(crop_and_mask):
        with naming(f"its mask or crop {path.name}"):
            picture = read_pixels(path)
        with suppress(InputError):
            if len(picture) > len(image.pixels) / 2:
                return mask_outlines(picture, image)[:1]
    place = crop_and_mask[0].parent if crop_and_mask else image.name
    warnings.warn(f"{place}: no mask fits, so a lesion is left without a location", stacklevel=2)
    return [None]


def _index(
    folder: Path, files: list[Path], wanted: set[str]
) -> tuple[dict[str, list[Path]], list[Case]]:
    """Files by series UID, and a failing case for each DICOM too damaged to give one."""
    series = defaultdict(list)
    for path in files:
        if path.parent.name in wanted and path.suffix.lower() in (".dcm", ".jpg", ".jpeg", ".png"):
            series[path.parent.name].append(path)
        elif path.suffix.lower() == ".dcm":
            series[header_text(path, "SeriesInstanceUID")].append(path)
    fault = "its header is damaged or cut off"
    return series, [Case.at(path, folder, None, fault=fault) for path in series.pop("", [])]
