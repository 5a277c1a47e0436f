"""Rewrite the tables of docs/results.md and the README, and draw docs/images/froc.png.

python -m experiments.results_page

It reads only data/results, so it needs no database. Each table stands between two comments that
name it; the prose round them is left alone.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache

import pandas as pd
from matplotlib.figure import Figure

from cadlib import viz
from cadlib.evaluation import Report, compare, stored_report
from cadlib.paths import RESULTS
from experiments.mass_split import cohort_parts

ROOT = RESULTS.parent.parent
PAGES = (ROOT / "README.md", ROOT / "docs" / "results.md")
Rows = Iterator[dict[str, str]]
report = cache(stored_report)

# Each cohort's detectors, as label: stored report. GCD comes first and the project's own next.
COHORTS = {
    "DDSM masses": {"gcd": "gcd-ddsm-mass", "mass": "mass-ddsm", "mass + CBIS": "mass-ddsm-cbis"},
    "mini-MIAS masses": {"gcd": "gcd-mias-mass", "mass": "mass-mias"},
    "mini-MIAS clusters": {
        "gcd": "gcd-mias-calcification",
        "calc": "calc-mias",
        "bayes": "bayes-mias",
        "bayes, literal": "bayes-mias-literal",
    },
    "DDSM calcifications": {"gcd": "gcd-ddsm-calcification"},
}
# Published figures and the project's aims, as (FPI, sensitivity).
ZHENG = {"DDSM masses": (1.21, 0.90), "DDSM calcifications": (1.19, 0.93)}
ZHENG_CANDIDATES = {"DDSM masses": (7.78, 0.92), "DDSM calcifications": (4.21, 0.94)}
AIMS = {
    "DDSM masses": (1.21, 0.90),
    "mini-MIAS masses": (1.21, 0.85),
    "mini-MIAS clusters": (0.6, 0.92),
}


def share(value: float, low: float, high: float) -> str:
    return f"{value:.1%} ({100 * low:.0f}–{100 * high:.0f})"


def found(result: Report, fpi: float) -> str:
    return share(result.sensitivity(fpi), *result.interval(fpi))


def point(fpi: float, sensitivity: float) -> str:
    return f"{sensitivity:.0%} at {round(fpi, 2):g}"


def every_result() -> Iterator[tuple[str, str, Report]]:
    for cohort, detectors in COHORTS.items():
        for label, name in detectors.items():
            yield cohort, label, report(name)


def headline() -> Rows:
    for cohort, label, result in every_result():
        row = {"Films": f"{cohort} ({len(result.lesions)})", "Detector": label}
        row |= {f"At {fpi} FPI": found(result, fpi) for fpi in (0.6, 1.21)}
        against = ""
        if label == "gcd" and cohort in ZHENG:
            against = f"Zheng: {point(*ZHENG[cohort])}"
        elif label.startswith(("mass", "calc")):
            fpi, aim = AIMS[cohort]
            verdict = "met" if result.sensitivity(fpi) >= aim else "missed"
            against = f"aim: {point(fpi, aim)}, {verdict}"
        yield row | {"Claim or aim": against}


def operating_points() -> Rows:
    for cohort, label, result in every_result():
        yield {
            "Films": cohort,
            "Detector": label,
            "All candidates": point(*result.curve.iloc[-1][["fpi", "sensitivity"]]),
            "Marks shown": point(*map(result.operating_point.get, ("fpi", "sensitivity"))),
            "Their overlap ratio": f"{result.operating_point['overlap_ratio']:.2f}",
        }


def gains() -> Rows:
    for cohort, ours, theirs in (
        ("DDSM masses", "mass", "gcd"),
        ("mini-MIAS masses", "mass", "gcd"),
        ("mini-MIAS clusters", "calc", "gcd"),
        ("mini-MIAS clusters", "calc", "bayes"),
    ):
        table = 100 * compare(*(report(COHORTS[cohort][x]) for x in (ours, theirs)))
        cells = {
            f"At {x.Index} FPI": f"{x.difference:+.0f} ({x.low:+.0f} to {x.high:+.0f})"
            for x in table.itertuples()
        }
        row = {"Films": cohort, "Gain": f"{ours} over {theirs}"}
        yield row | {name: cell.replace("-", "−") for name, cell in cells.items()}


def zheng() -> Rows:
    checks = pd.read_csv(RESULTS / "gcd-checks.csv").set_index(["cohort", "check"])
    for cohort, (fpi, claim) in ZHENG.items():
        name = COHORTS[cohort]["gcd"]
        everything, loose = (
            checks.loc[name.removeprefix("gcd-"), x] for x in ("all films", "any overlap")
        )
        most = report(name).curve["fpi"].max()
        yield {
            "Films": cohort,
            "Stage": "segmentation",
            "Claim": point(*ZHENG_CANDIDATES[cohort]),
            "Measured": f"{found(report(name), float('inf'))} at {most:.2f}",
            "If any overlap is a hit": point(loose.candidate_fpi, loose.candidates),
        }
        yield {
            "Films": cohort,
            "Stage": "classification",
            "Claim": point(fpi, claim),
            "Measured": f"{found(report(name), everything.fpi)} at {fpi}",
            "If any overlap is a hit": point(fpi, loose.sensitivity),
        }


def zyout() -> Rows:
    summary = json.loads((RESULTS / "bayes-summary.json").read_text(encoding="utf-8"))
    default, literal = summary["default"], summary["literal"]
    for setting, figures in {
        "defaults": default["headline"],
        "leave one woman out, choosing `separation`": default["leave_one_woman_out"]["separation"],
        "leave one woman out, among all settings": default["leave_one_woman_out"]["every_setting"],
        "literal, K = 0.2": literal["headline"],
        "literal, leave one woman out, choosing K": literal["leave_one_woman_out"]["k"],
    }.items():
        films = "{films_found} of {calcification_films}, {film_sensitivity:.1%}"
        yield {
            "Reading": setting,
            "Films found": films.format(**figures),
            "By chance": f"{figures['chance_sensitivity']:.0%}",
            "Block specificity": f"{figures['block_specificity']:.1%}",
            "Without air": f"{figures['block_specificity_without_air']:.1%}",
        }


def parts() -> Rows:
    split = {label: cohort_parts(report(name)) for label, name in COHORTS["DDSM masses"].items()}
    for films in split["gcd"]:
        results = {label: part[films] for label, part in split.items()}
        row = {"Part of the cohort": films, "Masses": str(len(results["gcd"].lesions))}
        yield row | {label: found(result, 1.21) for label, result in results.items()}


def by(column: str) -> Rows:
    for cohort, label, result in every_result():
        if len(groups := result.by(column, 1.21)):
            counts = {str(x.Index): f"{x.found} of {x.lesions}" for x in groups.itertuples()}
            order = sorted(counts, key=lambda name: (name == "dense", name))
            yield {"Films": cohort, "Detector": label} | {name: counts[name] for name in order}


TABLES: dict[str, Callable[[], Rows]] = {
    **{x.__name__: x for x in (headline, operating_points, gains, zheng, zyout, parts)},
    "subtlety": lambda: by("subtlety"),
    "density": lambda: by("density"),
}


@cache
def markdown(name: str) -> str:
    rows = list(TABLES[name]())
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def with_tables(text: str) -> str:
    return re.sub(
        r"<!-- table (\w+) -->.*?<!-- end -->",
        lambda old: f"<!-- table {old[1]} -->\n\n{markdown(old[1])}\n\n<!-- end -->",
        text,
        flags=re.DOTALL,
    )


def draw() -> Figure:
    figure = Figure(figsize=(12, 4.9), layout="constrained")
    for ax, (cohort, aim) in zip(figure.subplots(1, 3, sharey=True), AIMS.items(), strict=True):
        curves = {x: report(name) for x, name in COHORTS[cohort].items() if "literal" not in x}
        claims = {"our aim": aim}
        if cohort in ZHENG:
            claims = {"Zheng's claim, and our aim": aim}
        elif "clusters" in cohort:
            claims["Zheng's claim, on DDSM"] = ZHENG["DDSM calcifications"]
        viz.froc(curves, ax=ax, claims=claims, band=True, max_fpi=3)
        key = ax.get_legend()
        labels = [text.get_text() for text in key.get_texts()]
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "frameon": False}
        ax.legend(key.legend_handles, labels, ncols=2, **below)
        ax.set_title(f"{cohort} ({len(curves['gcd'].lesions)})")
        ax.label_outer()
    return figure


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8")), "utf-8", newline="\n")
    draw().savefig(ROOT / "docs" / "images" / "froc.png", dpi=100)
