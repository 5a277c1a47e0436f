"""What scoring needs to know of an image."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cadlib.mammogram import Lesion, Mammogram


@dataclass(frozen=True, eq=False)
class Truth:
    """A mammogram without its pixels, so that thousands fit in memory."""

    name: str
    patient: str
    shape: tuple[int, ...]
    pixel_size_mm: tuple[float, float]
    lesions: tuple[Lesion, ...] = ()
    side: str = ""
    view: str = ""
    density: str = ""

    @classmethod
    def of(cls, image: Mammogram) -> Self:
        labels = (image.lesions, image.side, image.view, image.density)
        return cls(image.name, image.patient, image.pixels.shape, image.pixel_size_mm, *labels)

    @property
    def mm_per_xy(self) -> np.ndarray:
        return np.array(self.pixel_size_mm[::-1])

    @property
    def located(self) -> bool:
        """Whether every lesion has an outline; if not, no mark on this film can be judged."""
        return all(lesion.outline is not None for lesion in self.lesions)
