"""The explorer of a detection: live parameters, a pinned rival, and a woman's other views."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from cadlib import datasets
from cadlib.detection import Detection
from cadlib.mammogram import Mammogram
from cadlib.parameters import check_choice
from cadlib.viz.explorer.pane import Pane
from cadlib.viz.explorer.tuning import (
    Tuning,
    arguments,
    callers_variables,
    differences,
    expressions_for,
)
from cadlib.viz.explorer.viewer import VIEW_CONTROLS, Viewer
from cadlib.viz.widgets import live_widgets


class Explorer(Viewer):
    """What `explore` returns for a detection.

    Attributes
    ----------
    found : Detection
        The detection under the present settings. At first it is the one that was given.
    pinned : Detection or None
        The detection that is shown to its left.
    code : str
        The call that gives `found`, written in the notebook's own variables.
    """

    def __init__(self, found: Detection, films: Any, versus: Detection | None) -> None:
        super().__init__(films)
        self.found, self.pinned = found, versus
        self._films, self._variables = films, callers_variables()
        self._tuning = Tuning(found)
        self._pins = [Tuning(versus)] if versus else []
        self._versus, self._pin, self._views = bool(versus), 0 if versus else None, False
        self.controls = {
            f"{found.detector.method}.{name}" if name in VIEW_CONTROLS else name: control
            for name, control in self._tuning.controls().items()
        }
        self._values = {name: control["start"] for name, control in self.controls.items()}
        self.set(film=found.image.name)

    @property
    def code(self) -> str:
        image, variables = self.found.image, self._variables
        ourselves = f"cadlib.viz.live_widgets()[{live_widgets().index(self)}].found"
        names = list(expressions_for(image, variables))
        if self._films is not None and image.name in self._cases and not names:
            sets = expressions_for(self._films, variables) if hasattr(self._films, "cases") else ()
            names = [f"{x}[{image.name!r}]" for x in sets if image is not self._tuning.opened.image]
        if not names and _is_sample(image):
            names = [f'cadlib.samples()["{image.name.rsplit(".", 1)[0]}"]']
        detector = expressions_for(self._tuning.opened.detector, variables)
        call = self._tuning.code(
            next(iter(names), f"{ourselves}.image"), next(detector, f"{ourselves}.detector")
        )
        return call if "cadlib" in variables else f"import cadlib\n{call}"

    def reset(self) -> None:
        """Put every parameter back as it was."""
        self.set(**{name: control["start"] for name, control in self.controls.items()})

    _on_reset = reset

    def _on_look(self) -> None:
        self.scene = self.scene | {"code": self.code}  # the variables may have changed since

    def _change(self, values: dict[str, Any]) -> None:
        if not set(values) & {"film", "pin", "views", *self.controls}:
            return
        image = self._image(values["film"]) if "film" in values else self.found.image
        views, pin = values.get("views", self._views and not values.get("pin")), self._pin
        if "pin" in values:
            pin = self._chosen_pin(values["pin"])
        tuning, before = self._tuning, self._tuning.changes
        wanted = {name: values.get(name, now) for name, now in self._values.items()}
        tuning.changes = {
            k.split(".")[-1]: v for k, v in wanted.items() if v != self.controls[k]["start"]
        }
        try:
            panes = self._her_views(image) if views else self._side_by_side(image, pin)
            main = max(n for n, x in enumerate(panes) if x.found.image is image)
        except Exception:
            tuning.changes = before  # a setting that the detector refuses is not kept
            raise
        self.found, self.pinned = panes[main].found, panes[0].found if panes[0].pinned else None
        self._pin, self._views, self._values = pin, views, wanted
        self._show(
            panes,
            main,
            code=self.code,
            films=list(dict.fromkeys([tuning.opened.image.name, *self._cases])),
            pins=[x.opened.detector.method + arguments(x.changes) for x in self._pins],
            layout="views" if views else "single" if pin is None else str(pin),
            has_views=len(self._her_names(image)) > 1,
        )

    def _chosen_pin(self, pin: bool | str) -> int | None:
        """True is the rival that was given, or else "now". Earlier pins are "0", "1" and so on."""
        check_choice("pin", pin, (True, False, "now", *map(str, range(len(self._pins)))))
        if pin == "now" or (pin is True and not self._versus):
            self._pins.append(Tuning(self._tuning.opened, self._tuning.changes))
            return len(self._pins) - 1
        return int(pin) if isinstance(pin, str) else 0 if pin else None

    def _image(self, name: str) -> Mammogram:
        opened = self._tuning.opened.image
        names = {x: x for x in (opened.name, *self._cases)}
        name = names.get(name) or {x.rsplit(".", 1)[0]: x for x in names}.get(name, name)
        if name not in names:
            raise ValueError(f"no image is named {name!r}; names are like {list(names)[:3]}")
        return opened if name == opened.name else self._load(name)

    def _pane(self, tuning: Tuning, image: Mammogram, **options: bool) -> Pane:
        found = tuning.on(image)
        projection = f"{image.side[:1].upper()} {image.view}".strip() or image.name
        title = projection if options.get("hung") else found.detector.method
        return Pane(found, self._plate(image), tuning.image_steps(found), title, **options)

    def _side_by_side(self, image: Mammogram, pin: int | None) -> list[Pane]:
        now = self._pane(self._tuning, image)
        if pin is None:
            return [now]
        # A rival keeps its own image, until another is chosen for both sides.
        rival, as_opened = self._pins[pin], image is self._tuning.opened.image
        pinned = self._pane(rival, rival.opened.image if as_opened else image, pinned=True)
        if pinned.title == now.title:
            for one, other in ((pinned, now), (now, pinned)):
                one.title += arguments(differences(one.found.detector, other.found.detector))
        return [pinned, now]

    def _her_names(self, image: Mammogram) -> list[str]:
        hers = [x.name for x in self._cases.values() if x.patient == image.patient != ""]
        return list(dict.fromkeys([image.name, *hers]))[:4]

    def _her_views(self, image: Mammogram) -> list[Pane]:
        """The usual hanging protocol: CC and then MLO, each with her right breast on the left."""
        images = sorted(map(self._image, self._her_names(image)), key=lambda x: x.side != "right")
        images.sort(key=lambda x: (x.view != "CC", x.view))
        return [self._pane(self._tuning, x, hung=True) for x in images]


@lru_cache(maxsize=1)
def _is_sample(image: Mammogram) -> bool:
    with suppress(KeyError):
        sample = datasets.samples()[image.name]
        same_scale = sample.pixel_size_mm == image.pixel_size_mm and sample.view == image.view
        return same_scale and np.array_equal(sample.pixels, image.pixels)
    return False
