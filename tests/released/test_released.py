"""What users stored with a release opens in every later one, and scores as it did.

The files beside this one were written by version 0.1.0 (commit ee71f33): model format 1 and report
format 1. `scores.csv` holds each model's ten best candidates on two samples. Never regenerate them.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cadlib
from cadlib.evaluation import Report, compare

HERE = Path(__file__).parent
SCORES = pd.read_csv(HERE / "scores.csv")


@pytest.mark.parametrize("name", SCORES["model"].unique())
def test_a_released_model_scores_as_it_did(name, tmp_path):
    cadlib.load_model(HERE / f"{name}.npz").save(tmp_path / "again.npz")
    tables = SCORES[SCORES["model"] == name].groupby("image")
    # The second image meets the model after a round trip through today's format.
    paths = [HERE / f"{name}.npz", tmp_path / "again.npz"]
    for path, (image, then) in zip(paths, tables, strict=True):
        now = cadlib.detect(cadlib.samples()[image], cadlib.load_model(path)).table
        assert len(now) == then["candidates"].iloc[0]
        now = now.head(len(then))
        np.testing.assert_allclose(now[["x", "y"]], then[["x", "y"]], atol=0.01)
        np.testing.assert_allclose(now["score"], then["score"], atol=1e-3)
        assert now["marked"].tolist() == then["marked"].tolist()


def test_a_released_report_opens_whole(tmp_path):
    then = json.loads((HERE / "report" / "summary.json").read_bytes())
    Report.load(HERE / "report").save(tmp_path)
    for report in (Report.load(HERE / "report"), Report.load(tmp_path)):
        assert (len(report.films), len(report.lesions)) == (then["images"], then["lesions"])
        assert list(report.marks) == list(pd.read_csv(HERE / "report" / "marks.csv"))
        assert report.operating_point == pytest.approx(then["operating_point"])
        assert report.about["parameters"] == then["parameters"]
        for fpi, figures in then["sensitivity_at_fpi"].items():
            assert report.sensitivity(float(fpi)) == figures["sensitivity"]


def test_a_released_report_compares_with_a_new_one():
    now = cadlib.evaluate(cadlib.samples(), cadlib.load_model(HERE / "gcd-mass.npz"), refit=False)
    assert (compare(Report.load(HERE / "report"), now)["difference"] == 0).all()
