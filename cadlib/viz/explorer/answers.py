"""What the explorer says about a lesion, a candidate or a bare spot. It is all plain text."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from cadlib.detection import Gate, Mark
from cadlib.evaluation.matching import hits
from cadlib.explain.misses import Explanation, score_reasons, scoring_gates, why_missed
from cadlib.explain.remedies import Remedy, candidate_remedy, search_remedy
from cadlib.filters import contours
from cadlib.frame import transform
from cadlib.viz.explorer.pane import Pane, fate
from cadlib.viz.step_images import tested_image

#: The name of a shape, such as "lesion 0", or an (x, y) of the file.
Subject = str | tuple[float, float]
_MOST_CONTOURS = 150


def answer(pane: Pane, subject: Subject) -> tuple[dict[str, Any], Iterator[Remedy]]:
    """The words and tables about a subject, and the search for a parameter that changes its fate.

    The search is lazy, because it may have to run the detector several times.
    """
    found, named = pane.found, isinstance(subject, str)
    if isinstance(subject, str) and subject not in pane.explanations:
        place = int(subject.split()[1]) - 1
        told = _candidate(pane, place) | _scored(pane, found.candidates[place])
        return told | {"id": subject}, iter([candidate_remedy(found, place)])
    why = pane.explanations[subject] if isinstance(subject, str) else why_missed(found, subject)
    told = {
        "id": subject if named else None,
        "at": pane.place(why.lesion.centre).tolist(),
        "title": why.headline,
        "fate": fate(why),
        "note": _labels(why) if named else "The tissue within 5 mm of the cross was followed.",
        "gates": _gates(why.gates),
        "caveats": why.caveats,
        "level": _needed_level(pane, why),
    }
    if why.candidate is None:
        return told, search_remedy(why) if why.sought else iter(())
    place = next(n for n, mark in enumerate(found.candidates) if mark is why.candidate)
    told |= _scored(pane, why.candidate) | {"candidate": f"candidate {place + 1}"}
    return told, iter([candidate_remedy(found, place)])


def _candidate(pane: Pane, place: int) -> dict[str, Any]:
    found, mark = pane.found, pane.found.candidates[place]
    marked, centre = place < len(found.marks), (mark.x, mark.y)
    on = [
        name
        for name, why in pane.explanations.items()
        if why.candidate is mark or hits(centre, why.lesion, found.image.mm_per_xy)[0]
    ]
    # A report has its own hit rule. An image with no lesion may simply have no labels.
    outcome = mark.features.get("outcome")
    false = outcome == "false" if outcome else bool(pane.explanations and not on)
    verdict = "not marked" if not marked else "a false positive" if false else "marked"
    rank = f"Candidate {place + 1} of {len(found.candidates)}"
    where = f"It is on {' and '.join([] if false else on) or 'no labelled lesion'}."
    return {
        "at": pane.place(centre).tolist(),
        "title": f"{rank} is {verdict}.",
        "fate": "other" if not marked else "false" if false else "marked",
        "note": f"{mark.kind.capitalize() or 'Mark'}, {2 * mark.radius_mm:.0f} mm across. {where}",
        "gates": _gates(scoring_gates(found.detector, mark.score, place + 1)),
    }


def _scored(pane: Pane, mark: Mark) -> dict[str, Any]:
    reasons = sorted(score_reasons(pane.found.detector, mark).items(), key=lambda x: -abs(x[1]))
    # Only numbers are features. A text column of someone's table could name a patient.
    features = [
        (str(k), f"{float(v):.4g}") for k, v in mark.features.items() if isinstance(v, Real)
    ]
    pushes = [(str(name), float(push)) for name, push in reasons[:10] if np.isfinite(push)]
    return {"reasons": pushes, "features": features}


def _labels(why: Explanation) -> str:
    words = f"{why.lesion.pathology} {why.lesion.kind}".removeprefix("unknown ")
    return f"{words.capitalize()}, {why.size_mm:.0f} mm across."


def _gates(gates: list[Gate]) -> list[dict[str, Any]]:
    return [{"step": x.step, "passed": bool(x.passed), "text": x.text} for x in gates]


def _needed_level(pane: Pane, why: Explanation) -> dict[str, Any] | None:
    """If a step lost the lesion by being too low there, the contours where it is high enough."""
    gate = why.lost_at
    if gate is None or (index := tested_image(pane.found, gate, why.region)) is None:
        return None
    layer = pane.layer(gate.step, index)
    paths = [transform(layer.matrix, edge) for edge in contours(layer.array >= gate.needed)]
    paths.sort(key=lambda path: np.abs(path - why.lesion.centre).sum(axis=1).min())
    nearest = [pane.place(path).tolist() for path in paths[:_MOST_CONTOURS]]
    label = f"{'reaches' if paths else 'nothing reaches'} {gate.needed:.3g}"
    return {"step": gate.step, "index": index, "paths": nearest, "label": label}
