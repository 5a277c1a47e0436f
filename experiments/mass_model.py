"""Train the shipped mass model on the DDSM mass cohort and CBIS-DDSM's training masses.

Makes: data/models/mass.npz
"""

from pathlib import Path

from cadlib.mass import MassDetector
from cadlib.paths import MODELS
from experiments.mass_rescan import examples


def run(data: Path, jobs: int | None = None) -> None:
    table = examples(data, jobs)
    detector = MassDetector().fit_table(table)
    detector.save(MODELS / "mass.npz")
    print(f"Films of {len(detector.women_)} women:", table.groupby("rescanned")["image"].nunique())
