"""Zip and tar archives, unpacked once into the cache so that each image can be read on its own."""

import hashlib
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from cadlib.files import workspace
from cadlib.io.checks import naming
from cadlib.mammogram import InputError
from cadlib.paths import cache_dir

SUFFIXES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
MAX_UNPACKED_BYTES = 20 * 10**9
MAX_FILES = 200_000


def is_archive(path: Path) -> bool:
    """Whether a file has the ending of a zip or tar archive."""
    return path.name.lower().endswith(SUFFIXES) and path.is_file()


def unpacked(archive: Path) -> Path:
    """The cached folder of an archive's files, below any folders that merely wrap them."""
    with naming(archive):
        stamp = f"{archive.resolve()} {archive.stat().st_size} {archive.stat().st_mtime_ns}"
        folder = cache_dir() / "archives" / hashlib.sha256(ascii(stamp).encode()).hexdigest()[:16]
        if not folder.is_dir():
            with naming(f"cannot be unpacked in {folder.parent}"), workspace(folder.parent) as work:
                unpack(archive, work)
                if not folder.is_dir():  # another process may just have done the same work
                    work.rename(folder)
    while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir():
        folder = inside[0]
    return folder


def unpack(archive: Path, folder: Path) -> None:
    """Write an archive's plain files under `folder`. Links are never made or followed."""
    total = 0
    for count, (name, size, content) in enumerate(_members(archive), 1):
        place = PureWindowsPath(name)  # knows both kinds of slash, and drive letters
        if place.root or any(part == ".." or PureWindowsPath(part).drive for part in place.parts):
            raise InputError(f"holds {name!r}, which would land outside its folder")
        total += size
        if total > MAX_UNPACKED_BYTES or count > MAX_FILES:
            raise InputError(
                f"unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB or {MAX_FILES} files; "
                "unpack it yourself and give the folder"
            )
        if "__MACOSX" not in place.parts and not place.name.startswith("."):
            target = folder.joinpath(*place.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, member.size, content
    elif zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield entry.filename, entry.file_size, content
    else:
        raise InputError("is not a zip or tar archive, or is cut off")
