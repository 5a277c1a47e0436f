"""Rebuild the shipped mass model from the DDSM mass cohort and CBIS-DDSM's training masses.

python -m experiments.mass_model DDSM_FOLDER CBIS_FOLDER
"""

import argparse
from pathlib import Path

from cadlib.mass import MassDetector
from cadlib.paths import MODELS
from experiments.mass_rescan import examples


def arguments(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("ddsm", type=Path, help="holds mass-cohort.csv")
    parser.add_argument("cbis", type=Path, help="CBIS-DDSM's training masses, with DDSM case ids")
    parser.add_argument("--jobs", type=int)
    return parser.parse_args()


def main() -> None:
    args = arguments(__doc__)
    table = examples(args.ddsm, args.cbis, args.jobs)
    detector = MassDetector().fit_table(table)
    detector.save(MODELS / "mass.npz")
    print(f"Films of {len(detector.women_)} women:", table.groupby("rescanned")["image"].nunique())


if __name__ == "__main__":
    main()
