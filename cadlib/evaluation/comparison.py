"""Paired comparisons of reports. Taught in notebook 14."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cadlib.evaluation.bootstrap import inference
from cadlib.evaluation.figures import Figure, title
from cadlib.evaluation.report import Report
from cadlib.parameters import check_choice

_STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex_booktabs"}


def compare(
    a: Report | Mapping[str, Report],
    b: Report | None = None,
    fpis: Sequence[float] = (0.3, 0.6, 1.21),
    figures: Sequence[Figure] = (),
) -> pd.DataFrame:
    """Test whether one detector does better than another on the same women.

    Both are scored on the same redraws of the women (a paired bootstrap), so a hard case costs
    both alike. Where the interval holds zero, these images cannot tell the two apart.

    Parameters
    ----------
    a, b : Report
        Two reports under one protocol. Or `a` is a dict of reports by name, and its first is
        compared with each of the others. Images that a report had to leave out, because its
        model had seen the woman or the file was unreadable, are left out of all, with a warning.
    fpis : sequence of float
        Compare the sensitivity at these rates of false positives per image.
    figures : sequence of str
        Also compare these: "cpm", "cpm:0.25,0.5,1", "ap", "auc_image", "auc_breast", "auc_woman".

    Returns
    -------
    table : DataFrame
        A row for each figure, with `a`, `b`, their `difference`, its 95% interval from `low` to
        `high`, and the two-sided `p`. For a dict, the index starts with the name of `b`.
    """
    reports: dict[str, Any] = dict(a) if isinstance(a, Mapping) else {"a": a, "b": b}
    if not all(isinstance(r, Report) for r in reports.values()) or len(reports) < 2:
        raise ValueError("compare needs two reports, or a dict of two or more by name")
    wanted = [*fpis, *figures]
    first, *others = _lined_up(list(reports.values()))
    values, draws, women = first.values(wanted), first.draws(wanted, 0), first.women_behind(wanted)
    tables = []
    for other in others:
        table = pd.DataFrame({"a": values, "b": other.values(wanted)})
        table["difference"] = gains = values - table["b"].to_numpy()
        table = table.assign(**inference(wanted, gains, draws - other.draws(wanted, 0), women, -1))
        if _same_marks(first, other):  # one detector cannot differ from itself
            table["low"] = table["high"] = gains
        tables.append(table.set_axis(pd.Index(wanted, name="figure" if figures else "fpi")))
    if isinstance(a, Mapping):
        return pd.concat(tables, keys=list(reports)[1:], names=["against"])
    return tables[0]


def format_table(table: pd.DataFrame, style: str = "markdown") -> str:
    """Write a table of figures for a paper, rounded and with its rows named in words.

    Parameters
    ----------
    table : DataFrame
        From `compare` or `Report.figures`.
    style : {"markdown", "latex", "text"}
        LaTeX needs the package booktabs.

    Returns
    -------
    text : str
    """
    from tabulate import tabulate

    check_choice("style", style, _STYLES)
    rows = table.rename_axis([*table.index.names[:-1], "figure"]).reset_index().dropna()
    rows["figure"] = rows["figure"].map(title)
    if style == "markdown":  # tabulate escapes LaTeX itself
        rows = rows.replace(r"([|*_<`\[\\])", r"\\\1", regex=True)
    rows = rows.rename(columns={"low": "95% low", "high": "95% high"})
    options = {"floatfmt": ".3f", "showindex": False, "disable_numparse": [0]}
    return tabulate(rows, "keys", _STYLES[style], **options)


def _lined_up(reports: list[Report]) -> list[Report]:
    """The reports on the images that they share, with the first one's keys for the women."""
    for key, usual in (("hit_rule", None), ("benign_as_normal", False)):
        if len(used := {report.about.get(key, usual) for report in reports}) > 1:
            said = " and ".join(sorted(map(repr, used)))
            raise ValueError(f"the reports were made under different protocols: {key} is {said}")
    images = pd.concat([report.films for report in reports])
    for report in reports:
        absent = images[~images["image"].isin(report.films["image"])]
        absent = absent[~absent["patient"].isin(report.about.get("left_out_as_seen", []))]
        failed = tuple(report.about.get("errors", []))
        for name in absent["image"]:
            if not any(error.startswith(f"{name}: ") for error in failed):
                raise ValueError(
                    f"a paired comparison needs the same films and targets in each report, but "
                    f"that of {report.about['method']} lacks {name}; use one data set and protocol"
                )
    counts = images["image"].value_counts()
    if dropped := (counts < len(reports)).sum():
        shared = counts.index[counts == len(reports)]
        message = f"compared on {len(shared)} images; {dropped} more are not in every report"
        warnings.warn(message, stacklevel=3)
        reports = [report.select(shared) for report in reports]
    return [reports[0], *(_keyed_like(reports[0], report) for report in reports[1:])]


def _keyed_like(first: Report, other: Report) -> Report:
    ours, theirs = (r.lesions.sort_values(["image", "lesion"]) for r in (first, other))
    same = ours["image"].tolist() == theirs["image"].tolist()
    if not (same and np.allclose(ours[["x", "y"]], theirs[["x", "y"]], atol=1)):
        raise ValueError("a paired comparison needs the same lesions as targets in each report")
    pairs = other.films.merge(first.films, on="image")[["patient_x", "patient_y"]].drop_duplicates()
    if not (pairs["patient_x"].is_unique and pairs["patient_y"].is_unique):
        raise ValueError("the reports disagree on which images are of the same woman")
    key = dict(pairs.to_numpy())
    tables = {name: getattr(other, name) for name in ("marks", "lesions", "films")}
    tables = {name: t.assign(patient=t["patient"].map(key)) for name, t in tables.items()}
    return replace(other, **tables)


def _same_marks(a: Report, b: Report) -> bool:
    ours, theirs = (report.marks[["x", "y", "score"]].to_numpy(float) for report in (a, b))
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-12, atol=0)
