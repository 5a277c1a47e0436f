"""Score every shipped detector on INbreast's cancers, beside a published Faster R-CNN.

Makes: data/results/*-inbreast, data/results/inbreast.csv, data/results/faster-rcnn-curve.csv

The Faster R-CNN's predictions are those of Ribli et al. 2018. Only its curve and its figures are
stored. Every cancer is a target, so a detector of one kind of lesion cannot find them all.
"""

from pathlib import Path

import pandas as pd

import cadlib
from cadlib.evaluation import compare
from cadlib.paths import RESULTS
from experiments import INBREAST
from experiments.storing import store_report

METHODS = ("combined", "cnn", "mass", "calc", "gcd", "bayes")
FPIS = (0.15, 0.3, 0.6)


def run(data: Path, jobs: int | None = None) -> None:
    cancers = cadlib.load_dataset(data / INBREAST / "cancers.csv")
    rival = cadlib.evaluate(cancers, kind="any", marks=data / INBREAST / "faster-rcnn.csv")
    curve = rival.curve.groupby("sensitivity", as_index=False)["fpi"].min()[["fpi", "sensitivity"]]
    curve.round(6).to_csv(RESULTS / "faster-rcnn-curve.csv", index=False, lineterminator="\n")
    tables = {"Faster R-CNN": rival.figures(FPIS, ())}
    for method in METHODS:
        report = cadlib.evaluate(cancers, method, "any", refit=False, jobs=jobs)
        store_report(report, f"{method}-inbreast")
        tables[method] = report.figures(FPIS, ())
        gain = compare(report, rival, FPIS)[["difference", "low", "high", "p"]]
        tables[method][["gain", "gain low", "gain high", "p"]] = gain.to_numpy()
    table = pd.concat(tables, names=["method", "fpi"]).rename(columns={"value": "sensitivity"})
    table.round(4).to_csv(RESULTS / "inbreast.csv", lineterminator="\n")
    print(table.round(3).to_string())
