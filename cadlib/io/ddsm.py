"""One DDSM film: its case's `.ics` file, its LJPEG pixels and its scanner's calibration."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cadlib.io.checks import naming
from cadlib.io.jpeg import decode_ljpeg
from cadlib.mammogram import InputError

DDSM_NAME = re.compile(r"([A-D])_(\d{4})_(\d)\.(LEFT|RIGHT)_(CC|MLO)", re.IGNORECASE)
DENSITY_RANGE = (0.05, 3.0)  # beyond it the scanners give noise; CBIS-DDSM keeps the same range
_SCANNERS = {
    ("A", "DBA"): lambda grey: (4.80662 - np.log10(np.maximum(grey, 1))) / 1.07553,
    ("A", "HOWTEK"): lambda grey: 3.789 - 0.00094568 * grey,
    ("B", "LUMISYS"): lambda grey: (4096.99 - grey) / 1009.01,
    ("C", "LUMISYS"): lambda grey: (4096.99 - grey) / 1009.01,
    ("D", "HOWTEK"): lambda grey: 3.96604095240593 - 0.00099055807612 * grey,
}


@dataclass(frozen=True)
class Entry:
    """What an `.ics` file says of one view."""

    shape: tuple[int, int]
    bits: int
    pixel_mm: float
    has_overlay: bool
    digitizer: str
    density: str
    case_sizes: tuple[str, ...]  # of all four films, which tell two cases of one name apart


def parse_ics(text: str, view: str) -> Entry:
    """The entry for a view such as "LEFT_CC"."""
    lines = {words[0]: words[1:] for words in map(str.split, text.upper().splitlines()) if words}
    words = lines.get(view.upper(), [])
    fields = dict(zip(words[::2], words[1::2], strict=False))
    try:
        shape = int(fields["LINES"]), int(fields["PIXELS_PER_LINE"])
        bits, microns = int(fields["BITS_PER_PIXEL"]), float(fields["RESOLUTION"])
        has_overlay = {"OVERLAY": True, "NON_OVERLAY": False}[words[-1]]
    except KeyError, ValueError:
        raise InputError(f"has no complete line for {view}") from None
    if not (0 < min(shape) <= max(shape) < 2**16 and 0 < bits <= 16 and 5 <= microns <= 5000):
        raise InputError(f"gives {view} an impossible size, depth or resolution")
    digitizer, density = ("".join(lines.get(key, [])[:1]) for key in ("DIGITIZER", "DENSITY"))
    sizes = tuple(sorted(re.findall(r"(?:LINES|PER_LINE)\s+(\d+)", text.upper())))
    return Entry(shape, bits, microns / 1000, has_overlay, digitizer, density, sizes)


def ics_entry(film: Path) -> Entry | None:
    """A film's entry in the `.ics` file beside it, if there is one."""
    name = DDSM_NAME.fullmatch(film.stem)
    if name is None:
        return None
    stem = "-".join(name.groups()[:3])
    spellings = [f"{s}.{end}" for s in (stem.upper(), stem.lower()) for end in ("ics", "ICS")]
    for ics in filter(Path.is_file, map(film.with_name, spellings)):
        with naming(ics.name):
            return parse_ics(ics.read_text("latin-1"), f"{name[4]}_{name[5]}")
    return None


def optical_density(grey: np.ndarray, letter: str, digitizer: str) -> np.ndarray:
    """Raw grey levels as optical density, for a case letter and the `.ics` DIGITIZER word."""
    if (letter, digitizer) not in _SCANNERS:
        raise InputError(f"DDSM has no calibration for scanner {digitizer!r} in {letter} cases")
    return _SCANNERS[letter, digitizer](np.asarray(grey, float))


def is_ljpeg(path: Path) -> bool:
    """By its ending, since nothing in its content tells it from a conforming lossless JPEG."""
    return path.suffix.lower() == ".ljpeg"


def read_ljpeg(path: Path) -> np.ndarray:
    """A calibrated film: 0 is optical density 3.0 and 65535 is 0.05, whatever the scanner."""
    raw, entry = decode_ljpeg(path.read_bytes(), path.name), ics_entry(path)
    # Some headers exchange width and height. The samples are in the right order all the same,
    # so the cure is to reshape, not to transpose.
    if entry is None:
        warnings.warn(
            f"{path.name} has no .ics file beside it, so its grey levels are not calibrated, "
            "and a full-size film is taken to be taller than it is wide",
            stacklevel=2,
        )
        return raw.reshape(raw.shape[::-1]) if 1000 < len(raw) < raw.shape[1] else raw
    if raw.size != entry.shape[0] * entry.shape[1]:
        raise InputError(f"has shape {raw.shape}, but its .ics file says {entry.shape}")
    if np.mean(raw[::8, ::8] > 2**entry.bits - 1) > 0.001:
        raise InputError(f"is damaged: its values overflow the {entry.bits} bits in its .ics file")
    density = optical_density(np.arange(2**16), path.name[0].upper(), entry.digitizer)
    calibrated = np.rint(np.interp(density, DENSITY_RANGE, (65535, 0))).astype(np.uint16)
    return calibrated[raw.reshape(entry.shape)]
