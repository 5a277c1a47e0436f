import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from blobs import FATES, Blobs, blob_film
from hypothesis import given, settings
from hypothesis import strategies as st

import cadlib
from cadlib import Lesion
from cadlib.breast import prepare
from cadlib.explain.losses import funnel
from cadlib.explain.misses import explain_all, score_reasons

FILM = blob_film()
FOUND = Blobs().detect(FILM)


@pytest.mark.parametrize(
    ("step", "value", "needed"),
    [
        ("rank", 3, 2),
        ("score", 0.41, 0.45),
        ("bright", 0.2, 0.3),
        ("candidate", 24, 5),
        ("mask", 0, 0.5),
        ("working area", 12, 0),
    ],
)
def test_names_the_step_and_the_margin(step, value, needed):
    why = cadlib.why_missed(FOUND, list(FATES).index(step))
    assert (why.lost_at.step, why.lost_at.needed) == (step, needed)
    assert why.lost_at.value == pytest.approx(value, rel=0.02)
    assert all(gate.passed for gate in why.gates[:-1])
    shown = why._repr_mimebundle_()
    assert shown["image/jpeg"].startswith(b"\xff\xd8") and f"FAILED {step}" in shown["text/plain"]


def test_a_marked_lesion_is_not_lost():
    why = cadlib.why_missed(FOUND, 0)
    assert why.lost_at is None and why.candidate == FOUND.marks[0]
    assert why.headline == "Lesion 0 was marked by blobs."


def test_by_default_follows_the_first_miss():
    assert cadlib.why_missed(FOUND).lesion is FILM.lesions[1]


def test_follows_any_place_on_a_film_without_truth():
    found = Blobs().detect(replace(FILM, lesions=()))
    assert cadlib.why_missed(found, (300, 30)).lost_at.step == "score"
    with pytest.raises(ValueError, match=r"lesion=\(x, y\)"):
        cadlib.why_missed(found)


def test_a_one_point_lesion_is_followed():
    why = cadlib.why_missed(FOUND, Lesion("mass", np.array([[100.0, 90.0]])))
    assert why.lost_at.value == pytest.approx(0.2)


def test_a_near_tie_is_written_with_enough_digits():
    why = cadlib.why_missed(Blobs(threshold=0.4104).detect(FILM), 2)
    assert "0.4100" in why.lost_at.text and "0.4104" in why.lost_at.text


@pytest.mark.parametrize("lesion", [7, -1, "first", (1, 2, 3), (np.nan, 2), Lesion("mass")])
def test_refuses_what_is_not_a_located_lesion(lesion):
    with pytest.raises(ValueError, match="lesion|location"):
        cadlib.why_missed(FOUND, lesion)


def test_a_lesion_of_another_kind_is_not_called_missed():
    other = Blobs()
    other.kind = "calcification"
    why = cadlib.why_missed(other.detect(FILM), 1)
    assert "looks for calcification" in repr(why) and "missed" not in why.headline
    other.kind = "any"
    assert "missed" in cadlib.why_missed(other.detect(FILM), 1).headline


def test_the_breast_mask_is_known_by_its_type_and_not_by_its_name():
    class Renamed(cadlib.Detector):
        def propose(self, image, steps):
            steps.run("not the breast", np.zeros, (50, 30), bool)
            ready = steps.run("preprocessed", prepare, image, 1.0)
            return cadlib.Candidates(pd.DataFrame(columns=["x", "y", "radius_mm"]), ready.frame)

    first = cadlib.why_missed(Renamed().detect(cadlib.samples()[0])).gates[0]
    assert (first.step, first.value) == ("preprocessed", 1)


def test_reasons_written_for_a_parents_model_are_not_asked_for():
    class Rescored(Blobs):
        def score(self, table):
            return table["score"] / 2

    class Explained(Rescored):
        def reasons(self, mark):
            return {"half": 1}

    assert score_reasons(Rescored(), FOUND.marks[0]) == {}
    assert score_reasons(Explained(), FOUND.marks[0]) == {"half": 1}
    assert "luck" in score_reasons(Blobs(), FOUND.marks[0])


def test_says_when_the_model_has_seen_the_woman():
    class Learner(Blobs):
        def learn(self, table):
            return {}

    detector = Learner().fit_table(pd.DataFrame({"patient": ["eve"]}))
    assert "trained on this woman" in repr(
        cadlib.why_missed(detector.detect(blob_film(patient="eve")))
    )
    assert "trained" not in repr(cadlib.why_missed(detector.detect(blob_film(patient="ann"))))


@settings(max_examples=8)
@given(st.floats(0.1, 0.95), st.floats(0, 1), st.sampled_from([1, 2, 5, None]))
def test_explanations_funnel_and_report_agree(level, threshold, max_marks):
    detector = Blobs(level, 1.0, threshold, max_marks)
    report = cadlib.evaluate([FILM], detector)
    steps = [x.lost_at.step if x.lost_at else "" for x in explain_all(detector.detect(FILM))]
    assert [step == "" for step in steps] == report.lesions["marked"].tolist()
    assert funnel(report, [FILM], detector).lesions["step"].tolist() == steps


def test_funnel_counts_in_the_order_of_the_pipeline():
    films = [blob_film("a"), blob_film("b")]
    lost = funnel(cadlib.evaluate(films, Blobs()), films, Blobs())
    assert lost.table.values.tolist() == [
        ["working area", 2, 12],
        ["mask", 2, 10],
        ["bright", 2, 8],
        ["candidate", 2, 6],
        ["score", 2, 4],
        ["rank", 2, 2],
    ]
    assert lost._repr_mimebundle_()["text/plain"].endswith("rank: 2 lost, 2 left")


def test_funnel_uses_the_settings_of_the_report_and_needs_no_films():
    report = cadlib.evaluate([FILM], Blobs(threshold=0.95))
    report.about["parameters"] = json.loads(json.dumps(report.about["parameters"]))
    table = funnel(report, detector=Blobs()).table
    assert table.values.tolist() == [["candidate", 4, 3], ["score", 3, 0]]


def test_funnel_never_asks_a_model_for_a_score():
    class Learner(Blobs):
        def learn(self, table):
            return {"women": np.unique(table["patient"])}

        def score(self, table):
            assert not set(table["patient"]) & set(self.model_["women"])
            return table["score"].to_numpy()

    other = np.pad(FILM.pixels[:150], ((0, 50), (0, 0)))  # or they would be taken as one woman's
    other[110:130, 40:] = other[50:70, 40:] = 0.1
    films = [blob_film("a", patient="a"), replace(FILM, name="b", patient="b", pixels=other)]
    report = cadlib.evaluate(films, Learner(), folds=2)
    trained = Learner().fit_table(pd.DataFrame({"patient": ["a", "b"]}))
    assert funnel(report, films, trained).table["left"].iloc[-1] == 2


def test_funnel_says_what_it_lacks():
    report = cadlib.evaluate([FILM], Blobs())
    with pytest.raises(ValueError, match="pass detector="):
        funnel(report)
    with pytest.raises(cadlib.InputError, match="blobs: is in the report"):
        funnel(report, [blob_film("other")], Blobs())
