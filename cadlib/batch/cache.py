"""The disk cache of each film's candidates, keyed by content, parameters and code."""

import hashlib
import json
import os
import pickle
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np

import cadlib
from cadlib.detection import Candidates
from cadlib.detector import Detector
from cadlib.mammogram import Mammogram
from cadlib.paths import cache_dir

DEFAULT_LIMIT = "2G"
LIBRARIES = ("numpy", "scipy", "scikit-image", "scikit-learn", "pandas", "pillow", "PyWavelets")


def candidate_settings(detector: Detector) -> dict:
    """The parameters that can change the candidates, as opposed to their scores."""
    later = {"threshold", "max_marks", *detector.training_params, *detector.scoring_params}
    return {name: value for name, value in detector.get_params().items() if name not in later}


def detector_key(detector: Detector) -> str | None:
    """What decides this detector's candidates, or None when that cannot be known in full.

    A user's own class may lean on any other code or data, so only the built-in ones are cached.
    """
    if not type(detector).__module__.startswith("cadlib."):
        return None
    try:
        settings = json.dumps(candidate_settings(detector), sort_keys=True)
    except TypeError:
        return None
    return joblib.hash((type(detector).__name__, settings, getattr(detector, "model_", None)))


def film_key(image: Mammogram) -> str:
    """A fingerprint of all that a detector may see of a film."""
    pixels = np.ascontiguousarray(image.pixels)
    about = (pixels.shape, pixels.dtype, image.pixel_size_mm, image.side, image.view, image.window)
    digest = hashlib.sha256(repr((about, image.quarter_turns)).encode())
    digest.update(pixels.data)
    return digest.hexdigest()


def cached_candidates(
    detector: Detector, image: Mammogram, keys: tuple[str | None, str], folder: Path
) -> Candidates:
    """`detector.find_candidates(image)`, from the cache when these `keys` have been seen before."""
    code = _code_key(type(detector).__module__) if keys[0] else None
    if code is None:
        return detector.find_candidates(image)

    def find_anonymously() -> Candidates:
        found = detector.find_candidates(image)
        return replace(found, table=found.table.drop(columns=["image", "patient"]))

    found = pickle.loads(_remembered(folder)((*keys, code), find_anonymously))
    return replace(found, table=found.table.assign(image=image.name, patient=image.patient))


def cache_folder() -> Path:
    return cache_dir() / "candidates"


def trim_cache() -> None:
    """Drop the least recently used entries beyond `CADLIB_CACHE_LIMIT` (such as 500M or 10G)."""
    limit = os.environ.get("CADLIB_CACHE_LIMIT", DEFAULT_LIMIT).upper().removesuffix("B")
    if not re.fullmatch(r"\d+(\.\d+)?[KMG]", limit):
        raise ValueError(f"CADLIB_CACHE_LIMIT must be a size such as 500M or 10G, got {limit!r}")
    joblib.Memory(cache_folder(), verbose=0).reduce_size(bytes_limit=limit)


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def _pickled(key: tuple, find: Callable[[], Candidates]) -> bytes:
    return pickle.dumps(find())  # joblib's own pickler is slow on a table of small arrays


@cache
def _remembered(folder: Path) -> Callable[..., bytes]:
    return joblib.Memory(folder, verbose=0).cache(_pickled, ignore=["find"])


def _code_key(module: str) -> str | None:
    sources, key = _sources(module)
    # After an edit there is no telling whether this process runs the old code or the new.
    edited = any(path.stat().st_mtime > cadlib._IMPORTED_AT for path in sources)
    return None if edited else key


@cache
def _sources(module: str) -> tuple[list[Path], str]:
    """The files of a cadlib module and of all that it imports from cadlib, and their hash."""
    root = Path(cadlib.__file__).parent.parent
    texts: dict[Path, str] = {}
    waiting = [module]
    while waiting:
        stem = root.joinpath(*waiting.pop().split("."))
        for path in (stem.with_suffix(".py"), stem / "__init__.py"):
            if path.is_file() and path not in texts:
                texts[path] = path.read_text(encoding="utf-8")
                imports = re.findall(r"^from (cadlib\S*) import (\([^)]*|.*)", texts[path], re.M)
                for home, names in imports:
                    waiting += [home, *(f"{home}.{name}" for name in re.findall(r"\w+", names))]
    return list(texts), joblib.hash((sorted(texts.values()), library_versions()))
