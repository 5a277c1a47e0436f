"""Run every experiment on the Bayes detector, for the tables of docs/bayes.md and notebook 10.

`--only experiments` or `--only froc` runs one half. `--only tables` prints the stored tables.

Makes: data/results/bayes-*
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from skimage.draw import polygon2mask

import cadlib
from cadlib.batch.candidates import each_film
from cadlib.bayes import LITERAL, Bayes
from cadlib.bayes.features import FEATURES
from cadlib.bayes.modelling_constant import (
    mean_difference,
    normalised_mean_difference,
    variance_ratio,
)
from cadlib.breast import prepare, resample
from cadlib.datasets.dataset import Case
from cadlib.detection import Detection
from cadlib.evaluation import blocks, stored_report
from cadlib.evaluation.truth import Truth
from cadlib.mammogram import Mammogram
from cadlib.parameters import check_choice
from cadlib.paths import RESULTS
from experiments import MIAS
from experiments.storing import store_report

EXPERIMENTS, FILMS = RESULTS / "bayes-experiments.csv.gz", RESULTS / "bayes-films.csv"
SUMMARY = RESULTS / "bayes-summary.json"
KS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1.0)
SEPARATIONS = (2.0, 2.5, 3.0, 3.25, 3.5, 3.75, 4.0, 4.5, 5.0, 6.0, 7.0)
BLOCK_SIDES = (8, 16, 32, 50, 64, 100)  # pixels, for Table 2, whose block size is lost
SYNTHETIC_PIXELS = 86
SEEDS = 10
# The order in which the departures are added to the literal reading.
LADDER = ("healthy", "model", "search", "peaks_only", "tail", "contrast", "even_grain", "trim", "k")


def trials(literal: bool) -> Iterator[tuple[str, object, dict]]:
    """(experiment, setting, parameters), ordered so that neighbours share most of their steps."""
    for k in KS:
        yield "k", k, {"k": k}
    for name in FEATURES:
        yield "feature left out", name, {"features": [x for x in FEATURES if x != name]}
    if literal:
        for seed in range(SEEDS):
            yield "seed", seed, {"random_state": seed}
            yield "regions", 1, {"random_state": seed, "region_count": 1}
            yield "regions", 2, {"random_state": seed}
            for ratio in (1, 3, 10, 50, 200) if seed < 3 else ():
                pixels = ratio * SYNTHETIC_PIXELS
                yield "sample ratio", ratio, {"random_state": seed, "healthy_pixels": pixels}
        yield "healthy", "gland", {"healthy": "gland"}
    else:
        for separation in SEPARATIONS:
            yield "separation", separation, {"separation": separation}
        for source in ("breast", "gland", "random"):
            yield "healthy", source, {"healthy": source}
        yield "healthy", "random, no grey level", {"healthy": "random", "features": FEATURES[1:]}
        for seed in range(SEEDS):
            yield "seed", seed, {"random_state": seed}
        for name, value in LITERAL.items():
            yield "departure undone", f"{name}={value!r}", {name: value}
        for rung, name in enumerate(("none", *LADDER)):
            yield "departure added", name, {x: LITERAL[x] for x in LADDER[rung:]}
    for otsu in (True, False):
        yield "otsu", "with" if otsu else "without", {"otsu": otsu}


def other_forms(film: Mammogram) -> Iterator[tuple[str, Mammogram]]:
    """The film as other scanners might have given it, each on the same 0.2 mm grid."""
    yield "squared greys, 16 bits", replace(film, pixels=film.pixels.astype(np.uint16) ** 2)
    yield "6 bits", replace(film, pixels=film.pixels // 4)
    for pixel_mm in (0.1, 0.25, 0.3, 0.4):
        side = round(len(film.pixels) * 0.2 / pixel_mm)
        pixels = resample(resample(film.pixels, (side, side)), film.pixels.shape)
        yield f"through {pixel_mm} mm pixels", replace(film, pixels=pixels)


class Scorer:
    """The block rule on one film, with what does not depend on the spots worked out once."""

    def __init__(self, film: Mammogram) -> None:
        self.truth, self.breast = Truth.of(film), prepare(film)
        self.healthy = {side: blocks.healthy_blocks(self.truth, side * 0.2) for side in BLOCK_SIDES}
        in_breast = self.breast.frame.to_file(np.argwhere(self.breast.mask)[:, ::-1])
        self.no_air = self.healthy[50] & (blocks.spots_per_block(self.truth, in_breast) >= 1250)
        self.circles = np.zeros(film.pixels.shape, bool)
        for lesion in film.lesions:
            if lesion.outline is not None:
                self.circles |= polygon2mask(film.pixels.shape, lesion.outline[:, ::-1])

    def counts(self, found: Detection, stricter: bool) -> dict[str, float]:
        spots, steps = found.spots, found.steps
        false = blocks.spots_per_block(self.truth, spots) >= blocks.SPOTS_IN_A_CLUSTER
        samples = steps["synthetic samples"], steps["healthy samples"]
        row = {"k": steps["k"], "spots": len(spots), "chance": self.chance(found)}
        row["found"] = int(blocks.is_found(self.truth, spots))
        for prefix, counted in (("", self.healthy[50]), ("breast_", self.no_air)):
            row |= {f"{prefix}blocks": counted.sum(), f"{prefix}false_blocks": false[counted].sum()}
        row["mean_difference"] = mean_difference(*samples)[FEATURES.index("high-pass")]
        row["variance_ratio"] = variance_ratio(*samples)[FEATURES.index("high-pass")]
        for side, counted in self.healthy.items() if stricter else ():
            touched = blocks.spots_per_block(self.truth, spots, side * 0.2)[counted] > 0
            row |= {f"blocks_{side}": touched.size, f"touched_{side}": touched.sum()}
        return row

    def chance(self, found: Detection) -> float:
        """How often as many spots, thrown at random on the classified pixels, find the film."""
        asked = np.flatnonzero(found.steps["classified pixels"])
        rows, columns = np.divmod(asked[:: len(asked) // 20000 + 1], found.frame.shape[1])
        places, count = found.frame.to_file(np.column_stack([columns, rows])), len(found.spots)
        if self.circles.any():
            return 1 - (1 - self.in_circles(places).mean()) ** count
        throws = np.random.default_rng(0).choice(places, (40, count))
        return np.mean([blocks.is_found(self.truth, spots) for spots in throws])

    def in_circles(self, places: np.ndarray) -> np.ndarray:
        return self.circles[*np.rint(places).astype(int).T[::-1]]

    def tissue_statistics(self) -> dict[str, float]:
        pixels, mask = self.breast.pixels, self.breast.mask
        everywhere = self.breast.frame.to_file(np.argwhere(np.ones_like(mask))[:, ::-1])
        lesion = self.in_circles(everywhere).reshape(mask.shape)
        nmd = normalised_mean_difference(pixels, lesion, mask) if lesion.any() else np.nan
        return {"nmd": nmd, "breast_mean": pixels[mask].mean(), "breast_std": pixels[mask].std()}


def run_film(case: Case) -> tuple[dict, list[dict]]:
    film = case.load()
    scorer, rows, found = Scorer(film), [], None
    who = {"image": film.name, "patient": film.patient, "density": film.density}
    for reading in ("default", "literal"):
        found = Bayes(literal=reading == "literal").detect(film, reuse=found)
        usual = found.steps["spot mask"]
        for experiment, setting, params in trials(reading == "literal"):
            found = Bayes(literal=reading == "literal", **params).detect(film, reuse=found)
            trial = {"reading": reading, "experiment": experiment, "setting": setting}
            counts = scorer.counts(found, stricter=experiment in ("k", "otsu"))
            if experiment == "seed":
                counts["same_pixels"] = np.count_nonzero(usual & found.steps["spot mask"])
                counts["either_pixels"] = np.count_nonzero(usual | found.steps["spot mask"])
            rows.append(trial | {"seed": found.detector.random_state} | who | counts)
    for setting, other in other_forms(film):
        trial = {"reading": "default", "experiment": "form", "setting": setting, "seed": 0}
        rows.append(trial | who | scorer.counts(Bayes().detect(other), stricter=False))
    return who | scorer.tissue_statistics(), rows


def scores(rows: pd.DataFrame) -> dict[str, float]:
    no_air = 1 - rows["breast_false_blocks"].sum() / rows["breast_blocks"].sum()
    more = {"block_specificity_without_air": no_air, "chance_sensitivity": rows["chance"].mean()}
    return blocks.pool(rows) | more | {"spots_per_film": rows["spots"].mean()}


def readable(rows: pd.DataFrame) -> pd.Series:
    pooled = scores(rows)
    return pd.Series(
        {
            "films found": f"{pooled['film_sensitivity']:.1%}",
            "by chance": f"{pooled['chance_sensitivity']:.1%}",
            "specificity": f"{pooled['block_specificity']:.1%}",
            "without air": f"{pooled['block_specificity_without_air']:.1%}",
            "spots a film": f"{pooled['spots_per_film']:.0f}",
        }
    )


def summary(rows: pd.DataFrame) -> dict:
    """The figures of one reading, default or literal."""
    usual = rows.query("experiment == 'otsu' and setting == 'with'")
    tried = rows.query("seed == 0 and experiment != 'form'")
    tried = tried.assign(setting=tried["experiment"] + " " + tried["setting"])
    choices = {name: tried[tried["experiment"] == name] for name in ("k", "separation")}
    seeds = rows.query("experiment == 'seed'")
    by_seed = pd.DataFrame([scores(one) for _, one in seeds.groupby("seed")])
    others = seeds.query("seed > 0")
    return {
        "headline": scores(usual),
        "leave_one_woman_out": {
            among: scores(blocks.leave_one_woman_out(some))
            for among, some in (choices | {"every_setting": tried}).items()
            if len(some)
        },
        "seeds": {
            "film_sensitivity": by_seed["film_sensitivity"].agg(["min", "max"]).tolist(),
            "block_specificity": by_seed["block_specificity"].agg(["min", "max"]).tolist(),
            "spot_overlap": others["same_pixels"].sum() / others["either_pixels"].sum(),
        },
        "one_spot_specificity_by_block_side": {
            side: 1 - usual[f"touched_{side}"].sum() / usual[f"blocks_{side}"].sum()
            for side in BLOCK_SIDES
        },
    }


def print_tables() -> None:
    table = pd.read_csv(EXPERIMENTS)
    for (reading, experiment), rows in table.groupby(["reading", "experiment"]):
        print(f"\n{reading}: {experiment}")
        print(rows.groupby("setting", sort=False).apply(readable).to_string())
    for reading, rows in table.groupby("reading"):
        print(f"\n{reading}: by tissue")
        by_k = rows.query("experiment == 'k' or (experiment == 'otsu' and setting == 'with')")
        by_k = by_k.replace({"setting": {"with": "usual"}})
        print(by_k.groupby(["density", "setting"]).apply(readable).to_string())
    print(SUMMARY.read_text())
    for name in ("bayes-mias", "bayes-mias-literal"):
        print(f"\n{name}\n{stored_report(name)}")


def run(data: Path, jobs: int | None = None, only: str | None = None) -> None:
    check_choice("only", only, ("experiments", "froc", "tables", None))
    cases = cadlib.load_dataset(data / MIAS)
    if only in (None, "experiments"):
        results = list(each_film(run_film, cases.select(blocks.qualifies), jobs))
        pd.DataFrame([film for film, _ in results]).to_csv(FILMS, index=False, float_format="%.4g")
        table = pd.DataFrame([row for _, rows in results for row in rows])
        packing = {"method": "gzip", "mtime": 0}
        table.to_csv(EXPERIMENTS, index=False, float_format="%.5g", compression=packing)
        readings = pd.read_csv(EXPERIMENTS).groupby("reading")
        text = json.dumps({reading: summary(rows) for reading, rows in readings}, indent=1)
        SUMMARY.write_text(text + "\n")
    if only in (None, "froc"):
        for name, literal in (("bayes-mias", False), ("bayes-mias-literal", True)):
            store_report(cadlib.evaluate(cases, "bayes", literal=literal, jobs=jobs), name)
    print_tables()
