"""Small image filters that several detectors share: blur, patches, peaks and morphology."""

from cadlib.filters.local import (
    blur,
    brightest_nearby,
    find_peaks,
    local_maxima,
    patches,
    points_of,
)
from cadlib.filters.morphology import dilated, eroded, filled, opened

__all__ = [
    "blur",
    "brightest_nearby",
    "dilated",
    "eroded",
    "filled",
    "find_peaks",
    "local_maxima",
    "opened",
    "patches",
    "points_of",
]
