"""Make the reduced DDSM and CBIS-DDSM cohorts from your own download of either database.

Makes: DIR/ddsm-lumisys-cc, DIR/cbis-mass-train

`--ddsm` names a download of DDSM or Mini-DDSM, and `--cbis` one of CBIS-DDSM with its tables.
The folder ids/ says which images belong to each cohort. `--partial` accepts a download that lacks
some of them. The stored results came from other people's reduced copies, which these resemble but
do not equal: see docs/experiments.md.
"""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from PIL import Image
from skimage.transform import resize

import cadlib
from cadlib.datasets.dataset import Case
from cadlib.files import check_replaceable, save_together
from cadlib.mammogram import InputError, Lesion, Mammogram
from experiments import CBIS, DDSM

IDS = Path(__file__).parent / "ids"
DDSM_SIDE, CBIS_SIDE = 299, 800
#: The first letter of a DDSM case gives its scanner. CBIS-DDSM's files do not state a pixel size.
SCANNER_MM = {"A": 0.0435, "B": 0.05, "C": 0.05, "D": 0.0435}
COLUMNS = [
    *("image", "patient", "side", "view", "pixel_height_mm", "pixel_width_mm"),
    *("kind", "pathology", "subtlety", "outline"),
]
Reduced = tuple[bytes, list[dict]]


def ddsm_by_name(download: Path) -> dict[str, Case]:
    """Each view under its name in the cohort. Of DDSM's two cases named B-3497-1, the cancer."""
    cases = cadlib.load_dataset(download).cases
    cancers = {Path(x.name).parent for x in cases for y in x.lesions if y.pathology == "malignant"}
    cancers_last = sorted(cases, key=lambda case: Path(case.name).parent in cancers)
    return {f"{Path(case.name).stem}.png": case for case in cancers_last}


def cbis_by_name(download: Path) -> dict[str, Case]:
    """Each view under its name in the cohort. `reduce_cbis` sets its true pixel size."""
    cases = cadlib.load_dataset(download, pixel_size_mm=SCANNER_MM["B"]).cases
    return {f"{x.patient.removeprefix('P_')}_{x.side.upper()}_{x.view}.jpg": x for x in cases}


def reduce_ddsm(case: Case, name: str, patient: str) -> Reduced:
    """An 8-bit PNG of 299 x 299 pixels, sampled with no smoothing, and its rows of the table."""
    image = case.load()
    shape = (DDSM_SIDE, DDSM_SIDE)
    pixels = resize(_eight_bits(image), shape, order=1, anti_aliasing=False, preserve_range=True)
    picture = Image.fromarray(np.rint(pixels).astype(np.uint8))
    return _encoded(picture, "PNG"), _rows(image, name, patient, DDSM_SIDE)


def reduce_cbis(case: Case, name: str, patient: str) -> Reduced:
    """A JPEG of 800 x 800 pixels, and its rows of the table: a box round each mass."""
    image = replace(case, pixel_size_mm=SCANNER_MM[patient[0]]).load()
    masses = tuple(_boxed(x) for x in image.lesions if x.is_target("mass"))
    picture = Image.fromarray(_eight_bits(image)).resize((CBIS_SIDE, CBIS_SIDE))
    rows = _rows(replace(image, lesions=masses), name, patient, CBIS_SIDE)
    return _encoded(picture, "JPEG"), rows


def make_cohort(
    folder: Path,
    download: dict[str, Case],
    reduce: Callable[[Case, str, str], Reduced],
    partial: bool,
    jobs: int | None,
) -> None:
    """Write the images that ids/ lists for this folder, `cases.csv`, and each cohort's table."""
    ids = pd.read_csv(IDS / f"{folder.name}.csv", index_col="image")
    missing = ids.index.difference(list(download))
    if len(missing) == len(ids) or (len(missing) and not partial):
        raise InputError(
            f"the download lacks {len(missing)} of the {len(ids)} images of {folder.name}, "
            f"such as {Path(missing[0]).stem}; --partial makes a cohort of any others"
        )
    ids, cohorts = ids.drop(missing), ids.columns.drop("patient")
    for name in [*ids.index, "cases.csv", *(f"{cohort}.csv" for cohort in cohorts)]:
        check_replaceable(folder / name, "cohort")  # before hours of decoding
    reduced = Parallel(jobs or -1)(
        delayed(reduce)(download[name], name, patient) for name, patient in ids["patient"].items()
    )
    table = pd.DataFrame([row for _, rows in reduced for row in rows], columns=COLUMNS)
    table = table.astype({"subtlety": "Int64"})
    tables = {"cases": table} | {x: table[table["image"].map(ids[x]) == 1] for x in cohorts}
    files = {name: content for name, (content, _) in zip(ids.index, reduced, strict=True)}
    for name, rows in tables.items():
        files[f"{name}.csv"] = rows.to_csv(index=False, lineterminator="\n").encode()
    print(f"{save_together(folder, files, 'cohort')}: {len(ids)} images, {len(missing)} missing")


def _eight_bits(image: Mammogram) -> np.ndarray:
    greys = image.pixels.astype(np.float32)
    return np.rint(255 * (greys - greys.min()) / np.ptp(greys)).astype(np.uint8)


def _encoded(picture: Image.Image, file_format: str) -> bytes:
    picture.save(file := io.BytesIO(), file_format)
    return file.getvalue()


def _boxed(lesion: Lesion) -> Lesion:
    if lesion.outline is None:
        return lesion
    (x0, y0), (x1, y1) = lesion.outline.min(axis=0), lesion.outline.max(axis=0)
    return replace(lesion, outline=np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]))


def _rows(image: Mammogram, name: str, patient: str, side: int) -> list[dict]:
    zoom = side / np.array(image.pixels.shape)
    height_mm, width_mm = (image.pixel_size_mm / zoom).round(4)
    facts = {"image": name, "patient": patient, "side": image.side, "view": image.view}
    facts |= {"pixel_height_mm": height_mm, "pixel_width_mm": width_mm}
    rows = []
    for lesion in image.lesions:
        corners = [] if lesion.outline is None else (lesion.outline + 0.5) * zoom[::-1] - 0.5
        outline = " ".join(f"{value:.1f}" for value in np.ravel(corners))
        labels = {"kind": lesion.kind, "pathology": lesion.pathology, "subtlety": lesion.subtlety}
        rows.append(facts | labels | {"outline": outline})
    return rows or [facts]


def run(
    data: Path,
    ddsm: Path | None = None,
    cbis: Path | None = None,
    partial: bool = False,
    jobs: int | None = None,
) -> None:
    if not (ddsm or cbis):
        raise InputError("name a download with --ddsm, with --cbis, or with both")
    if ddsm:
        make_cohort(data / DDSM, ddsm_by_name(ddsm), reduce_ddsm, partial, jobs)
    if cbis:
        make_cohort(data / CBIS, cbis_by_name(cbis), reduce_cbis, partial, jobs)
