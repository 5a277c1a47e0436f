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
from cadlib.detection import CombinedDetection
from cadlib.explain.losses import funnel
from cadlib.explain.misses import explain_all

FILM = blob_film()
FOUND = Blobs().detect(FILM)


@pytest.mark.parametrize(
    ("step", "value", "needed"),
    [
        ("rank", 3, 2),
        ("score", 0.41, 0.45),
        ("bright", 0.2, 0.3),
        ("candidate", 24, 5),
        ("breast mask", 0, 0.5),
        ("working area", 12.25, 0),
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


def test_combined_detection_asks_the_detector_of_that_kind():
    other = Blobs(max_marks=None)
    other.kind = "calcification"
    both = CombinedDetection((other.detect(FILM), FOUND))
    assert cadlib.why_missed(both, 1).lost_at.step == "rank"
    assert "looks for calcification" in repr(cadlib.why_missed(both.parts[0], 1))
    assert "missed" not in cadlib.why_missed(both.parts[0], 1).headline


def test_says_when_the_model_has_seen_the_woman():
    detector = Blobs()
    detector.women_ = frozenset({"eve"})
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
        ["breast mask", 2, 10],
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

    films = [blob_film(name, patient=name) for name in "ab"]
    report = cadlib.evaluate(films, Learner(), folds=2)
    trained = Learner().fit_table(pd.DataFrame({"patient": ["a", "b"]}))
    assert funnel(report, films, trained).table["left"].iloc[-1] == 2


def test_funnel_says_what_it_lacks():
    report = cadlib.evaluate([FILM], Blobs())
    with pytest.raises(ValueError, match="pass detector="):
        funnel(report)
    with pytest.raises(cadlib.InputError, match="blobs: is in the report"):
        funnel(report, [blob_film("other")], Blobs())
