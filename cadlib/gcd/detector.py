"""The steps of Gabor Cancer Detection, chained as in the paper's Fig. 1."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from cadlib.breast.pectoral import pectoral_muscle
from cadlib.breast.preparation import Breast, prepare, refuse_coarse
from cadlib.detection import Candidates, Detection, Gate, Mark
from cadlib.filters import eroded
from cadlib.gcd import specks
from cadlib.gcd.alarms import RULES, alarm_pixels, band_thresholds, vote
from cadlib.gcd.circular import filter_bands
from cadlib.gcd.diffusion import diffuse
from cadlib.gcd.ehd import EHD_COLUMNS, describe_segments, mirror_descriptors
from cadlib.gcd.enhance import grey_levels, match_histogram
from cadlib.gcd.gabor import ANGLES, GABOR_BANDS, RESPONSES, gabor_bank
from cadlib.gcd.gates import segmentation_gates
from cadlib.gcd.knn import ClusterKNN, neighbour_votes, neighbours_to_use
from cadlib.gcd.presets import Preset, PresetDetector
from cadlib.gcd.segments import label_segments, measure_segments, open_square
from cadlib.gcd.spectrum import BORDERS, Spectrum, grid_lines, reach, transform
from cadlib.gcd.training import select_training
from cadlib.mammogram import KINDS, InputError, Mammogram
from cadlib.parameters import check_choice, check_count, check_range
from cadlib.steps import Steps

#: The paper read to the letter, wherever the defaults depart from it. See docs/gcd.md.
LITERAL: dict[str, Any] = {
    "scale": "paper",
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
#: The defaults at the scale of a microcalcification, which `kind="calcification"` takes.
SPECK: dict[str, Any] = {
    "scale": "speck",
    "skip_muscle": False,
    "diffusion_mm": 0.0,
    "sigmas": None,
    "frame_mm": 20.0,
    "stride": 1,
    "rule": "noise",
    "share": 0.0007,
    "opening_mm": 0.0,
    "min_overlap": 0.0,
    "k": 15,
    "healthy_weight": 5.0,
}


@dataclass(eq=False, repr=False)
class GCD(PresetDetector):
    """Zheng's Gabor Cancer Detection. Taught in notebooks 03 to 07.

    `GCD()` is untrained, `cadlib.get_detector("gcd", kind)` has the shipped model, and
    `GCD(**LITERAL)` follows the paper to the letter.

    Parameters
    ----------
    kind : {"mass", "calcification"}
        The lesions that it learns to find.
    pixel_mm, region
        See `cadlib.breast.prepare`.
    skip_muscle : bool
        Leave the pectoral muscle of an MLO view out of the search.
    face_right : bool
        Describe every breast as if it faced right, so that left and right are alike.
    diffusion_mm, contrast, diffusion_steps : float, float, int
        The blur on flat tissue in mm (0 for none), the difference in grey levels that counts as
        an edge, and the number of AOS steps.
    dark_level, sigmas : int, float or None
        T_HM, and the Gaussian's half-width in standard deviations. None skips histogram matching.
    frame_mm : float or None
        The length over which the filters' cycles are counted; None for the cropped image.
    borders : {"mirror", "wrap"}
        What lies beyond the image's edge. A plain FFT wraps.
    stride : int
        The filtered images are smooth, so only every `stride`-th row and column is used.
    rule, share : {"area", "peaks", "noise"}, float
        Each band's threshold keeps this share of the breast, is a histogram peak that keeps less,
        or would keep this share of pure noise.
    votes_needed, opening_mm, min_pixels : int, float, int
        The votes of an alarm pixel, the side of the opening's square, and the smallest segment.
    response : str
        Which Gabor image the EHD compares; see `gabor.RESPONSES`.
    min_overlap, balance
        See `training.select_training`.
    n_clusters, m, k, weight_power
        See `knn.ClusterKNN`.
    healthy_weight : float
        How much more a healthy centre's vote counts. It changes no mark's rank, and puts the
        paper's T_P at a useful place on the FROC curve.
    threshold, max_marks : float, int or None
        The operating point: T_P, and the most marks on one image.
    random_state : int or None
        Seeds the draw of healthy samples and the start of fuzzy C-means.
    scale : {"paper", "speck"}
        "paper" runs the paper's steps, whose filters are sized for masses. "speck" adds the steps
        of `specks`, and takes the defaults in `SPECK`. It is the default for calcifications.

    References
    ----------
    Y. Zheng, "Breast Cancer Detection with Gabor Features from Digital Mammograms",
    Algorithms 3(1), 2010.
    """

    kind: str = "mass"
    pixel_mm: float = 0.2
    region: str = "robust"
    skip_muscle: Preset = Preset(True)
    face_right: bool = True
    diffusion_mm: Preset = Preset(0.4)
    contrast: float = 5.0
    diffusion_steps: int = 1
    dark_level: int = 32
    sigmas: Preset = Preset(3.0)
    frame_mm: Preset = Preset(170.0)
    borders: str = "mirror"
    stride: Preset = Preset(3)
    rule: Preset = Preset("area")
    share: Preset = Preset(0.1)
    votes_needed: int = 4
    opening_mm: Preset = Preset(3.6)
    min_pixels: int = 9
    response: str = "edge"
    min_overlap: Preset = Preset(0.1)
    balance: bool = True
    n_clusters: int = 40
    m: float = 1.2
    k: Preset = Preset(50)
    weight_power: float = 2.0
    healthy_weight: Preset = Preset(3.0)
    threshold: float = 0.45
    max_marks: int | None = 3
    random_state: int | None = 0
    scale: Preset = Preset("paper")

    method: ClassVar[str] = "gcd"
    training_params: ClassVar = (
        "scale",
        "min_overlap",
        "balance",
        "n_clusters",
        "m",
        "random_state",
    )
    scoring_params: ClassVar = ("k", "weight_power", "healthy_weight")

    @property
    def presets(self) -> dict[str, Any]:
        """`SPECK` at that scale, and otherwise nothing."""
        usual = "speck" if self.kind == "calcification" else "paper"
        return SPECK if vars(self).get("scale", usual) == "speck" else {}

    @property
    def controls(self) -> dict[str, Any]:  # type: ignore[override]
        """The explorer's controls at this scale."""
        return (_SPECK_CONTROLS if self.scale == "speck" else _PAPER_CONTROLS) | _SHARED_CONTROLS

    def propose(self, image: Mammogram, steps: Steps) -> Candidates:
        self._check_parameters()
        if speck := self.scale == "speck":
            refuse_coarse(image, specks.COARSEST_PIXEL_MM, "method 'gcd', unless scale='paper',")
        breast = steps.run("breast", prepare, image, self.pixel_mm, region=self.region)
        grid = tuple(max(1, n // self.stride) for n in breast.mask.shape)
        where = self.skip_muscle, image.view, grid, specks.RIM_MM * speck
        mask = steps.run("search area", search_area, breast, *where)
        clean = self._preprocess(breast, mask, steps)

        frame = clean.shape if self.frame_mm is None else (self.frame_mm / self.pixel_mm,) * 2
        limit = reach(GABOR_BANDS[-1])
        spectrum = steps.run("spectrum", transform, clean, frame, limit, self.borders)
        filtered = steps.run("filtered", filter_bands, spectrum, grid)
        thresholds = steps.run("thresholds", band_thresholds, filtered, mask, self.rule, self.share)
        votes = steps.run("votes", vote, filtered, thresholds, mask)
        alarms = steps.run("alarms", alarm_pixels, votes, self.votes_needed)
        grid_mm, opening, min_pixels = self._on_grid()
        opened = steps.run("opened", open_square, alarms, opening)
        joined = steps.run("clusters", specks.group_specks, opened, grid_mm) if speck else opened
        segments = steps.run("segments", label_segments, joined, min_pixels)
        places = steps.run("places", measure_segments, segments, grid_mm)

        steps.defer("gabor", _gabor_stack, spectrum, self.response, grid)
        described = steps.run("specks", np.multiply, segments, opened) if speck else segments
        ehd = steps.run("ehd", describe_segments, spectrum, described, self.response)
        if breast.frame.mirrored and not self.face_right:
            ehd = mirror_descriptors(ehd)
        columns = places | dict(zip(EHD_COLUMNS, ehd.T, strict=True))
        return Candidates(pd.DataFrame(columns), replace(breast.frame, shape=mask.shape))

    def candidate_settings(self) -> dict[str, Any]:
        return super().candidate_settings() | {"scale": self.scale}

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
        """Compute P_C of Eq. 8, the share of the vote that is for cancer.

        Parameters
        ----------
        ehd : (segments, 20) array

        Returns
        -------
        scores : (segments,) array
            From 0 to 1.
        """
        check_range("healthy_weight", self.healthy_weight, 0.01, 100)
        centres = self.model_["centres"]
        k = neighbours_to_use(self.k, self.n_clusters, centres.shape[1])
        healthy, cancerous = neighbour_votes(ehd, centres, k, self.weight_power).T
        return cancerous / (cancerous + self.healthy_weight * healthy)

    def _preprocess(self, breast: Breast, area: np.ndarray, steps: Steps) -> np.ndarray:
        image = steps.run("grey levels", grey_levels, breast.pixels, breast.mask)
        time = (self.diffusion_mm / self.pixel_mm) ** 2 / 2
        image = steps.run("diffused", diffuse, image, time, self.contrast, self.diffusion_steps)
        if self.sigmas is not None:
            image = steps.run("enhanced", match_histogram, image, self.dark_level, self.sigmas)
        if self.scale == "speck":
            image = steps.run("local contrast", specks.local_contrast, image, area, self.pixel_mm)
        return image

    def _read_as_first_release(self) -> None:
        self.scale = "paper"
        self.trained_with_ = self._training_settings()

    def _on_grid(self) -> tuple[float, int, int]:
        """The grid's spacing in mm, then the opening and the least area in its cells."""
        grid_mm = self.pixel_mm * self.stride
        opening = max(1, round(self.opening_mm / grid_mm))
        return grid_mm, opening, -(-self.min_pixels // self.stride**2)

    def _check_parameters(self) -> None:
        choices = {"kind": KINDS, "borders": BORDERS, "rule": RULES, "response": RESPONSES}
        choices["scale"] = ("paper", "speck")
        switches = dict.fromkeys(("skip_muscle", "face_right"), (True, False))
        for name, allowed in (choices | switches).items():
            check_choice(name, getattr(self, name), allowed)
        for name, (low, high) in _RANGES.items():
            if getattr(self, name) is not None or name not in ("sigmas", "frame_mm"):
                check_range(name, getattr(self, name), low, high)
        for name, least in _COUNTS.items():
            check_count(name, getattr(self, name), least)
        if self.scale == "speck":
            check_choice("stride, at this scale,", self.stride, (1,))


_PAPER_CONTROLS = {
    "skip_muscle": [True, False],
    "diffusion_mm": (0.0, 2.0, 0.2),
    "dark_level": (0, 128, 8),
    "frame_mm": (100.0, 340.0, 10.0),
    "borders": list(BORDERS),
    "rule": ["area", "peaks"],
    "share": (0.01, 0.25, 0.01),
    "opening_mm": (0.0, 6.0, 0.6),
}
_SPECK_CONTROLS = {"frame_mm": (12.0, 40.0, 4.0), "share": (0.0001, 0.002, 0.0001)}
_SHARED_CONTROLS = {"votes_needed": (1, 6, 1), "k": (1, 80, 1), "weight_power": (0.0, 8.0, 0.5)}
_COUNTS = {"diffusion_steps": 1, "dark_level": 0, "stride": 1, "min_pixels": 1}
_RANGES = {
    "pixel_mm": (0.05, 2),
    "diffusion_mm": (0, 5),
    "contrast": (0.01, 1000),
    "dark_level": (0, 254),
    "sigmas": (0.1, 6),
    "frame_mm": (10, 1000),
    "share": (1e-6, 0.5),
    "votes_needed": (1, 6),
    "opening_mm": (0, 50),
    "stride": (1, 10),
}


def search_area(
    breast: Breast, skip_muscle: bool, view: str, grid: tuple[int, ...], rim_mm: float = 0
) -> np.ndarray:
    """Find where alarms may be raised.

    Parameters
    ----------
    breast : Breast
    skip_muscle : bool
        Leave out the pectoral muscle, which would use up the whole share of alarm pixels.
    view : str
        See `cadlib.breast.pectoral_muscle`.
    grid : (int, int)
        The shape of the filtered images.
    rim_mm : float
        The width of the breast's rim to leave out.

    Returns
    -------
    area : array of bool, of shape `grid`
    """
    rows, columns = grid_lines(breast.mask.shape, grid)
    area = breast.mask & ~pectoral_muscle(breast, view) if skip_muscle else breast.mask
    if rim_mm:
        area = eroded(area, specks.odd_pixels(2 * rim_mm, breast.pixel_mm))
    if not (area := area[rows].take(columns, axis=1)).any():
        raise InputError("no breast is left to search: lower pixel_mm or stride")
    return area


def _gabor_stack(spectrum: Spectrum, response: str, grid: tuple[int, ...]) -> np.ndarray:
    """All 20 Gabor images, band by band, for display."""
    return np.concatenate(gabor_bank(spectrum.on_grid(grid), response))
