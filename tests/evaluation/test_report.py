import csv
import json
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import Dots, mass_at, toy_film, toy_women

import cadlib
from cadlib import InputError
from cadlib.evaluation import Report
from cadlib.evaluation.tables import read_csv, to_csv


@pytest.fixture(scope="module")
def report():
    awkward = ["=1+1", "$a_$", "<b>", "007", "NA", "'x", "-2", 'é,"q"']
    films = [replace(f, name=n, patient=n) for f, n in zip(toy_women(4), awkward, strict=True)]
    return cadlib.evaluate(films, Dots())


def test_a_saved_report_opens_whole(report, tmp_path):
    report.save(tmp_path)
    loaded = Report.load(tmp_path)
    assert loaded.summary() == json.loads(json.dumps(report.summary()))
    pd.testing.assert_frame_equal(loaded.films, report.films)
    pd.testing.assert_frame_equal(loaded.marks, report.marks)
    assert (tmp_path / "froc.png").read_bytes().startswith(b"\x89PNG")
    with (tmp_path / "marks.csv").open(encoding="utf-8") as file:
        header, first, *_ = csv.reader(file)
    assert header[:7] == ["image", "method", "x", "y", "radius", "score", "kind"]
    assert first[0] == "'=1+1"


@given(st.lists(st.text("=+-@'\t ,\"\naé1", min_size=1), min_size=1))
def test_text_is_never_a_formula_and_always_comes_back(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    path.write_bytes(to_csv(pd.DataFrame({"image": names, "x": -1.5})))
    with path.open(encoding="utf-8", newline="") as file:
        assert not any(row[0][0] in "=+-@\t" for row in csv.reader(file))
    assert read_csv(path)["image"].tolist() == names


def test_a_users_own_table_is_not_replaced(report, tmp_path):
    (tmp_path / "lesions.csv").write_text("mine")
    with pytest.raises(InputError, match="lesions.csv: exists, and was edited or is not"):
        report.save(tmp_path)
    assert (tmp_path / "lesions.csv").read_text() == "mine"


def test_a_later_format_is_refused(report, tmp_path):
    report.save(tmp_path)
    (tmp_path / "summary.json").write_text(json.dumps(report.summary() | {"format_version": 2}))
    with pytest.raises(InputError, match="needs a newer cadlib"):
        Report.load(tmp_path)


def test_groups_share_the_cohorts_threshold_and_a_selection_has_its_own():
    films = [
        toy_film("easy", "a", [(20, 20, 0.9), (70, 70, 0.5)], [mass_at(20, 20, subtlety=5)]),
        toy_film("hard", "b", [(20, 20, 0.2)], [mass_at(20, 20, subtlety=1)]),
    ]
    report = cadlib.evaluate(films, Dots())
    assert report.by("subtlety", fpi=0)["sensitivity"].to_dict() == {1: 0, 5: 1}
    assert report.select(["hard"]).sensitivity(0) == 1
    assert report.select(report.films["patient"] == "a").curve["fpi"].max() == 1
