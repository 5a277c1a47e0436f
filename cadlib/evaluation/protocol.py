"""The protocol of a study: which lesions are targets, which images count, and what is a hit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cadlib.mammogram import KINDS, PATHOLOGIES, Lesion
from cadlib.parameters import check_choice

HIT_RULES = {
    "near": "centre inside the outline, or within 5 mm",
    "centre": "centre inside the outline",
    "overlap": "any overlap",
}
_IOU_RULE = re.compile(r"iou:(0?\.\d*[1-9]\d*|1(\.0*)?)")


@dataclass(frozen=True)
class Protocol:
    """The choices that must be equal before two results can be compared.

    Parameters
    ----------
    kind : {"mass", "calcification", "any"}
        The kind of lesion that is a target.
    pathology : {"malignant", "benign", "unknown"}, optional
        Only lesions of this pathology are targets.
    hit_rule : str
        "near": the mark's centre is in the outline, or within 5 mm of the lesion's centre.
        "centre": it is in the outline. "overlap": that of "near", or any overlap.
        "iou:0.5": the bounding boxes have at least this intersection over union.
    benign_as_normal : bool
        Treat benign lesions as normal tissue: their images count, and marks on them are false
        positives.
    """

    kind: str = "mass"
    pathology: str | None = None
    hit_rule: str = "near"
    benign_as_normal: bool = False

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, (*KINDS, "any"))
        check_choice("pathology", self.pathology, (*PATHOLOGIES, None))
        if not _IOU_RULE.fullmatch(str(self.hit_rule)):
            check_choice("hit_rule", self.hit_rule, (*HIT_RULES, "iou:0.5"))
        if self.benign_as_normal and self.pathology == "benign":
            raise ValueError("benign lesions cannot be both the targets and normal tissue")

    def counts(self, lesion: Lesion) -> bool:
        """Whether the lesion is part of the truth, as a target or as a place to ignore."""
        return not (self.benign_as_normal and lesion.pathology == "benign")

    def is_target(self, lesion: Lesion) -> bool:
        """Whether the detector is meant to find the lesion."""
        return self.counts(lesion) and lesion.is_target(self.kind, self.pathology)

    def in_cohort(self, lesions: Sequence[Lesion]) -> bool:
        """Whether an image with these lesions is scored: it has a target, or it is normal."""
        return any(map(self.is_target, lesions)) or not any(map(self.counts, lesions))

    def keeps(self, mark_kind: str) -> bool:
        """Whether a mark of this kind is scored. One that claims no kind always is."""
        return self.kind == "any" or bool({self.kind, "any", ""} & set(mark_kind.split("+")))

    def record(self) -> dict[str, Any]:
        """The protocol as `Report.about` keeps it, with the hit rule in words."""
        words = HIT_RULES.get(self.hit_rule) or f"IoU of at least {float(self.hit_rule[4:]):g}"
        return vars(self) | {"hit_rule": words}
