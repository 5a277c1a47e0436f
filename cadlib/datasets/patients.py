"""Who the woman is, by a DICOM header or a record number, without letting that number out."""

import hmac
import os
import re
import secrets
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from cadlib.datasets.dataset import Case
from cadlib.io import header_text
from cadlib.io.known import CBIS_SUBJECT
from cadlib.paths import state_dir
from cadlib.women import woman_key

_NOBODY = re.compile(r"[\W_0X]*|(ANON[A-Z]*|UNKNOWN|NONE|NULL|N/?A|REMOVED|DE-?IDENTIFIED|NO.?ID)")
_NAMES_A_VIEW = re.compile(r"(?<![A-Z])[LR]?MLO(?![A-Z])|(?<![A-Z])[LR][_ -]?CC(?![A-Z])")
_FEWEST_TO_DOUBT = 10
_SALT_BYTES = 32


def digest(record_number: str) -> str:
    """A key that is the same for each spelling of a record number, and cannot be turned back.

    Record numbers are so short that every one could be tried against a plain hash. This is an
    HMAC under a salt that only the user's computer has.
    """
    code = hmac.digest(_salt(state_dir() / "salt"), woman_key(record_number).encode(), "sha256")
    return f"id-{code[:8].hex()}"


def with_header_patients(cases: Sequence[Case]) -> Sequence[Case]:
    """The cases, with the woman that its DICOM header names for each one that has none."""
    keys = {case: _header_key(case.path) for case in cases if not case.patient}
    digests = [key for key in keys.values() if key.startswith("id-")]
    # Some anonymisers give every image an id of its own. Such ids say nothing about women.
    if len(set(digests)) == len(digests) >= _FEWEST_TO_DOUBT:
        return cases
    return [replace(case, patient=keys[case]) if keys.get(case) else case for case in cases]


def joined_by_headers(keys: pd.Series, paths: list[Path]) -> pd.Series:
    """The keys of these files, made equal wherever their DICOM headers name one woman."""
    from scipy.cluster.hierarchy import DisjointSet

    women = list(map(_header_key, paths))
    groups = DisjointSet([*keys, *women])
    for pair in filter(all, zip(keys, women, strict=True)):
        groups.merge(*pair)
    return keys.map(groups.__getitem__)


def _header_key(path: Path | None) -> str:
    """The key that a DICOM header gives the woman; empty if it names no woman."""
    patient_id = header_text(path, "PatientID")
    if cbis := CBIS_SUBJECT.search(patient_id):
        return cbis[1]  # public, and the key by which trained models know her
    useless = _NOBODY.fullmatch(patient_id) or _NAMES_A_VIEW.search(patient_id)
    return "" if useless else digest(patient_id)


@cache
def _salt(path: Path) -> bytes:
    fresh = secrets.token_bytes(_SALT_BYTES)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(fresh)
    with suppress(OSError):
        if len(stored := path.read_bytes()) == _SALT_BYTES:
            return stored
    warnings.warn(
        f"{path} cannot be written or is damaged, so patient digests will differ in the next run; "
        "set CADLIB_STATE_DIR to another folder",
        stacklevel=1,
    )
    return fresh
