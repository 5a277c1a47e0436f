"""Keeping a model's training women out of its test, whatever their keys. Taught in notebook 07."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cadlib.batch.interface import AnyDetector
from cadlib.batch.likeness import same_pictures, similarity
from cadlib.mammogram import InputError
from cadlib.parameters import check_choice
from cadlib.women import woman_key

SHARED_KEYS = ("auto", "same", "different")
# A key such as "7" or "case 12", which any hospital may have given out. A database's key is not.
_SERIAL_NUMBER = re.compile(r"(?!DDSM|mias)\D*\d{1,4}\D*")
_UNRELATED = 0.12  # a woman's two breasts are typically this alike, and one breast's images more


class Sighting(NamedTuple):
    """One image of one woman. Only her key is known where `likeness` is empty."""

    patient: str
    side: str = ""
    view: str = ""
    likeness: str = ""


class Plan(NamedTuple):
    """How a detector is to be scored on a cohort.

    Attributes
    ----------
    refit : bool
        Train it anew in each fold, or score it as it stands.
    left_out : list of str
        The women who cannot be scored, because the model was trained on them.
    remark : str
        What the report must say about keys that were taken to name different women.
    """

    refit: bool
    left_out: list[str]
    remark: str = ""


def plan(
    detector: AnyDetector, cohort: Sequence[Sighting], refit: bool | None, shared_keys: str = "auto"
) -> Plan:
    """Decide how to score a detector so that no score comes from a model that saw the woman.

    Parameters
    ----------
    detector : Detector
    cohort : sequence of Sighting
        The images to be scored.
    refit : bool or None
        By default, a model is refitted only if it is untrained or has seen most of these women.
    shared_keys : {"auto", "same", "different"}
        Whether a key in both the training data and the cohort names one woman.

    Returns
    -------
    plan : Plan

    Raises
    ------
    InputError
        The model has seen most of these women, and refitting is ruled out or cannot help.
    """
    check_choice("refit", refit, (None, True, False))
    check_choice("shared_keys", shared_keys, SHARED_KEYS)
    women = len({image.patient for image in cohort})
    learns = detector.learns_from_labels
    refits = learns and (not detector.is_trained if refit is None else refit)
    seen, remark = seen_women(detector.training_record(refits), cohort, shared_keys)
    if len(seen) <= women / 2:
        return Plan(refits, seen, remark)
    if learns and refit is None and not refits:
        return plan(detector, cohort, True, shared_keys)
    cure = "score it on other women"
    if learns and not seen_women(detector.training_record(True), cohort, shared_keys)[0]:
        cure = "cross-validate it with --refit (refit=True)"
    if any(map(is_serial_number, seen)):
        cure += ". If these are other women with the same keys, add --shared-keys different"
    raise InputError(
        f"this {detector.method} model was trained on {len(seen)} of these {women} women "
        f"({', '.join(seen[:3])}), so it cannot be scored on them: {cure}"
    )


def is_serial_number(patient: str) -> bool:
    """Whether another hospital may have given the same key to another woman."""
    return bool(_SERIAL_NUMBER.fullmatch(woman_key(patient)))


def seen_women(
    training: Sequence[Sighting], cohort: Sequence[Sighting], shared_keys: str = "auto"
) -> tuple[list[str], str]:
    """The cohort's women who are in the training data, by their key or by one of their images.

    Returns
    -------
    women : list of str
        Their keys, as the cohort spells them.
    remark : str
        A sentence for the report if shared keys were taken to name different women; else empty.
    """
    pairs = same_pictures([x.likeness for x in cohort], [x.likeness for x in training])
    key = {x.patient: woman_key(x.patient) for x in (*training, *cohort)}
    shared = {key[x.patient] for x in cohort} & {key[x.patient] for x in training}
    serial = set(filter(_SERIAL_NUMBER.fullmatch, shared))
    one_numbering = any(key[cohort[i].patient] == key[training[j].patient] for i, j in pairs)
    reused = shared if shared_keys == "different" else set()
    if shared_keys == "auto" and not one_numbering and _other_breasts(serial, training, cohort):
        reused = serial
    seen = {key[cohort[i].patient] for i, _ in pairs} | (shared - reused)
    remark = (
        f" {len(reused)} patient keys also occur in its training data, but were taken to name "
        "other women; if they are the same women, add --shared-keys same."
    )
    return sorted({x.patient for x in cohort if key[x.patient] in seen}), remark if reused else ""


def one_key_each(images: Sequence[Sighting]) -> dict[str, str]:
    """For each patient key, the first of all the keys that belong to the same woman.

    Keys belong together when they are spellings of one key, or when they share a picture.
    """
    key = {image.patient: woman_key(image.patient) for image in images}
    women = DisjointSet(key.values())
    likenesses = [image.likeness for image in images]
    for i, j in same_pictures(likenesses, likenesses):
        women.merge(key[images[i].patient], key[images[j].patient])
    first: dict[str, str] = {}
    return {patient: first.setdefault(women[key[patient]], patient) for patient in key}


def _other_breasts(keys: set[str], *sources: Sequence[Sighting]) -> bool:
    """Whether the same view of the same side, under the same key, shows an unrelated breast."""
    ours, theirs = (
        {(woman_key(x.patient), x.side, x.view): x.likeness for x in images if all(x)}
        for images in sources
    )
    views = [view for view in ours.keys() & theirs.keys() if view[0] in keys]
    alike = [similarity(ours[view], theirs[view]) for view in views]
    return bool(alike) and bool(np.median(alike) < _UNRELATED)
