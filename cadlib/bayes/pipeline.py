"""The steps of the Bayes detector, in order. Taught in notebooks 08 and 09."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import expit

from cadlib.bayes import classifier, clusters, features, grain, healthy, search, synthesis
from cadlib.bayes.modelling_constant import choose_k
from cadlib.breast.pectoral import pectoral_muscle
from cadlib.breast.preparation import Breast, prepare, refuse_coarse
from cadlib.detection import Candidates
from cadlib.filters import local_maxima
from cadlib.mammogram import InputError, Mammogram
from cadlib.steps import Steps

PIXEL_MM = 0.2
COARSEST_MM = 0.25
FEWEST_SAMPLES = 10
LOG_ODDS_FLOOR = -20


def run(image: Mammogram, steps: Steps, use: SimpleNamespace) -> Candidates:
    """Find the clusters of one image.

    Parameters
    ----------
    image : Mammogram
    steps : Steps
        Receives the result of each step.
    use : SimpleNamespace
        The checked parameters of `Bayes`.

    Returns
    -------
    candidates : Candidates
        The clusters and their spots, on 0.2 mm pixels.
    """
    refuse_coarse(image, COARSEST_MM, "method 'bayes'")
    breast = steps.run("breast", prepare, image, PIXEL_MM, crop=use.search == "breast")
    film = steps.run("film", getattr, breast, "pixels")
    bright = steps.run("otsu mask", search.otsu_mask, film, breast.mask)
    detail = steps.run("fine detail", grain.fine_detail, film)
    grainy = steps.run("unsaturated", _unsaturated, film, detail, breast.mask)
    gain = steps.run("grain gain", grain.grain_gain, detail, breast.mask, grainy)
    inner = steps.run("breast mask", _clean_interior, breast.mask, grainy, detail, gain)
    tissue = steps.run("tissue", _tissue, inner, bright)
    if use.even_grain:
        film = steps.run("even grain", grain.even_grain, film, detail, gain)

    for name in features.FEATURES[1:]:
        steps.defer(name, features.feature_image, film, name, use.tail)
    limits = [grainy] + [inner] * (use.search == "breast") + [bright] * use.otsu
    asked = steps.run("classified pixels", _classified_pixels, film, use.peaks_only, *limits)
    vectors = steps.run("features", features.feature_vectors, film, asked, use.tail)

    sampling = (use.healthy, use.region_count, use.healthy_pixels, use.random_state)
    regions = steps.run("healthy regions", _healthy_regions, breast, tissue, *sampling)
    normal = steps.run("healthy samples", _healthy_samples, vectors, asked, regions, use.trim)

    # Were the gland's spots planted in fat too, mere darkness would pass for a sign of them.
    host = regions if use.healthy == "gland" else tissue
    model = steps.run("standard model", synthesis.standard_model, host, use.model, use.random_state)
    grey = float(film[::3, ::3][tissue[::3, ::3]].mean()) if use.contrast == "mean" else None
    if use.k == "auto":
        k = steps.run("k", choose_k, film, model, normal, use.separation, grey)
    else:
        k = steps.run("k", float, use.k)
    hybrid = steps.run("hybrid", synthesis.synthesise, film, model, k, grey)
    synthetic = steps.run("synthetic samples", _synthetic, hybrid, model, use.peaks_only, use.tail)

    columns = tuple(sorted({features.FEATURES.index(name) for name in use.features}))
    odds = steps.run("log odds", _log_odds_image, vectors, asked, synthetic, normal, columns)
    steps.defer("spot mask", np.greater, odds, 0)
    spots = steps.run("spots", clusters.find_spots, odds)
    table = steps.run("clusters", _clusters, spots)
    return Candidates(table, breast.frame, spots[["x", "y"]].to_numpy())


def _clean_interior(
    breast: np.ndarray, grainy: np.ndarray, detail: np.ndarray, gain: np.ndarray
) -> np.ndarray:
    # Judged against the local grain, or the strands of dense tissue would pass for lines.
    return search.interior(breast) & ~search.scanner_lines(detail * gain, breast & grainy)


def _unsaturated(film: np.ndarray, detail: np.ndarray, breast: np.ndarray) -> np.ndarray:
    grainy = search.grainy(film, detail, breast)
    _require_enough(grainy & search.interior(breast), "has any grain (it is flat or saturated)")
    return grainy


def _tissue(inner: np.ndarray, bright: np.ndarray) -> np.ndarray:
    _require_enough(tissue := inner & bright, "is free of edges and lines")
    return tissue


def _require_enough(tissue: np.ndarray, quality: str) -> None:
    if np.count_nonzero(tissue) * PIXEL_MM**2 < 200:
        raise InputError(f"too little to learn from: under 2 cm² of the breast {quality}")


def _classified_pixels(film: np.ndarray, peaks_only: bool, *limits: np.ndarray) -> np.ndarray:
    asked = local_maxima(film) if peaks_only else np.ones(film.shape, bool)
    return np.logical_and.reduce([asked, *limits])


def _healthy_regions(
    breast: Breast, tissue: np.ndarray, choice: str | tuple, count: int, pixels: int, seed: int
) -> np.ndarray:
    if choice == "breast":
        return tissue
    if choice == "gland":
        return healthy.glandular_tissue(breast.pixels, tissue & ~pectoral_muscle(breast))
    if choice == "random":
        return healthy.random_regions(tissue, count, pixels, seed)
    return healthy.marked_regions(choice, breast.frame)


def _healthy_samples(
    vectors: np.ndarray, asked: np.ndarray, regions: np.ndarray, trim: bool
) -> np.ndarray:
    samples = vectors[regions.ravel()[np.flatnonzero(asked)]]
    if len(samples) < FEWEST_SAMPLES:
        raise InputError(
            f"the healthy regions give {len(samples)} samples and {FEWEST_SAMPLES} are needed: "
            "they must be large, well inside the breast, and not saturated"
        )
    return healthy.without_outliers(samples) if trim else samples


def _synthetic(hybrid: np.ndarray, model: np.ndarray, peaks_only: bool, tail: str) -> np.ndarray:
    peaks = model & local_maxima(hybrid)
    # At a tiny K the spots may make too few peaks for a covariance.
    enough = peaks_only and np.count_nonzero(peaks) >= FEWEST_SAMPLES
    return features.feature_vectors(hybrid, peaks if enough else model, tail)


def _log_odds_image(
    vectors: np.ndarray, asked: np.ndarray, synthetic: np.ndarray, normal: np.ndarray, keep: tuple
) -> np.ndarray:
    classes = classifier.fit_classes(synthetic[:, keep], normal[:, keep])
    odds = np.full(asked.shape, LOG_ODDS_FLOOR, np.float32)
    odds[asked] = classifier.log_odds(vectors[:, keep], classes).clip(LOG_ODDS_FLOOR)
    return odds


def _clusters(spots: pd.DataFrame) -> pd.DataFrame:
    # A tempered probability: one speck of dust, however sure, is worth at most two doubtful spots.
    weights = expit(spots["log_odds"].to_numpy() / 4)
    return clusters.group_spots(spots[["x", "y"]].to_numpy(), weights, PIXEL_MM)
