"""Rebuild GCD's two shipped models from the DDSM cohorts.

python -m experiments.gcd_models DDSM_FOLDER
"""

import argparse
from pathlib import Path

import cadlib
from cadlib.gcd import GCD
from cadlib.mammogram import KINDS
from cadlib.paths import MODELS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ddsm", type=Path, help="holds mass-cohort.csv, calcification-cohort.csv")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    for kind in KINDS:
        cases = cadlib.load_dataset(args.ddsm / f"{kind}-cohort.csv")
        detector = GCD(kind).fit(cases, "malignant", args.jobs)
        detector.save(MODELS / f"gcd-{kind}.npz")
        print(f"{kind}: {detector.model_['centres'].shape[1]} centres a class, from {cases}")


if __name__ == "__main__":
    main()
