"""Which image of a data set a name in someone's table means, and the names that `export` gives."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cadlib.datasets import Dataset
from cadlib.datasets.patients import digest
from cadlib.mammogram import InputError

_EXPORTED_NAME = re.compile(r"(\d{12})(\d{4})")
_EXTENSION = re.compile(r"\.[a-z][a-z\d]{1,4}$")


def exported_id(name: str, pixel_size_mm: float) -> int:
    """Name an exported image: 12 digits of a private digest, then its pixel size in microns.

    The number is both the file's name and its COCO id. It tells a stranger nothing, but is enough
    to take a prediction back to the original file.
    """
    # Hashed first, since `digest` takes "01.png" and "1.png" for two spellings of one key.
    code = int(digest(hashlib.sha256(name.encode()).hexdigest()).removeprefix("id-"), 16)
    return (10**11 + code % (8 * 10**11)) * 10**4 + round(pixel_size_mm * 1000)  # below 2^53


def find_images(names: pd.Series, cases: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Match names to images, whatever their letter case, file extension or leading folders.

    Parameters
    ----------
    names : Series of str
        Paths, or names from `export`. The index says which row each comes from.
    cases : Dataset

    Returns
    -------
    places : (n,) array of int
        Each image's position in `cases.whole`.
    exported_mm : (n,) array of float
        The pixel size of the exported copy that was named; NaN if it was the image itself.
    """
    exact = {case.name: i for i, case in enumerate(cases.whole)}

    @cache
    def by_ending() -> dict[str, set[int]]:
        index = defaultdict(set)
        for i, case in enumerate(cases.whole):
            for path in (_plain(case.name), _EXTENSION.sub("", _plain(case.name))):
                for ending in (f"/{path}", *_endings(path)):  # the first stands for the whole path
                    index[ending].add(i)
        return index

    @cache
    def by_digest() -> dict[int, int]:
        return {exported_id(case.name, 0) // 10**4: i for i, case in enumerate(cases.whole)}

    def find(name: str) -> tuple[int, float]:
        if name in exact:
            return exact[name], np.nan
        stem = _EXTENSION.sub("", _plain(name))
        for path in (_plain(name), stem):
            for key in (f"/{path}", path, *(f"/{ending}" for ending in _endings(path))):
                if len(places := by_ending().get(key, ())) == 1:
                    return min(places), np.nan
                refuse(names, names == name if places else False, f"several images fit {name!r}")
        exported = exported_parts(name)
        if not exported or exported[0] not in by_digest():
            advice = "if another user made the export, give its folder as the data set"
            advice = advice if exported else f"names are like {cases.whole[0].name!r}"
            refuse(names, names == name, f"the data set has no image {name!r}; {advice}")
        return by_digest()[exported[0]], exported[1] / 1000

    codes, distinct = pd.factorize(names)
    found = np.reshape([find(name) for name in distinct], (-1, 2))[codes]
    return found[:, 0].astype(int), found[:, 1]


def exported_parts(name: str) -> tuple[int, ...]:
    """The digest and the pixel size in a name from `exported_id`; nothing for any other name."""
    match = _EXPORTED_NAME.fullmatch(_endings(_EXTENSION.sub("", _plain(name)))[-1])
    return tuple(map(int, match.groups())) if match else ()


def exported_shape(shape: ArrayLike, pixel_size_mm: ArrayLike, new_mm: ArrayLike) -> np.ndarray:
    """The rows and columns of an image that is exported with square pixels of `new_mm`."""
    return np.maximum(np.rint(np.multiply(shape, pixel_size_mm) / np.asarray(new_mm)), 1)


def refuse(rows: pd.Series | pd.DataFrame, bad: ArrayLike, cause: str) -> None:
    """Raise an error that names the first bad row, if there is one."""
    if np.any(bad):
        raise InputError(f"{rows.index.name} {rows.index[np.argmax(bad)]}: {cause}")


def _plain(name: str) -> str:
    # Our own tables put an apostrophe before text that a spreadsheet would run.
    name = unicodedata.normalize("NFC", name.removeprefix("'").replace("\\", "/").casefold())
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
