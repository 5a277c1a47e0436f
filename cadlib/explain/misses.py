"""Which step lost a lesion, and by how much. Taught in notebook 13."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from skimage.draw import polygon2mask

from cadlib.detection import CombinedDetection, Detection, Gate, Mark
from cadlib.detector import Detector
from cadlib.evaluation.matching import HIT_DISTANCE_MM, hits, overlap_ratios
from cadlib.mammogram import Lesion, circle_outline

FRAME, CANDIDATE, SCORE, RANK = "working area", "candidate", "score", "rank"


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One lesion's way through one detector. Print it for words; show it for a picture too.

    Attributes
    ----------
    gates : the tests that it faced, in order, as far as the first that it failed.
    candidate : its best candidate or, if none hit it, None.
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
        """Whether the detector looks for this kind of lesion at all."""
        return self.lesion.is_target(self.found.detector.kind)

    @cached_property
    def region(self) -> np.ndarray:
        """The lesion as a mask on `found.frame`, for measuring a step inside it."""
        return _region(self.found, self.lesion)

    @property
    def size_mm(self) -> float:
        """The longer side of the lesion's box."""
        return max(np.ptp(np.asarray(self.lesion.outline), axis=0) * self.found.image.mm_per_xy)

    @property
    def headline(self) -> str:
        lesions, method = self.found.image.lesions, self.found.detector.method
        name = f"Lesion {lesions.index(self.lesion)}" if self.lesion in lesions else "This place"
        if self.lost_at is None:
            return f"{name} was marked by {method}."
        if not self.sought:
            return f"{name} is not of the kind that {method} looks for."
        return f"{name} was missed by {method}, at the step “{self.lost_at.step}”."

    @property
    def caveats(self) -> list[str]:
        detector, notes = self.found.detector, []
        if not self.sought:
            notes.append(f"It is a {self.lesion.kind}; this detector looks for {detector.kind}.")
        if self.found.image.patient in getattr(detector, "women_", ()):
            notes.append("The model was trained on this woman, so its scores flatter it here.")
        return notes

    def __repr__(self) -> str:
        trail = [f"{'passed' if x.passed else 'FAILED'} {x.step}: {x.text}" for x in self.gates]
        return "\n".join([self.headline, *trail, *self.caveats])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from cadlib.viz import self_portrait

        return self_portrait(self)


def why_missed(found: Detection | CombinedDetection, lesion: Any = None) -> Explanation:
    """Follow a lesion through a detector, to the step that lost it or to its mark.

    Parameters
    ----------
    lesion : its number in `found.image.lesions`, a `Lesion`, or any (x, y) of the film. By default
        the first that was missed, or failing that the first.
    """
    if not isinstance(found, Detection | CombinedDetection):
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
        kinds = "+".join(sorted({part.detector.kind for part in found.parts}))
        lesion = Lesion(kinds, circle_outline(*lesion, *HIT_DISTANCE_MM / image.mm_per_xy))
    if lesion.outline is None:
        raise ValueError(f"this {lesion.kind} has no known location, so it cannot be followed")
    each = [_explain(part, lesion) for part in found.parts]
    return max(each, key=lambda x: (x.sought, x.lost_at is None, x.candidate is not None))


def explain_all(found: Detection | CombinedDetection) -> list[Explanation]:
    """`why_missed` for every lesion of the film whose place is known."""
    return [why_missed(found, x) for x in found.image.lesions if x.outline is not None]


def _explain(found: Detection, lesion: Lesion) -> Explanation:
    hit = np.flatnonzero(hits(_centres(found), lesion, found.image.mm_per_xy))
    if not len(hit):
        return Explanation(found, lesion, gates_without_candidate(found, lesion), None)
    # A hit can lie just outside the outline, so it outranks whatever failed inside it.
    best = found.candidates[hit[0]]
    off = np.hypot(*(([best.x, best.y] - lesion.centre) * found.image.mm_per_xy))
    text = f"A candidate is centred on it, {off:.1f} mm from its middle."
    gates = [gate for gate in _proposal_gates(found, lesion) if gate.passed]
    gates.append(Gate(CANDIDATE, True, off, HIT_DISTANCE_MM, text))
    gates += scoring_gates(found.detector, best.score, int(hit[0]) + 1)
    return Explanation(found, lesion, gates, best)


def gates_without_candidate(found: Detection, lesion: Lesion) -> list[Gate]:
    """The tests faced by a lesion that no candidate hits, up to the one that it failed."""
    return _up_to_failure([*_proposal_gates(found, lesion), _near_miss(found, lesion)])


def _up_to_failure(gates: list[Gate]) -> list[Gate]:
    return gates[: next((n + 1 for n, gate in enumerate(gates) if not gate.passed), None)]


def _proposal_gates(found: Detection, lesion: Lesion) -> list[Gate]:
    region = _region(found, lesion)
    if not region.any():
        frame = found.frame
        corner = np.array([frame.left, frame.top])
        nearest = np.clip(lesion.centre, corner, corner + (frame.width, frame.height))
        gap = np.hypot(*((lesion.centre - nearest) * found.image.mm_per_xy))
        text = f"Its middle is {gap:.1f} mm outside the part of the film that the detector reads."
        return [Gate(FRAME, False, gap, 0, text)]
    own = found.detector.gates(found, region)
    if any(_names_a_mask(gate.step) for gate in own):
        return own
    for name in filter(_names_a_mask, found.steps):
        mask = getattr(found.steps[name], "mask", found.steps[name])
        if isinstance(mask, np.ndarray) and mask.dtype == bool and mask.ndim == 2:
            rows, columns = (
                (np.argwhere(region) * np.divide(mask.shape, region.shape)).astype(int).T
            )
            share = mask[rows, columns].mean()
            text = f"{share:.0%} of it lies inside the breast mask; a mark needs about half."
            return [Gate(name, share >= 0.5, share, 0.5, text), *own]
    return own


def _names_a_mask(step: str) -> bool:
    return step == "mask" or "breast" in step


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
        text = "The detector proposed no candidate anywhere on this film."
        return Gate(CANDIDATE, False, np.inf, HIT_DISTANCE_MM, text)
    mm_per_xy = found.image.mm_per_xy
    distances = np.hypot(*((_centres(found) - lesion.centre) * mm_per_xy).T)
    overlaps = overlap_ratios(found.table, lesion, mm_per_xy)
    if overlaps.max() > 0:
        distance = distances[overlaps.argmax()]
        text = f"A candidate covers {overlaps.max():.0%} of it, but its centre is"
    else:
        distance, text = distances.min(), "No candidate touches it. The nearest is centred"
    text += (
        f" {distance:.1f} mm from its middle; a hit is inside it or within {HIT_DISTANCE_MM:g} mm."
    )
    return Gate(CANDIDATE, False, distance, HIT_DISTANCE_MM, text)


def scoring_gates(detector: Detector, score: float, rank: int) -> list[Gate]:
    """The threshold and then the cap, for a candidate of this score and place on its film."""
    threshold, cap = detector.threshold, detector.max_marks
    digits = next((n for n in range(2, 7) if round(score, n) != round(threshold, n)), 2)
    text = f"It scored {score:.{digits}f}, and a mark must score above {threshold:.{digits}f}."
    gates = [Gate(SCORE, score > threshold, score, threshold, text)]
    if cap is not None:
        text = f"It came in place {rank} on this film, which may have at most {cap} marks."
        gates.append(Gate(RANK, rank <= cap, rank, cap, text))
    return _up_to_failure(gates)
