"""The widget that shows panes and answers questions, whatever the panes come from."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any

import anywidget
import numpy as np
from traitlets import Dict

from cadlib import datasets, files
from cadlib.batch.training import as_dataset
from cadlib.explain.remedies import Remedy
from cadlib.parameters import check_choice, check_range
from cadlib.viz.explorer import saving
from cadlib.viz.explorer.answers import Subject, answer
from cadlib.viz.explorer.pane import Pane, Plate
from cadlib.viz.screen import bundle
from cadlib.viz.step_images import FILM
from cadlib.viz.style import COLOURS
from cadlib.viz.widgets import _ALIVE

FORMATS = ("png", "pdf", "svg", "html")
#: `centre` and `span` (the height on show) are in mm, or None to fit the breast.
_WHOLE = {"centre": None, "span": None}
_GREYS = {"level": 0.5, "window": 1.0}
_LAYERS = {"truth": True, "candidates": True, "marks": True}
FIRST_VIEW = {"step": FILM, "index": 0, "stretch": False, "readout": "lesions"}
FIRST_VIEW |= _WHOLE | _GREYS | _LAYERS
_RANGES = {"zoom": (0.5, 500), "level": (-0.5, 1.5), "window": (1e-5, 4), "index": (0, 1000)}
_RANGES |= {"x": (0, 1e6), "y": (0, 1e6)}
VIEW_CONTROLS = ("film", "go_to", "x", "y", "zoom", "pin", "views", *FIRST_VIEW)


class Viewer(anywidget.AnyWidget):
    """Panes that zoom together, with an answer about one thing in one of them.

    The widget's state is small. The browser asks for pixels by message, so that they are never
    stored in a notebook.
    """

    _esm, _css = saving.SCRIPT, saving.STYLES
    scene: Any = Dict().tag(sync=True)
    view: Any = Dict().tag(sync=True)
    told: Any = Dict().tag(sync=True)
    name = "explorer"

    def __init__(self, films: Any) -> None:
        super().__init__()
        sets = [datasets.samples(), datasets.fetched_mias()] if films is None else [films]
        cases = [case for x in sets if x is not None for case in as_dataset(x).cases]
        self._cases = by_name = {case.name: case for case in cases}
        self._load = lru_cache(maxsize=6)(lambda name: by_name[name].load())
        self._plate = lru_cache(maxsize=6)(Plate)
        self.panes: list[Pane] = []
        self.controls: dict[str, dict[str, Any]] = {}
        self._values: dict[str, Any] = {}  # of the controls
        self._view: dict[str, Any] = dict(FIRST_VIEW)
        self._main = self._active = self._moves = 0
        self._subject: Subject | None = None
        self._search: Iterator[Remedy] = iter(())
        self.on_msg(self._receive)
        _ALIVE[self] = None

    def set(self, **values: Any) -> None:
        """Move controls from code.

        Parameters
        ----------
        **values
            Any parameter of the detector, or `film`, `go_to`, `step`, `index`, `zoom`, `x`, `y`,
            `level`, `window`, `stretch`, `truth`, `candidates`, `marks`, `readout`, `pin` and
            `views`; see docs/explorer.md. A parameter that has one of these names is called
            "method.name". For a report there are `fpi`, `worst` and `page`.
        """
        for name in values:
            check_choice("a control", name, (*self.controls, *VIEW_CONTROLS))
            if name in _RANGES:
                check_range(name, values[name], *_RANGES[name])
        before = dict(self._view)
        with self.hold_sync():
            self._change(values)
            self._look(values)
            self._tell()
            if self._view != before or not self.view:
                self._moves += 1  # the browser must obey, even if it was last sent the same view
                self.view = self._view | {"move": self._moves}

    def save(self, path: str | PathLike) -> Path:
        """Write the present view to a file.

        Parameters
        ----------
        path : path-like
            A name that ends in .png, .pdf or .svg gives a figure. One that ends in .html gives a
            page that keeps the gestures, steps and explanations, and needs no kernel or network.

        Returns
        -------
        path : Path
            Where the file is. A file that cadlib did not write is never replaced.
        """
        return files.save(path, self._file(Path(path).suffix.lower()[1:]), "view")

    def exercise(self, clock: Callable[[], float] = perf_counter) -> list[dict[str, Any]]:
        """Move each parameter to both of its ends and back, and time every move."""
        moves = []
        for name, control in self.controls.items():
            for value in (control["values"][0], control["values"][-1], self._values[name]):
                before, start = self.scene, clock()
                self.set(**{name: value})
                move = {"widget": self.name, "control": name, "value": value}
                moves.append(move | {"seconds": clock() - start, "changed": self.scene != before})
        return moves

    def pictures(self) -> list[Any]:
        """Describe the present view, for a figure of your own.

        Returns
        -------
        pictures : list of Picture
            One for each pane, from left to right.
        """
        view, main = self._resolved(self._view), self.panes[self._main]
        shared = {"limits": main.layer(view["step"], view["index"]).limits}
        return [
            saving.picture(
                pane,
                view | (shared if _share_greys(pane, main, view["step"]) else {}),
                self.told if n == self._active else {},
            )
            for n, pane in enumerate(self.panes)
        ]

    def _change(self, values: dict[str, Any]) -> None:
        """Apply the values that alter what is shown, and call `_show`. Subclasses write this."""
        raise NotImplementedError

    def _show(self, panes: list[Pane], main: int, **scene: Any) -> None:
        """Put new panes on show. The question stays on the same thing, whatever its new rank."""
        old = self.panes[self._active] if self.panes else None
        fresh = old is None or [x.plate for x in panes] != [x.plate for x in self.panes]
        moved = not panes or not self.panes or self.panes[self._main].plate is not panes[main].plate
        rehung = not moved and panes[main].hung != self.panes[self._main].hung
        self._active = main if fresh else self._active
        self.panes, self._main = panes, main
        if moved or old is None or old.plate is not panes[self._active].plate:
            self._open()
        elif str(self._subject).startswith("candidate"):
            mark = old.found.candidates[int(str(self._subject).split()[1]) - 1]
            table = panes[self._active].found.table[["x", "y", "radius_mm"]].to_numpy(float)
            same = np.flatnonzero(np.isclose(table, (mark.x, mark.y, mark.radius_mm)).all(axis=1))
            self._subject = f"candidate {same[0] + 1}" if len(same) else (mark.x, mark.y)
        if rehung or (moved and panes and panes[main].hung):
            self._view |= _WHOLE
        self.scene = scene | {
            "panes": [pane.describe() for pane in panes],
            "main": main,
            "controls": [self._describe_control(name) for name in self.controls],
            "colours": COLOURS,
        }

    def _open(self) -> None:
        """Start on a missed lesion if there is one, since that is why people come here."""
        shapes = self.panes[self._main].shapes if self.panes else {}
        missed = [name for name, shape in shapes.items() if shape.get("fate") == "missed"]
        self._subject = next(iter(missed or shapes), None)
        self._view |= _WHOLE | _GREYS | (shapes[missed[0]]["look"] if missed else {})

    def _look(self, values: dict[str, Any]) -> None:
        """Apply the values that only move the view."""
        if not self.panes:
            return
        view, pane = dict(self._view), self.panes[self._main]
        if "go_to" in values:
            check_choice("go_to", place := values["go_to"], ("whole film", *pane.shapes))
            view |= pane.shapes[place]["look"] if place in pane.shapes else _WHOLE
            self._active, self._subject = self._main, place if place in pane.shapes else None
        if "x" in values or "y" in values:
            now = self.told.get("at", pane.bounds.mean(axis=0))
            x, y, _ = np.linalg.solve(pane.matrix, (*now, 1))
            self._active, self._subject = self._main, (values.get("x", x), values.get("y", y))
            view["centre"] = pane.place(self._subject).tolist()
        if "zoom" in values:
            view["span"] = self._resolved(view | _WHOLE)["span"] / values["zoom"]
        if "step" in values:
            steps = dict.fromkeys(name for x in self.panes for name in (FILM, *x.steps))
            check_choice("step", values["step"], steps)
            view |= {"index": 0} | _GREYS
        self._view = view | {name: values[name] for name in FIRST_VIEW if name in values}

    def _resolved(self, view: dict[str, Any]) -> dict[str, Any]:
        """The view with its centre and span filled in, as the browser's `camera` does it."""
        corners = np.concatenate([pane.bounds for pane in self.panes])
        (width, height), centre = np.ptp(corners, axis=0), (corners.min(0) + corners.max(0)) / 2
        fits = view["span"] is None
        aspect = width / height if fits else view.get("aspect", 1.3 / len(self.panes))
        span = height * 1.04 if fits else view["span"]
        return view | {"centre": view["centre"] or centre, "span": span, "aspect": aspect}

    def _tell(self) -> None:
        told, self._search = dict[str, Any](), iter(())
        if self._subject is not None:
            told, self._search = self._answer(self._active, self._subject)
        self.told = told | {"pane": self._active} | _advice(*islice(self._search, 1))

    def _answer(self, pane: int, subject: Subject) -> tuple[dict[str, Any], Iterator[Remedy]]:
        return answer(self.panes[pane], subject)

    def _describe_control(self, name: str) -> dict[str, Any]:
        control, value = self.controls[name], self._values[name]
        told = {"name": name, "changed": bool(value != control["start"])}
        if control["ranged"] and isinstance(value, int | float | np.number):
            return told | {"value": float(value), "values": control["values"]}
        return told | {"value": str(value), "choices": list(self._choices(name))}

    def _choices(self, name: str) -> dict[str, Any]:
        control = self.controls[name]
        return {str(x): x for x in (*control["values"], control["start"], self._values[name])}

    # The browser's requests

    def _receive(self, _: Any, request: dict[str, Any], buffers: Any) -> None:
        """Reply to a request. A failure is shown in the widget, where a traceback would be lost."""
        self._view |= request["view"]
        try:
            serve = getattr(self, f"_on_{request['type']}")
            reply, *buffers = serve(**request["arguments"]) or [{}]
        except Exception as error:
            reply, buffers = {"error": f"{type(error).__name__}: {error}"}, []
        self.send(reply | {"id": request["id"]}, buffers)

    def _on_look(self) -> None:
        """The request has brought the view, and that is all."""

    def _on_set(self, values: dict[str, Any]) -> None:
        """JSON knows no tuples, and does not tell 1.0 from 1, so values are matched to ours."""
        for name in set(values) & set(self.controls):
            given, like = values[name], self.controls[name]["values"][0]
            if isinstance(given, str):
                values[name] = self._choices(name)[given]
            elif isinstance(like, float):
                values[name] = float(given)
        self.set(**values)

    def _on_ask(self, pane: int, subject: Any) -> None:
        self._active = pane
        self._subject = tuple(subject) if isinstance(subject, list) else subject
        self._tell()

    def _on_advise(self) -> None:
        """Try one more setting. The browser asks again, so its other requests get their turn."""
        trial = self.told.get("trial", 0) + 1
        self.told = self.told | _advice(*islice(self._search, 1)) | {"trial": trial}

    def _on_pixels(self, key: str, index: int) -> tuple:
        for pane, described in zip(self.panes, self.scene["panes"], strict=True):
            for step in (x["name"] for x in described["steps"] if x["key"] == key):
                layer = pane.layer(step, index)
                array = saving.as_sent(layer.array)
                return layer.describe() | {"type": array.dtype.name}, array.data.cast("B")
        return ({"outdated": True},)

    def _on_save(self, kind: str) -> tuple:
        return {}, self._file(kind)

    def _file(self, kind: str) -> bytes:
        check_choice("the ending of the file's name", kind, FORMATS)
        if kind != "html":
            return saving.figure_file(self.pictures(), kind, len(self.panes) or None)
        layers, answers = {}, {}
        for n, (pane, described) in enumerate(zip(self.panes, self.scene["panes"], strict=True)):
            for step in described["steps"]:
                for index in range(step["count"]):
                    if (key := f"{step['key']}/{index}") not in layers:
                        layers[key] = saving.packed(pane.layer(step["name"], index))
            for name in pane.shapes:
                told, search = self._answer(n, name)
                answers[f"{n}/{name}"] = told | {"pane": n} | _advice(*search)
        self.told = self.told | _advice(*self._search)
        scene = self.scene | {"films": []}  # the names of the other files are not part of the view
        state = {"scene": scene, "view": self._view, "told": self.told}
        return saving.page({"state": state, "layers": layers, "answers": answers})

    def _still(self) -> tuple[list[Any], str]:
        """The pictures and words that a saved notebook keeps."""
        pictures = self.pictures()
        if len(pictures) == 1 and self._view["span"]:
            whole = self._resolved(FIRST_VIEW | {"candidates": False})
            pictures.insert(0, saving.picture(self.panes[0], whole, {}))
        lesions = self.panes[self._main].explanations.values()
        return pictures, "\n".join(f"{x.headline} {x.gates[-1].text}" for x in lesions if x.sought)

    def _repr_mimebundle_(self, **_: Any) -> Any:
        """One output with the widget, and a still for readers who have no kernel."""
        data, metadata = super()._repr_mimebundle_() or ({}, {})
        pictures, words = self._still()
        words = f"{words}\n▸ Run this cell to open the explorer.".strip()
        return data | bundle(pictures, f"<interactive figure: {self.name}>", words), metadata


def _share_greys(pane: Pane, main: Pane, step: str) -> bool:
    """The same step of the same method has one grey scale, so that it can be compared."""
    same = pane.found.detector.method == main.found.detector.method
    return same and step in pane.steps and step in main.steps


def _advice(*remedies: Remedy) -> dict[str, Any]:
    """The last of some remedies, as part of an answer. A choice goes by its label."""
    for last in remedies[-1:]:
        changes = {k: v if type(v) in (int, float) else str(v) for k, v in last.changes.items()}
        return {"advice": asdict(last) | {"changes": changes}}
    return {}
