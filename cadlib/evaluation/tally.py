"""From scored marks and the truth to a report: the counting rules."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cadlib.detection import MARK_COLUMNS
from cadlib.evaluation.blocks import block_scores
from cadlib.evaluation.matching import BOX, match, overlap_ratios
from cadlib.evaluation.protocol import Protocol
from cadlib.evaluation.report import Report
from cadlib.evaluation.truth import Truth
from cadlib.mammogram import InputError

_NO_MARKS = pd.DataFrame(columns=[*MARK_COLUMNS, "radius_mm", "patient", "marked"]).astype(
    dict.fromkeys(["x", "y", "radius", "radius_mm", "score"], float) | {"marked": bool}
)


def tally(
    cohort: Sequence[Truth],
    scored: Sequence[pd.DataFrame],
    spots: Mapping[str, np.ndarray],
    fold_of: Mapping[str, Any],
    about: dict[str, Any],
    protocol: Protocol,
) -> Report:
    """Judge every mark as a hit, a false positive, or one to ignore.

    Parameters
    ----------
    cohort : sequence of Truth
        The images to score. One with no marks still counts; one with a lesion of unknown location
        is left out.
    scored : sequence of DataFrame
        Tables of marks, with the columns `image`, `score`, `kind`, `marked`, and those that `match`
        reads.
    spots : dict of str to (n, 2) array
        Each image's single calcifications, from detectors that find them.
    fold_of : dict
        Each woman's fold.
    about : dict
        The record of the run, to which the protocol is added.
    protocol : Protocol

    Returns
    -------
    report : Report
    """
    unlocated = {
        image.name: image.patient
        for image in cohort
        if any(x.outline is None and protocol.counts(x) for x in image.lesions)
    }
    located = [image for image in cohort if image.name not in unlocated]
    films = pd.DataFrame(
        [(f.name, f.patient, f.side, f.view, f.density, fold_of[f.patient]) for f in located],
        columns=["image", "patient", "side", "view", "density", "fold"],
    )
    marks, starts = _best_first_by_image(scored, films, protocol)
    needed = marks.columns.intersection(["x", "y", "radius_mm", "outline", "score", "marked", *BOX])
    columns = {name: marks[name].to_numpy() for name in needed}
    outcomes, lesions = np.full(len(marks), "false", object), []
    for image, start, end in zip(located, starts[:-1], starts[1:], strict=True):
        if image.lesions:
            own = {name: values[start:end] for name, values in columns.items()}
            outcomes[start:end], targets = _judge(own, image, protocol)
            lesions += targets
    if not lesions:
        raise InputError("no readable image has a target with a known location")

    about = about | protocol.record() | {"left_out_for_no_location": list(unlocated)}
    about["women_with_an_unlocated_lesion"] = sorted(set(unlocated.values()))
    spot_table = None
    if spots:
        names = np.repeat(list(spots), [len(points) for points in spots.values()])
        x, y = np.concatenate(list(spots.values())).T
        spot_table = pd.DataFrame({"image": names, "x": x, "y": y})
        about |= block_scores(list(cohort), spot_table)
    return Report(marks.assign(outcome=outcomes), pd.DataFrame(lesions), films, about, spot_table)


def _best_first_by_image(
    tables: Sequence[pd.DataFrame], films: pd.DataFrame, protocol: Protocol
) -> tuple[pd.DataFrame, np.ndarray]:
    """The marks to score in one table, and the row at which each image's marks start."""
    marks = pd.concat([table for table in tables if len(table)] or [_NO_MARKS], ignore_index=True)
    if (bad := ~np.isfinite(marks[["x", "y"]].to_numpy(float)).all(axis=1)).any():
        raise InputError(f"{marks['image'][bad].iloc[0]}: a mark's x or y is not a number")
    place = pd.Index(films["image"]).get_indexer(marks["image"])
    place[~marks["kind"].isin(list(filter(protocol.keeps, marks["kind"].unique())))] = -1
    order = np.lexsort([-marks["score"].to_numpy(), place])[(place < 0).sum() :]
    marks = marks.drop(columns=["side", "view"], errors="ignore").take(order).reset_index(drop=True)
    marks["patient"] = films["patient"].array.take(place[order])
    return marks, np.searchsorted(place[order], np.arange(len(films) + 1))


def _judge(
    marks: dict[str, np.ndarray], image: Truth, protocol: Protocol
) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """The outcomes of one image's marks, which come best first, and a row for each target."""
    lesions = {number: x for number, x in enumerate(image.lesions) if protocol.counts(x)}
    hit = match(marks, list(lesions.values()), image.mm_per_xy, protocol.hit_rule)
    outcomes = np.where(hit.any(axis=0), "ignored", "false")
    rows = []
    for (number, lesion), on_it in zip(lesions.items(), hit, strict=True):
        if not protocol.is_target(lesion):
            continue
        x, y = lesion.centre
        row = {"image": image.name, "patient": image.patient, "lesion": number, "x": x, "y": y}
        row |= {"kind": lesion.kind, "pathology": lesion.pathology, "subtlety": lesion.subtlety}
        row |= {"description": lesion.description, "density": image.density}
        row |= {"score": np.nan, "marked": False, "overlap": 0.0}
        if on_it.any():
            first = on_it.argmax()
            outcomes[first] = "hit"
            best = {name: values[first : first + 1] for name, values in marks.items()}
            row |= {"score": best["score"][0], "marked": best["marked"][0]}
            row |= {"overlap": overlap_ratios(best, lesion, image.mm_per_xy)[0]}
        rows.append(row)
    return outcomes, rows
