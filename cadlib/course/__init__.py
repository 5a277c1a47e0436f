"""Coursework: exercises that check themselves, and the student's copy of the notebooks."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from cadlib.course.assignments import beside, once_solved
from cadlib.course.checks import check
from cadlib.course.copies import write_course

__all__ = ["beside", "check", "once_solved", "start_lab", "write_course"]


def start_lab(
    folder: str | PathLike | None = None, solutions: bool = False, lab_args: Sequence[str] = ()
) -> None:
    """Write the course and open it in JupyterLab, on localhost and behind a token.

    Parameters
    ----------
    folder : str or path, optional
        Where the notebooks go; `cadlib-course` in the working folder by default.
    solutions : bool
        Keep the answers to the exercises.
    lab_args : sequence of str
        Options for JupyterLab, such as `--no-browser` or `--port=8890`. They replace ours.
    """
    from cadlib.course.server import serve

    folder = Path(folder or "cadlib-course").expanduser()
    kept = write_course(folder, solutions)
    print(f"The course is in {folder.resolve()}", flush=True)
    if kept:
        print(f"Left as they were: {', '.join(file.name for file in kept)}", flush=True)
    serve(folder, lab_args)
