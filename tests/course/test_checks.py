import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cadlib.course import beside, check, once_solved


def verdict(capsys, result, **how):
    """What `check` says on standard error of an answer that returns `result`; "" for a pass."""
    check(lambda: result, **how)
    out, err = capsys.readouterr()
    assert bool(out) != bool(err)
    return err


@pytest.mark.parametrize(
    ("result", "expect"),
    [
        (np.pi, 3.142),
        (np.array([1e-17, 1.0]), [0, 1]),
        (pd.Series([True, False]), [1, 0]),
        (np.uint8([3, 4]), (3, 4)),
        ((np.ones(2), "mass"), ([1, 1], "mass")),
        ({"a": 1.0001}, {"a": 1}),
        (["a", "b"], ["a", "b"]),
        ({1, 2}, {2, 1}),
        ([np.nan, np.inf], [np.nan, np.inf]),
        (7, lambda value: value > 5),
        (np.array([]), []),
    ],
)
def test_right_answers_pass(capsys, result, expect):
    assert verdict(capsys, result, expect=expect) == ""


@pytest.mark.parametrize(
    ("result", "expect", "advice"),
    [
        (None, 1, "`return`"),
        ([2, 2], 2, "shape (2,)"),
        ([[1, 3], [2, 4]], [[1, 2], [3, 4]], "swapped"),
        ([-1, -2], [1, 2], "sign"),
        ([0.8, 0.1], [0.2, 0.9], "complement"),
        ([2, 4], [1, 2], "2 times"),
        (2e-9, 1e-9, "2 times"),
        (35.0, 0.35, "100 times"),
        ([3, 6], [1, 2], "3 times"),
        ([1.5, 0.4], (0.4, 1.5), "order"),
        (["B"], {"B"}, "should be a set"),
        (0.0018595, 0.001856, "got:      0.0018595\n  expected: 0.001856"),
        (np.eye(9, dtype=bool), lambda mask: mask.all(), "shape (9, 9), with 9 True"),
        ([np.nan, 1], [0, 1], "NaN"),
        (np.pad(np.ones((2, 2)), 1), np.ones((4, 4)), "borders"),
        ("3", 3, "not a str"),
        ("ab", ["a", "b"], "not right"),
        ([1_000_000, 1], [1_000_000, 0], "not right"),
        (1001, 1000, "not right"),
        ({"a": 1}, {"a": 1, "b": 2}, "not right"),
        (3, lambda value: value > 5, "got:      3"),
    ],
)
def test_wrong_answers_get_general_advice(capsys, result, expect, advice):
    assert advice in verdict(capsys, result, expect=expect)


@pytest.mark.parametrize(("result", "expect"), [(2.894, 3), (6, 2), ([0, 2.894], [0, 3])])
def test_a_chance_ratio_of_two_numbers_is_not_offered_as_advice(capsys, result, expect):
    said = verdict(capsys, result, expect=expect)
    assert "not right" in said and "times" not in said


def test_the_hint_is_the_one_for_this_mistake(capsys):
    hints = {"Broken.": lambda value: value.shape, "Too small.": 1, "Too large.": 3}
    said = verdict(capsys, 3, expect=2, hints=hints)
    assert "Hint: Too large." in said and "Too small" not in said


def test_a_result_is_reduced_before_it_is_compared(capsys):
    assert verdict(capsys, [1, 3], expect=2, then=np.mean) == ""


def test_a_blank_and_an_exception_are_reported_and_not_raised(capsys):
    def blank():
        raise NotImplementedError

    def broken(values):
        return values[5]

    check(blank, expect=1)
    out, err = capsys.readouterr()
    assert "blank: not done yet" in out and not err
    check(broken, given=[1], expect=1)
    said = capsys.readouterr().err
    assert "IndexError" in said and "return values[5]" in said


def test_an_answer_cannot_spoil_the_lessons_arrays_or_lose_points_by_a_warning(capsys, recwarn):
    def careless(values):
        warnings.warn("noise", stacklevel=1)
        values *= 2
        return values

    lesson = np.ones(2)
    check(careless, given=lesson, expect=[2, 2])
    assert "correct" in capsys.readouterr().out
    assert lesson.tolist() == [1, 1] and not recwarn


def test_every_input_is_tried_and_there_is_one_verdict(capsys):
    how = {
        "given": np.array([1, 2, 5]),
        "expect": 5,
        "inputs": lambda rng: rng.normal(size=3),
        "reference": max,
        "advice": "They come in any order.",
    }
    check(np.max, **how)
    assert capsys.readouterr() == ("✓ max: correct.\n", "")
    check(lambda values: values[-1], **how)
    out, err = capsys.readouterr()
    assert not out and err.count("✗") == 1
    assert "given:    [" in err and err.endswith("Hint: They come in any order.\n")
    check(np.max, **how, examples=[([-7, 3], 7)])
    assert "expected: 7" in capsys.readouterr().err


def test_code_that_needs_an_answer_never_stops_run_all(capsys):
    with once_solved():
        beside([1, 2, 3], [1, 2])
    assert "shape (3,)" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("yours", "library", "agrees"),
    [
        ([0, 100.9], [0, 100], True),
        ([1.1, 100], [0, 100], False),
        ([np.nan, 100], [0, 100], False),
        (np.uint8([199]), np.uint8([200]), True),
        (np.arange(10_000) < 199, np.arange(10_000) < 200, True),
        (np.zeros(10_000, bool), np.arange(10_000) < 20, False),  # not excused by the background
    ],
)
def test_beside_says_whether_two_results_agree(capsys, yours, library, agrees):
    beside(yours, library)
    out, err = capsys.readouterr()
    assert ("agrees" in out, "differs" in err) == (agrees, not agrees)


anything = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=5,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(anything)
def test_no_answer_stops_run_all(result):
    for expect in (1.5, [[1, 2]], ("a", 1), {"": 1}):
        assert check(lambda: result, expect=expect, hints={"No.": [0]}) is None
