"""Marking a batch of images, with no truth needed: the work behind `cadlib detect`."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import batched
from pathlib import Path, PurePosixPath

import pandas as pd

from cadlib.batch.cache import Finder
from cadlib.batch.candidates import Proposal, each_film, finder, out_of_memory
from cadlib.datasets.dataset import Case, Dataset
from cadlib.detection import MARK_COLUMNS, Detection
from cadlib.detector import Detector
from cadlib.evaluation.tables import to_csv
from cadlib.files import save
from cadlib.mammogram import InputError

type Figures = tuple[Path, Callable[[Detection], bytes]]
COLUMNS = [*MARK_COLUMNS, "radius_mm", "marked"]
_DECIMALS = {"x": 2, "y": 2, "radius": 2, "radius_mm": 2}
_TABLES_PER_WRITE = 50  # pandas formats fifty images' rows about as quickly as one's


def write_marks(
    cases: Dataset,
    detector: Detector,
    out: Path,
    on_error: Callable[[str], None],
    *,
    every_candidate: bool = False,
    figures: Figures | None = None,
    jobs: int | None = None,
) -> Path:
    """Write the marks of many images to one CSV, as they come.

    Parameters
    ----------
    cases : Dataset
    detector : Detector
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
    work = partial(_mark, detector, finder(detector), figures)

    def tables() -> Iterator[pd.DataFrame]:
        for result in each_film(work, cases, jobs, [detector], out_of_memory):
            if result.error:
                on_error(result.error)
            if result.table is not None:
                yield result.table

    def lines() -> Iterator[bytes]:
        batch = None
        yield to_csv(pd.DataFrame(columns=COLUMNS))
        for batch in batched(tables(), _TABLES_PER_WRITE, strict=False):
            table = pd.concat([table for table in batch if len(table)] or batch[:1])
            table = table if every_candidate else table[table["marked"]]
            yield to_csv(table.round(_DECIMALS), header=False)
        if batch is None:
            raise InputError(f"no image could be used, so {out} was not written")

    return save(out, lines(), "marks table")


def _mark(detector: Detector, find: Finder, figures: Figures | None, case: Case) -> Proposal:
    try:
        if figures is None:
            return Proposal(case.name, table=detector.rank(find(case.load()).table)[COLUMNS])
        found = detector.detect(case.load())  # a figure needs the steps, which are not cached
    except InputError as error:
        return Proposal(case.name, error=str(error))
    return Proposal(case.name, table=found.table[COLUMNS], error=_save_figure(found, figures))


def _save_figure(found: Detection, figures: Figures) -> str:
    """Save one image's figure, and return what went wrong, if anything did."""
    folder, draw = figures
    # A table may name an image outside its own folder; the figure still stays inside this one.
    parts = PurePosixPath(f"{found.image.name}.{found.detector.method}.png").parts
    safe = [part.replace(":", "_").replace("\\", "_") for part in parts if part != "/"]
    path = folder.joinpath(*("_" if part == ".." else part for part in safe))
    try:
        save(path, draw(found), "figure")
    except (InputError, OSError) as error:
        return f"{found.image.name}: its figure was not saved: {error}"
    return ""
