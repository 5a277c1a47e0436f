"""The explorer's side panel, as HTML. Every name and sentence in it is escaped."""

from collections.abc import Iterable, Sequence
from html import escape
from numbers import Real
from typing import Any

import numpy as np

from cadlib.detection import CombinedDetection, Detection
from cadlib.evaluation.matching import hits
from cadlib.explain.misses import Explanation, scoring_gates
from cadlib.viz.step_images import FILM, values_at
from cadlib.viz.style import COLOURS

Found = Detection | CombinedDetection


def lesions_html(explanations: Sequence[Explanation], heading: str = "") -> str:
    """Each lesion's tests, the one that it failed first."""
    blocks = [_heading(heading)] if heading else []
    for explanation in sorted(explanations, key=lambda x: (not x.sought, x.lost_at is None)):
        colour = "grey" if not explanation.sought else "red" if explanation.lost_at else "blue"
        blocks.append(_heading(explanation.headline, colour))
        if explanation.sought:
            blocks.append(_trail(explanation.gates))
            blocks += [f"<p><i>{escape(caveat)}</i></p>" for caveat in explanation.caveats]
    return "".join(blocks)


def candidate_html(found: Found, point: np.ndarray) -> str:
    """The candidate nearest the probe: its fate, why it scored so, and its features."""
    image = found.image
    ranked = [(p, n, mark) for p in found.parts for n, mark in enumerate(p.candidates, start=1)]
    if not ranked:
        return "<p>There is no candidate on this film.</p>"
    distances = [np.hypot(*(([m.x, m.y] - point) * image.mm_per_xy)) for *_, m in ranked]
    part, rank, mark = ranked[np.argmin(distances)]
    located = [(n, x) for n, x in enumerate(image.lesions) if x.outline is not None]
    hit = [f"lesion {n}" for n, x in located if hits([mark.x, mark.y], x, image.mm_per_xy)[0]]
    fate = "marked" if rank <= len(part.marks) else "not marked"
    html = _heading(f"{mark.method} candidate {rank} of {len(part.table)}: {fate}")
    html += (
        f"<p>{min(distances):.0f} mm from the probe, radius {mark.radius_mm:.1f} mm, "
        f"on {' and '.join(hit) or 'no labelled lesion'}.</p>"
    )
    html += _trail(scoring_gates(part.detector, mark.score, rank))
    reasons = sorted(part.detector.reasons(mark).items(), key=lambda item: -abs(item[1]))
    if reasons:
        most = abs(reasons[0][1]) or 1
        html += _heading("What moved its score")
        html += _table((name, f"{push:+.3f} {_bar(push / most)}") for name, push in reasons[:10])
    features = [(name, _number(value)) for name, value in mark.features.items()]
    return html + (_heading("Features") + _table(features) if features else "")


def probe_html(found: Found, point: np.ndarray) -> str:
    """The film's value at the probe, and every step's."""
    x, y = point.astype(int)
    html = _heading(f"At x = {x}, y = {y}") + _table([(FILM, _number(found.image.pixels[y, x]))])
    for part in found.parts:
        html += _heading(f"Steps of {part.detector.method}") + _table(
            (name, "outside" if values is None else " ".join(map(_number, values)))
            for name, values in values_at(part, point).items()
        )
    return html


def foot_html(found: Found, explanations: Sequence[Explanation], code: Iterable[str]) -> str:
    """The outcome again, beside the parameters, since a laptop cannot show the whole explorer."""
    words = [f"Marks on this film: {len(found.marks)}."]
    words += [x.headline for x in explanations if x.sought]
    return _heading(" ".join(words)) + "<pre>" + escape("\n".join(code)) + "</pre>"


def _trail(gates: Iterable[Any]) -> str:
    """The verdict comes first, then what led up to it, latest first."""
    rows = [
        f'<div style="padding-left:1.2em;text-indent:-1.2em;opacity:{0.7 if x.passed else 1}">'
        f"{'✓' if x.passed else '✗'} <b>{escape(x.step)}</b>: {escape(x.text)}</div>"
        for x in gates
    ]
    return "".join(reversed(rows))


def _heading(text: str, colour: str = "") -> str:
    style = f"margin:8px 0 3px;font-weight:bold;color:{COLOURS.get(colour, 'inherit')}"
    return f'<div style="{style}">{escape(text)}</div>'


def _table(rows: Iterable[tuple[str, str]]) -> str:
    name = '<td style="padding:1px 8px 1px 0;vertical-align:top;min-width:7em">'
    cell = '<td style="padding:1px 0;vertical-align:top;word-spacing:0.4em">'
    body = "".join(f"<tr>{name}{escape(str(k))}</td>{cell}{html}</td></tr>" for k, html in rows)
    return f'<table style="width:100%;font-variant-numeric:tabular-nums">{body}</table>'


def _bar(share: float) -> str:
    colour = COLOURS["orange" if share > 0 else "blue"]
    size = f"width:{60 * abs(share):.0f}px;height:9px"
    return f'<span style="display:inline-block;{size};background:{colour}"></span>'


def _number(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return f"{value:.3g}" if abs(float(value)) < 1000 else f"{value:.0f}"
    return escape(str(value))
