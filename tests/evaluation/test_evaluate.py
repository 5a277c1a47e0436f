from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from toy import Dots, Memoriser, mass_at, toy_film, toy_women

import cadlib
from cadlib import InputError, Lesion
from cadlib.datasets.dataset import Case, Dataset
from cadlib.evaluation import compare


def test_the_scoring_rule_on_a_cohort_counted_on_paper():
    cancer = {"pathology": "malignant"}
    films = [
        toy_film(
            "two marks on the target, one on a benign mass, one false",
            "a",
            [(20, 20, 0.9), (22, 20, 0.8), (60, 60, 0.95), (90, 10, 0.7)],
            [mass_at(20, 20, **cancer), mass_at(60, 60, pathology="benign")],
        ),
        toy_film(
            "one mark on two targets, and a miss",
            "b",
            [(25, 20, 0.6)],
            [mass_at(20, 20, **cancer), mass_at(30, 20, **cancer), mass_at(80, 80, **cancer)],
        ),
        toy_film("normal", "c", [(5, 5, 0.3)]),
        toy_film("normal with no marks", "d"),
        toy_film("benign only", "e", [(5, 5, 1)], [mass_at(50, 50, pathology="benign")]),
        toy_film("nowhere", "f", [(5, 5, 1)], [Lesion("mass", **cancer)]),
    ]
    report = cadlib.evaluate(films, Dots(), pathology="malignant")

    assert (len(report.films), len(report.lesions)) == (4, 4)
    assert report.about["left_out_for_no_location"] == ["nowhere"]
    outcomes = ["ignored", "hit", "ignored", "false", "hit", "false"]
    assert report.marks["outcome"].tolist() == outcomes
    assert [report.sensitivity(fpi) for fpi in (0, 0.24, 0.25, 9)] == [0.25, 0.25, 0.75, 0.75]
    assert (report.operating_point["sensitivity"], report.operating_point["fpi"]) == (0.75, 0.25)


def test_a_cap_moves_the_operating_point_and_not_the_curve():
    film = toy_film("a", "a", [(20, 20, 0.8), (70, 70, 0.9)], [mass_at(20, 20)])
    report = cadlib.evaluate([film], Dots(max_marks=1))
    assert (report.operating_point["sensitivity"], report.sensitivity(1)) == (0, 1)


def test_any_overlap_is_looser():
    film = toy_film("a", "a", [(30, 20, 0.8)], [mass_at(20, 20)])
    reports = [cadlib.evaluate([film], Dots(), any_overlap=loose) for loose in (False, True)]
    assert [report.sensitivity(9) for report in reports] == [0, 1]


def test_no_score_comes_from_a_model_that_saw_the_woman():
    cases = toy_women()
    trained = Memoriser().fit(cases)
    assert cadlib.detect(cases[0], trained).marks[0].score == 1
    report = cadlib.evaluate(cases, trained, also_train_on=cases)
    assert report.marks["score"].max() == 0.9
    assert report.films.groupby("patient")["fold"].nunique().max() == 1
    assert report.about["folds"] == 10


def test_a_model_is_not_scored_as_it_stands_on_its_own_women():
    cases = toy_women()
    trained = Memoriser().fit(cases[:5])
    with pytest.raises(InputError, match=r"trained on 3 of these 4 women \(w0, w1, w2\)"):
        cadlib.evaluate(cases[:8], trained, refit=False)
    assert cadlib.evaluate(cases[6:], trained, refit=False).sensitivity(0) == 1


def test_other_views_are_given_only_when_asked_for():
    class Counter(Dots):
        def compare_views(self, table, others):
            assert all(set(other["patient"]) == set(table["patient"]) for other in others)
            return table["score"] + len(others)

    cases = toy_women(4)
    best = [cadlib.evaluate(cases, Counter(), other_views=o).marks["score"].max() for o in (0, 1)]
    assert best == [0.9, 1.9]


def test_a_refused_film_is_a_miss_and_an_unreadable_one_is_left_out():
    def unreadable():
        raise InputError("cut.png: is cut off")

    refused = toy_film("refused", "x", [(1, 1, -1)], [mass_at(20, 20)])
    cases = [*toy_women(2).cases, *Dataset.of([refused]).cases, Case("cut.png", "y", unreadable)]
    with pytest.warns(UserWarning, match="2 of 6 images"):
        report = cadlib.evaluate(Dataset(cases), Dots())
    assert report.about["errors"] == ["refused: has a negative pixel", "cut.png: is cut off"]
    assert (len(report.films), report.sensitivity(9)) == (5, 2 / 3)


def test_a_detector_that_finds_nothing_scores_zero(tmp_path):
    report = cadlib.evaluate(toy_women(4), Dots(floor=1))
    assert (report.sensitivity(9), *report.interval(9)) == (0, 0, 1 - 0.025**0.5)
    report.save(tmp_path)
    assert type(report).load(tmp_path).summary()["operating_point"]["fpi"] == 0


@pytest.mark.parametrize(
    ("films", "options", "message"),
    [
        (toy_women(2), {"pathology": "benign"}, "no image has a benign mass"),
        (toy_women(2), {"pathology": "bad"}, "pathology must be one of"),
        (toy_women(2), {"jobs": 0}, "jobs must be"),
        (toy_women(1), {}, "at least two women"),
        ([replace(film, name="same") for film in toy_women(2)], {}, "same name"),
    ],
)
def test_clear_refusals(films, options, message):
    with pytest.raises(ValueError, match=message):
        cadlib.evaluate(films, Memoriser(), **options)


def test_a_dask_cluster_gives_the_same_marks():
    distributed = pytest.importorskip("distributed")
    cases = cadlib.samples()[2:6]
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    with (
        distributed.LocalCluster(n_workers=1, **local) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
        distributed.get_task_stream(client) as tasks,
    ):
        remote = cadlib.evaluate(cases, "gcd", refit=False, jobs=-1)
    assert tasks.data
    here = cadlib.evaluate(cases, "gcd", refit=False, jobs=1)
    pd.testing.assert_frame_equal(remote.marks, here.marks)


def test_paired_comparison():
    cases = toy_women()
    good, blind = (cadlib.evaluate(cases, Dots(floor=floor)) for floor in (0, 1))
    assert compare(good, blind, [0.3]).loc[0.3, :"difference"].tolist() == [1, 0, 1]
    assert not compare(good, good)[["difference", "low", "high"]].to_numpy().any()
    with pytest.raises(ValueError, match="same films"):
        compare(good, cadlib.evaluate(cases[:8], Dots()))


def test_a_sweep_refilters_only_when_the_candidates_change():
    calls = []

    class Counted(Dots):
        def propose(self, image, steps):
            calls.append(self.floor)
            return super().propose(image, steps)

    result = cadlib.sweep(toy_women(4), Counted(), {"floor": [0, 0.5], "threshold": [0.05, 0.95]})
    assert np.unique(calls, return_counts=True)[1].tolist() == [8, 8]
    assert result.table["marked_fpi"].tolist() == [1, 0, 0, 0]
    assert result.table["marked_sensitivity"].tolist() == [1, 0, 1, 0]
    assert len(result.reports) == 4
