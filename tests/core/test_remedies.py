"""A parameter that is named must really change the outcome."""

import pandas as pd
from blobs import CALLS, FATES, Blobs, blob_film
from hypothesis import given
from hypothesis import strategies as st
from toy import Dots, toy_film

import cadlib
from cadlib.explain.remedies import candidate_remedy, search_remedy, with_changes

FOUND = Blobs().detect(blob_film())


def final_remedy(found, lesion):
    *progress, last = search_remedy(cadlib.why_missed(found, lesion))
    assert last.final and not any(x.final for x in progress)
    return last


@given(
    st.lists(st.floats(1e-9, 50), min_size=1, max_size=6, unique=True),
    st.floats(0, 1),
    st.sampled_from([1, 3, None]),
    st.integers(0, 5),
)
def test_the_advice_on_a_candidate_reverses_its_fate_and_no_more_than_it_must(
    scores, threshold, cap, place
):
    image = toy_film("a", "a", [(n, n, score) for n, score in enumerate(scores)])
    found, place = Dots(0, threshold, cap).detect(image), place % len(scores)
    after = with_changes(found.detector, candidate_remedy(found, place).changes).detect(image)
    if place < len(found.marks):
        assert len(after.marks) == place
    else:
        assert len(after.marks) == place + 1


def test_the_advice_gives_the_exact_score_when_the_rounded_one_would_seem_too_low():
    def advice(score):
        return candidate_remedy(Dots().detect(toy_film("a", "a", [(1, 1, score)])), 0).text

    assert advice(0.1623).startswith("threshold = 0.16 would mark it, since its exact score is")
    assert advice(0.1681).startswith("threshold = 0.16 would mark it. ")


def test_finds_the_least_change_that_passes_the_step():
    CALLS.clear()
    remedy = final_remedy(FOUND, list(FATES).index("bright"))
    assert remedy.changes == {"level": 0.15}  # its peak is 0.2
    assert "past “bright”, as far as “score”" in remedy.text
    assert "working" not in CALLS


def test_says_when_no_parameter_helps():
    remedy = final_remedy(FOUND, list(FATES).index("mask"))
    assert remedy.changes == {} and "level, gain" in remedy.text

    class Fixed(cadlib.Detector):
        def propose(self, image, steps):
            return cadlib.Candidates(pd.DataFrame(columns=["x", "y", "radius_mm"]))

    assert final_remedy(Fixed().detect(blob_film()), 0).text.startswith("No parameter")


def test_names_the_parameter_of_the_step_that_lost_a_real_mass():
    image = cadlib.samples()["P_00820_LEFT_CC"]
    found = cadlib.detect(image, "gcd")
    assert cadlib.why_missed(found).lost_at.step == "opened"
    changes = final_remedy(found, None).changes
    assert list(changes) == ["opening_mm"]
    gates = cadlib.why_missed(cadlib.detect(image, "gcd", **changes)).gates
    assert "opened" in [gate.step for gate in gates if gate.passed]
