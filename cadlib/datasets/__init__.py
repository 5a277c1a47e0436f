"""Many mammograms with their ground truth. Taught in notebooks 01 and 14; see docs/formats.md."""

import warnings
from os import PathLike
from pathlib import Path

from cadlib.datasets import archives
from cadlib.datasets.coco import SPLITS
from cadlib.datasets.dataset import Case, Dataset
from cadlib.datasets.folders import read_labelled
from cadlib.datasets.patients import with_header_patients
from cadlib.datasets.search import find_films, images_in
from cadlib.io.checks import PixelSize, height_and_width, naming
from cadlib.mammogram import InputError
from cadlib.parameters import check_choice
from cadlib.paths import SAMPLES, cache_dir

__all__ = ["Case", "Dataset", "fetched_mias", "find_films", "load_dataset", "samples"]


def load_dataset(
    path: str | PathLike, pixel_size_mm: PixelSize | None = None, split: str | None = None
) -> Dataset:
    """Open a data set. Images are read when they are asked for, and a bad one fails only then.

    Parameters
    ----------
    path : path
        A case table, a COCO JSON file or a YOLO ``data.yaml``; or a folder or archive that holds
        one of these, or mini-MIAS, DDSM, Mini-DDSM, CBIS-DDSM or INbreast, whole or in part.
        "mias" is the copy that ``cadlib fetch mias`` made.
    pixel_size_mm : float or (height, width), optional
        In place of what the data set says.
    split : {"train", "val", "test"}, optional
        One split of COCO or YOLO data, or CBIS-DDSM's official split without the women who are on
        both sides of it.

    Returns
    -------
    cases : Dataset

    Examples
    --------
    >>> load_dataset(SAMPLES)
    <Dataset samples: 8 images of 2 women>
    """
    check_choice("split", split, (*SPLITS, None))
    size = None if pixel_size_mm is None else height_and_width(pixel_size_mm)
    place = Path(path).expanduser().absolute()
    if str(path).lower() == "mias" and not place.exists():
        place = mias_folder()
        if not place.is_dir():
            raise InputError("mias: not downloaded yet; run `cadlib fetch mias`")
    name = place.resolve().name
    place = place.resolve() if ".." in place.parts else place
    if archives.is_archive(place):
        place = archives.unpacked(place)
    cases = read_labelled(place, size)
    if not cases:
        with naming(path):
            cases = Dataset(images_in(place, size))
            if not cases:
                raise InputError("holds no images, case table or known database")
        warnings.warn(
            f"{name} holds no case table or database labels, so its images come without truth",
            stacklevel=2,
        )
    cases = Dataset(with_header_patients(cases.cases), name, cases.classes)
    if split and not (cases := cases.select(lambda case: split in case.splits)):
        raise InputError(f"{path}: has no images in an official split called {split!r}")
    return cases


def samples() -> Dataset:
    """The eight shipped mammograms, from CBIS-DDSM.

    Returns
    -------
    cases : Dataset
        Four views of each of two women, at 0.2 mm, with boxes round their masses.

    Examples
    --------
    >>> samples()["P_00820_LEFT_MLO"].lesions[0].pathology
    'malignant'
    """
    return Dataset(read_labelled(SAMPLES / "cases.csv", None).cases, "samples")


def mias_folder() -> Path:
    """Where `cadlib fetch mias` puts mini-MIAS."""
    return cache_dir() / "mias"


def fetched_mias() -> Dataset | None:
    """The copy of mini-MIAS that `cadlib fetch mias` made.

    Returns
    -------
    cases : Dataset or None
        None if it has not been fetched.
    """
    return load_dataset(mias_folder()) if mias_folder().is_dir() else None
