"""The project's own detector of clustered microcalcifications. Taught in notebook 12."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from cadlib.batch.training import Cases, as_dataset
from cadlib.breast.preparation import prepare, refuse_coarse
from cadlib.calc import benign, clusters, location, spots
from cadlib.calc.features import describe_peaks
from cadlib.calc.glare import glare_weight
from cadlib.calc.teaching import fit_spot_model, spot_examples, spot_log_odds
from cadlib.detection import Candidates, Detection, Gate, Mark
from cadlib.detector import Detector
from cadlib.mammogram import InputError, Mammogram
from cadlib.model_file import read_model
from cadlib.parameters import check_count, check_range
from cadlib.steps import Steps

COARSEST_PIXEL_MM = 0.4
#: `fit` simulates about this many images in all, which takes a minute or two.
MOST_ROUNDS = 192
#: A model saved by version 0.1.0 lacks these parameters, and these values score as it did.
_RELEASED = {"vessel_weight": 1.0, "coarse_weight": 1.0, "merge_mm": 0.0}


@dataclass(eq=False, repr=False)
class CalcDetector(Detector):
    """Find bright peaks, classify them, and mark each cluster of microcalcifications.

    It learns from simulated spots, never from labels. `CalcDetector()` is untrained, and
    `cadlib.get_detector("calc")` has the shipped model. See docs/calc.md.

    Parameters
    ----------
    margin_mm : float
        The width of the breast's rim that is not searched.
    grey_bands : int
        Noise equalisation: how many bands of grey each get their own noise level.
    least_strength : float
        The contrast, in units of noise, that makes a peak a candidate.
    adapt : float
        How far a peak is judged against the image's own ordinary peaks, from 0 to 1.
    glare : float
        A peak with less than this share of a close neighbour's strength counts for less.
    fat_weight : float
        What a peak in fat or muscle counts for, against 1 in fibroglandular tissue.
    reach_mm : float
        How far peaks support each other. One this far from the cluster's centre counts for 0.4.
    most_spots : int
        How many of a cluster's peaks count towards its score.
    threshold : float
        A mark scores above this. At the default, that takes at least three peaks.
    max_marks : int or None
        The most marks on one image.
    vessel_weight : float
        What a peak on a calcified artery counts for; 1 for off.
    coarse_weight : float
        What a peak at a coarse or rod-like calcification counts for; 1 for off.
    merge_mm : float
        Peaks about this close are taken for one object, and count once; 0 for off.
    """

    margin_mm: float = 2.0
    grey_bands: int = 16
    least_strength: float = 2.2
    adapt: float = 0.5
    glare: float = 0.55
    fat_weight: float = 0.6
    reach_mm: float = 5.0
    most_spots: int = 20
    threshold: float = 0.48
    max_marks: int | None = None
    vessel_weight: float = 0.2
    coarse_weight: float = 0.4
    merge_mm: float = 0.8

    method: ClassVar[str] = "calc"
    kind = "calcification"
    learns_from_labels = False
    controls: ClassVar[dict[str, Any]] = {
        "margin_mm": (0.0, 6.0, 0.5),
        "grey_bands": (1, 32, 1),
        "least_strength": (1.6, 6.0, 0.2),
        "adapt": (0.0, 1.0, 0.1),
        "glare": (0.0, 1.0, 0.05),
        "fat_weight": (0.1, 1.0, 0.1),
        "reach_mm": (2.0, 10.0, 0.5),
        "most_spots": (1, 30, 1),
        "vessel_weight": (0.1, 1.0, 0.1),
        "coarse_weight": (0.1, 1.0, 0.1),
        "merge_mm": (0.0, 2.0, 0.2),
    }

    def fit(self, cases: Cases, pathology: str | None = None, jobs: int | None = None) -> Self:
        """Train on a data set, through `teach`. Its labels only say which images to leave out.

        Each image is used up to 24 times. Of more than `MOST_ROUNDS` images, an evenly spaced
        sample is used.

        Parameters
        ----------
        cases : Dataset or path
        pathology : str, optional
            Not used, since no lesion is a target.
        jobs : int, optional
            Not used. Training runs in one process.

        Returns
        -------
        self : CalcDetector
        """
        clear = [case for case in as_dataset(cases).cases if not _has_calcifications(case)]
        chosen = clear[:: max(1, math.ceil(len(clear) / MOST_ROUNDS))]
        return self.teach((case.load() for case in chosen), MOST_ROUNDS // max(len(chosen), 8))

    def teach(
        self,
        films: Iterable[Mammogram],
        rounds: int = 24,
        decoys: bool = True,
        scanners: bool = True,
        seed: int = 0,
    ) -> Self:
        """Learn what a microcalcification looks like, by adding simulated ones to real tissue.

        Parameters
        ----------
        films : iterable of Mammogram
            An image with labelled calcifications is left out, because they would be learnt as
            healthy tissue.
        rounds : int
            How many times each image is used.
        decoys : bool
            Also add look-alikes, such as scratches, arteries and dust.
        scanners : bool
            Data augmentation: vary the magnification, sharpness, noise and grey scale.
        seed : int
            Fixes every random choice.

        Returns
        -------
        self : CalcDetector
        """
        check_count("rounds", rounds, 1, 1000)
        rng, examples = np.random.default_rng(seed), []
        for film in films:
            if not _has_calcifications(film):
                refuse_coarse(film, COARSEST_PIXEL_MM, f"teaching on {film.name}")
                for _ in range(rounds):
                    examples.append(spot_examples(film, self.measure, rng, decoys, scanners))
        if not examples:
            raise InputError("teaching needs at least one image with no labelled calcification")
        self.model_ = fit_spot_model(pd.concat(examples), seed=seed)
        return self

    def measure(self, pixels: np.ndarray, mask: np.ndarray, steps: Steps) -> Steps:
        """Run the steps that need no model: candidate detection and feature extraction.

        Parameters
        ----------
        pixels : (rows, columns) array
            The image on the working grid of 0.2 mm pixels, from 0 to 1.
        mask : (rows, columns) array of bool
            The breast.
        steps : Steps
            Where the results are kept.

        Returns
        -------
        steps : Steps
            The same object, which now ends with "peaks" and "peak features".
        """
        self._check_parameters()
        area = steps.run("search area", spots.search_area, mask, self.margin_mm)
        grey = steps.run("surround", spots.blur, pixels, spots.SURROUND_MM)
        contrast = steps.run("spot contrast", spots.spot_contrast, pixels, grey)
        noise = steps.run("noise", spots.local_noise, contrast, grey, area, self.grey_bands)
        strength = steps.run("strength", np.divide, contrast, noise)
        peaks = steps.run("peaks", spots.find_peaks, strength, area, self.least_strength)
        steps.defer("peak features", describe_peaks, pixels, grey, noise, strength, area, peaks)
        return steps

    def propose(self, image: Mammogram, steps: Steps) -> Candidates:
        self._check_trained()
        refuse_coarse(image, COARSEST_PIXEL_MM, "method 'calc'")
        breast = steps.run("breast", prepare, image, spots.PIXEL_MM)
        pixels = steps.run("film", getattr, breast, "pixels")
        self.measure(pixels, breast.mask, steps)
        peaks, area = steps["peaks"], steps["search area"]
        log_odds = steps.run("log-odds", spot_log_odds, self.model_, steps["peak features"])
        baseline = self.adapt * clusters.film_baseline(log_odds, area)
        unshaded = steps.run("glare weight", glare_weight, steps["strength"], peaks, self.glare)
        evidence = steps.run("evidence", clusters.spot_evidence, log_odds, baseline, unshaded)
        steps.defer("spot evidence", spots.paint, pixels.shape, peaks, evidence)
        rank = steps.run("brightness rank", location.brightness_rank, breast, image.view)
        weight = steps.run("place weight", location.place_weight, rank, peaks, self.fat_weight)
        maps = steps["strength"], steps["surround"], steps["noise"], area
        shapes = self.vessel_weight, self.coarse_weight, self.merge_mm
        suspect = steps.run("benign weight", benign.benign_weight, maps, peaks, evidence, shapes)
        weight = steps.run("weight", np.multiply, weight, suspect)
        window = self.reach_mm, self.most_spots
        table = steps.run("clusters", clusters.find_clusters, peaks, evidence, weight, *window)
        table = table.assign(baseline=baseline, score=clusters.cluster_score(table["evidence"]))
        return Candidates(table, breast.frame, peaks[evidence >= clusters.CLEAR_EVIDENCE])

    def reasons(self, mark: Mark) -> dict[str, float]:
        """Explain a mark's score, by the evidence that its peaks gave.

        Parameters
        ----------
        mark : Mark

        Returns
        -------
        reasons : dict of str to float
            One entry for each of `clusters.SHARES`. Their sum is the mark's evidence.
        """
        return {name: mark.features[name] for name in clusters.SHARES}

    def gates(self, found: Detection, region: np.ndarray) -> list[Gate]:
        steps = found.steps
        searched = region & steps["search area"]
        share = searched.sum() / max(region.sum(), 1)
        strongest = float(steps["strength"][searched].max(initial=0))
        x, y = steps["peaks"].T
        best = float(steps["evidence"][region[y, x]].max(initial=0))
        least, clear = self.least_strength, clusters.CLEAR_EVIDENCE
        texts = (
            f"{share:.0%} of it lies in the breast, at least {self.margin_mm:g} mm from the edge.",
            f"Its brightest point stands {strongest:.1f} times the noise above its surround; "
            f"a peak needs {least:g}.",
            f"Its most spot-like peak gave evidence {best:.1f}; a clear spot gives {clear}.",
        )
        return [
            Gate("search area", bool(share > 0), float(share), 0, texts[0]),
            Gate("strength", strongest >= least, strongest, least, texts[1]),
            Gate("spot evidence", best >= clear, best, clear, texts[2]),
        ]

    @classmethod
    def load(cls, path: str | PathLike) -> Self:
        """Read what `save` wrote. A parameter that the file lacks is turned off."""
        return super().load(path).set_params(**_RELEASED | read_model(path)[0]["params"])

    def _check_trained(self) -> None:
        if not hasattr(self, "model_"):
            raise NotFittedError(
                "CalcDetector is not trained: call fit(cases) or teach(films), "
                'or take the shipped model from cadlib.get_detector("calc")'
            )

    def _check_parameters(self) -> None:
        check_range("margin_mm", self.margin_mm, 0, 10)
        check_count("grey_bands", self.grey_bands, 1, 64)
        check_range("least_strength", self.least_strength, 1, 100)
        check_range("reach_mm", self.reach_mm, 1, 20)
        check_count("most_spots", self.most_spots, 1, 100)
        for name in ("adapt", "glare", "fat_weight", "vessel_weight", "coarse_weight", "merge_mm"):
            check_range(name, getattr(self, name), *self.controls[name][:2])


def _has_calcifications(image: Any) -> bool:
    return any(lesion.is_target("calcification") for lesion in image.lesions)
