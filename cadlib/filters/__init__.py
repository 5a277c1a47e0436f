"""Small image filters that several detectors share: blur, patches, peaks and morphology."""

from cadlib.filters.local import (
    blur,
    brightest_nearby,
    find_peaks,
    local_maxima,
    patches,
    points_of,
)

__all__ = ["blur", "brightest_nearby", "find_peaks", "local_maxima", "patches", "points_of"]
