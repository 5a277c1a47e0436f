"""Measure the breast mask, the orientation and the pectoral muscle on whole data sets.

Prints the table of measurements in docs/breast.md. `--sheets DIR` also draws every mask.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from cadlib.breast import Breast, pectoral_muscle, prepare, quantise
from cadlib.datasets import load_dataset
from cadlib.mammogram import InputError, Mammogram
from experiments import CBIS, DDSM, INBREAST, MIAS

DATASETS = {
    "mini-MIAS": MIAS,
    "DDSM": DDSM,
    "CBIS-DDSM": CBIS,
    "INbreast": f"{INBREAST}/masses.csv",
}
TILE, COLUMNS, ROWS = (130, 160), 14, 8


def holds(breast: Breast, point: np.ndarray) -> bool:
    x, y = np.rint(breast.frame.from_file(point)).astype(int)
    rows, columns = breast.mask.shape
    return bool(0 <= y < rows and 0 <= x < columns and breast.mask[y, x])


def measure(image: Mammogram, breast: Breast, muscle: np.ndarray) -> dict[str, list[bool]]:
    """Each question's answers on one image: none, one, or one per lesion."""
    zheng = prepare(image, breast.pixel_mm, crop=False, region="zheng")
    centres = [lesion.centre for lesion in image.lesions if lesion.outline is not None]
    # In mini-MIAS the chest wall is on the right of just the odd-numbered images.
    number = re.search(r"mdb(\d+)", image.name)
    facing = [breast.frame.mirrored == (int(number[1]) % 2 == 1)] if number else []
    return {
        "lesion centres in the mask": [holds(breast, centre) for centre in centres],
        "lesion centres in the Eq. 1 region": [holds(zheng, centre) for centre in centres],
        "chest wall on the correct side": facing,
        "muscle reported, MLO images": [bool(muscle.any())] * (image.view == "MLO"),
        "muscle reported, CC images": [bool(muscle.any())] * (image.view == "CC"),
    }


def tile(name: str, breast: Breast, muscle: np.ndarray) -> Image.Image:
    colours = np.dstack([quantise(np.sqrt(breast.pixels))] * 3)  # brightened to show the skin
    for mask, colour in ((breast.mask, (230, 159, 0)), (muscle, (0, 114, 178))):
        colours[mask & ~ndimage.binary_erosion(mask, iterations=3)] = colour
    picture = ImageOps.pad(Image.fromarray(colours), TILE, centering=(0, 0))
    ImageDraw.Draw(picture).text((2, TILE[1] - 12), Path(name).stem, fill="yellow")
    return picture


def save_sheets(tiles: list[Image.Image], stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    for number, first in enumerate(range(0, len(tiles), COLUMNS * ROWS)):
        sheet = Image.new("RGB", (COLUMNS * TILE[0], ROWS * TILE[1]))
        for i, picture in enumerate(tiles[first : first + COLUMNS * ROWS]):
            sheet.paste(picture, (i % COLUMNS * TILE[0], i // COLUMNS * TILE[1]))
        sheet.save(f"{stem}-{number}.jpg", quality=90)


def survey(path: Path, sheets: Path | None) -> dict[str, str]:
    answers: dict[str, list[bool]] = {"images accepted": []}
    tiles = []
    for image in load_dataset(path):
        try:
            breast = prepare(image, pixel_mm=0.5, crop=False)
        except InputError as error:
            print(f"{image.name}: {error}")
            answers["images accepted"].append(False)
            continue
        answers["images accepted"].append(True)
        muscle = pectoral_muscle(breast)  # not told the view
        for question, found in measure(image, breast, muscle).items():
            answers.setdefault(question, []).extend(found)
        if sheets:
            tiles.append(tile(image.name, breast, muscle))
    if sheets:
        save_sheets(tiles, sheets / path.stem)
    return {
        question: f"{sum(found)}/{len(found)} ({np.mean(found):.1%})" if found else "-"
        for question, found in answers.items()
    }


def run(data: Path, sheets: Path | None = None) -> None:
    table = {name: survey(data / path, sheets) for name, path in DATASETS.items()}
    print(pd.DataFrame(table).to_string())
