"""The visual debugger. Taught in notebook 13."""

from dataclasses import fields
from functools import lru_cache
from typing import Any

import ipywidgets as w
import numpy as np
from ipyevents import Event

from cadlib.detection import CombinedDetection, Detection
from cadlib.evaluation.report import Report
from cadlib.explain.misses import explain_all, why_missed
from cadlib.viz import readouts
from cadlib.viz.explorer_layout import arrange, view_controls
from cadlib.viz.films import FilmPicker, film_readers, usual_readers
from cadlib.viz.galleries import froc_galleries
from cadlib.viz.raster import locate
from cadlib.viz.scene import (
    SIZE,
    Found,
    View,
    draw_needed_level,
    full_height_mm,
    locate_step,
    scene,
    step_names,
)
from cadlib.viz.settings import Settings, with_changes
from cadlib.viz.step_images import FILM, image_steps, step_stack
from cadlib.viz.widgets import Live

_MOST_CANDIDATES = 30  # in the "go to" list; a click reaches the rest


def explore(found: Found | Report, films: Any = None, *, versus: Found | None = None) -> Live:
    """Look inside a detection step by step, or along a report's FROC curve. End a cell with it.

    Parameters
    ----------
    found : from `cadlib.detect`, with any detector; or from `cadlib.evaluate`.
    films : a data set or list: the films to pick from, or those that the report was made on.
        By default the samples, and mini-MIAS if it has been fetched.
    versus : another detection, whose detector is shown beside this one.
    """
    if isinstance(found, Report):
        return froc_galleries(found, films)
    for given in (found, versus or found):
        if not isinstance(given, Detection | CombinedDetection):
            kind = type(given).__name__
            raise TypeError(f"explore takes what cadlib.detect or evaluate returned, got {kind}")
    return Explorer(found, films, versus)


class Explorer(Live):
    """What `explore` returns for a detection.

    Attributes
    ----------
    found, pinned : the detection under the present settings, and the one beside it, if any.
    code : the call that gives `found`.
    controls : as for any `Live`. A parameter has its own name, or "method.name" if that is taken.
    """

    def __init__(self, found: Found, films: Any, versus: Found | None) -> None:
        self.found, self.pinned, self._pinned_code = found, versus, ""
        self._settings = [Settings(part) for part in found.parts]
        self._applied: list[dict[str, Any]] = [{} for _ in found.parts]
        self._not_images: set[str] = set()
        self._adjusting = False
        self._explained = lru_cache(maxsize=2)(explain_all)
        self._readout = w.HTML()
        self._code = w.HTML()
        readers = usual_readers() if films is None else film_readers(films)
        readers = readers | {found.image.name: lambda: found.image}
        self.controls = view_controls(FilmPicker(readers, found.image.name), bool(versus))
        for settings in self._settings:
            for name, control in settings.controls.items():
                plain = len(found.parts) == 1 and name not in self.controls
                self.controls[name if plain else f"{settings.original.method}.{name}"] = control
        self._list_choices()
        self._start()
        super().__init__(self._describe, self.controls, width=SIZE[0], height=SIZE[1])
        self.name = "explorer"
        self._clicks = Event(source=self.image, watched_events=["click"])
        self._clicks.on_dom_event(lambda event: self.click(event["dataX"], event["dataY"]))

    @property
    def code(self) -> str:
        many = len(self._settings) > 1
        return "\n".join(
            x.code(changes, f"found.parts[{n}].detector" if many else "found.detector")
            for n, (x, changes) in enumerate(zip(self._settings, self._applied, strict=True))
        )

    def click(self, across: float, down: float) -> None:
        """Move the probe to a pixel of the explorer's picture."""
        if (point := locate(self._screen, self.panels, across, down)) is not None:
            self.set(x=round(point[0]), y=round(point[1]))

    def reset(self) -> None:
        """Put every parameter back as it was."""
        with self._together():
            for settings in self._settings:
                for name, start in settings.starts.items():
                    settings.controls[name].value = start

    def _changed(self, change: Any) -> None:
        if self._adjusting:
            return
        controls, moved = self.controls, change["owner"]
        with self._together():
            self._adjusting = True
            try:
                if moved is controls["pin"]:
                    self.pinned = self.found if moved.value else None
                    self._pinned_code = self.code
                self._rerun()
                if moved is controls["film"]:
                    self._start()
                elif moved is controls["go_to"]:
                    self._go_to(moved.value)
                elif moved in (controls["x"], controls["y"]):
                    controls["go_to"].index = 0
                self._fit_index()
            finally:
                self._adjusting = False

    def _rerun(self) -> None:
        """Run each detector whose film or settings changed, lending it its earlier steps."""
        film, before = self.controls["film"].film, self.found
        wanted = [settings.changes() for settings in self._settings]
        if self.pinned and self.pinned.image is not film:
            self.pinned = _joined([part.detector.detect(film) for part in self.pinned.parts])
        if film is before.image and wanted == self._applied:
            return
        each = zip(before.parts, self._settings, self._applied, wanted, strict=True)
        self.found = _joined(
            [
                with_changes(settings.original, new).detect(film, reuse=part)
                if film is not part.image or new != old
                else part
                for part, settings, old, new in each
            ]
        )
        self._applied = wanted
        self._list_choices()

    def _list_choices(self) -> None:
        found, controls = self.found, self.controls
        controls["y"].max, controls["x"].max = np.subtract(found.image.pixels.shape, 1).tolist()
        # Telling an image from a table means running the step, so each name is asked about once.
        known = {*controls["step"].options, *self._not_images}
        if not known >= set(found.steps):
            shown = [x for p in found.parts for x in step_names(found, p, image_steps(p))]
            self._not_images = set(found.steps) - set(shown)
        steps = [FILM, *(x for x in found.steps if x not in self._not_images and x != FILM)]
        places = ["…", "whole film"]
        places += [
            f"lesion {n}" for n, x in enumerate(found.image.lesions) if x.outline is not None
        ]
        places += [f"candidate {n + 1}" for n in range(len(found.candidates))][:_MOST_CANDIDATES]
        for control, options in ((controls["step"], steps), (controls["go_to"], places)):
            if tuple(options) != control.options:
                kept, control.options = control.value, options
                control.value = kept if kept in options else options[0]

    def _start(self) -> None:
        """Open on a missed lesion if there is one, since that is why people come here."""
        found, first = self.found, self.controls["x"].value == self.controls["y"].value == 0
        missed = [x for x in self._explained(found) if x.lost_at and x.sought]
        place = f"lesion {found.image.lesions.index(missed[0].lesion)}" if missed else "whole film"
        rows, columns = found.image.pixels.shape
        best = found.candidates[:1]
        self._move((best[0].x, best[0].y) if best else (columns / 2, rows / 2))
        self.controls["go_to"].value = place
        self._go_to(place, choose_step=first)
        self._fit_index()

    def _go_to(self, place: str, choose_step: bool = True) -> None:
        controls, (what, _, number) = self.controls, place.partition(" ")
        if what == "whole":
            controls["zoom"].value = 1
        elif what == "candidate":
            mark = self.found.candidates[int(number) - 1]
            self._move((mark.x, mark.y), 2 * mark.radius_mm)
            controls["readout"].value = "candidate"
        elif what == "lesion":
            why = why_missed(self.found, int(number))
            self._move(why.lesion.centre, why.size_mm)
            controls["readout"].value = "lesions"
            if why.lost_at and choose_step:
                step = step_names(self.found, why.found, [why.lost_at.step])[0]
                controls["step"].value = step if step in controls["step"].options else FILM

    def _move(self, point: Any, size_mm: float | None = None) -> None:
        self.controls["x"].value, self.controls["y"].value = map(round, point)
        if size_mm is not None:
            self.controls["zoom"].value = full_height_mm(self.found) / max(40, 3.5 * size_mm)

    def _fit_index(self) -> None:
        stack = step_stack(*locate_step(self.found, self.controls["step"].value))
        index = self.controls["index"]
        index.max = 0 if stack is None else len(stack) - 1
        index.layout.visibility = "visible" if index.max else "hidden"

    def turn(self, by: int) -> None:
        """To the next or previous image, through each stack on the way."""
        step, index = self.controls["step"], self.controls["index"]
        with self._together():
            if 0 <= index.value + by <= index.max:
                index.value += by
            else:
                step.index = (step.index + by) % len(step.options)
                index.value = 0 if by > 0 else index.max

    def _describe(self, readout: str, **values: Any) -> list[Any]:
        view = View(**{field.name: values[field.name] for field in fields(View)})
        found, point = self.found, np.array([view.x, view.y])
        pictures = scene(found, self.pinned, view)
        if readout == "lesions":
            explanations = self._explained(found) or [why_missed(found, point)]
            html = readouts.lesions_html(explanations, "Now" if self.pinned else "")
            if self.pinned:
                html += readouts.lesions_html(self._explained(self.pinned), "Pinned")
            draw_needed_level(pictures[-1], found, view, explanations)
        else:
            describe = readouts.candidate_html if readout == "candidate" else readouts.probe_html
            html = describe(found, point)
        self._readout.value = html
        lines = [f"{self.code}  # image: {found.image.name!r}"]
        if self.pinned:
            lines += [f"# pinned: {line}" for line in self._pinned_code.splitlines()]
        self._code.value = readouts.foot_html(found, self._explained(found), lines)
        return pictures

    def _still_words(self) -> str:
        verdicts = [
            f"{x.headline} {x.gates[-1].text}" for x in self._explained(self.found) if x.sought
        ]
        return "\n".join([*verdicts, self.code, "▸ Run this cell to open the explorer."])

    def _arrange(self) -> w.Widget:
        parameters = [(x.original.method, x.controls.values()) for x in self._settings]
        parts = (self._error, self.image, self._readout, self._code)
        return arrange(self.controls, parameters, *parts, turn=self.turn, reset=self.reset)


def _joined(parts: list[Detection]) -> Found:
    return parts[0] if len(parts) == 1 else CombinedDetection(tuple(parts))
