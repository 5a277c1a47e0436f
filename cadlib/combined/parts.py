"""Running the three trained detectors on one image, and listing their candidates together."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.special import logit

from cadlib.calc import CalcDetector
from cadlib.cnn import CNNDetector
from cadlib.cnn.detector import HEAT_MAPS
from cadlib.combined.fusion import INPUTS
from cadlib.detection import Candidates
from cadlib.frame import Frame
from cadlib.mammogram import Mammogram, circle_outline
from cadlib.mass import MassDetector
from cadlib.paths import MODELS
from cadlib.steps import Steps

COARSE_WEIGHT = 0.2  # coarse calcium is benign, so it counts for less here than in `calc` alone
HEAT_WINDOW = 5  # a blob takes the highest heat in a square this many pixels (mm) wide
PLACE = ["x", "y", "radius_mm", "outline", "x_mm", "y_mm"]


class Parts(NamedTuple):
    """The trained detectors. Their candidates compete only after their scores have been joined."""

    mass: MassDetector
    cnn: CNNDetector
    calc: CalcDetector


class PartSteps(Steps):
    """One part's view of the steps: what it calls "breast" is kept as "mass/breast"."""

    def __init__(self, steps: Steps, part: str) -> None:
        self._whole, self._prefix = steps, f"{part}/"

    def run(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return self._whole.run(self._prefix + name, function, *args, **kwargs)

    def defer(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        self._whole.defer(self._prefix + name, function, *args, **kwargs)

    def __getitem__(self, name: str) -> Any:
        return self._whole[self._prefix + name]


def load_parts(folder: str | None = None) -> Parts:
    """Open the three detectors. Their files are read once, unless they change.

    Parameters
    ----------
    folder : str, optional
        It holds mass.npz, cnn.npz and cnn.onnx; by default, the shipped ones. `calc` learns from
        no labels, so it is always the shipped one.

    Returns
    -------
    parts : Parts
    """
    place = Path(folder or MODELS)
    return _loaded(place, models_changed_at(folder))


def models_changed_at(folder: str | None) -> tuple[int, ...]:
    """When each model file in the folder was last written."""
    return tuple(file.stat().st_mtime_ns for file in sorted(Path(folder or MODELS).glob("*.npz")))


def mass_candidates(parts: Parts, image: Mammogram, steps: Steps) -> Candidates:
    """The blobs of `mass`, each with its own log-odds and those of the network's two heat maps.

    Parameters
    ----------
    parts : Parts
    image : Mammogram
    steps : Steps
        It gains the steps "mass/…" and "cnn/…".

    Returns
    -------
    candidates : Candidates
    """
    blobs = parts.mass.propose(image, PartSteps(steps, "mass"))
    parts.cnn.read(steps["mass/breast"], PartSteps(steps, "cnn"))
    own = logit(parts.mass.score(blobs.table)) if len(blobs.table) else []
    where = (blobs.table[["y", "x"]].to_numpy(float).T + 0.5) / 2 - 0.5
    maps = (ndimage.maximum_filter(steps[f"cnn/{name}"], HEAT_WINDOW) for name in HEAT_MAPS)
    heights = [ndimage.map_coordinates(heat, where, float, 1, "nearest") for heat in maps]
    inputs = dict(zip(INPUTS["mass"], [own, *heights], strict=True))
    return Candidates(blobs.table[PLACE].assign(kind="mass", **inputs), blobs.frame)


def calcification_candidates(
    parts: Parts, image: Mammogram, steps: Steps, frame: Frame | None
) -> Candidates:
    """The clusters of `calc`, each with its log-odds.

    Parameters
    ----------
    parts : Parts
    image : Mammogram
    steps : Steps
        It gains the steps "calc/…".
    frame : Frame or None
        The grid on which to give the positions; by default, that of `calc`.

    Returns
    -------
    candidates : Candidates
    """
    clusters = parts.calc.propose(image, PartSteps(steps, "calc"))
    assert clusters.frame is not None and clusters.spots is not None
    own, frame, table = clusters.frame, frame or clusters.frame, clusters.table
    centres = table[["x", "y"]].to_numpy()
    radii = table["radius_mm"].to_numpy() / steps["calc/breast"].pixel_mm

    def moved(points: np.ndarray) -> np.ndarray:
        return frame.from_file(own.to_file(points))

    outlines = [moved(circle_outline(x, y, r, r)) for (x, y), r in zip(centres, radii, strict=True)]
    x, y = moved(centres).T
    columns = {"x": x, "y": y, "radius_mm": table["radius_mm"], "kind": "calcification"}
    columns |= {
        "outline": pd.Series(outlines, dtype=object),
        "calc log-odds": logit(table["score"]),
    }
    return Candidates(pd.DataFrame(columns), frame, moved(clusters.spots))


@lru_cache(maxsize=2)
def _loaded(folder: Path, changed_at: tuple[int, ...]) -> Parts:
    return Parts(
        MassDetector.load(folder / "mass.npz").set_params(duplicate_penalty=0, rivalry=0),
        CNNDetector.load(folder / "cnn.npz").set_params(network=str(folder / "cnn.onnx")),
        CalcDetector.load(MODELS / "calc.npz").set_params(coarse_weight=COARSE_WEIGHT),
    )
