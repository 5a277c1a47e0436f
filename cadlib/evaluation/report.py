"""The result of an evaluation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cadlib.evaluation import froc, storage
from cadlib.evaluation.bootstrap import inference, redraws
from cadlib.evaluation.figures import (
    ALL_FIGURES,
    Figure,
    auc_figure,
    describe,
    lesion_figures,
    title,
)
from cadlib.parameters import check_choice
from cadlib.paths import RESULTS

PRINTED_FPIS = (0.15, 0.3, 0.6, 1.21)
REPORTED_FPIS = (0.15, 0.3, 0.6, 1.19, 1.21, 2.0, 4.0, 10.0)
_UNITS = {"image": ["patient", "image"], "breast": ["patient", "side"], "woman": ["patient"]}


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """How one detector did on one cohort. Printing it gives the main figures.

    Attributes
    ----------
    marks : DataFrame
        Every candidate, with its `outcome` ("hit", "false" or "ignored") and whether it is
        `marked` at the detector's operating point.
    lesions : DataFrame
        Every target, with the `score` (NaN if none) and `overlap` of its best mark.
    films : DataFrame
        Every image that counts towards false positives per image (FPI).
    about : dict
        The detector, protocol, data, versions and seed, and the images left out or in error.
    spots : DataFrame or None
        Single calcifications, from detectors that find them.
    """

    marks: pd.DataFrame
    lesions: pd.DataFrame
    films: pd.DataFrame
    about: dict[str, Any]
    spots: pd.DataFrame | None = None

    @cached_property
    def false_marks(self) -> pd.DataFrame:
        """The rows of `marks` that are false positives."""
        return self.marks[self.marks["outcome"] == "false"]

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The FROC curve: `threshold`, `fpi` and `sensitivity`."""
        return froc.froc_curve(self.lesions["score"], self.false_marks["score"], len(self.films))

    def sensitivity(self, fpi: float) -> float:
        """The share of lesions found, allowing this many false positives per image."""
        return froc.sensitivity_at(self.curve, fpi)

    def figures(
        self, fpis: Sequence[float] = PRINTED_FPIS, figures: Sequence[Figure] = ALL_FIGURES
    ) -> pd.DataFrame:
        """Tabulate figures of merit, each with its 95% interval by woman.

        Parameters
        ----------
        fpis : sequence of float
            Give the sensitivity at these rates of false positives per image.
        figures : sequence of str
            "cpm" is the mean sensitivity at 1/8, 1/4, ... 8 FPI, and "cpm:0.25,0.5,1" at those
            FPIs. "ap" is average precision. "auc_image", "auc_breast" and "auc_woman" are areas
            under the ROC curve of `units`.

        Returns
        -------
        table : DataFrame
            A row for each figure, with `value`, `low` and `high`. An AUC is NaN if every unit
            has a target, and that per breast is NaN if an image's side is unknown.
        """
        wanted = [*fpis, *figures]
        values = self.values(wanted)
        limits = inference(wanted, values, self.draws(wanted), self.women_behind(wanted))
        return pd.DataFrame({"value": values, **limits}, pd.Index(wanted, name="figure"))

    def interval(self, fpi: Figure) -> tuple[float, float]:
        """The 95% interval of `sensitivity(fpi)`, or of a figure named as for `figures`."""
        _, low, high = self.figures([], [fpi]).iloc[0].tolist()
        return low, high

    def values(self, figures: Sequence[Figure]) -> np.ndarray:
        """The figures without their intervals, which is much quicker."""
        return self._measure(figures, [np.ones((1, self.films["patient"].nunique()))])[0]

    def draws(self, fpis: ArrayLike | Sequence[Figure], seed: int | None = None) -> np.ndarray:
        """Bootstrap draws: a row for each redraw of the women, a column for each FPI or figure."""
        seed = self.about["seed"] if seed is None else seed
        times = redraws(self.films["patient"].nunique(), seed)
        return self._measure(list(np.array(fpis, object, ndmin=1)), times)

    def units(self, per: str = "image") -> pd.DataFrame:
        """Score whole images, breasts or women, for a case-level ROC curve.

        Parameters
        ----------
        per : {"image", "breast", "woman"}

        Returns
        -------
        units : DataFrame
            A row for each, with the `score` of its best mark wherever that lies (-inf if it has
            none), and whether it holds a `target`.
        """
        check_choice("per", per, _UNITS)
        best = self.marks.groupby("image")["score"].max().astype(float)
        images = self.films.assign(
            score=best.reindex(self.films["image"], fill_value=-np.inf).to_numpy(),
            target=self.films["image"].isin(self.lesions["image"]),
        )
        if per != "image":  # her lesion is in an image that was left out, so she is not normal
            unsure = images["patient"].isin(self.about.get("women_with_an_unlocated_lesion", []))
            images = images[images["target"] | ~unsure]
        if per == "breast" and (images["side"] == "").any():
            images = images[:0]
        return images.groupby(_UNITS[per], as_index=False)[["score", "target"]].max()

    def women_behind(self, figures: Sequence[Figure]) -> np.ndarray:
        """How many women each figure rests on: those with a target or, for AUC, the fewer sort."""
        counts = np.full(len(figures), float(self.lesions["patient"].nunique()))
        for column, per in _auc_columns(figures).items():
            counts[column] = self.units(per).groupby("target")["patient"].nunique().min()
        return counts

    def _measure(self, figures: Sequence[Figure], blocks: Iterable[np.ndarray]) -> np.ndarray:
        women = pd.Index(sorted(set(self.films["patient"])))

        def numbered(table: pd.DataFrame) -> pd.DataFrame:
            return table.assign(woman=women.get_indexer(table["patient"]))

        lesions, false, films = map(numbered, (self.lesions, self.false_marks, self.films))
        of_lesions = lesion_figures(lesions, false, films, figures)
        aucs = {i: auc_figure(numbered(self.units(x))) for i, x in _auc_columns(figures).items()}
        results = []
        for times in blocks:
            results.append(of_lesions(times))
            for column, auc in aucs.items():
                results[-1][:, column] = auc(times)
        return np.concatenate(results)

    @cached_property
    def _reported(self) -> pd.DataFrame:
        return self.figures([*REPORTED_FPIS, np.inf]).dropna()

    @property
    def operating_point(self) -> dict[str, float]:
        """Sensitivity, FPI and mean overlap ratio of the marks that the detector really shows."""
        found = self.lesions["marked"]
        return {
            "sensitivity": float(found.mean()),
            "fpi": float(self.false_marks["marked"].sum() / len(self.films)),
            "overlap_ratio": float(self.lesions["overlap"][found].mean()) if found.any() else 0.0,
        }

    def by(self, column: str, fpi: float) -> pd.DataFrame:
        """Sensitivity per "subtlety", "density" or the like, at the whole cohort's threshold."""
        found = self.lesions["score"] >= froc.point_at(self.curve, fpi)["threshold"]
        groups = found.groupby(self.lesions[column].replace("", None))
        return groups.agg(lesions="size", found="sum", sensitivity="mean")

    def select(self, keep: ArrayLike | Iterable[str]) -> Self:
        """The report on some of the images: a mask over `films`, or their names."""
        chosen = np.array(list(keep))
        films = self.films[chosen if chosen.dtype == bool else self.films["image"].isin(chosen)]
        tables = {
            name: table[table["image"].isin(films["image"])].reset_index(drop=True)
            for name, table in self._tables().items()
        }
        if tables["lesions"].empty:
            raise ValueError("those images hold no lesion, so they have no sensitivity")
        about = {key: value for key, value in self.about.items() if key not in _WHOLE_COHORT_ONLY}
        return replace(self, about=about, **tables)

    def summary(self) -> dict[str, Any]:
        """The figures and the record of the run, as written to summary.json."""
        rows = {
            figure: {"value" if figure in ALL_FIGURES else "sensitivity": value, "interval": limits}
            for figure, value, *limits in self._reported.itertuples()
        }
        return {
            "images": len(self.films),
            "women": self.films["patient"].nunique(),
            "lesions": len(self.lesions),
            "candidates": rows[np.inf] | {"fpi": len(self.false_marks) / len(self.films)},
            "operating_point": self.operating_point,
            "sensitivity_at_fpi": {f"{fpi:g}": rows[fpi] for fpi in REPORTED_FPIS},
            "figures": {x: rows[x] | {"title": title(x)} for x in ALL_FIGURES if x in rows},
            **self.about,
        }

    def save(self, folder: str | PathLike) -> Path:
        """Write summary.json, the tables as CSV, and froc.png."""
        from cadlib.viz import froc_png

        return storage.write_folder(Path(folder), self.summary(), self._tables(), froc_png(self))

    @classmethod
    def load(cls, folder: str | PathLike) -> Self:
        """Read what `save` wrote."""
        summary, tables = storage.read_folder(Path(folder))
        return cls(about={k: v for k, v in summary.items() if k not in _FIGURES}, **tables)

    def _tables(self) -> dict[str, Any]:
        return {name: x for name in storage.TABLES if (x := getattr(self, name)) is not None}

    def __repr__(self) -> str:
        about, point = self.about, self.operating_point
        lines = [
            f"{about['method']}: {len(self.lesions)} lesions in {len(self.films)} images "
            f"of {self.films['patient'].nunique()} women",
            about.get("training"),
            f"targets: kind {about['kind']}, pathology {about['pathology'] or 'any'}",
            about.get("benign_as_normal") and "benign lesions count as normal tissue",
            f"hit rule: {about['hit_rule']}",
            f"all candidates: {self.sensitivity(np.inf):.1%} at {self.curve['fpi'].max():.2f} FPI",
            f"operating point: {point['sensitivity']:.1%} at {point['fpi']:.2f} FPI",
        ]
        lines += describe(self._reported.reindex([*PRINTED_FPIS, *ALL_FIGURES]))
        for key, words in _LEFT_OUT.items():
            if names := about.get(key):
                more = ", ..." if len(names) > 5 else ""
                lines.append(f"{words}: {len(names)} ({', '.join(names[:5])}{more})")
        return "\n".join(filter(None, lines))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from cadlib.viz import self_portrait

        return self_portrait(self)


_FIGURES = (
    *("images", "women", "lesions"),
    *("candidates", "operating_point", "sensitivity_at_fpi", "figures"),
)
_LEFT_OUT = {
    "left_out_as_seen": "women left out because the model was trained on them",
    "left_out_for_no_location": "images left out for a lesion with no location",
}
_WHOLE_COHORT_ONLY = ("film_sensitivity", "block_specificity")


def _auc_columns(figures: Sequence[Figure]) -> dict[int, str]:
    """The position of each AUC among the figures, and what it is counted per."""
    return {i: str(x)[4:] for i, x in enumerate(figures) if str(x).startswith("auc_")}


def stored_report(name: str) -> Report:
    """One of the results that ship with the course."""
    names = sorted(path.parent.name for path in RESULTS.glob("*/summary.json"))
    check_choice("name", name, names)
    return Report.load(RESULTS / name)
