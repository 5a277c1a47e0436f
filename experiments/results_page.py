"""Rewrite the tables of docs/results.md and the README, and draw docs/images/froc.png.

Makes: README.md, docs/results.md, docs/images/froc.png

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

# Each cohort's detectors, as label: stored report.
COHORTS = {
    "DDSM masses": {
        "gcd": "gcd-ddsm-mass",
        "mass": "mass-ddsm-cbis",
        "cnn": "cnn-ddsm",
        "combined": "combined-ddsm",
    },
    "mini-MIAS masses": {
        "gcd": "gcd-mias-mass",
        "mass": "mass-mias",
        "cnn": "cnn-mias",
        "combined": "combined-mias",
    },
    "mini-MIAS clusters": {
        "gcd": "gcd-mias-calcification",
        "bayes": "bayes-mias",
        "bayes, literal": "bayes-mias-literal",
        "calc": "calc-mias",
        "combined": "combined-mias-calcification",
    },
    "DDSM calcifications": {"gcd": "gcd-ddsm-calcification"},
}
# Published figures, as (FPI, sensitivity).
ZHENG = {"DDSM masses": (1.21, 0.90), "DDSM calcifications": (1.19, 0.93)}
ZHENG_CANDIDATES = {"DDSM masses": (7.78, 0.92), "DDSM calcifications": (4.21, 0.94)}


def share(value: float, low: float, high: float) -> str:
    return f"{value:.1%} ({100 * low:.0f}–{100 * high:.0f})"


def found(result: Report, fpi: float) -> str:
    return share(result.sensitivity(fpi), *result.interval(fpi))


def gain(value: float, low: float, high: float) -> str:
    return f"{100 * value:+.0f} ({100 * low:+.0f} to {100 * high:+.0f})".replace("-", "−")


def held_out(result: Report) -> Report:
    return cohort_parts(result)["held-out women"]


def point(fpi: float, sensitivity: float) -> str:
    return f"{sensitivity:.0%} at {round(fpi, 2):g}"


def every_result() -> Iterator[tuple[str, str, Report]]:
    for cohort, detectors in COHORTS.items():
        for label, name in detectors.items():
            yield cohort, label, report(name)


def headline() -> Rows:
    for cohort, label, result in every_result():
        if cohort == "DDSM calcifications" or "literal" in label:
            continue
        if cohort == "DDSM masses":
            cohort, result = "DDSM masses, held-out women", held_out(result)
        row = {"Lesions": f"{cohort} ({len(result.lesions)})", "Detector": f"`{label}`"}
        yield row | {f"At {fpi} FPI": found(result, fpi) for fpi in (0.6, 1.21)}


def digital() -> Rows:
    for method, rows in pd.read_csv(RESULTS / "inbreast.csv").groupby("method", sort=False):
        figures = rows.set_index("fpi")
        row = {"Detector": str(method)}
        for fpi, values in figures[["sensitivity", "low", "high"]].iterrows():
            row[f"At {fpi} FPI"] = share(*values)
        for fpi, values in figures[["gain", "gain low", "gain high"]].iterrows():
            row[f"Gain at {fpi}"] = "" if values.isna().all() else gain(*values)
        yield row


def operating_points() -> Rows:
    for cohort, label, result in every_result():
        yield {
            "Lesions": cohort,
            "Detector": label,
            "All candidates": point(*result.curve.iloc[-1][["fpi", "sensitivity"]]),
            "Marks shown": point(*map(result.operating_point.get, ("fpi", "sensitivity"))),
            "Their overlap ratio": f"{result.operating_point['overlap_ratio']:.2f}",
        }


def gains() -> Rows:
    masses = [("mass", "gcd"), ("cnn", "mass"), ("combined", "mass")]
    clusters = [("calc", "gcd"), ("calc", "bayes")]
    pairs = {"DDSM masses": masses, "mini-MIAS masses": masses, "mini-MIAS clusters": clusters}
    for cohort, detectors in pairs.items():
        for ours, theirs in detectors:
            reports = [report(COHORTS[cohort][x]) for x in (ours, theirs)]
            table = compare(*(map(held_out, reports) if cohort == "DDSM masses" else reports))
            row = {"Lesions": cohort, "Gain": f"{ours} over {theirs}"}
            cells = table[["difference", "low", "high"]].iterrows()
            yield row | {f"At {fpi} FPI": gain(*values) for fpi, values in cells}


def zheng() -> Rows:
    checks = pd.read_csv(RESULTS / "gcd-checks.csv").set_index(["cohort", "check"])
    for cohort, (fpi, claim) in ZHENG.items():
        name = COHORTS[cohort]["gcd"]
        everything, loose = (
            checks.loc[name.removeprefix("gcd-"), x] for x in ("all films", "any overlap")
        )
        most = report(name).curve["fpi"].max()
        yield {
            "Lesions": cohort,
            "Stage": "segmentation",
            "Claim": point(*ZHENG_CANDIDATES[cohort]),
            "Measured": f"{found(report(name), float('inf'))} at {most:.2f}",
            "If any overlap is a hit": point(loose.candidate_fpi, loose.candidates),
        }
        yield {
            "Lesions": cohort,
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
            "Images found": films.format(**figures),
            "By chance": f"{figures['chance_sensitivity']:.0%}",
            "Block specificity": f"{figures['block_specificity']:.1%}",
            "Without air": f"{figures['block_specificity_without_air']:.1%}",
        }


def parts() -> Rows:
    whole = {label: report(name) for label, name in COHORTS["DDSM masses"].items()}
    split = {label: {"all women": x} | cohort_parts(x) for label, x in whole.items()}
    for images in split["gcd"]:
        results = {label: part[images] for label, part in split.items()}
        for fpi in (0.6, 1.21):
            row = {"Part": f"{images} ({len(results['gcd'].lesions)})", "FPI": str(fpi)}
            yield row | {label: found(result, fpi) for label, result in results.items()}


def by(column: str) -> Rows:
    for cohort, label, result in every_result():
        if len(groups := result.by(column, 1.21)):
            counts = {str(x.Index): f"{x.found} of {x.lesions}" for x in groups.itertuples()}
            order = sorted(counts, key=lambda name: (name == "dense", name))
            yield {"Lesions": cohort, "Detector": label} | {name: counts[name] for name in order}


TABLES: dict[str, Callable[[], Rows]] = {
    **{x.__name__: x for x in (headline, digital, operating_points, gains, zheng, zyout, parts)},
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
    methods = ("gcd", "mass", "cnn", "combined")
    panels = {
        "DDSM masses, held-out women": {
            x: held_out(report(COHORTS["DDSM masses"][x])) for x in methods
        },
        "mini-MIAS masses": {x: report(COHORTS["mini-MIAS masses"][x]) for x in methods},
        "INbreast cancers, development data": {x: report(f"{x}-inbreast") for x in methods}
        | {"Faster R-CNN": pd.read_csv(RESULTS / "faster-rcnn-curve.csv")},
    }
    figure = Figure(figsize=(12, 4.4), layout="constrained")
    for ax, (title, curves) in zip(figure.subplots(1, 3, sharey=True), panels.items(), strict=True):
        claims = {"Zheng's claim": ZHENG["DDSM masses"]} if title.startswith("DDSM") else {}
        viz.froc(curves, ax=ax, claims=claims, max_fpi=2)
        key = ax.get_legend()
        labels = [text.get_text() for text in key.get_texts()]
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "frameon": False}
        ax.legend(key.legend_handles, labels, ncols=3, **below)
        ax.set_title(f"{title} ({len(curves['gcd'].lesions)})")
        ax.label_outer()
    return figure


def run() -> None:
    for page in PAGES:
        page.write_text(with_tables(page.read_text(encoding="utf-8")), "utf-8", newline="\n")
    draw().savefig(ROOT / "docs" / "images" / "froc.png", dpi=100)
