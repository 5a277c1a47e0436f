"""Run the Bayes detector on simulated clusters, in images that chose none of its settings."""

from pathlib import Path

import numpy as np
import pandas as pd

import cadlib
from cadlib.datasets.simulate import insert_cluster
from experiments import SAMPLES_WHEEL
from experiments.calc_model import full_size_samples

CONTRASTS = (0.05, 0.075, 0.1, 0.15, 0.2)
PLACES = 3


def run(data: Path) -> None:
    rows = []
    for number, film in enumerate(full_size_samples(data / SAMPLES_WHEEL)):
        for contrast in CONTRASTS:
            for place in range(PLACES):
                planted = insert_cluster(film, contrast=contrast, seed=number * PLACES + place)
                marks = cadlib.detect(planted, "bayes").marks
                offsets = (
                    np.reshape([(m.x, m.y) for m in marks], (-1, 2)) - planted.lesions[-1].centre
                )
                near = np.hypot(*(offsets * film.mm_per_xy).T) <= 5
                rows.append({"contrast": contrast, "marked": near.any(), "others": (~near).sum()})
    table = pd.DataFrame(rows).groupby("contrast")
    print(
        table.agg(clusters=("marked", "size"), marked=("marked", "sum"), others=("others", "mean"))
    )
