"""Which step lost a lesion, and by how much. Taught in notebook 13."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from skimage.draw import polygon2mask

from cadlib.breast import Breast
from cadlib.detection import Detection, Gate, Mark
from cadlib.detector import Detector
from cadlib.evaluation.matching import HIT_DISTANCE_MM, hits, overlap_ratios
from cadlib.explain.recorded import Recorded
from cadlib.mammogram import KINDS, Lesion, circle_outline

FRAME, CANDIDATE, SCORE, RANK = "working area", "candidate", "score", "rank"


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One lesion's way through one detector. Print it for words; show it for a picture too.

    Attributes
    ----------
    found : Detection
        The detection that is explained.
    lesion : Lesion
        The lesion, or a circle of 5 mm radius about the place that was asked about.
    gates : list of Gate
        The tests that it faced, in order, as far as the first that it failed.
    candidate : Mark or None
        The best candidate that hits it, if any does.
    """

    found: Detection
    lesion: Lesion
    gates: list[Gate]
    candidate: Mark | None

    @property
    def lost_at(self) -> Gate | None:
        """The test that it failed, with the `step`, its `value` and what was `needed`."""
        return None if self.gates[-1].passed else self.gates[-1]

    @property
    def sought(self) -> bool:
        """Whether this lesion is a target: one that the detector is meant to find."""
        detector = self.found.detector
        if isinstance(detector, Recorded) and self.lesion in self.found.image.lesions:
            return self.lesion in detector.best_hits
        return self.lesion.is_target(detector.kind)

    @cached_property
    def region(self) -> np.ndarray:
        """The lesion as a boolean mask on `found.frame`, for measuring a step inside it."""
        return _region(self.found, self.lesion)

    @property
    def size_mm(self) -> float:
        """The longer side of the lesion's bounding box."""
        return max(np.ptp(np.asarray(self.lesion.outline), axis=0) * self.found.image.mm_per_xy)

    @property
    def headline(self) -> str:
        """The outcome, in one sentence."""
        lesions, method = self.found.image.lesions, self.found.detector.method
        labelled = self.lesion in lesions
        name = f"Lesion {lesions.index(self.lesion)}" if labelled else "This place"
        if self.lost_at is None:
            return f"{name} was marked by {method}."
        if not self.sought:
            return f"{name} is not of the kind that {method} looks for."
        fate = "missed" if labelled else "rejected"
        return f"{name} was {fate} by {method}, at the step “{self.lost_at.step}”."

    @property
    def caveats(self) -> list[str]:
        """Reasons to read the outcome with care."""
        detector, notes = self.found.detector, []
        if not self.lesion.is_target(detector.kind):
            notes.append(f"It is a {self.lesion.kind}; this detector looks for {detector.kind}.")
        if detector.has_seen(self.found.image):
            notes.append("The model was trained on this woman, so its scores here are too good.")
        return notes

    def __repr__(self) -> str:
        trail = [f"{'passed' if x.passed else 'FAILED'} {x.step}: {x.text}" for x in self.gates]
        return "\n".join([self.headline, *trail, *self.caveats])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from cadlib.viz import self_portrait

        return self_portrait(self)


def why_missed(found: Detection, lesion: Any = None) -> Explanation:
    """Follow a lesion through a detector, to the step that lost it or to its mark.

    This is the error analysis of one false negative. Only the first failure is named.

    Parameters
    ----------
    found : Detection
        From `cadlib.detect`, with any detector.
    lesion : int, Lesion or (x, y), optional
        A number in `found.image.lesions`, a lesion, or any place in the file's pixels. By default
        it is the first lesion that was missed or, if none was, the first lesion.

    Returns
    -------
    explanation : Explanation
        Its `lost_at` is the test that the lesion failed, or None if the lesion was marked.
    """
    if not isinstance(found, Detection):
        raise TypeError(f"found must come from cadlib.detect(...), got {type(found).__name__}")
    image = found.image
    if lesion is None:
        every = explain_all(found)
        if not every:
            raise ValueError(f"{image.name} has no located lesion; give a place as lesion=(x, y)")
        return min(every, key=lambda x: (not x.sought, x.lost_at is None))
    if isinstance(lesion, Integral):
        if not 0 <= int(lesion) < len(image.lesions):
            raise ValueError(f"{image.name} has {len(image.lesions)} lesions, from 0; got {lesion}")
        lesion = image.lesions[lesion]
    elif not isinstance(lesion, Lesion):
        if np.shape(lesion) != (2,) or not np.isfinite(lesion).all():
            raise ValueError(f"lesion must be a number, a Lesion or (x, y), got {lesion!r}")
        outline = circle_outline(*lesion, *HIT_DISTANCE_MM / image.mm_per_xy)
        lesion = Lesion("+".join(KINDS), outline)
    if lesion.outline is None:
        raise ValueError(f"this {lesion.kind} has no known location, so it cannot be followed")

    if (place := _best_hit(found, lesion)) is None:
        return Explanation(found, lesion, gates_without_candidate(found, lesion), None)
    # A hit can lie just outside the outline, so it outranks whatever failed inside it.
    best = found.candidates[place]
    off = np.hypot(*(([best.x, best.y] - lesion.centre) * image.mm_per_xy))
    text = f"A candidate hits it, {off:.1f} mm from its centre."
    gates = [gate for gate in _proposal_gates(found, lesion) if gate.passed]
    gates.append(Gate(CANDIDATE, True, off, HIT_DISTANCE_MM, text))
    gates += scoring_gates(found.detector, best.score, place + 1)
    return Explanation(found, lesion, gates, best)


def explain_all(found: Detection) -> list[Explanation]:
    """`why_missed` for every lesion of the image whose place is known."""
    return [why_missed(found, x) for x in found.image.lesions if x.outline is not None]


def _best_hit(found: Detection, lesion: Lesion) -> int | None:
    """The index in `found.candidates` of the best one that hits a lesion, if any does."""
    if isinstance(found.detector, Recorded) and lesion in found.detector.best_hits:
        return found.detector.best_hits[lesion]  # a report may have its own hit rule
    hit = hits(_centres(found), lesion, found.image.mm_per_xy)
    return int(hit.argmax()) if hit.any() else None


def scoring_gates(detector: Detector, score: float, rank: int) -> list[Gate]:
    """The threshold and then the cap, for a candidate of this score and rank (from 1)."""
    threshold, cap = detector.threshold, detector.max_marks
    # A point of a report's FROC curve includes the score at which it was reached.
    on_curve = isinstance(detector, Recorded)
    passed = score >= threshold if on_curve else score > threshold
    digits = next((n for n in range(2, 7) if round(score, n) != round(threshold, n)), 2)
    bar = f"{'at least' if on_curve else 'above'} {threshold:.{digits}f}"
    text = f"It scored {score:.{digits}f}, and a mark must score {bar}."
    gates = [Gate(SCORE, passed, score, threshold, text)]
    if cap is not None:
        text = f"It came in place {rank} on this image, which may have at most {cap} marks."
        gates.append(Gate(RANK, rank <= cap, rank, cap, text))
    return _up_to_failure(gates)


def score_reasons(detector: Detector, mark: Mark) -> dict[str, float]:
    """`detector.reasons(mark)`, unless that method was written for a parent class's model."""
    for owner in type(detector).__mro__:
        if "reasons" in vars(owner):
            return detector.reasons(mark)
        if {"learn", "score"} & set(vars(owner)):
            break
    return {}


def gates_without_candidate(found: Detection, lesion: Lesion) -> list[Gate]:
    """The tests faced by a lesion that no candidate hits, up to the one that it failed."""
    return _up_to_failure([*_proposal_gates(found, lesion), _near_miss(found, lesion)])


def _up_to_failure(gates: list[Gate]) -> list[Gate]:
    return gates[: next((n + 1 for n, gate in enumerate(gates) if not gate.passed), None)]


def _proposal_gates(found: Detection, lesion: Lesion) -> list[Gate]:
    """The tests of candidate detection: the frame, the breast mask, and the detector's own."""
    region = _region(found, lesion)
    if not region.any():
        nearest = np.clip(lesion.centre, *found.frame.corners)
        gap = np.hypot(*((lesion.centre - nearest) * found.image.mm_per_xy))
        text = f"Its centre is {gap:.1f} mm outside the part of the image that the detector reads."
        return [Gate(FRAME, False, gap, 0, text)]
    own = found.detector.gates(found, region)
    for name in found.steps:
        step = found.steps[name]
        mask = step.mask if isinstance(step, Breast) else step if name == "mask" else None
        if isinstance(mask, np.ndarray) and mask.dtype == bool and mask.ndim == 2:
            share = values_in(mask, region).mean()
            text = f"{share:.0%} of it lies inside the breast mask; a mark needs about half."
            gate = Gate(name, share >= 0.5, share, 0.5, text)
            return own if name in (x.step for x in own) else [gate, *own]
    return own


def values_in(images: np.ndarray, region: np.ndarray) -> np.ndarray:
    """An image's values (or a stack's) at each pixel of a mask that has another resolution."""
    scale = np.divide(images.shape[-2:], region.shape)
    rows, columns = (np.argwhere(region) * scale).astype(int).T
    return images[..., rows, columns]


def _region(found: Detection, lesion: Lesion) -> np.ndarray:
    """A lesion as a mask on `found.frame`. One too small to outline keeps its points' pixels."""
    outline = found.frame.from_file(np.asarray(lesion.outline))[:, ::-1]
    shape = found.frame.shape
    region = polygon2mask(shape, outline) if len(outline) > 2 else np.zeros(shape, bool)
    if not region.any():
        pixels = np.rint(outline).astype(int)
        region[tuple(pixels[((pixels >= 0) & (pixels < shape)).all(axis=1)].T)] = True
    return region


def _centres(found: Detection) -> np.ndarray:
    return np.column_stack([found.table["x"], found.table["y"]])


def _near_miss(found: Detection, lesion: Lesion) -> Gate:
    if found.table.empty:
        text = "The detector found no candidate anywhere on this image."
        return Gate(CANDIDATE, False, np.inf, HIT_DISTANCE_MM, text)
    mm_per_xy = found.image.mm_per_xy
    distances = np.hypot(*((_centres(found) - lesion.centre) * mm_per_xy).T)
    overlaps = overlap_ratios(found.table, lesion, mm_per_xy)
    if overlaps.max() > 0:
        distance = distances[overlaps.argmax()]
        text = f"A candidate covers {overlaps.max():.0%} of it, but is centred"
    else:
        distance, text = distances.min(), "No candidate touches it. The nearest is centred"
    rule = f"a hit is inside it or within {HIT_DISTANCE_MM:g} mm"
    if isinstance(found.detector, Recorded):
        rule = f"the report's hit rule is “{found.detector.hit_rule}”"
    text += f" {distance:.1f} mm from its centre; {rule}."
    return Gate(CANDIDATE, False, distance, HIT_DISTANCE_MM, text)
