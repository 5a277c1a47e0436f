"""Finding the mammograms among some files and folders, for detection."""

import glob
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from cadlib.datasets import archives, cbis, folders
from cadlib.datasets.case_table import masks_of, read_case_table
from cadlib.datasets.dataset import Case, Dataset
from cadlib.datasets.masks import is_mask
from cadlib.datasets.patients import with_header_patients
from cadlib.io import looks_like_image, read_pixels
from cadlib.io.checks import PixelSize, height_and_width, naming
from cadlib.mammogram import InputError

_TRUTH_SUFFIXES = (*folders.TABLE_SUFFIXES, ".xls", ".ods", ".json", ".yaml", ".yml")
_COMPANION_SUFFIXES = (*_TRUTH_SUFFIXES, "", ".ics", ".overlay", ".xml", ".roi", ".md")
_MASK_NAME = re.compile(r"(^|/)masks?/|(^|[\W_])masks?\d*([^\w/]|_)[^/]*$", re.IGNORECASE)


def find_films(
    paths: str | PathLike | Iterable[str | PathLike], pixel_size_mm: PixelSize | None = None
) -> Dataset:
    """Every mammogram in some files, folders, archives or tables, for detection.

    Folders are searched to any depth. A warning names the masks and unknown files that are
    skipped. A case table or a known database there supplies pixel sizes, women, sides and views,
    but ground truth comes only from a table that is itself among `paths`.

    Parameters
    ----------
    paths : path or iterable of paths
        A path may be a pattern such as ``scans/*.pgm``, which Windows' shells do not expand.
    pixel_size_mm : float or (height, width), optional
        In place of what the files and tables say.

    Returns
    -------
    images : Dataset
        Names are relative to the folder or table given, and names that would clash start with that
        path. A bad path or file is a case that fails when it is loaded.
    """
    size = None if pixel_size_mm is None else height_and_width(pixel_size_mm)
    paths = [paths] if isinstance(paths, str | PathLike) else paths
    found: dict[Path | None, tuple[Case, str]] = {}
    beside: dict[Path, dict[Path | None, Case | None]] = {}
    for given in (match for path in paths for match in _expanded(Path(path).expanduser())):
        path, prefix = _tidy(given.absolute()), given.parent
        try:
            if path.is_dir() or archives.is_archive(path):
                cases = images_in(path if path.is_dir() else archives.unpacked(path), size)
                prefix = given if cases else prefix
            elif path.suffix.lower() in _TRUTH_SUFFIXES:
                cases = list(folders.read_labelled(path, size).cases)
            else:
                if path.parent not in beside:
                    beside[path.parent] = _listed(path.parent.glob("[!.~]*"), size)
                case = beside[path.parent].get(path) or Case.at(path, path.parent, size)
                cases = [replace(case, name=path.name)]
            fault = "" if cases else "holds no images"
        except InputError as error:
            fault = str(error).removeprefix(f"{path}: ")
        for case in [Case.at(path, path.parent, size, fault=fault)] if fault else cases:
            long_name = (prefix / case.name).as_posix()
            found.setdefault(case.path and _tidy(case.path), (case, long_name))
    uses = Counter(case.name for case, _ in found.values())
    cases = [replace(c, name=long) if uses[c.name] > 1 else c for c, long in found.values()]
    return Dataset(with_header_patients(cases), "images")


def images_in(folder: Path, size: PixelSize | None) -> list[Case]:
    """The mammograms below a folder, without their truth."""
    files = folders.list_files(folder)
    try:
        database = folders.read_database(folder, files, size)
    except InputError as error:
        warnings.warn(f"{error}; its images are read without it", stacklevel=2)
        database = []
    plain = [replace(case, lesions=(), locate=(), shape=None, fault="") for case in database]
    if plain and any(cbis.TABLE_NAME.fullmatch(path.name) for path in files):
        return plain  # the other pictures are crops and masks
    listed = {case.path: case for case in plain} | _listed(files, size)
    names = {path.name for path in files}
    cases, masks, unknown = [], [], []
    for path in sorted(files):
        name = path.relative_to(folder).as_posix()
        if case := listed.get(path):
            cases.append(replace(case, name=name))
        elif path in listed or (path.suffix == ".png" and Path(path.stem).stem in names):
            continue  # a table's mask, or a figure of cadlib's, such as a.dcm.gcd.png
        elif not looks_like_image(path):
            unknown += [name] if path.suffix.lower() not in _COMPANION_SUFFIXES else []
        elif (_MASK_NAME.search(name) and _shows_a_mask(path)) or cbis.is_mask_or_crop(path):
            masks.append(name)
        else:
            cases.append(Case.at(path, folder, size))
    _warn_of(masks, folder, "that are masks or crops")
    _warn_of(unknown, folder, "that are not images")
    return cases


def _shows_a_mask(path: Path) -> bool:
    """A name is not enough: Mask is also a surname."""
    with suppress(InputError), naming(path):
        return is_mask(read_pixels(path))
    return False


def _warn_of(skipped: list[str], folder: Path, why: str) -> None:
    if skipped:
        names = ", ".join(skipped[:10]) + (f" and {len(skipped) - 10} more" if skipped[10:] else "")
        warnings.warn(f"{folder.name}: skipped files {why}: {names}", stacklevel=3)


def _expanded(path: Path) -> list[Path]:
    matches = [] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    return sorted(map(Path, matches)) or [path]


def _tidy(path: Path) -> Path:
    return path.resolve() if ".." in path.parts else path


def _listed(files: Iterable[Path], size: PixelSize | None) -> dict[Path | None, Case | None]:
    """What the case tables among `files` say of each path: its case, or None for a mask."""
    listed: dict[Path | None, Case | None] = {}
    for table in folders.case_tables(sorted(files)):
        try:
            for case in read_case_table(table, size, truth=False):
                path = case.path and _tidy(case.path)
                if case.pixel_size_mm or path not in listed:
                    listed[path] = case
            listed |= dict.fromkeys(map(_tidy, masks_of(table)))
        except InputError as error:
            warnings.warn(f"{error}; its images are read without it", stacklevel=2)
    return listed
