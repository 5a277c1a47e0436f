"""What a DICOM header says of a mammogram: its pixel size, side, view and orientation."""

import re
from typing import Any

import numpy as np
from pydicom import Dataset

from cadlib.io.checks import UNKNOWN_SIZE
from cadlib.io.known import plain_view
from cadlib.mammogram import InputError

# DICOM's context group 4014, in SNOMED CT and in the older SNOMED RT.
_VIEW_CODES = {
    "CC": ("399162004", "R-10242"),
    "MLO": ("399368009", "R-10226"),
    "ML": ("399260004", "R-10224"),
    "LM": ("399352003", "R-10228"),
    "LMO": ("399099002", "R-10230"),
    "XCCL": ("399192008", "R-1024A"),
    "XCCM": ("399101009", "R-1024B"),
    "FB": ("399196006", "R-10244"),
    "SIO": ("399188001", "R-102D0"),
    "ISO": ("441555000", "R-40AAA"),
}
_TOMOSYNTHESIS_CLASSES = "1.2.840.10008.5.1.4.1.1.13.1."  # slices are .3, projections .4 and .5
_X_RAY_MODALITIES = ("", "MG", "OT", "SC", "CR", "DX", "DR", "RG")
_BREAST = re.compile(r"BREAST|MAM|SEIN|SENO|BRUST|BORST|AXILLA|UNKNOWN|OTHER|^$")


def attribute(header: Dataset, keyword: str) -> Any:
    """A value from the top level or, as enhanced objects keep it, from the functional groups."""
    groups = [
        *(header.get("SharedFunctionalGroupsSequence") or []),
        *(header.get("PerFrameFunctionalGroupsSequence") or []),
    ]
    macros = [item for group in groups for part in group if part.VR == "SQ" for item in part.value]
    values = (place.get(keyword) for place in [header, *macros])
    return next((value for value in values if value not in (None, "")), None)


def numbers(header: Dataset, keyword: str) -> list[float]:
    """A numeric attribute's values; none if it is absent or not made of numbers."""
    try:
        values = np.array(attribute(header, keyword), float).ravel()
    except ValueError:
        return []
    return values.tolist() if np.isfinite(values).all() else []


def words(header: Dataset, keyword: str) -> str:
    """A text attribute in capitals, with a backslash between its values; empty if it is absent."""
    return "\\".join(map(str, np.ravel(attribute(header, keyword) or ""))).strip().upper()


def check_mammogram(header: Dataset) -> None:
    """Refuse a file whose header says that it is something else than a 2-D mammogram."""
    image_type = words(header, "ImageType")
    by_class = words(header, "SOPClassUID").startswith(_TOMOSYNTHESIS_CLASSES)
    tomosynthesis = by_class or re.search("TOMOSYNTHESIS|TOMO_PROJ", image_type)
    # A 2-D view synthesised from the slices can be read like any other mammogram.
    if tomosynthesis and not re.search("GENERATED_2D|TOMO_2D", image_type):
        raise InputError("is a slice or projection of tomosynthesis, not a 2-D mammogram")
    if (modality := words(header, "Modality")) not in _X_RAY_MODALITIES:
        raise InputError(f"is not a mammogram: its modality is {modality[:16]}")
    region = (header.get("AnatomicRegionSequence") or [Dataset()])[0]
    part = f"{words(header, 'BodyPartExamined')} {words(region, 'CodeMeaning')}".strip()
    if not _BREAST.search(part):
        raise InputError(f"is not a mammogram: its body part is {part[:16]}")


def pixel_size(header: Dataset) -> tuple[float, float]:
    """(height, width) of a pixel in the breast, which is nearer the tube than the detector is."""

    def spacing(keyword: str) -> np.ndarray | None:
        values = numbers(header, keyword)
        # Converters write 1\1 when they do not know.
        known = len(values) in (1, 2) and min(values) > 0 and values != [1, 1]
        return np.broadcast_to(values, 2) if known else None

    size, at_detector = spacing("PixelSpacing"), spacing("ImagerPixelSpacing")
    # A PixelSpacing that differs from the detector's has been corrected already.
    if at_detector is not None and (size is None or np.allclose(size, at_detector, rtol=1e-3)):
        size = at_detector / _magnification(header)
    if size is None:
        size = spacing("NominalScannedPixelSpacing")
    return UNKNOWN_SIZE if size is None else (float(size[0]), float(size[1]))


def _magnification(header: Dataset) -> float:
    factor = max(numbers(header, "EstimatedRadiographicMagnificationFactor"), default=0)
    to_detector = max(numbers(header, "DistanceSourceToDetector"), default=0)
    to_breast = max(numbers(header, "DistanceSourceToPatient"), default=0)
    if factor > 0:
        return factor
    return to_detector / to_breast if 0 < to_breast < to_detector < 5 * to_breast else 1


def side(header: Dataset) -> str:
    """The breast, "left" or "right"; empty if the header does not say."""
    letters = [words(header, k) for k in ("ImageLaterality", "Laterality", "FrameLaterality")]
    position = words(header, "ViewPosition")
    letter = next(filter(None, letters), position.removesuffix(plain_view(position)))
    return {"L": "left", "R": "right"}.get(letter[:1], "")


def view(header: Dataset) -> str:
    """The view, such as "MLO": by its code, or else by the free text of ViewPosition."""
    given = {item.get("CodeValue") for item in header.get("ViewCodeSequence") or []}
    position = plain_view(words(header, "ViewPosition"))
    coded = (name for name, codes in _VIEW_CODES.items() if given.intersection(codes))
    return next(coded, position if re.fullmatch("[A-Z]{2,4}", position) else "")


def quarter_turns(header: Dataset) -> int:
    """How to stand the image upright, from PatientOrientation (DICOM PS3.3, C.7.6.1.1.1).

    The tag gives the patient's direction towards the image's right edge, then towards its bottom:
    Anterior, Posterior, Head, Foot, Left or Right. Upright, the armpit is at the top.
    """
    right, _, bottom = words(header, "PatientOrientation").partition("\\")
    on_its_side = bottom.startswith(("A", "P"))
    if on_its_side == right.startswith(("A", "P")):
        return 0  # absent, or free text such as CBIS-DDSM's "MLO"
    along_chest = right if on_its_side else bottom
    # A CC view has no head end. Its armpit is at the lateral end: L for a left breast.
    lateral = along_chest == side(header)[:1].upper() != ""
    return (3 * on_its_side + 2 * ("H" in along_chest or lateral)) % 4
