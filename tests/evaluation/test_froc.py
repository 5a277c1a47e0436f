import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from cadlib.evaluation import folds_by_woman, froc_curve, sensitivity_at

tied_scores = st.integers(0, 9).map(lambda n: n / 10)


def test_sensitivity_is_the_last_point_at_or_below_and_ties_move_together():
    curve = froc_curve([0.9, 0.5, np.nan, 0.2], [0.5, 0.5, 0.1], films=2)
    read = [sensitivity_at(curve, fpi) for fpi in (0, 0.5, 0.99, 1, 99)]
    assert read == [0.25, 0.25, 0.25, 0.75, 0.75]


def test_negative_fpi_is_refused():
    with pytest.raises(ValueError, match="fpi must be 0 or more"):
        sensitivity_at(froc_curve([1], [], 1), -1)


@given(st.lists(tied_scores, min_size=1), st.lists(tied_scores, min_size=1))
def test_with_no_misses_the_curve_is_a_rescaled_roc(found, false):
    truth = [1] * len(found) + [0] * len(false)
    fpr, tpr, _ = roc_curve(truth, found + false, drop_intermediate=False)
    curve = froc_curve(found, false, films=7)
    np.testing.assert_allclose(curve["sensitivity"], tpr)
    np.testing.assert_allclose(curve["fpi"], fpr * len(false) / 7)


def test_a_false_positive_without_a_score_is_refused():
    with pytest.raises(ValueError, match="false_scores must be numbers"):
        froc_curve([1], [np.nan], 1)


@given(st.lists(st.integers(0, 60).map(str), min_size=10, unique=True), st.integers(0, 99))
def test_folds_are_even_and_ignore_the_order_of_films(women, seed):
    sick = women[::3]
    fold_of = folds_by_woman(women * 2, sick, 5, seed)
    assert fold_of == folds_by_woman(women[::-1], sick, 5, seed)
    for group in (women, sick):
        assert np.ptp(np.bincount([fold_of[woman] for woman in group], minlength=5)) <= 1
