"""How mammograms, detections and reports show themselves in a notebook."""

from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from cadlib.detection import Detection
from cadlib.explain.losses import Funnel
from cadlib.explain.misses import Explanation, score_reasons
from cadlib.mammogram import Mammogram
from cadlib.viz.curves import froc_png
from cadlib.viz.figures import case_pictures
from cadlib.viz.layout import Panel
from cadlib.viz.picture import Picture
from cadlib.viz.plot import Plot
from cadlib.viz.screen import bundle, with_words
from cadlib.viz.step_images import step_picture, step_stack, tested_image, with_level


def self_portrait(subject: Any) -> dict[str, Any]:
    """Draw an object as a notebook shows it. This is the objects' display hook.

    Parameters
    ----------
    subject : Mammogram, Detection, Explanation, Funnel or Report
        What to draw.

    Returns
    -------
    dict
        By MIME type, an image and a text that is the same on every run.
    """
    if isinstance(subject, Mammogram):
        rows, columns = subject.pixels.shape
        size = " × ".join(f"{mm:.3g}" for mm in subject.pixel_size_mm)
        facts = [
            f"{subject.side} {subject.view}".strip(),
            f"{rows} × {columns} pixels of {size} mm",
        ]
        facts += [f"{x.pathology} {x.kind}".removeprefix("unknown ") for x in subject.lesions]
        words = ", ".join(filter(None, facts))
        picture = Picture(subject, subject.name)
        return bundle([picture], f"<Mammogram {subject.name}>", words, height=420)
    if isinstance(subject, Detection):
        return bundle(case_pictures(subject), f"<Detection on {subject.image.name}>", height=440)
    if isinstance(subject, Explanation):
        return bundle(explanation_panels(subject), repr(subject), repr(subject), height=330)
    if isinstance(subject, Funnel):
        return bundle([funnel_plot(subject)], repr(subject), height=150 + 34 * len(subject.table))
    curve = with_words(Image.open(BytesIO(froc_png(subject))), repr(subject))
    return {"image/png": curve._repr_png_(), "text/plain": repr(subject)}


def explanation_panels(why: Explanation) -> list[Panel]:
    """The mammogram, the lesion close up, and the step that lost it or reasons for its score."""
    found = why.found
    near = _close_up(Picture(found, "close up", bare=True), why)
    if found.spots is not None:
        near.points(found.spots, "green", "calcification candidate", size=3)
    rest = found.candidates[len(found.marks) :]
    near.marks(rest, "candidate", "candidate", scores=False).marks(found.marks)
    near.marks([mark for mark in rest if mark is why.candidate], "candidate", "candidate")
    whole = Picture(found.image, "mammogram").marks(found.marks, scores=False)
    panels: list[Panel] = [whole.inset(near), near]
    if why.candidate is None:
        panels += _losing_step(why)
    elif reasons := score_reasons(found.detector, why.candidate):
        names = sorted(reasons, key=lambda name: -abs(reasons[name]))[:7]
        pushes = np.array([reasons[name] for name in names])
        plot = Plot("what moved its score").vline(0)
        plot.bars(names, np.maximum(pushes, 0), "up", "orange", horizontal=True)
        panels.append(plot.bars(names, np.minimum(pushes, 0), "down", "blue", horizontal=True))
    return panels


def _losing_step(why: Explanation) -> list[Picture]:
    """The last step that tested the lesion and has an image."""
    found = why.found
    shown = [x for x in why.gates if step_stack(found, x.step) is not None]
    if not shown:
        return []
    gate = shown[-1]
    index = tested_image(found, gate, why.region)
    picture = _close_up(step_picture(found, gate.step, index or 0), why)
    if index is not None:
        return [with_level(picture, gate.needed)]
    names = list(found.steps)
    for name in reversed(names[: names.index(gate.step)]):
        if step_stack(found, name) is not None:
            before = _close_up(step_picture(found, name), why)
            before.title, picture.title = f"before: {before.title}", f"after: {picture.title}"
            return [before, picture]
    return [picture]


def _close_up(picture: Picture, why: Explanation) -> Picture:
    picture.truth([why.lesion]).zoom(why.lesion.centre, max(40, 3 * why.size_mm))
    return picture.stretch()


def funnel_plot(funnel: Funnel) -> Plot:
    """A bar for each step: the lesions that are left after it, and those that it lost."""
    total, table = len(funnel.lesions), funnel.table
    names = [f"all lesions: {total}"]
    names += [f"{step}: −{lost}, leaving {left}" for step, lost, left in table.values]
    plot = Plot(f"where {funnel.method} loses lesions", xlabel="lesions", xlim=(0, total))
    plot.bars(names, [0, *(table["left"] + table["lost"])], "lost here", "orange", horizontal=True)
    return plot.bars(names, [total, *table["left"]], "left", "blue", horizontal=True)
