"""Running a student's function on a real mammogram, beside the library's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cadlib.course.checks import FAILED, PASSED, WAITING


@contextmanager
def once_solved() -> Iterator[None]:
    """Run code that needs an answer, without stopping Run All if the answer is blank or broken.

    Examples
    --------
    >>> with once_solved():
    ...     raise NotImplementedError
    ○ This cell uses your code. Run it again when the checks above pass.
    """
    try:
        yield
    except NotImplementedError:
        print(f"{WAITING} This cell uses your code. Run it again when the checks above pass.")
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        print(f"{FAILED} This cell raised {problem}\n  Do the checks above pass?", file=sys.stderr)


def beside(
    yours: ArrayLike, library: ArrayLike, *, tolerance: float = 0.01, draw: bool = True, **look: Any
) -> None:
    """Say whether a student's result agrees with the library's, and draw both if they are images.

    Parameters
    ----------
    yours, library : array_like
        Numbers or masks, of one shape.
    tolerance : float
        For numbers, the largest difference allowed, as a share of the library's largest value.
        For masks, the share of the marked pixels that may differ.
    draw : bool
        Show two-dimensional results and their difference. Turn it off for a table.
    **look
        Options of `viz.Picture` for the two results, such as `pixel_mm` and `cmap`.

    Examples
    --------
    >>> beside([1, 2.001], [1, 2])
    ✓ Your result agrees with cadlib's, to within 1%.
    """
    from cadlib.viz import Picture, panels  # Matplotlib is slow to import, and checks do without

    mine, theirs = np.asarray(yours, float), np.asarray(library, float)
    if mine.shape != theirs.shape:
        raise ValueError(f"your result has shape {mine.shape}, and cadlib's has {theirs.shape}")
    difference, largest = mine - theirs, np.abs(theirs).max() or 1
    if np.asarray(library).dtype == bool:
        gap = np.abs(difference).sum() / max(1, theirs.sum())
        look, span = {"cmap": "cividis", "colour_bar": False, **look}, 1.0
    else:
        gap = np.abs(difference).max() / largest
        span = np.fmax(gap, tolerance) * largest
    if gap <= tolerance:
        print(f"{PASSED} Your result agrees with cadlib's, to within {100 * tolerance:g}%.")
    else:
        print(f"{FAILED} Your result differs from cadlib's by {gap:.1%}.", file=sys.stderr)
    if draw and theirs.ndim == 2:
        look = {"limits": (theirs.min(), theirs.max()), "colour_bar": True, **look}
        signed = {**look, "cmap": "signed", "limits": (-span, span)}
        pair = [Picture(mine, "Yours", **look), Picture(theirs, "cadlib", **look)]
        panels([*pair, Picture(difference, "Difference", **signed)], height=4)
