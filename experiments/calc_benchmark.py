"""The calcification detector's development images. None is from mini-MIAS, or used in training.

DDSM's overlays outline calcifications on some images of the CBIS-DDSM mass set, so those give real
clusters. Images whose overlays name none give real false positives, and tissue for simulated
clusters. Those JPEGs are coarse, so Mini-DDSM's images, at 0.1 mm or finer, carry fainter simulated
clusters. Half of INbreast gives real digital images.
"""

import tarfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

import cadlib
from cadlib.breast import quantise, resample
from cadlib.datasets.dataset import Case, Dataset
from cadlib.datasets.ddsm import parse_overlay
from cadlib.datasets.simulate import insert_cluster
from cadlib.evaluation.protocol import Protocol
from cadlib.mammogram import Lesion, Mammogram, circle_outline
from experiments.cohorts import SCANNER_MM

#: CBIS-DDSM trimmed its films, so an overlay lies a few millimetres off. Outlines grow by this.
SLACK_MM = 5
CLEAR_FILMS, SIMULATED_FILMS = 150, 50
_SIMULATED = Lesion("calcification")
Change = Callable[[Mammogram], Mammogram]


def development_sets(cbis: Path, overlays: Path) -> dict[str, Dataset]:
    """The sets "real" and "simulated", which share the films that have no cluster."""
    with tarfile.open(overlays) as archive:
        texts = {
            Path(member.name).stem: file.read().decode()
            for member in archive
            if (file := archive.extractfile(member))
        }
    real, others = [], []
    for case in cadlib.load_dataset(cbis).cases:
        if text := texts.get(f"{case.patient}_1.{case.side.upper()}_{case.view}"):
            if clusters := [x for x in parse_overlay(text) if x.is_target("calcification")]:
                real.append(_changed(case, partial(_outlined, clusters), clusters))
            else:
                others.append(case)
    one_a_woman = {case.patient: case for case in others[::2] + others[1::4]}
    chosen = [one_a_woman[woman] for woman in sorted(one_a_woman.keys() - _women(real))]
    chosen = [chosen[i] for i in np.random.default_rng(0).permutation(len(chosen))]
    clear = [_changed(case, partial(replace, lesions=()), []) for case in chosen[:CLEAR_FILMS]]
    simulated = [
        _changed(case, partial(with_clusters, seed=seed), [_SIMULATED])
        for seed, case in enumerate(chosen[CLEAR_FILMS:][:SIMULATED_FILMS])
    ]
    return {
        "real": Dataset(real + clear, "real"),
        "simulated": Dataset(simulated + clear, "simulated"),
    }


def fine_set(films: Dataset) -> Dataset:
    """Each film as it is, for false positives, and again with faint simulated clusters."""
    clear = [_changed(case, partial(replace, lesions=()), []) for case in films.cases]
    seeded = [
        _changed(case, partial(with_clusters, seed=seed, clusters=8, faintest=0.03), [_SIMULATED])
        for seed, case in enumerate(films.cases)
    ]
    return Dataset(clear + [replace(case, name=f"{case.name}+") for case in seeded], "fine")


def digital_set(inbreast: Path) -> Dataset:
    """INbreast's images with a calcified cancer or no cancer. Benign calcium counts as false."""
    cases = cadlib.load_dataset(inbreast / "cancers.csv")
    return cases.select(lambda case: Protocol("calcification").in_cohort(case.lesions))


def with_clusters(
    film: Mammogram, seed: int, clusters: int = 3, faintest: float = 0.04
) -> Mammogram:
    """Clusters from `insert_cluster`, which shares no code or setting with the teaching spots."""
    rng, film = np.random.default_rng(seed), replace(film, lesions=())
    for number in range(clusters):
        film = insert_cluster(
            film,
            diameter_mm=rng.uniform(4, 12),
            contrast=faintest * 4 ** rng.random(),
            count=round(4 * 4 ** rng.random()),
            spot_mm=rng.uniform(0.3, 0.6),
            seed=clusters * seed + number,
        )
    return film


def _outlined(clusters: list[Lesion], film: Mammogram) -> Mammogram:
    lesions = []
    for cluster in clusters:
        mm = SCANNER_MM[film.patient[0]]
        radii = np.ptp(np.asarray(cluster.outline), axis=0) * mm / 2 + SLACK_MM
        outline = circle_outline(*cluster.centre * mm, *radii) / film.mm_per_xy
        lesions.append(replace(cluster, outline=outline))
    return replace(film, lesions=tuple(lesions))


def _changed(case: Case, change: Change, labels: list[Lesion]) -> Case:
    lesions = tuple(replace(lesion, outline=None) for lesion in labels)
    return replace(case, read=lambda: change(case.load()), lesions=lesions)


def _women(cases: list[Case]) -> set[str]:
    return {case.patient for case in cases}


def _on_greys(change: Callable[[np.ndarray, float], np.ndarray], bits: int = 12) -> Change:
    """`change` takes greys from 0 to 1, and the pixel size in mm."""

    def apply(film: Mammogram) -> Mammogram:
        greys = (film.pixels / film.pixels.max()).astype(np.float32)
        return replace(film, pixels=quantise(change(greys, film.pixel_size_mm[0]), bits))

    return apply


def _blurred(greys: np.ndarray, pixel_mm: float, sigma_mm: float = 0.15) -> np.ndarray:
    return ndimage.gaussian_filter(greys, sigma_mm / pixel_mm)


def _noisy(greys: np.ndarray, pixel_mm: float) -> np.ndarray:
    """White noise that comes to 0.6% of the grey range on pixels of 0.2 mm."""
    return greys + 0.006 * 0.2 / pixel_mm * np.random.default_rng(0).standard_normal(greys.shape)


def _sharpened(greys: np.ndarray, pixel_mm: float) -> np.ndarray:
    return 0.8 * (greys + 1.5 * (greys - _blurred(greys, pixel_mm, 0.3)))


def _equalised(greys: np.ndarray, pixel_mm: float) -> np.ndarray:
    """As a digital unit presents a breast: the thin rim lifted, and detail strengthened."""
    broad = ndimage.uniform_filter(greys, round(8 / pixel_mm))
    return 0.7 * np.sqrt(greys) + 0.8 * (greys - broad)


def _resized(pixel_mm: float) -> Change:
    def apply(film: Mammogram) -> Mammogram:
        rows, columns = np.rint(np.multiply(film.pixels.shape, film.pixel_size_mm) / pixel_mm)
        zoom = np.divide((columns, rows), film.pixels.shape[::-1])
        lesions = [replace(x, outline=(x.outline + 0.5) * zoom - 0.5) for x in film.lesions]
        pixels = resample(film.pixels, (int(rows), int(columns)))
        return replace(film, pixels=pixels, pixel_size_mm=(pixel_mm,) * 2, lesions=tuple(lesions))

    return apply


#: Simulated changes of machine, for films with square pixels.
CHANGES: dict[str, Change] = {
    "none": lambda film: film,
    "gamma 0.5": _on_greys(lambda greys, _: greys**0.5),
    "gamma 2": _on_greys(lambda greys, _: greys**2),
    "6 bits": _on_greys(lambda greys, _: greys, bits=6),
    "noise": _on_greys(_noisy),
    "blur 0.15 mm": _on_greys(_blurred),
    "sharpened": _on_greys(_sharpened),
    "equalised": _on_greys(_equalised),
    **{f"pixels of {mm} mm": _resized(mm) for mm in (0.07, 0.15, 0.3, 0.4)},
}
