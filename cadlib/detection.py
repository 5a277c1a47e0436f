"""What a detector gives back: marks, and every step that led to them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cadlib.frame import Frame
from cadlib.mammogram import Mammogram
from cadlib.steps import Steps

MARK_COLUMNS = ["image", "method", "x", "y", "radius", "score", "kind"]
# Every other column of a candidate table is a feature.
BOOKKEEPING_COLUMNS = [*MARK_COLUMNS, "radius_mm", "outline", "marked", "patient", "side", "view"]


@dataclass(frozen=True)
class Candidates:
    """The result of candidate detection, which `Detector.propose` returns.

    Attributes
    ----------
    table : DataFrame
        One row for each suspicious place, with `x`, `y` and `radius_mm`. It may also have
        `outline` (a polygon), `score`, `kind`, and any number of feature columns.
    frame : Frame, optional
        The working grid that the positions refer to; by default, the file's own pixels.
    spots : (n, 2) array, optional
        The (x, y) of single microcalcifications, from detectors that group them.
    """

    table: pd.DataFrame
    frame: Frame | None = None
    spots: np.ndarray | None = None


@dataclass(frozen=True)
class Mark:
    """One suspicious place.

    Attributes
    ----------
    x, y, radius : float
        In the file's pixels. On pixels that are not square, `radius` counts square pixels of the
        same area.
    score : float
        Higher is more suspicious.
    kind : str
        "mass" or "calcification".
    method : str
        The detector that found it.
    radius_mm : float
    outline : (n, 2) array or None
        Its segmentation, as (x, y) in the file's pixels.
    features : dict of str to float
        What the detector measured there.
    """

    x: float
    y: float
    radius: float
    score: float
    kind: str
    method: str
    radius_mm: float = field(repr=False)
    outline: np.ndarray | None = field(repr=False, compare=False)
    features: dict[str, float] = field(repr=False, compare=False)


@dataclass(frozen=True)
class Gate:
    """A test that a lesion must pass to be marked.

    Attributes
    ----------
    step : str
        The step that applies the test.
    passed : bool
    value, needed : float
        What the lesion had, and what it needed.
    text : str
        The same in a sentence.
    """

    step: str
    passed: bool
    value: float
    needed: float
    text: str


@dataclass(frozen=True, eq=False, repr=False)
class Detection:
    """One detector's work on one mammogram.

    Attributes
    ----------
    image : Mammogram
    detector : Detector
    table : DataFrame
        Every candidate with its features, best first, in the file's pixels. The column `marked`
        says which ones pass the detector's threshold and cap.
    steps : Steps
        Every named intermediate result. Its images cover `frame`.
    frame : Frame
    spots : (n, 2) array or None
        Single microcalcifications in the file's pixels, where the detector finds them.
    """

    image: Mammogram
    detector: Any  # `Detector` lies in a higher layer
    table: pd.DataFrame
    steps: Steps
    frame: Frame
    spots: np.ndarray | None = None

    @cached_property
    def candidates(self) -> list[Mark]:
        """Every scored candidate, best first."""
        columns, rows = self.table.columns.tolist(), self.table.to_numpy(object).tolist()
        features = [name for name in columns if name not in BOOKKEEPING_COLUMNS]
        return [
            Mark(
                **{key: row[key] for key in ("x", "y", "radius", "score", "kind", "method")},
                radius_mm=row["radius_mm"],
                outline=row.get("outline"),
                features={key: row[key] for key in features},
            )
            for row in (dict(zip(columns, values, strict=True)) for values in rows)
        ]

    @property
    def marks(self) -> list[Mark]:
        """The candidates at the detector's operating point, best first."""
        return self.candidates[: self.table["marked"].sum()]

    def __repr__(self) -> str:
        counts = f"{len(self.marks)} marked of {len(self.table)} candidates"
        return f"<{self.detector.method} on {self.image.name}: {counts}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from cadlib.viz import self_portrait

        return self_portrait(self)
