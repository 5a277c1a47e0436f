"""The steps of Gabor Cancer Detection, chained as in the paper's Fig. 1."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from cadlib.breast import Breast, pectoral_muscle, prepare
from cadlib.detection import Candidates, Detection, Gate, Mark
from cadlib.detector import Detector
from cadlib.gcd.alarms import RULES, alarm_pixels, band_thresholds, vote
from cadlib.gcd.circular import filter_bands
from cadlib.gcd.diffusion import diffuse
from cadlib.gcd.ehd import EHD_COLUMNS, describe_segments, mirror_descriptors
from cadlib.gcd.enhance import grey_levels, match_histogram
from cadlib.gcd.gabor import ANGLES, GABOR_BANDS, RESPONSES, gabor_bank
from cadlib.gcd.gates import segmentation_gates
from cadlib.gcd.knn import ClusterKNN, neighbour_votes, neighbours_to_use
from cadlib.gcd.segments import label_segments, measure_segments, open_square
from cadlib.gcd.spectrum import BORDERS, Spectrum, grid_lines, reach, transform
from cadlib.gcd.training import select_training
from cadlib.mammogram import KINDS, InputError, Mammogram
from cadlib.parameters import check_choice, check_count, check_range
from cadlib.steps import Steps

#: The paper read to the letter, wherever the defaults depart from it. See docs/gcd.md.
LITERAL: dict[str, Any] = {
    "region": "zheng",
    "skip_muscle": False,
    "face_right": False,
    "frame_mm": None,
    "borders": "wrap",
    "rule": "peaks",
    "opening_mm": 0.6,  # no size is given, but a larger one would leave the 9-pixel rule no work
    "response": "signed",
    "stride": 1,
    "min_overlap": 0.75,
    "balance": False,
    "m": 2.0,
    "weight_power": 0,
    "healthy_weight": 1,
}


@dataclass(eq=False, repr=False)
class GCD(Detector):
    """Zheng's Gabor Cancer Detection. Taught in notebooks 03 to 07.

    `GCD()` is untrained; `cadlib.get_detector("gcd", kind)` has the shipped model, and
    `GCD(**LITERAL)` is the paper to the letter.

    Parameters
    ----------
    kind : "mass" or "calcification". Both take the same steps, and differ in what they learn.
    pixel_mm, region : see `cadlib.breast.prepare`.
    skip_muscle : leave the pectoral muscle of an MLO view out of the search.
    face_right : describe every breast as if it faced right, so that left and right are alike.
    diffusion_mm, contrast, diffusion_steps : the blur on flat tissue (0 for none), the difference
        in grey levels that counts as an edge, and the number of AOS steps.
    dark_level, sigmas : T_HM, and the Gaussian's half-width in deviations (None: do not match).
    frame_mm : the length over which the filters' cycles are counted; None for the cropped image.
    borders : "mirror", or "wrap" as a plain FFT does.
    stride : the filtered images are smooth, so only every `stride`-th row and column is used.
    rule, share : each band's threshold keeps this `share` of the breast ("area"), or is a
        histogram peak that keeps less ("peaks").
    votes_needed, opening_mm, min_pixels : what makes an alarm pixel, and a segment.
    response : which Gabor image the EHD compares; see `gabor.RESPONSES`.
    min_overlap, balance : see `training.select_training`.
    n_clusters, m, k, weight_power : see `knn.ClusterKNN`.
    healthy_weight : how much more a healthy centre's vote counts. It changes no mark's rank; it
        puts the paper's T_P at a useful place on the FROC curve.
    threshold, max_marks : T_P, and the most marks on one film.
    """

    kind: str = "mass"
    pixel_mm: float = 0.2
    region: str = "robust"
    skip_muscle: bool = True
    face_right: bool = True
    diffusion_mm: float = 0.4
    contrast: float = 5.0
    diffusion_steps: int = 1
    dark_level: int = 32
    sigmas: float | None = 3.0
    frame_mm: float | None = 170.0
    borders: str = "mirror"
    stride: int = 3
    rule: str = "area"
    share: float = 0.1
    votes_needed: int = 4
    opening_mm: float = 3.6
    min_pixels: int = 9
    response: str = "edge"
    min_overlap: float = 0.1
    balance: bool = True
    n_clusters: int = 40
    m: float = 1.2
    k: int = 50
    weight_power: float = 2.0
    healthy_weight: float = 3.0
    threshold: float = 0.45
    max_marks: int | None = 3
    random_state: int | None = 0

    method: ClassVar[str] = "gcd"
    training_params: ClassVar = ("min_overlap", "balance", "n_clusters", "m", "random_state")
    scoring_params: ClassVar = ("k", "weight_power", "healthy_weight")
    controls: ClassVar[dict[str, Any]] = {
        "skip_muscle": [True, False],
        "diffusion_mm": (0.0, 2.0, 0.2),
        "dark_level": (0, 128, 8),
        "frame_mm": (100.0, 340.0, 10.0),
        "borders": list(BORDERS),
        "rule": list(RULES),
        "share": (0.01, 0.25, 0.01),
        "votes_needed": (1, 6, 1),
        "opening_mm": (0.0, 6.0, 0.6),
        "k": (1, 80, 1),
        "weight_power": (0.0, 8.0, 0.5),
    }

    def propose(self, image: Mammogram, steps: Steps) -> Candidates:
        self._check_parameters()
        breast = steps.run("breast", prepare, image, self.pixel_mm, region=self.region)
        grid = tuple(max(1, n // self.stride) for n in breast.mask.shape)
        mask = steps.run("search area", search_area, breast, self.skip_muscle, image.view, grid)
        grey = steps.run("grey levels", grey_levels, breast.pixels, breast.mask)
        time = (self.diffusion_mm / self.pixel_mm) ** 2 / 2
        clean = steps.run("diffused", diffuse, grey, time, self.contrast, self.diffusion_steps)
        if self.sigmas is not None:
            clean = steps.run("enhanced", match_histogram, clean, self.dark_level, self.sigmas)

        frame = grey.shape if self.frame_mm is None else (self.frame_mm / self.pixel_mm,) * 2
        limit = reach(GABOR_BANDS[-1])
        spectrum = steps.run("spectrum", transform, clean, frame, limit, self.borders)
        filtered = steps.run("filtered", filter_bands, spectrum, grid)
        thresholds = steps.run("thresholds", band_thresholds, filtered, mask, self.rule, self.share)
        votes = steps.run("votes", vote, filtered, thresholds, mask)
        alarms = steps.run("alarms", alarm_pixels, votes, self.votes_needed)
        grid_mm, opening, min_pixels = self._on_grid()
        opened = steps.run("opened", open_square, alarms, opening)
        segments = steps.run("segments", label_segments, opened, min_pixels)
        places = steps.run("places", measure_segments, segments, grid_mm)

        steps.defer("gabor", _gabor_stack, spectrum, self.response, grid)
        ehd = steps.run("ehd", describe_segments, spectrum, segments, self.response)
        if breast.frame.mirrored and not self.face_right:
            ehd = mirror_descriptors(ehd)
        columns = places | dict(zip(EHD_COLUMNS, ehd.T, strict=True))
        return Candidates(pd.DataFrame(columns), replace(breast.frame, shape=mask.shape))

    def learn(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        chosen = select_training(table, self.min_overlap, self.balance, self.random_state)
        knn = ClusterKNN(self.n_clusters, m=self.m, random_state=self.random_state)
        return {"centres": knn.fit(chosen[EHD_COLUMNS], chosen["target"]).centres_}

    def score(self, table: pd.DataFrame) -> np.ndarray:
        return self.cancer_share(table[EHD_COLUMNS].to_numpy(float))

    def reasons(self, mark: Mark) -> dict[str, float]:
        """Each band's part in P_C: the fall when the centres lend theirs in its place."""
        ehd = np.array([mark.features[name] for name in EHD_COLUMNS])
        centres, band = np.concatenate(self.model_["centres"]), np.arange(len(ehd)) // len(ANGLES)
        return {
            f"edge directions in band {b + 1}": mark.score
            - float(self.cancer_share(np.where(band == b, centres, ehd)).mean())
            for b in range(len(GABOR_BANDS))
        }

    def gates(self, found: Detection, region: np.ndarray) -> list[Gate]:
        grid_mm, *sizes = self._on_grid()
        return segmentation_gates(found.steps, region, grid_mm, self.votes_needed, *sizes)

    def cancer_share(self, ehd: np.ndarray) -> np.ndarray:
        """P_C of Eq. 8, for each row of 20 EHD values."""
        check_range("healthy_weight", self.healthy_weight, 0.01, 100)
        centres = self.model_["centres"]
        k = neighbours_to_use(self.k, self.n_clusters, centres.shape[1])
        healthy, cancerous = neighbour_votes(ehd, centres, k, self.weight_power).T
        return cancerous / (cancerous + self.healthy_weight * healthy)

    def _on_grid(self) -> tuple[float, int, int]:
        """The grid's spacing in mm, then the opening and the least area in its cells."""
        grid_mm = self.pixel_mm * self.stride
        opening = max(1, round(self.opening_mm / grid_mm))
        return grid_mm, opening, -(-self.min_pixels // self.stride**2)

    def _check_parameters(self) -> None:
        choices = {"kind": KINDS, "borders": BORDERS, "rule": RULES, "response": RESPONSES}
        switches = dict.fromkeys(("skip_muscle", "face_right"), (True, False))
        for name, allowed in (choices | switches).items():
            check_choice(name, getattr(self, name), allowed)
        for name, (low, high) in _RANGES.items():
            if getattr(self, name) is not None or name not in ("sigmas", "frame_mm"):
                check_range(name, getattr(self, name), low, high)
        for name, least in _COUNTS.items():
            check_count(name, getattr(self, name), least)


_COUNTS = {"diffusion_steps": 1, "dark_level": 0, "stride": 1, "min_pixels": 1}
_RANGES = {
    "pixel_mm": (0.05, 2),
    "diffusion_mm": (0, 5),
    "contrast": (0.01, 1000),
    "dark_level": (0, 254),
    "sigmas": (0.1, 6),
    "frame_mm": (40, 1000),
    "share": (0.001, 0.5),
    "votes_needed": (1, 6),
    "opening_mm": (0, 50),
    "stride": (1, 10),
}


def search_area(breast: Breast, skip_muscle: bool, view: str, grid: tuple[int, ...]) -> np.ndarray:
    """Where alarms may be raised. Bright muscle would use up the whole share of alarm pixels."""
    rows, columns = grid_lines(breast.mask.shape, grid)
    area = breast.mask & ~pectoral_muscle(breast, view) if skip_muscle else breast.mask
    if not (area := area[rows].take(columns, axis=1)).any():
        raise InputError("no breast is left to search: lower pixel_mm or stride")
    return area


def _gabor_stack(spectrum: Spectrum, response: str, grid: tuple[int, ...]) -> np.ndarray:
    """All 20 Gabor images, band by band, for display."""
    return np.concatenate(gabor_bank(spectrum.on_grid(grid), response))
