"""Where the shipped files and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_state_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries data/ and notebooks/ inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

NOTEBOOKS = _ROOT / "notebooks"
SAMPLES = _ROOT / "data" / "samples"
MODELS = _ROOT / "data" / "models"
IDS = _ROOT / "data" / "ids"
RESULTS = _ROOT / "data" / "results"


def cache_dir() -> Path:
    """The folder for downloads and cached work: `CADLIB_CACHE_DIR`, or the user's cache folder."""
    return Path(os.environ.get("CADLIB_CACHE_DIR") or user_cache_path("cadlib")).expanduser()


def state_dir() -> Path:
    """The folder for what must outlive the cache: `CADLIB_STATE_DIR`, or the user's state folder.

    It holds the private salt of patient digests, and the record of the files that cadlib wrote.
    """
    return Path(os.environ.get("CADLIB_STATE_DIR") or user_state_path("cadlib")).expanduser()
