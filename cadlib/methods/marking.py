"""Marking a batch of images, with no truth needed: the work behind `cadlib detect`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

import pandas as pd

from cadlib.batch.candidates import Proposer, each_film, too_large
from cadlib.datasets.dataset import Case, Dataset
from cadlib.detection import MARK_COLUMNS, Detection
from cadlib.detector import Detector
from cadlib.evaluation.tables import to_csv
from cadlib.files import save
from cadlib.mammogram import InputError

Draw = Callable[[Detection], bytes]
COLUMNS = [*MARK_COLUMNS, "radius_mm", "marked"]
_DECIMALS = {"x": 2, "y": 2, "radius": 2, "radius_mm": 2}
_TABLES_PER_WRITE = 50  # pandas formats fifty images' rows about as quickly as one's


def write_marks(
    cases: Dataset,
    detectors: Sequence[Detector],
    out: Path,
    on_error: Callable[[str], None],
    *,
    every_candidate: bool = False,
    figures: tuple[Path, Draw] | None = None,
    jobs: int | None = None,
) -> Path:
    """Write the marks of many images to one CSV, as they come.

    Parameters
    ----------
    cases : Dataset
    detectors : sequence of Detector
    out : Path
        A new file, or an unedited table from an earlier run.
    on_error : callable
        It is given the message for each image that fails.
    every_candidate : bool
        Write the candidates below the operating point too.
    figures : tuple of (Path, callable), optional
        A folder, and the function that draws a detection as PNG for it.
    jobs : int, optional
        The number of processes. By default, all cores.

    Returns
    -------
    path : Path
        Where the table is: `out`, unless another program has locked that file.
    """
    if out.suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(f"{out}: the marks are written as CSV; give a name such as marks.csv")
    work = partial(_mark, [(d, Proposer(d)) for d in detectors], figures)
    results = each_film(work, cases, jobs, detectors, lambda case: ([], [too_large(case)]))

    def lines() -> Iterator[bytes]:
        yield to_csv(pd.DataFrame(columns=COLUMNS))
        waiting: list[pd.DataFrame] = []
        for tables, errors in results:
            for error in errors:
                on_error(error)
            if tables and len(waiting) >= _TABLES_PER_WRITE:
                yield _rows(waiting, every_candidate)
                waiting.clear()
            waiting += tables
        if not waiting:
            raise InputError(f"no image could be used, so {out} was not written")
        yield _rows(waiting, every_candidate)

    return save(out, lines(), "marks table")


def _rows(tables: list[pd.DataFrame], every_candidate: bool) -> bytes:
    table = pd.concat([table for table in tables if len(table)] or tables[:1])
    table = table if every_candidate else table[table["marked"]]
    return to_csv(table.round(_DECIMALS), header=False)


def _mark(
    detectors: list[tuple[Detector, Proposer]], figures: tuple[Path, Draw] | None, case: Case
) -> tuple[list[pd.DataFrame], list[str]]:
    try:
        image = case.load()
    except InputError as error:
        return [], [str(error)]
    tables, errors = [], []
    for detector, proposer in detectors:
        try:
            if figures is None:
                tables.append(detector.rank(proposer(image).table)[COLUMNS])
            else:  # a figure needs the steps, which the cache does not keep
                found = detector.detect(image)
                tables.append(found.table[COLUMNS])
                _save_figure(found, *figures)
        except InputError as error:
            errors.append(str(error))
    return tables, list(dict.fromkeys(errors))


def _save_figure(found: Detection, folder: Path, draw: Draw) -> None:
    # A table may name an image outside its own folder; the figure still stays inside this one.
    parts = PurePosixPath(f"{found.image.name}.{found.detector.method}.png").parts
    safe = [part.replace(":", "_").replace("\\", "_") for part in parts if part != "/"]
    path = folder.joinpath(*("_" if part == ".." else part for part in safe))
    try:
        save(path, draw(found), "figure")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
