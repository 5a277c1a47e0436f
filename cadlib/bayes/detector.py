"""The Bayes detector: its parameters, its scores and its explanations. Notebooks 09 and 10."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from cadlib.bayes import pipeline
from cadlib.bayes.clusters import CLUSTER_RADIUS_MM, FEWEST_SPOTS
from cadlib.bayes.features import FEATURES, TAILS
from cadlib.bayes.healthy import PAPER_PIXELS
from cadlib.bayes.modelling_constant import K_RANGE
from cadlib.bayes.synthesis import MODELS
from cadlib.detection import Candidates, Detection, Gate, Mark
from cadlib.gcd.presets import Preset, PresetDetector
from cadlib.mammogram import Mammogram
from cadlib.parameters import check_choice, check_count, check_range
from cadlib.steps import Steps

#: The paper's own reading of each parameter whose default departs from it.
LITERAL: dict[str, Any] = {
    "k": 0.2,
    "healthy": "random",
    "model": "cluster",
    "contrast": "pixel",
    "peaks_only": False,
    "tail": "window",
    "even_grain": False,
    "trim": False,
    "search": "film",
}
_HEALTHY = ("breast", "gland", "random")
_CHOICES = {
    "model": MODELS,
    "contrast": ("mean", "pixel"),
    "tail": TAILS,
    "search": ("breast", "film"),
}
_SWITCHES = ("peaks_only", "even_grain", "trim", "otsu", "literal")
# A cluster of the fewest spots with this strength and tightness scores one half.
_EVEN_STRENGTH, _EVEN_TIGHTNESS = 0.85, 0.8


@dataclass(eq=False, repr=False)
class Bayes(PresetDetector):
    """Find clusters of microcalcifications by learning from spots planted in the image itself.

    Parameters
    ----------
    k : float or "auto"
        The modelling constant K. "auto" chooses it from the image.
    separation : float
        How far apart "auto" sets the classes; see `choose_k`. Larger gives fewer, brighter spots.
    healthy : {"breast", "gland", "random"} or list of (x0, y0, x1, y1)
        The source of healthy samples: the whole breast, its fibroglandular tissue, random squares,
        or boxes in the file's pixels.
    region_count, healthy_pixels : int
        The number of "random" squares, and their total area in pixels of 0.2 mm.
    model : {"spread", "cluster"}
        Synthetic spots lie all over the breast, or in one cluster.
    contrast : {"mean", "pixel"}
        K multiplies the tissue's mean grey level, or each pixel's own.
    peaks_only : bool
        Sample and classify only local maxima.
    tail : {"peak", "window"}
        The tail ratio's top is the peak itself, or the brightest pixel of its window.
    even_grain : bool
        Equalise the noise first, so that the grain is equally strong everywhere.
    trim : bool
        Drop gross outliers, such as dust, from the healthy samples.
    search : {"breast", "film"}
        Search the breast less its rim and any scanner lines, or the whole image.
    otsu : bool
        Drop whatever lies below Otsu's threshold.
    features : sequence of str
        The names of the features to use, from `features.FEATURES`.
    literal : bool
        Give each parameter that you have not set the paper's reading, from `LITERAL`.
    random_state : int
        Seeds the synthetic spots and the random squares.
    threshold, max_marks : float, int or None
        The operating point: a mark scores above the one, and an image has at most the other.

    References
    ----------
    I. Zyout, I. Abdel-Qader and C. Jacobs, "Bayesian Classifier with Simplified Learning Phase for
    Detecting Microcalcifications in Digital Mammograms", Int. J. Biomedical Imaging, 2009.
    """

    k: Preset = Preset("auto")
    separation: float = 3.75
    healthy: Preset = Preset("breast")
    region_count: int = 2
    healthy_pixels: int = PAPER_PIXELS
    model: Preset = Preset("spread")
    contrast: Preset = Preset("mean")
    peaks_only: Preset = Preset(True)
    tail: Preset = Preset("peak")
    even_grain: Preset = Preset(True)
    trim: Preset = Preset(True)
    search: Preset = Preset("breast")
    otsu: bool = True
    features: Sequence[str] = FEATURES
    literal: bool = False
    random_state: int = 0
    threshold: float = 0.5
    max_marks: int | None = None

    method = "bayes"
    kind = "calcification"
    scoring_params = ("threshold", "max_marks")
    controls: ClassVar[dict[str, Any]] = {
        "separation": (2.0, 7.0, 0.25),
        "k": ["auto", 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1.0],
        "healthy": list(_HEALTHY),
        "model": list(MODELS),
        "even_grain": [True, False],
        "otsu": [True, False],
    }

    @property
    def presets(self) -> dict[str, Any]:
        """`LITERAL` when `literal` is true, and otherwise nothing."""
        return LITERAL if self.literal else {}

    def propose(self, image: Mammogram, steps: Steps) -> Candidates:
        return pipeline.run(image, steps, self._settings())

    def score(self, table: pd.DataFrame) -> np.ndarray:
        evidence = table["evidence"].to_numpy(float)
        return evidence / (evidence + FEWEST_SPOTS * _EVEN_STRENGTH * _EVEN_TIGHTNESS)

    def reasons(self, mark: Mark) -> dict[str, float]:
        """Three parts that add up to the log-odds of the mark's score."""
        spots, strength, evidence = (mark.features[x] for x in ("spots", "strength", "evidence"))
        return {
            "number of spots": float(np.log(spots / FEWEST_SPOTS)),
            "strength of the spots": float(np.log(strength / _EVEN_STRENGTH)),
            "tightness": float(np.log(evidence / (spots * strength) / _EVEN_TIGHTNESS)),
        }

    def gates(self, found: Detection, region: np.ndarray) -> list[Gate]:
        use, steps, gates = self._settings(), found.steps, []
        for step, applies, place in [
            ("breast mask", use.search == "breast", "in the breast, off its rim and scanner lines"),
            ("unsaturated", True, "outside flat, saturated tissue"),
            ("otsu mask", use.otsu, "above Otsu's threshold"),
        ]:
            if applies:
                share = float(steps[step][region].mean()) if region.any() else 0.0
                text = f"{share:.0%} of it lies {place}; a quarter counts as enough."
                gates.append(Gate(step, share >= 0.25, share, 0.25, text))

        best = float(steps["log odds"][region].max(initial=pipeline.LOG_ODDS_FLOOR))
        text = f"At K = {steps['k']:.2f} its best pixel has log-odds {best:.1f}; spots exceed 0."
        gates.append(Gate("log odds", best > 0, best, 0, text))

        spots = steps["spots"][["x", "y"]].to_numpy()
        own = spots[region[tuple(np.rint(spots[:, ::-1]).astype(int).T)]]
        apart_mm = np.linalg.norm(own[:, None] - spots, axis=2) * pipeline.PIXEL_MM
        most = int((apart_mm <= CLUSTER_RADIUS_MM).sum(axis=1).max(initial=0))
        text = f"Its fullest 1 cm² holds {most} spots, and a cluster needs {FEWEST_SPOTS}."
        return [*gates, Gate("spot mask", most >= FEWEST_SPOTS, most, FEWEST_SPOTS, text)]

    def _read_as_first_release(self) -> None:
        for name in LITERAL:  # a value that equalled its default counted as not given
            if vars(self)[name] == getattr(Bayes, name).usual:
                del self.__dict__[name]

    def _settings(self) -> SimpleNamespace:
        """The parameters, checked."""
        use = self.get_params(deep=False) | {"healthy": _checked_healthy(self.healthy)}
        for name, choices in (_CHOICES | dict.fromkeys(_SWITCHES, (True, False))).items():
            check_choice(name, use[name], choices)
        if isinstance(self.k, str):
            check_choice("k, unless a number,", self.k, ("auto",))
        else:
            check_range("k", self.k, *K_RANGE)
        check_range("separation", self.separation, 0.5, 20)
        check_count("region_count", self.region_count, 1)
        check_count("healthy_pixels", self.healthy_pixels, pipeline.FEWEST_SAMPLES)
        check_count("random_state", self.random_state, 0)
        use["features"] = [self.features] if isinstance(self.features, str) else self.features
        for name in use["features"] or [None]:
            check_choice("each of features", name, FEATURES)
        return SimpleNamespace(**use)


def _checked_healthy(healthy: Any) -> str | tuple[float, ...]:
    """A name, or the boxes as one flat tuple, which `Steps` can compare by value."""
    if isinstance(healthy, str) and healthy in _HEALTHY:
        return healthy
    try:
        boxes = np.asarray(healthy, float)
    except TypeError, ValueError:
        boxes = np.empty(0)
    if boxes.shape[-1:] != (4,) or not np.isfinite(boxes).all():
        raise ValueError(
            f"healthy must be one of {', '.join(map(repr, _HEALTHY))} or a list of boxes "
            f"(x0, y0, x1, y1), got {healthy!r}"
        )
    return tuple(boxes.ravel().tolist())
