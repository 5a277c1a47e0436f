"""Train GCD's shipped models: two on the DDSM cohorts, and one on simulated clusters.

The model at a speck's scale learns from clusters that are added to the three Mini-DDSM cases.

Makes: data/models/gcd-mass.npz, data/models/gcd-calcification.npz,
data/models/gcd-calcification-paper.npz
"""

from dataclasses import replace
from pathlib import Path

import cadlib
from cadlib.datasets.dataset import Dataset
from cadlib.gcd import GCD
from cadlib.paths import MODELS
from experiments import CALCIFICATION_COHORT, MASS_COHORT, MINI_DDSM
from experiments.calc_benchmark import with_clusters

ROUNDS = 4


def simulated_clusters(images: Dataset, rounds: int = ROUNDS) -> Dataset:
    """Each image that has no labelled calcification, `rounds` times with three new clusters."""
    clear = [x for x in images if not any(y.is_target("calcification") for y in x.lesions)]
    return Dataset.of(
        replace(with_clusters(image, seed), name=f"{image.name} {seed}")
        for seed, image in enumerate(clear * rounds)
    )


def run(data: Path, jobs: int | None = None) -> None:
    for name, detector, cohort in [
        ("mass", GCD(), MASS_COHORT),
        ("calcification-paper", GCD("calcification", scale="paper"), CALCIFICATION_COHORT),
    ]:
        detector.fit(data / cohort, "malignant", jobs).save(MODELS / f"gcd-{name}.npz")
    cases = simulated_clusters(cadlib.load_dataset(data / MINI_DDSM))
    GCD("calcification").fit(cases, jobs=jobs).save(MODELS / "gcd-calcification.npz")
