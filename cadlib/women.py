"""Recognising one woman under two spellings of her key, or in two databases."""

import json
import re
import unicodedata
from functools import cache

from cadlib.paths import IDS

_DDSM_KEY = re.compile(r"([a-d])[-_](\d{4})")
_CBIS_KEY = re.compile(r"p[-_](\d{5})")


def woman_key(patient: str) -> str:
    """The form of a patient key in which its different spellings are equal.

    Letter case, Unicode form, separators, leading zeros and a spreadsheet's ".0" do not count.
    A woman of CBIS-DDSM gets the key of her case in DDSM.

    Parameters
    ----------
    patient : str
        A key as a table or a database spells it.

    Returns
    -------
    key : str
        For comparing only; outputs keep the user's own spelling.

    Examples
    --------
    >>> [woman_key(text) for text in ("0003", "3.0", "p3", "P-03", "P_00001", "B-3085")]
    ['3', '3', 'p 3', 'p 3', 'DDSM B_3085', 'DDSM B_3085']
    """
    text = unicodedata.normalize("NFKC", str(patient).casefold()).casefold().strip()
    if case := _DDSM_KEY.fullmatch(text):
        return f"DDSM {case[1].upper()}_{case[2]}"
    if (number := _CBIS_KEY.fullmatch(text)) and int(number[1]) in _ddsm_cases():
        return f"DDSM {_ddsm_cases()[int(number[1])]}"
    parts = re.findall(r"\d+|[^\d\s_./-]+", re.sub(r"(?<=\d)[.,]0+$", "", text))
    return " ".join(part.lstrip("0") or "0" for part in parts) or text


@cache
def _ddsm_cases() -> dict[int, str]:
    sites = json.loads((IDS / "ddsm-to-cbis.json").read_bytes())["cases"]
    return {cbis: f"{site}_{case}" for site in sites for case, cbis in sites[site].items()}
