"""Figures of merit and their intervals, against known answers and independent code."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score
from studies import MASS, found_in, random_study, scored, truth

from cadlib import Lesion
from cadlib.evaluation import bootstrap, compare, format_table
from cadlib.evaluation.figures import ALL_FIGURES, CPM_FPIS


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_figures_agree_with_scikit_learn_and_the_curve(seed):
    images, marks = random_study(np.random.default_rng(seed))
    report = scored(images, marks)
    judged = report.marks[report.marks["outcome"] != "ignored"]
    # scikit-learn knows no missed lesions, so its recall is a share of those that were found.
    ap = average_precision_score(judged["outcome"] == "hit", judged["score"])
    expected = {"ap": ap * report.sensitivity(np.inf), 0.3: report.sensitivity(0.3)}
    expected["cpm"] = np.mean([report.sensitivity(fpi) for fpi in CPM_FPIS])
    expected["cpm:0,.5"] = (report.sensitivity(0) + report.sensitivity(0.5)) / 2
    best = {i.name: max([m[3] for m in marks if m[0] == i.name], default=-1) for i in images}
    rows = [(i.name, i.patient + i.side, i.patient, bool(i.lesions), best[i.name]) for i in images]
    table = pd.DataFrame(rows, columns=["image", "breast", "woman", "sick", "score"])
    for unit in ("image", "breast", "woman"):
        units = table.groupby(unit)[["sick", "score"]].max()
        if not units["sick"].all():
            expected[f"auc_{unit}"] = roc_auc_score(units["sick"], units["score"])
    assert report.values(list(expected)) == pytest.approx(list(expected.values()))


def test_a_draw_equals_the_study_of_the_copied_women():
    images, marks = random_study(np.random.default_rng(1))
    figures = [0, 0.5, 50, *ALL_FIGURES]
    draws = scored(images, marks).draws(figures, seed=3)
    for draw, times in zip(draws[:8], next(bootstrap.redraws(12, seed=3)), strict=False):
        copies = [
            replace(image, name=f"{image.name}/{n}", patient=f"{image.patient}/{n}")
            for image in images
            for n in range(int(times[int(image.patient[1:])]))
        ]
        again = [(f"{name}/{n}", *rest) for name, *rest in marks for n in range(12)]
        assert draw == pytest.approx(scored(copies, again).values(figures), nan_ok=True)


@pytest.mark.parametrize(("hits", "women"), [(0, 25), (7, 7), (1, 1)])
def test_none_or_all_found_gives_the_clopper_pearson_interval(hits, women):
    exact = binomtest(hits, women).proportion_ci()
    assert found_in(hits, women).interval(1) == pytest.approx(exact)
    assert found_in(hits, women).interval("cpm") == pytest.approx(exact)


def test_a_large_study_keeps_the_plain_bootstrap_interval():
    report = found_in(60, 100)
    assert report.interval(1) == pytest.approx(np.percentile(report.draws(1), [2.5, 97.5]))


def test_a_perfect_auc_is_as_unsure_as_its_smaller_group():
    images = [truth(f"{w}", f"w{w}", *[MASS] * (w > 2)) for w in range(30)]
    report = scored(images, [(f"{w}", 20, 20, w) for w in range(30)])
    assert report.interval("auc_image") == pytest.approx(binomtest(3, 3).proportion_ci())


def test_an_auc_that_has_no_meaning_is_not_printed():
    assert "AUC" not in repr(found_in(3, 4))
    sideless = scored([truth("a", "a", MASS, side=""), truth("b", "b")], [("a", 20, 20, 1)])
    assert sideless.values(["auc_image", "auc_breast"]) == pytest.approx([1, np.nan], nan_ok=True)
    assert list(sideless.summary()["figures"]) == ["cpm", "ap", "auc_image", "auc_woman"]


def test_a_woman_whose_lesion_has_no_location_is_not_counted_as_normal():
    images = [truth("a", "a", MASS), truth("b1", "b", Lesion("mass")), truth("b2", "b")]
    report = scored([*images, truth("c", "c")], [("a", 20, 20, 1), ("b2", 20, 20, 2)])
    assert report.values(["auc_image", "auc_woman"]).tolist() == [0.5, 1]


@pytest.mark.parametrize("figure", ["auc", "cpm:", "cpm:-1", -1, np.nan])
def test_an_unknown_figure_is_refused(figure):
    with pytest.raises(ValueError, match="must be"):
        found_in(1, 2).interval(figure)


def test_all_against_none_is_the_sign_test_and_has_width():
    row = compare(found_in(7, 7), found_in(0, 7)).loc[0.3]
    assert row["p"] == pytest.approx(binomtest(7, 7).pvalue)
    assert row["low"] == pytest.approx(2 * binomtest(7, 7).proportion_ci().low - 1)


def test_two_perfect_detectors_may_differ_but_one_cannot_differ_from_itself():
    one, other = found_in(7, 7), found_in(7, 7, shift=1)
    assert compare(one, other).loc[0.3, "low":].tolist() == pytest.approx(
        [-0.41, 0.41, 1], abs=0.01
    )
    assert compare(one, one).loc[0.3, "difference":].tolist() == [0, 0, 0, 1]


def test_many_reports_are_compared_with_the_first_and_written_for_a_paper():
    reports = {"ours": found_in(20, 25), "a_b|c": found_in(10, 25), "007": found_in(19, 25)}
    table = compare(reports, fpis=[0.5], figures=["ap", "cpm:1,2"])
    pair = compare(reports["ours"], reports["007"], [0.5], ["ap", "cpm:1,2"])
    pd.testing.assert_frame_equal(table.loc["007"], pair)
    assert ((table["p"] < 0.05) == (table["low"] > 0)).all()
    markdown = [cell.strip() for cell in format_table(table).splitlines()[2].split(" | ")]
    assert markdown[:5] == [r"| a\_b\|c", "sensitivity at 0.5 FPI", "0.800", "0.400", "0.400"]
    latex = format_table(table, "latex")
    assert all(
        text in latex for text in (r"\toprule", r"a\_b", "007", r"95\% low", "CPM over 1, 2")
    )


@pytest.mark.parametrize(
    "protocol", [{"hit_rule": "overlap"}, {"hit_rule": "iou:0.1"}, {"benign_as_normal": True}]
)
def test_reports_under_different_protocols_are_not_compared(protocol):
    with pytest.raises(ValueError, match="different protocols"):
        compare(found_in(3, 4), found_in(3, 4, **protocol))


def test_reports_on_different_truth_are_not_compared():
    moved = Lesion.box("mass", 50, 50, 70, 70)
    report = scored([truth("a", "a", MASS), truth("b", "b")], [])
    for images, message in [
        ([truth("a", "a", moved), truth("b", "b")], "same lesions"),
        ([truth("a", "a", MASS), truth("b", "a")], "of the same woman"),
        ([truth("a", "a", MASS)], "lacks b"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare(report, scored(images, []))


@pytest.mark.parametrize("about", [{"left_out_as_seen": ["w3"]}, {"errors": ["3.png: is cut off"]}])
def test_images_that_one_report_had_to_leave_out_are_left_out_of_both(about):
    with pytest.warns(UserWarning, match="compared on 3 images"):
        table = compare(found_in(3, 4), found_in(2, 3, about=about))
    assert table.loc[0.3, ["a", "b"]].tolist() == [1, 2 / 3]


def test_pairing_does_not_depend_on_how_the_women_are_spelled():
    images, marks = random_study(np.random.default_rng(2))
    renamed = [replace(image, patient=image.patient[::-1]) for image in images]
    tables = [compare(scored(images, marks), scored(x, marks[::2])) for x in (images, renamed)]
    pd.testing.assert_frame_equal(*tables)


def test_a_small_steady_gain_in_auc_is_found_in_a_small_study():
    images = [truth(f"{w}", f"w{w}", *[MASS] * (w % 2)) for w in range(50)]
    a, b = (scored(images, [(f"{w}", 20, 20, w + w % 2 * x) for w in range(50)]) for x in (14, 10))
    row = compare(a, b, [], ["auc_image"]).iloc[0]
    assert 0 < row["low"] < row["difference"] < 0.1 and row["p"] < 0.05
