"""Rows and clicks, for the explorer and its galleries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Row:
    """Panels under a heading."""

    heading: str
    panels: Sequence[Any]
    columns: int


def without_rows(parts: Sequence[Any]) -> list[Any]:
    return [x for part in parts for x in (part.panels if isinstance(part, Row) else [part])]


def locate(screen: Any, pictures: Sequence[Any], across: float, down: float) -> np.ndarray | None:
    """The (x, y) in a picture that lies under a pixel of the screen, if any does."""
    for picture, box in zip(pictures, screen._arrangement[0].boxes, strict=True):
        share = (np.array([across, down]) - box[:2]) / box[2:]
        if ((share >= 0) & (share <= 1)).all():
            return picture.view[0] + share * (picture.view[1] - picture.view[0])
    return None
