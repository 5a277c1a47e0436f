"""The Bayes detector on films that chose none of its settings, each given simulated clusters.

python -m experiments.bayes_simulated FILE_OR_FOLDER
"""

import argparse

import numpy as np
import pandas as pd

import cadlib
from cadlib.datasets.simulate import insert_cluster

CONTRASTS = (0.05, 0.075, 0.1, 0.15, 0.2)
PLACES = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("films", help="films without calcifications")
    rows = []
    for number, film in enumerate(cadlib.load_dataset(parser.parse_args().films)):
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


if __name__ == "__main__":
    main()
