"""How often the 95% intervals hold the true figure, in simulated studies.

python -m benchmarks.coverage [STUDIES]
"""

import sys

import numpy as np
import pandas as pd

from cadlib.evaluation import Report, compare

FIGURES = [0.5, "cpm", "ap", "auc_image", "auc_woman"]
# Women in a study, and how far lesions score above false positives.
SETTINGS = {"120 women": (120, 1.5), "50 women, nearly all found": (50, 2.3)}


def study(rng: np.random.Generator, women: int, skill: float) -> list[Report]:
    """Two equally good detectors on two views of each woman. Half of the women have a lesion.

    A woman's lesion is hard or easy in both views, and she has many or few false positives.
    """
    woman = np.arange(women).repeat(2)
    films = pd.DataFrame({"image": np.arange(2 * women), "patient": woman, "side": "left"})
    lesions = films[woman < women // 2].assign(lesion=0, x=0, y=0)
    ease, clutter = rng.normal(skill, 0.8, women)[lesions["patient"]], rng.gamma(2, 1, women)
    reports = []
    for _ in range(2):
        hits = lesions.assign(score=rng.normal(ease, 0.6), outcome="hit")
        false = films.loc[films.index.repeat(rng.poisson(clutter[woman]))]
        false = false.assign(score=rng.normal(size=len(false)), outcome="false", x=0, y=0)
        about = {"method": "simulated", "seed": 0}
        reports.append(Report(pd.concat([hits, false]), hits, films, about))
    return reports


def coverage(studies: int, women: int, skill: float, seed: int = 0) -> pd.DataFrame:
    """For each figure, the share of studies whose interval held the truth."""
    rng = np.random.default_rng(seed)
    true = study(rng, 100_000, skill)[0].values(FIGURES)
    alone, paired = [], []
    for _ in range(studies):
        a, b = study(rng, women, skill)
        table = a.figures([], FIGURES)
        alone.append((table["low"] <= true) & (true <= table["high"]))
        paired.append(compare(a, b, [], FIGURES)["p"] >= 0.05)
    columns = {"true value": true, "interval": np.mean(alone, 0), "paired": np.mean(paired, 0)}
    return pd.DataFrame(columns, FIGURES)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    for name, setting in SETTINGS.items():
        print(f"{name}, {count} studies\n{coverage(count, *setting).round(3)}\n", flush=True)
