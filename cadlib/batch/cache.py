"""The disk cache of each image's candidates, keyed by content, parameters and code.

The cache only saves time. If it is damaged, full or read-only, the candidates are found again.
"""

import hashlib
import json
import os
import pickle
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np

from cadlib.batch.interface import AnyDetector
from cadlib.batch.live_code import live_hash
from cadlib.detection import Candidates
from cadlib.mammogram import Mammogram
from cadlib.paths import MODELS, cache_dir

Finder = Callable[[Mammogram], Candidates]
DEFAULT_LIMIT = "2G"
LIBRARIES = (
    *("numpy", "scipy", "scikit-image", "scikit-learn"),
    *("pandas", "pillow", "PyWavelets", "onnxruntime"),
)


def detector_key(detector: AnyDetector) -> str | None:
    """What decides this detector's candidates, or None when that cannot be known in full.

    A user's own class may lean on any file or service, so only the built-in ones are cached.
    """
    if not type(detector).__module__.startswith("cadlib."):
        return None
    try:
        settings = json.dumps(detector.candidate_settings(), sort_keys=True)
    except TypeError:
        return None
    code = _package_hash(), live_hash(type(detector))
    return joblib.hash((code, settings, getattr(detector, "model_", None)))


def image_key(image: Mammogram) -> str:
    """A digest of all that a detector may see of an image."""
    pixels = np.ascontiguousarray(image.pixels)
    about = (pixels.shape, pixels.dtype, image.pixel_size_mm, image.side, image.view, image.window)
    digest = hashlib.sha256(repr((about, image.quarter_turns)).encode())
    digest.update(pixels.data)
    return digest.hexdigest()


def cached_finder(detector: AnyDetector) -> Finder:
    """`detector.find_candidates`, with each image's result kept on disk where that is safe."""
    key = detector_key(detector)
    return partial(_cached, detector, cache_folder(), key) if key else detector.find_candidates


def _cached(detector: AnyDetector, folder: Path, key: str, image: Mammogram) -> Candidates:
    entry = folder / f"{key}-{image_key(image)}.pkl"
    try:
        found = pickle.loads(zlib.decompress(entry.read_bytes()))  # zlib's checksum shows damage
        with suppress(OSError):
            entry.touch()  # entries that are in use are the last to be dropped
    except OSError, zlib.error:
        found = detector.find_candidates(image)
        found = replace(found, table=found.table.drop(columns=["image", "patient"]))
        with suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
            entry.write_bytes(zlib.compress(pickle.dumps(found), level=0))
    return replace(found, table=found.table.assign(image=image.name, patient=image.patient))


def cache_folder() -> Path:
    """Where the candidates are kept."""
    return cache_dir() / "candidates"


def trim_cache() -> None:
    """Drop the least recently used entries beyond `CADLIB_CACHE_LIMIT` (such as 500M or 10G)."""
    limit = os.environ.get("CADLIB_CACHE_LIMIT", DEFAULT_LIMIT).upper().removesuffix("B")
    if not re.fullmatch(r"\d+(\.\d+)?[KMG]", limit):
        raise ValueError(f"CADLIB_CACHE_LIMIT must be a size such as 500M or 10G, got {limit!r}")
    room = float(limit[:-1]) * 1024 ** ("KMG".index(limit[-1]) + 1)
    with suppress(OSError):  # another run may be trimming too
        entries = {path: path.stat() for path in cache_folder().rglob("*.pkl")}
        for path in sorted(entries, key=lambda path: -entries[path].st_mtime):
            room -= entries[path].st_size
            if room < 0:
                path.unlink()


@cache
def library_versions() -> dict[str, str]:
    """The versions of the libraries that can change a result."""
    return {name: version(name) for name in LIBRARIES}


@cache
def _package_hash() -> str:
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    models = [(path.name, path.stat().st_mtime_ns) for path in sorted(MODELS.iterdir())]
    return joblib.hash((sources, models, library_versions()))
