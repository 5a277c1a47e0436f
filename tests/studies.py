"""Simulated studies for the tests of scoring: truth and marks, with no pixels."""

import numpy as np
import pandas as pd

from cadlib import Lesion
from cadlib.evaluation import Protocol
from cadlib.evaluation.tally import tally
from cadlib.evaluation.truth import Truth

MASS = Lesion.box("mass", 10, 10, 30, 30, pathology="malignant")


def truth(name, patient, *lesions, side="left"):
    return Truth(name, patient, (100, 100), (1.0, 1.0), lesions, side)


def scored(images, marks, about=None, **protocol):
    """The report for a table of marks, or for a list of (image, x, y, score)."""
    if not isinstance(marks, pd.DataFrame):
        marks = pd.DataFrame(marks, columns=["image", "x", "y", "score"]).assign(radius_mm=1.0)
    about = {"method": "simulated", "seed": 0} | (about or {})
    folds = {image.patient: 0 for image in images}
    return tally(
        images, [marks.assign(marked=True, kind="")], {}, folds, about, Protocol(**protocol)
    )


def random_study(rng, women=12):
    """Women with one to four images, and marks whose scores are often tied."""
    images = [
        truth(
            f"{w}-{v}", f"w{w:02}", *[MASS] * (rng.random() < 0.4 or w + v == 0), side="lr"[v % 2]
        )
        for w in range(women)
        for v in range(rng.integers(1, 5))
    ]
    marks = [
        (image.name, *[rng.choice([20, 60, 80])] * 2, rng.integers(10) / 10)
        for image in images
        for _ in range(rng.integers(4))
    ]
    return images, marks


def found_in(hits, women, **options):
    """A report in which the first `hits` of these women's lesions are found."""
    images = [truth(f"{w}.png", f"w{w}", MASS) for w in range(women)]
    scores = np.linspace(0.5, 1, hits) + options.pop("shift", 0)
    return scored(images, [(f"{w}.png", 20, 20, scores[w]) for w in range(hits)], **options)
