"""The student's copy of each lesson, derived from the solved one."""

import json
import re
import stat
from collections.abc import Iterable
from hashlib import sha256
from os import PathLike
from pathlib import Path
from textwrap import indent
from typing import Any

from cadlib.files import write_whole
from cadlib.paths import NOTEBOOKS

SOLUTION = re.compile(r"^([ \t]*).*### BEGIN SOLUTION(?s:.*?)### END SOLUTION.*$", re.MULTILINE)
# nbgrader's own stubs, so that its releases and these copies read alike.
STUBS = {"code": "# YOUR CODE HERE\nraise NotImplementedError()", "markdown": "YOUR ANSWER HERE"}
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# A copy carries the hash of its own bytes, so any later change to it shows.
_SEAL = re.compile(rb'(?<="cadlib_seal": ")[0-9a-f]*')


def write_course(
    folder: str | PathLike, solutions: bool = False, lessons: Iterable[int] | None = None
) -> list[Path]:
    """Write the lessons into `folder`, without ever replacing a student's work.

    A file is replaced only if it is an earlier copy, unchanged to the byte. When solutions are
    asked for and a copy has been worked on, the solved one goes beside it as `NAME_solved.ipynb`.

    Parameters
    ----------
    folder : str or path
        It is made if it is missing.
    solutions : bool
        Keep the answers to the exercises. By default they are blank.
    lessons : iterable of int, optional
        The numbers of the lessons to write. By default, all of them.

    Returns
    -------
    kept : list of Path
        The files that were in the way, and were left as they stood.
    """
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder}: is a file, and the course needs a folder")
    sources = {int(source.name[:2]): source for source in sorted(NOTEBOOKS.glob("*.ipynb"))}
    numbers = list(sources if lessons is None else map(int, lessons))
    if unknown := set(numbers) - set(sources):
        raise ValueError(f"lessons must be numbers from 0 to {max(sources)}, got {min(unknown)}")
    kept = []
    for source in (sources[number] for number in numbers):
        content, target = _sealed(_lesson_copy(source, solutions)), folder / source.name
        if not _write_unless_changed(target, content):
            kept.append(target)
            if solutions and target.is_file() and _SEAL.search(target.read_bytes()):
                _write_unless_changed(target.with_stem(f"{target.stem}_solved"), content)
    return kept


def _lesson_copy(source: Path, solutions: bool) -> dict[str, Any]:
    """A lesson with its pictures, ready to be run for the first time."""
    notebook = json.loads(source.read_bytes())  # importing nbformat would slow every lesson
    for cell in notebook["cells"]:
        cell["metadata"].pop("cadlib", None)
        is_blanked = "nbgrader" in cell["metadata"] and not solutions
        if is_blanked:
            text = with_answer("".join(cell["source"]), STUBS[cell["cell_type"]])
            cell["source"] = text.splitlines(keepends=True)
        if cell["cell_type"] == "code":
            is_hers = is_blanked or ("once_solved()" in "".join(cell["source"]) and not solutions)
            cell.update(execution_count=None, outputs=[] if is_hers else cell["outputs"])
    keep_stills(notebook)
    return notebook


def keep_stills(notebook: dict[str, Any]) -> None:
    """Leave only the picture of each widget, which without its kernel would show an error."""
    for cell in notebook.get("cells", []):
        for output in cell.get("outputs", []):
            if "image/jpeg" in output.get("data", {}):
                output["data"].pop(WIDGET_VIEW, None)


def with_answer(source: str, answer: str) -> str:
    """A cell's text, with `answer` in place of what stands between the solution markers."""
    return SOLUTION.sub(lambda found: indent(answer, found[1]), source)


def _sealed(notebook: dict[str, Any]) -> bytes:
    notebook["metadata"]["cadlib_seal"] = ""
    return _resealed(json.dumps(notebook, indent=1).encode())


def _resealed(content: bytes) -> bytes:
    return _SEAL.sub(sha256(_SEAL.sub(b"", content)).hexdigest().encode(), content)


def _write_unless_changed(target: Path, content: bytes) -> bool:
    if target.exists():
        old = target.read_bytes() if target.is_file() else b""
        if old == content:
            return True
        is_writable = target.stat().st_mode & stat.S_IWUSR
        if not (is_writable and _SEAL.search(old) and old == _resealed(old)):
            return False
    write_whole(target, content)
    return True
