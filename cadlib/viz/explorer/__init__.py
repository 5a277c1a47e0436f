"""The visual debugger. Taught in notebook 13.

Python decides what there is to see and explains it. The modules in `browser/` draw it and handle
every gesture, in a notebook or in a saved page.
"""

from typing import Any

from cadlib.detection import Detection
from cadlib.evaluation.report import Report
from cadlib.viz.explorer.gallery import ReportExplorer
from cadlib.viz.explorer.viewer import Viewer
from cadlib.viz.explorer.widget import Explorer

__all__ = ["Explorer", "ReportExplorer", "Viewer", "explore"]


def explore(
    found: Detection | Report, films: Any = None, *, versus: Detection | None = None
) -> Explorer:
    """Look inside a detection step by step, or at a report's errors. End a cell with it.

    Parameters
    ----------
    found : Detection or Report
        From `cadlib.detect`, with any detector, or from `cadlib.evaluate`.
    films : Dataset, path or list of Mammogram, optional
        The mammograms to choose from, or those on which the report was made. By default they are
        the samples, and mini-MIAS if it has been fetched.
    versus : Detection, optional
        Another detection, which is shown to the left of this one.

    Returns
    -------
    explorer : Explorer
        The widget. Its `set` moves the controls from code, and its `save` writes the view.
    """
    if isinstance(found, Report):
        return ReportExplorer(found, films)
    for given in (found, versus or found):
        if not isinstance(given, Detection):
            kind = type(given).__name__
            raise TypeError(f"explore takes what cadlib.detect or evaluate returned, got {kind}")
    return Explorer(found, films, versus)
