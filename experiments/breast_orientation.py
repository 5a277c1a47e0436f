"""Count what happens to every image when it is upright, a negative, on its side or upside down.

Prints the table of orientations in docs/breast.md.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import cadlib
from cadlib.breast import Breast, pectoral_muscle, prepare
from cadlib.mammogram import InputError, Mammogram
from experiments.breast_masks import DATASETS

PIXEL_MM = 1  # the breast is found on 1 mm pixels, whatever size is asked for


def forms(image: Mammogram) -> Iterator[tuple[str, str, Mammogram]]:
    """Each form's name, the words that a refusal of it must hold, and the untagged image."""
    pixels, turned_mm = image.pixels, image.pixel_size_mm[::-1]
    yield "negative", "negative", replace(image, pixels=np.iinfo(pixels.dtype).max - pixels)
    for turns in (1, 3):
        turned = replace(image, pixels=np.rot90(pixels, turns), pixel_size_mm=turned_mm)
        yield "on its side", "on its side", turned
    if image.view == "MLO":
        yield "MLO upside down", "upside down", replace(image, pixels=pixels[::-1])


def prepared(image: Mammogram) -> Breast:
    breast = prepare(image, PIXEL_MM)
    pectoral_muscle(breast, image.view)
    return breast


def outcomes(image: Mammogram) -> Iterator[tuple[str, str]]:
    """Each form of one image, and what became of it."""
    try:
        upright = prepared(image)
    except InputError:
        yield "upright", "refused"
        return
    yield "upright", "inverted" if np.diff(upright.file_greys) < 0 else "accepted"
    for name, cause, form in forms(image):
        try:
            breast = prepared(form)
        except InputError as error:
            yield name, f"refused with {'the' if cause in str(error) else 'another'} cause"
            continue
        same = np.array_equal(breast.mask, upright.mask)
        same = same and np.allclose(breast.pixels, upright.pixels, atol=1e-4)
        yield name, "as upright" if same else "accepted, but not as upright"


def run(data: Path) -> None:
    counts = {
        name: Counter(x for image in cadlib.load_dataset(data / path) for x in outcomes(image))
        for name, path in DATASETS.items()
    }
    print(pd.DataFrame(counts).fillna(0).astype(int).sort_index().to_string())
