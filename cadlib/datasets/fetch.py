"""Downloading mini-MIAS into the user's cache. Its licence does not let us ship it."""

import hashlib
import re
import shutil
import sys
from os import PathLike
from pathlib import Path

import pooch

from cadlib.datasets import archives, mias_folder
from cadlib.datasets.folders import list_files
from cadlib.files import workspace
from cadlib.io.checks import naming
from cadlib.mammogram import InputError

MIAS_URL = "http://peipa.essex.ac.uk/pix/mias/all-mias.tar.gz"
MIAS_HASHES = Path(__file__).with_name("mias.sha256")
MIAS_TERMS = """\
mini-MIAS belongs to the Mammographic Image Analysis Society. By installing it you accept its
licence (Licence.txt in the download): use it for research only, do not sell, rent or lease it,
and cite it in any publication:
  J. Suckling et al. (1994), The Mammographic Image Analysis Society Digital Mammogram Database.
"""
_TIMEOUT_SECONDS = 30


def fetch_mias(archive: str | PathLike | None = None, url: str = MIAS_URL) -> Path:
    """Show the terms, install a verified copy of mini-MIAS, and return its folder.

    `load_dataset("mias")` opens it afterwards. A good copy is not fetched again, a damaged one is
    replaced, and a failure leaves the cache as it was.

    Parameters
    ----------
    archive : path, optional
        A local archive or folder of the database, to use in place of a download.
    url : str
        Where to download from.

    Returns
    -------
    folder : Path
        The copy in the cache.
    """
    print(MIAS_TERMS, file=sys.stderr)
    folder = mias_folder()
    if archive is None and folder.is_dir() and not _faults(_by_name(folder)):
        return folder
    with workspace(folder.parent) as work, naming(archive or url):
        source = _download(url, work / "all") if archive is None else Path(archive).expanduser()
        if not source.is_dir():
            archives.unpack(source, work / "unpacked")
        files = _by_name(source if source.is_dir() else work)
        if faults := _faults(files):
            count = f"{len(faults)} missing or altered, such as {faults[0]}"
            raise InputError(f"is not a true copy of mini-MIAS (files: {count})")
        (new := work / "new").mkdir()
        for name in files.keys() & {*_hashes(), "Info.txt", "Licence.txt", "README"}:
            shutil.copyfile(files[name], new / name)
        if folder.exists():
            folder.rename(work / "old")
        new.rename(folder)
    return folder


def _download(url: str, path: Path) -> Path:
    try:
        pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)(url, str(path), None)
    except OSError as error:  # which every error of `requests` is
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the server answered {status}" if status else "no connection, or it was cut"
        raise InputError(
            f"the download failed ({error.strerror or cause}); try again, or get the archive "
            "another way and run `cadlib fetch mias --from ARCHIVE`"
        ) from error
    return path


def _hashes() -> dict[str, str]:
    return {name: digest for digest, name in map(str.split, MIAS_HASHES.read_text().splitlines())}


def _by_name(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in reversed(list_files(folder))}


def _faults(files: dict[str, Path]) -> list[str]:
    """The files that are missing or altered."""
    hashes = _hashes()
    return [x for x in hashes if x not in files or fingerprint(files[x]) != hashes[x]]


def fingerprint(path: Path) -> str:
    """A film's SHA-256, or that of the table's rows alone, since copies differ in the rest."""
    content = path.read_bytes()
    if path.name == "Info.txt":
        rows = re.findall(rb"^mdb\d{3} .*", content, re.MULTILINE)
        content = b"".join(b" ".join(row.split()) + b"\n" for row in rows)
    return hashlib.sha256(content).hexdigest()
