"""Which parameter would change an outcome. Every suggestion is tried before it is made."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from cadlib.detection import Detection
from cadlib.detector import Detector
from cadlib.explain.misses import FRAME, Explanation, why_missed
from cadlib.steps import Steps

OPERATING_POINT = ("threshold", "max_marks")
_MOST_PARAMETERS = 4


@dataclass(frozen=True)
class Remedy:
    """A sentence of advice, and the `changes` of parameters that it recommends, if any."""

    text: str
    changes: dict[str, Any] = field(default_factory=dict)
    final: bool = True


def with_changes(detector: Detector, changes: dict[str, Any]) -> Detector:
    """A copy of a detector with other parameters, and the same model."""
    changed = copy(detector)
    changed.__dict__.update(changes)  # not set_params: a threshold may be a class attribute
    return changed


def remarked(found: Detection, detector: Detector) -> Detection:
    """The same scored candidates, at the threshold and cap of another detector."""
    marked = detector.is_marked(found.table["score"].to_numpy())
    return replace(found, detector=detector, table=found.table.assign(marked=marked))


def settings_of(spec: Any) -> list[Any]:
    """Every value that an entry of `Detector.controls` offers.

    >>> settings_of((0.1, 0.3, 0.1)), settings_of((1, 3)), settings_of(["a", "b"])
    ([0.1, 0.2, 0.3], [1, 2, 3], ['a', 'b'])
    """
    if not isinstance(spec, tuple):
        return list(spec)
    low, high = spec[:2]
    whole = all(isinstance(x, int) for x in spec)
    step = spec[2] if spec[2:] else 1 if whole else (high - low) / 100
    return np.arange(low, high + step / 2, step).round(10).astype(int if whole else float).tolist()


def candidate_remedy(found: Detection, place: int) -> Remedy:
    """The threshold or cap that would mark the candidate at this index, or remove its mark."""
    detector, score = found.detector, found.candidates[place].score
    was_marked, changes = place < len(found.marks), dict[str, Any]()
    if was_marked:
        changes["threshold"] = _beside(score, found.table["score"], above=True)
    elif score <= detector.threshold:
        changes["threshold"] = _beside(score, found.table["score"], above=False)
    if not was_marked and detector.max_marks is not None and place >= detector.max_marks:
        changes["max_marks"] = place + 1
    effect = "remove its mark" if was_marked else "mark it"
    if not was_marked and round(score, 2) <= changes.get("threshold", -np.inf):
        effect += f", since its exact score is {score:.6g}"  # rounded, it would seem too low
    return _remedy(changes, effect, found, remarked(found, with_changes(detector, changes)))


def search_remedy(why: Explanation) -> Iterator[Remedy]:
    """Look for the least change of one parameter that gets a lesion past the test that lost it.

    The parameters that act nearest to that step are tried first. If an end of one's range
    helps, bisection finds the least change that takes the lesion as far.

    Parameters
    ----------
    why : Explanation
        Of a lesion that no candidate hits.

    Yields
    ------
    remedy : Remedy
        A note of progress before each run of the detector, and then the `final` advice.
    """
    found, step = why.found, why.gates[-1].step
    names = _parameters_near(found, step)[:_MOST_PARAMETERS]
    for name in names:
        for values in _ways_from(getattr(found.detector, name), found.detector.controls[name]):
            best, changes, low, high = why, dict[str, Any](), 0, len(values)
            while low < high:
                yield Remedy(f"Trying {name}…", final=False)
                trial = (low + high) // 2 if changes else high - 1
                after = _tried(why, {name: values[trial]})
                if _reach(after) > _reach(why) and _reach(after) >= _reach(best):
                    best, changes, high = after, {name: values[trial]}, trial
                else:
                    low = trial + 1
            if changes:
                onward = best.lost_at and f"get it past “{step}”, as far as “{best.lost_at.step}”"
                yield _remedy(changes, onward or "mark it", found, best.found)
                return
    tried = f" that was tried ({', '.join(names)})" if names else " on offer"
    yield Remedy(f"No parameter{tried} gets it past “{step}”.")


def _tried(why: Explanation, changes: dict[str, Any]) -> Explanation:
    """The lesion's explanation after these changes, or the old one if the detector refuses them."""
    with suppress(ValueError):
        found = with_changes(why.found.detector, changes).detect(why.found.image, reuse=why.found)
        return why_missed(found, why.lesion)
    return why


def _reach(why: Explanation) -> tuple[bool, int]:
    """How far a lesion got: to a candidate and perhaps a mark, or else through so many tests."""
    return (True, why.lost_at is None) if why.candidate else (False, len(why.gates))


def _ways_from(value: Any, spec: Any) -> list[list[Any]]:
    """The other settings, as lists that each lead away from the present value."""
    others = [x for x in settings_of(spec) if x != value]
    if not all(isinstance(x, Real) for x in (value, *others)):
        return [[x] for x in (others if len(others) <= 3 else [others[0], others[-1]])]
    ways = sorted((x for x in others if x < value), reverse=True), [x for x in others if x > value]
    return [way for way in ways if way]


class _Changed(Exception):
    """Carries the name of the first step that a new setting would run again."""


class _Tripwire(Steps):
    def defer(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        super().defer(name, function, *args, **kwargs)
        if self._calls[name] is not self._earlier.get(name):
            raise _Changed(name)


def _parameters_near(found: Detection, step: str) -> list[str]:
    """The parameters of candidate detection, by how near to `step` each one first acts."""
    detector, order = found.detector, [FRAME, *found.steps]
    places = {name: n for n, name in enumerate(order)}
    distances = {}
    fixed = (*OPERATING_POINT, *detector.training_params, *detector.scoring_params)
    for name, spec in detector.controls.items():
        if name in fixed or not (ways := _ways_from(getattr(detector, name), spec)):
            continue
        distances[name] = float(len(order))
        try:
            changed = with_changes(detector, {name: ways[0][-1]})
            changed.find_candidates(found.image, _Tripwire(found.steps))
        except _Changed as first:
            gap = places.get(first.args[0], 0) - places.get(step, len(order))
            # A threshold follows the image that it cuts, and a switch is a coarser change.
            distances[name] = abs(gap - 0.25) + (0 if isinstance(spec, tuple) else 1.5)
        except ValueError:
            del distances[name]
    return sorted(distances, key=distances.__getitem__)


def _beside(score: float, scores: Any, above: bool) -> float:
    """A short threshold just above or below a score, which passes no other candidate's score."""
    exact = score if above else float(np.nextafter(score, -np.inf))
    short = (round(score + (above - 0.5) / 10**digits, digits) for digits in range(2, 16))
    return next((x for x in short if (scores > x).sum() == (scores > exact).sum()), exact)


def _remedy(changes: dict[str, Any], effect: str, before: Detection, after: Detection) -> Remedy:
    words = " with ".join(f"{name} = {value!r}" for name, value in changes.items())
    was, now = len(before.marks), len(after.marks)
    price = f" The marks on this image would go from {was} to {now}." if was != now else ""
    return Remedy(f"{words} would {effect}.{price}", changes)
