import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from studies import MASS, scored, truth
from toy import mass_at, toy_film

from cadlib import Lesion
from cadlib.evaluation import hits, label, overlap_ratios
from cadlib.evaluation.matching import BOX, match


def test_five_millimetres_is_measured_on_each_axis_of_a_non_square_pixel():
    point = Lesion("calcification", np.array([[50.0, 50.0]]))
    tried = [[60, 50], [61, 50], [50, 55], [50, 56]]
    assert hits(tried, point, mm_per_xy=(0.5, 1.0)).tolist() == [True, False, True, False]


def test_the_hollow_of_an_outline_is_not_a_hit():
    letter_l = Lesion(
        "mass", np.array([[0, 0], [20, 0], [20, 80], [100, 80], [100, 100], [0, 100]])
    )
    assert hits([[10, 10], [90, 10], [52, 52]], letter_l, (1, 1)).tolist() == [True, False, True]


@given(st.integers(0, 10**6))
def test_inside_agrees_with_matplotlib(seed):
    rng = np.random.default_rng(seed)
    angle, reach = np.sort(rng.uniform(0, 2 * np.pi, 12)), rng.uniform(20, 100, 12)
    outline = np.column_stack([reach * np.cos(angle), reach * np.sin(angle)])
    points = rng.uniform(-110, 110, (200, 2))
    found = hits(points, Lesion("mass", outline), mm_per_xy=(1e6, 1e6))
    assert found.tolist() == Path(outline).contains_points(points).tolist()


def test_overlap_is_a_share_of_the_lesion_not_of_the_segment():
    segments = [Lesion.box("", *box).outline for box in [(-99, -99, 99, 99), (30, 0, 99, 99)]]
    table = pd.DataFrame({"x": 0, "y": 0, "outline": segments})
    assert overlap_ratios(table, Lesion.box("mass", 0, 0, 40, 40), (1, 1)).tolist() == [1, 0.25]


def test_overlap_of_a_circle_of_half_the_radius_is_a_quarter():
    table = pd.DataFrame({"x": [0], "y": [0], "radius_mm": [2.0]})
    lesion = Lesion.circle("mass", 0, 0, 20)
    assert overlap_ratios(table, lesion, (0.2, 0.2)) == pytest.approx([0.25], abs=0.01)


def test_labels_tell_targets_from_other_lesions_and_healthy_tissue():
    lesions = [mass_at(20, 20, pathology="malignant"), mass_at(60, 60, pathology="benign")]
    table = pd.DataFrame({"x": [20, 60, 90, 30], "y": [20, 60, 10, 20], "radius_mm": 4.0})
    labelled = label(table, toy_film("a", "a", lesions=lesions), "mass", "malignant")
    assert labelled["target"].tolist() == [True, False, False, False]
    assert labelled["on_lesion"].tolist() == [True, True, False, True]
    assert labelled["lesion_pathology"].tolist() == ["malignant", "benign", "", ""]


def test_a_mark_with_no_position_is_an_error():
    with pytest.raises(ValueError, match="points must be numbers"):
        hits([[np.nan, 1]], MASS, (1, 1))
    with pytest.raises(ValueError, match="b: a mark's x or y is not a number"):
        scored([truth("a", "a", MASS), truth("b", "b")], [("b", 5, np.nan, 1)])


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("near", [1, 1, 0, 0]),
        ("centre", [1, 0, 0, 0]),
        ("overlap", [1, 1, 1, 0]),
        ("iou:0.5", [1, 0, 0, 0]),
        ("iou:0.51", [0, 0, 0, 0]),
    ],
)
def test_each_hit_rule(rule, expected):
    # Half of the lesion; beside it; overlapping by a hair; touching it.
    boxes = np.array([[10, 10, 14, 12], [15, 11, 16, 13], [13.99, 10, 40, 14], [14, 10, 40, 14]])
    table = pd.DataFrame(boxes, columns=BOX)
    table[["x", "y"]] = (boxes[:, :2] + boxes[:, 2:]) / 2
    assert match(table, [Lesion.box("mass", 10, 10, 14, 14)], (1, 1), rule)[0].tolist() == expected


def test_benign_lesions_are_ignored_or_are_normal_tissue():
    benign = Lesion.box("mass", 60, 60, 80, 80, pathology="benign")
    images, marks = [truth("a", "a", benign, MASS)], [("a", 70, 70, 2), ("a", 20, 20, 1)]
    usual = scored(images, marks, pathology="malignant")
    strict = scored(images, marks, benign_as_normal=True)
    assert usual.marks["outcome"].tolist() == ["ignored", "hit"]
    assert strict.marks["outcome"].tolist() == ["false", "hit"]
    assert strict.lesions["lesion"].tolist() == [1]


def test_memory_does_not_grow_with_marks_times_area():
    rng = np.random.default_rng(0)
    marks = [("a", *row) for row in rng.uniform(0, 99, (20_000, 3))]
    tracemalloc.start()
    scored([truth("a", "a", MASS)], marks, hit_rule="overlap")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


def test_a_box_covers_the_same_share_of_a_box_and_of_its_traced_outline():
    boxes = pd.DataFrame([[-5, -5, 10.3, 20], [39.9, 0, 50, 40], [41, 0, 50, 40]], columns=BOX)
    traced = Lesion("mass", np.array([[0, 0], [20, 0], [40, 0], [40, 40], [0, 40]]))
    for lesion in (Lesion.box("mass", 0, 0, 40, 40), traced):
        assert overlap_ratios(boxes, lesion, (1, 1)) == pytest.approx([206 / 1600, 4 / 1600, 0])
