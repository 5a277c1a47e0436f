"""Marking a batch of films, with no truth needed: the work behind `cadlib detect`."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

import pandas as pd

from cadlib.batch.candidates import Proposer, each_film
from cadlib.datasets.dataset import Case, Dataset
from cadlib.detection import MARK_COLUMNS, Detection
from cadlib.detector import Detector
from cadlib.evaluation.tables import to_csv
from cadlib.files import write_whole
from cadlib.mammogram import InputError, Mammogram

COLUMNS = [*MARK_COLUMNS, "radius_mm", "marked"]
_DECIMALS = {"x": 2, "y": 2, "radius": 2, "radius_mm": 2}
_TABLES_PER_WRITE = 50  # pandas formats fifty films' rows about as quickly as one's


def write_marks(
    cases: Dataset,
    detectors: Sequence[Detector],
    out: Path,
    on_error: Callable[[str], None],
    *,
    every_candidate: bool = False,
    figures: Path | None = None,
    jobs: int | None = None,
) -> None:
    """Write the films' marks to one CSV as they come. A bad film goes to `on_error`."""
    _check_replaceable(out)
    work = partial(_mark, [(d, Proposer(d)) for d in detectors], figures)

    def lines() -> Iterator[bytes]:
        yield to_csv(pd.DataFrame(columns=COLUMNS))
        waiting: list[pd.DataFrame] = []
        for tables, errors in each_film(work, cases, jobs):
            for error in errors:
                on_error(error)
            if tables and len(waiting) >= _TABLES_PER_WRITE:
                yield _rows(waiting, every_candidate)
                waiting.clear()
            waiting += tables
        if not waiting:
            raise InputError(f"no film could be used, so {out} was not written")
        yield _rows(waiting, every_candidate)

    write_whole(out, lines())


def _rows(tables: list[pd.DataFrame], every_candidate: bool) -> bytes:
    table = pd.concat([table for table in tables if len(table)] or tables[:1])
    table = table if every_candidate else table[table["marked"]]
    return to_csv(table.round(_DECIMALS), header=False)


def _check_replaceable(out: Path) -> None:
    """A slip of the hand must not replace a case table or a film."""
    if out.is_dir():
        raise InputError(f"{out}: is a folder; give a file name such as marks.csv")
    if out.exists():
        start = ",".join(MARK_COLUMNS).encode()
        with out.open("rb") as file:
            if file.read(len(start)) not in (start, b""):
                raise InputError(f"{out}: exists and is not a table of marks; choose another name")


def _mark(
    detectors: list[tuple[Detector, Proposer]], figures: Path | None, case: Case
) -> tuple[list[pd.DataFrame], list[str]]:
    try:
        image = case.load()
    except InputError as error:
        return [], [str(error)]
    tables, errors = [], []
    for detector, proposer in detectors:
        try:
            tables.append(_scored(detector, proposer, image, figures)[COLUMNS])
        except InputError as error:
            errors.append(str(error))
    return tables, list(dict.fromkeys(errors))


def _scored(
    detector: Detector, proposer: Proposer, image: Mammogram, figures: Path | None
) -> pd.DataFrame:
    if figures is not None:  # a figure needs the steps, which the cache does not keep
        found = detector.detect(image)
        _save_figure(found, figures)
        return found.table
    proposal = proposer(image)
    if proposal.table is None:
        raise InputError(proposal.error)
    return detector.rank(proposal.table)


def _save_figure(found: Detection, folder: Path) -> None:
    from cadlib import viz

    # A table may name a film outside its own folder; the figure still stays inside this one.
    parts = PurePosixPath(f"{found.image.name}.{found.detector.method}.png").parts
    safe = [part.replace(":", "_").replace("\\", "_") for part in parts if part != "/"]
    picture = io.BytesIO()
    viz.case_view(found).savefig(picture, format="png")
    write_whole(folder.joinpath(*("_" if p == ".." else p for p in safe)), picture.getvalue())
