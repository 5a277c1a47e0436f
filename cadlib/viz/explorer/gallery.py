"""The explorer of a report: its misses and false positives, at any point of its FROC curve."""

from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import map_coordinates

from cadlib.detection import Detection
from cadlib.evaluation.froc import point_at
from cadlib.evaluation.report import Report
from cadlib.explain.recorded import recorded_detection
from cadlib.explain.remedies import Remedy, settings_of
from cadlib.parameters import check_count, check_range
from cadlib.viz.explorer.answers import Subject, answer
from cadlib.viz.explorer.pane import Pane, jpeg_url
from cadlib.viz.explorer.tuning import Tuning
from cadlib.viz.explorer.viewer import Viewer
from cadlib.viz.picture import Picture
from cadlib.viz.plot import Plot
from cadlib.viz.step_images import FILM

PER_PAGE = 6
TILE_MM, TILE_PIXELS = 50, 200


class ReportExplorer(Viewer):
    """What `explore` returns for a report. Every mark and score on show is the report's own.

    Attributes
    ----------
    found : Detection or None
        The report's marks on the image that is open.
    """

    name = "froc_explorer"
    found: Detection | None = None

    def __init__(self, report: Report, films: Any) -> None:
        super().__init__(films)
        self._report = report
        self._most = most = float(np.ceil(np.clip(report.curve["fpi"].max(), 0.1, 8) * 10) / 10)
        self._values = {"fpi": min(1.2, most), "worst": False, "page": 1}
        offered = {"fpi": settings_of((0.0, most, 0.05)), "worst": [False, True], "page": [1, 2]}
        self.controls = {
            name: {"start": self._values[name], "values": values, "ranged": name != "worst"}
            for name, values in offered.items()
        }
        self._tile = lru_cache(maxsize=256)(self._crop)
        self.set(film=None)

    def _change(self, values: dict[str, Any]) -> None:
        if not set(values) & {"film", *self.controls}:
            return
        choice = self._values | {k: v for k, v in values.items() if k in self.controls}
        check_range("fpi", choice["fpi"], 0)
        check_count("page", choice["page"], 1)
        report, curve = self._report, self._report.curve
        point = point_at(curve, choice["fpi"])
        names = [name for name in report.films["image"] if name in self._cases]
        film, panes = values.get("film", self.found and self.found.image.name), []
        if film is not None:
            if film not in names:
                raise ValueError(f"no image is named {film!r}; names are like {names[:3]}")
            image = self._load(film)
            found = recorded_detection(report, image, point["threshold"], reuse=self.found)
            steps, title = Tuning(found).image_steps(found), f"{found.detector.method}'s report"
            panes = [Pane(found, self._plate(image), steps, title)]
        self.found = panes[0].found if panes else None

        worst, false = choice["worst"], report.false_marks
        missed = report.lesions[~(report.lesions["score"] >= point["threshold"])]
        unseen = "first" if worst else "last"
        missed = missed.sort_values("score", ascending=worst, na_position=unseen, kind="stable")
        false = false[false["score"] >= point["threshold"]]
        false = false.sort_values("score", ascending=not worst, kind="stable")
        pages = max(1, -(-max(len(missed), len(false)) // PER_PAGE))
        self._values = choice | {"page": min(choice["page"], pages)}
        fpis = np.linspace(0, self._most, 400)
        rows = np.searchsorted(curve["fpi"], fpis, side="right") - 1
        gallery = self._values | {
            "heading": f"{report.about['method']} finds {point['sensitivity']:.0%} of the lesions, "
            f"with {point['fpi']:.2f} false positives per image.",
            "threshold": f"A mark scores {point['threshold']:.3g} or more.",
            "curve": np.column_stack([fpis, curve["sensitivity"].iloc[rows]]).round(4).tolist(),
            "point": [float(point["fpi"]), float(point["sensitivity"])],
            "pages": pages,
            "groups": [
                self._group("Missed lesions", missed),
                self._group("False positives", false),
            ],
            "absent": len(report.films) - len(names),
        }
        self._show(panes, 0, gallery=gallery, films=names if panes else [])

    def _group(self, name: str, rows: pd.DataFrame) -> dict[str, Any]:
        first = (self._values["page"] - 1) * PER_PAGE
        shown, tiles = rows.iloc[first : first + PER_PAGE], []
        for row in shown.to_dict("records"):
            score = "no candidate" if np.isnan(row["score"]) else f"score {row['score']:.3g}"
            tile = {"film": row["image"], "score": score, "place": self._place_of(row)}
            if row["image"] in self._cases:
                tile["at"] = (row["image"], row["x"], row["y"], row.get("radius_mm", 0))
                picture = self._tile(*tile["at"])
                tile["url"] = jpeg_url(picture.array, picture.limits)
                tile["lines"] = [
                    {"colour": x.colour, "path": (x.data[0] / TILE_PIXELS).round(3).tolist()}
                    for x in picture.layers
                ]
            tiles.append(tile)
        counts = f"{first + 1} to {first + len(shown)} of {len(rows)}" if tiles else len(rows)
        return {"heading": f"{name}: {counts or 'none'}", "tiles": tiles}

    def _place_of(self, row: dict[Any, Any]) -> str:
        if "outcome" not in row:
            return f"lesion {row['lesion']}"
        marks = self._report.marks.query("image == @row['image']")
        marks = marks.sort_values("score", ascending=False, kind="stable")
        same = (marks[["x", "y", "score"]] == [row["x"], row["y"], row["score"]]).all(axis=1)
        return f"candidate {(same & (marks['outcome'] == 'false')).argmax() + 1}"

    def _crop(self, name: str, x: float, y: float, radius_mm: float) -> Picture:
        """Only the tile is kept, since a cohort's images would not fit in memory."""
        image = self._load(name)
        scale = TILE_MM / TILE_PIXELS / image.mm_per_xy
        corner = np.array([x, y]) - scale * TILE_PIXELS / 2
        places = corner + scale * (np.mgrid[:TILE_PIXELS, :TILE_PIXELS].T + 0.5)
        pixels = map_coordinates(image.pixels, places.T[::-1], float, order=1, cval=np.nan).T
        picture = Picture(pixels, pixel_mm=TILE_MM / TILE_PIXELS)
        for outline in (x.outline for x in image.lesions if x.outline is not None):
            picture.outline((outline - corner) / scale, "truth", "truth")
        if radius_mm:
            picture.circles([TILE_PIXELS / 2] * 2, radius_mm, "mark", "false positive")
        return picture

    def _answer(self, pane: int, subject: Subject) -> tuple[dict[str, Any], Iterator[Remedy]]:
        """A report cannot be run again, so its one parameter is the point of the curve."""
        told, _ = answer(self.panes[pane], subject)
        name, curve = told.get("candidate", told["id"] or ""), self._report.curve
        if not name.startswith("candidate"):
            return told, iter([Remedy("No point of the FROC curve has a mark here.")])
        score = self.panes[pane].found.candidates[int(name.split()[1]) - 1].score
        fpi = float(np.ceil(curve["fpi"][curve["threshold"] >= score].max() * 100) / 100)
        marked = self.panes[pane].shapes.get(name, {}).get("layer") == "marks"
        text = f"It is a mark from fpi = {fpi:g} (false positives per image) upwards."
        return told, iter([Remedy(text, {} if marked else {"fpi": fpi})])

    def _look(self, values: dict[str, Any]) -> None:
        if "film" in values and "go_to" in values:  # a tile opens on the tissue that it showed
            values = {"step": FILM} | values
        super()._look(values)

    def pictures(self) -> list[Any]:
        """The open image, or else the FROC curve and the first tiles of each gallery."""
        if self.panes:
            return super().pictures()
        gallery = self.scene["gallery"]
        plot = Plot(xlabel="false positives per image", ylabel="sensitivity", ylim=(0, 1.03))
        plot.line(*np.transpose(gallery["curve"]), steps=True)
        fpi, sensitivity = gallery["point"]
        pictures: list[Any] = [plot.scatter(fpi, sensitivity, colour="orange", size=11)]
        for word, group in zip(("missed", "false positive"), gallery["groups"], strict=True):
            for tile in [x for x in group["tiles"] if "at" in x][:3]:
                pictures.append(copy(self._tile(*tile["at"])))
                pictures[-1].title = f"{word}, {tile['score']}"
        return pictures

    def _still(self) -> tuple[list[Any], str]:
        if self.panes:
            return super()._still()
        return self.pictures(), self.scene["gallery"]["heading"]
