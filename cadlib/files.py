"""Writing files so that nothing is left half-written, and no file of the user's is lost.

cadlib remembers a digest of each file that it writes. It replaces a file only when the digest
shows that it is an earlier output of the same role, and that nobody has edited it since.
"""

import hashlib
import shutil
import stat
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from os import PathLike
from pathlib import Path

from cadlib.mammogram import InputError
from cadlib.paths import state_dir

Content = bytes | Iterable[bytes]


def save(path: str | PathLike, content: Content, role: str) -> Path:
    """Write one of the user's files, as `save_together` does.

    Returns
    -------
    path : Path
        Where the content is now.
    """
    path = Path(path).expanduser()
    return save_together(path.parent, {path.name: content}, role) / path.name


def save_together(
    folder: Path, contents: Mapping[str, Content], role: str, outdated: Iterable[str] = ()
) -> Path:
    """Write several files in one folder: all of them, or none.

    Parameters
    ----------
    folder : Path
        It is made if it is missing.
    contents : dict of str to bytes, or to an iterable of bytes
        Each file's name and content.
    role : str
        What the files are, such as "report" or "figure".
    outdated : iterable of str
        Files to remove, if they are unedited outputs of the same role.

    Returns
    -------
    folder : Path
        Where the files are now. If another program has locked one of the old files, or changed
        it in the meantime, the new files go in a new subfolder, and a warning names it.

    Raises
    ------
    InputError
        A file is in the way; see `check_replaceable`.
    """
    for name in contents:
        check_replaceable(folder / name, role)
    with workspace(folder) as work:
        for name, content in contents.items():
            _write(work / name, content, like=folder / name)
            with suppress(OSError):  # without a record, the file is only better protected
                record = _record(work / name, role)
                record.parent.mkdir(parents=True, exist_ok=True)
                record.touch()
        try:
            for name in contents:  # the content may have taken hours to come
                check_replaceable(folder / name, role)
            stale = [name for name in outdated if _is_unedited_output(folder / name, role)]
            _swap(folder, work, list(contents), stale)
        except (InputError, OSError) as error:
            spare = next(p for n in count(1) if not (p := folder / f"new-output-{n}").exists())
            warnings.warn(f"{error}. The new {role} is in {spare}", stacklevel=3)
            return work.rename(spare)
    return folder


def check_replaceable(path: Path, role: str) -> None:
    """Refuse a path that holds anything but an unedited, writable output of this `role`."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give the name of a file")
    if any(parent.is_file() for parent in path.parents):
        raise InputError(f"{path.parent}: is a file, where a folder is needed")
    _check_writable(path)
    is_empty = path.is_file() and path.stat().st_size == 0
    if path.exists() and not is_empty and not _is_unedited_output(path, role):
        raise InputError(
            f"{path}: exists, and was edited or is not an earlier {role} from cadlib; "
            "choose another name, or delete it first"
        )


def write_whole(path: str | PathLike, content: Content) -> None:
    """Replace whatever `path` holds in one move, so that a failed write leaves it as it was.

    This is for files that the caller knows to be its own. A link is followed, and stays a link.
    """
    path = Path(path).expanduser().resolve()
    _check_writable(path)
    with workspace(path.parent) as work:
        _write(work / path.name, content, like=path)
        (work / path.name).replace(path)


def _swap(folder: Path, work: Path, names: list[str], stale: list[str]) -> None:
    """Move the old files aside and the new ones in. A failure undoes every move."""
    with workspace(folder) as old, ExitStack() as undo:
        for name in dict.fromkeys(names + stale):
            place = (folder / name).resolve()  # a link stays, and its target changes
            moves = [(place, old / name)] if place.exists() else []
            for source, target in moves + ([(work / name, place)] if name in names else []):
                source.move(target)
                undo.callback(target.move, source)
        undo.pop_all()


@contextmanager
def workspace(folder: Path) -> Iterator[Path]:
    """An empty, hidden folder inside `folder`, for work that is to appear whole or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", folder) as hidden:
        (work := Path(hidden) / "files").mkdir()
        yield work


def _write(path: Path, content: Content, like: Path) -> None:
    with path.open("wb") as file:
        file.writelines([content] if isinstance(content, bytes) else content)
    if like.exists():
        shutil.copymode(like, path)  # a private file stays private


def _check_writable(path: Path) -> None:
    # Replacing a file asks only the folder's permission, so the file's own is checked here.
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise InputError(f"{path}: is read-only; choose another name")


def _is_unedited_output(path: Path, role: str) -> bool:
    return path.is_file() and _record(path, role).exists()


def _record(path: Path, role: str) -> Path:
    with path.open("rb") as file:
        return state_dir() / "written" / role / hashlib.file_digest(file, "sha256").hexdigest()
