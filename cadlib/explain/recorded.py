"""A report's marks on one image, as a detection that can be explained and explored."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from cadlib.detection import Detection, Gate
from cadlib.detector import Detector
from cadlib.evaluation.report import Report
from cadlib.frame import Frame
from cadlib.mammogram import Lesion, Mammogram
from cadlib.methods import get_detector
from cadlib.steps import Steps


class Recorded(Detector):
    """Stands in for whatever made a report's marks: other models, or someone else's program.

    Attributes
    ----------
    best_hits : dict of Lesion to int or None
        For each of the report's targets on the image, the index of the candidate that found it.
    source : Detector or None
        A detector that finds the same candidates, and so can show the steps that led to them.
    """

    def __init__(self, about: dict[str, Any], threshold: float) -> None:
        self.__dict__.update(method=about["method"], kind=about["kind"], threshold=threshold)
        self.hit_rule: str = about["hit_rule"]
        self.best_hits: dict[Lesion, int | None] = {}
        self.source: Detector | None = None

    def gates(self, found: Detection, region: np.ndarray) -> list[Gate]:
        return [] if self.source is None else self.source.gates(found, region)

    def __repr__(self) -> str:
        return f"<the marks of {self.method} in a report>"


def recorded_detection(
    report: Report, image: Mammogram, threshold: float, reuse: Detection | None = None
) -> Detection:
    """One image's marks and scores, exactly as a report holds them. No model scores anything.

    Parameters
    ----------
    report : Report
    image : Mammogram
        One of the report's images.
    threshold : float
        A point of the FROC curve: candidates that score this or more are marks.
    reuse : Detection, optional
        An earlier result, which lends the steps that are still valid.

    Returns
    -------
    found : Detection
        It has steps if the report's detector is built in and still finds the same candidates.
    """
    detector = Recorded(report.about, threshold)
    table = report.marks[report.marks["image"] == image.name]
    table = table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    table = table.assign(marked=table["score"] >= threshold, method=detector.method)
    if "x0" in table:  # someone's boxes
        corners = table[["x0", "y0", "x1", "y0", "x1", "y1", "x0", "y1"]].to_numpy(float)
        table["outline"] = pd.Series(list(corners.reshape(-1, 4, 2)), dtype=object)
    for number, score in report.lesions.query("image == @image.name")[["lesion", "score"]].values:
        lesion = image.lesions[int(number)]
        tied = table[(table["score"] == score) & (table["outcome"] != "false")]
        distances = np.hypot(*(tied[["x", "y"]].to_numpy(float) - lesion.centre).T)
        detector.best_hits[lesion] = int(tied.index[distances.argmin()]) if len(tied) else None

    steps = Steps(reuse.steps if reuse else None)
    with suppress(ValueError):  # there is no such detector, or it refuses the image
        source = detector_of(report)
        proposed = source and source.find_candidates(image, steps)
        if proposed and proposed.frame and _same_places(proposed.table, table):
            detector.source = source
            return Detection(image, detector, table, steps, proposed.frame, proposed.spots)
    return Detection(image, detector, table, Steps(), Frame.whole(image.pixels))


def detector_of(report: Report, detector: Detector | None = None) -> Detector | None:
    """A copy of `detector`, or else the report's built-in one, with the report's parameters.

    A report of predictions that were made elsewhere has none.
    """
    about = report.about
    if "parameters" not in about:
        return None
    try:
        kind = None if about["kind"] == "any" else about["kind"]
        ready = get_detector(detector or about["method"], kind)
    except ValueError:
        if detector is not None:
            raise
        message = f"the report is of your own detector {about['method']!r}: pass detector="
        raise ValueError(message) from None
    now = ready.get_params(deep=False)
    # A saved report has been through JSON, which keeps no tuples and no objects.
    then = {k: tuple(v) if isinstance(v, list) else v for k, v in about["parameters"].items()}
    return ready.set_params(**{k: v for k, v in then.items() if v != repr(now.get(k))})


def _same_places(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """Stored reports keep positions to a tenth of a pixel."""
    a, b = (np.sort(table[["x", "y"]].to_numpy(float), axis=0) for table in (ours, theirs))
    return a.shape == b.shape and np.allclose(a, b, atol=0.1)
