from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import cadlib
from cadlib.datasets.dataset import Dataset
from cadlib.datasets.simulate import insert_mass, phantom
from cadlib.evaluation import hits, stored_report
from cadlib.gcd import GCD, LITERAL
from cadlib.gcd.ehd import EHD_COLUMNS, mirror_descriptors
from cadlib.mammogram import KINDS
from cadlib.paths import RESULTS


@pytest.fixture(scope="module")
def found():
    return cadlib.detect(cadlib.samples()["P_00820_RIGHT_MLO"], "gcd")


def changed(found, **params):
    return cadlib.get_detector("gcd", **params).detect(found.image, reuse=found)


def with_mass(seed):
    return insert_mass(phantom(seed, pixel_mm=0.5), diameter_mm=16, contrast=0.3, seed=seed)


def first_hit(found):
    image = found.image
    return np.flatnonzero(hits(found.table[["x", "y"]], image.lesions[0], image.mm_per_xy))[0]


def test_an_obvious_mass_is_the_first_mark():
    found = cadlib.detect(with_mass(1), "gcd")
    assert first_hit(found) == 0 and found.marks


@pytest.mark.parametrize("kind", KINDS)
def test_shipped_models_have_the_default_settings(kind):
    detector = cadlib.get_detector("gcd", kind)
    assert detector.get_params() == GCD(kind).get_params()
    assert (detector.threshold, detector.max_marks) == (0.45, 3)
    assert np.allclose(detector.model_["centres"].reshape(2, -1, 5, 4).sum(axis=3), 1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("database", ["ddsm", "mias"])
def test_stored_reports_are_of_the_default_settings(database, kind):
    stored = {"scale": "paper"} | stored_report(f"gcd-{database}-{kind}").about["parameters"]
    # The DDSM copies are too coarse for a speck's scale.
    assert stored == (GCD(kind, scale="paper") if database == "ddsm" else GCD(kind)).get_params()


def test_the_stored_tables_are_of_the_same_run_as_the_report():
    report = stored_report("gcd-ddsm-mass")
    assert report.sensitivity(np.inf) >= 0.88 and report.curve["fpi"].max() <= 10
    assert report.sensitivity(1.21) >= 0.5
    for name in ("checks", "departures"):
        first = pd.read_csv(RESULTS / f"gcd-{name}.csv").iloc[0]
        assert first["sensitivity"] == pytest.approx(report.sensitivity(1.21), abs=1e-4)
    ehd = pd.read_csv(RESULTS / "gcd-ehd.csv.gz")
    assert (len(ehd), ehd["false"].sum()) == (len(report.marks), len(report.false_marks))


def test_mirroring_and_padding_change_no_mark(found):
    pixels = np.pad(found.image.pixels[:, ::-1], ((40, 7), (13, 90)))
    moved = cadlib.detect(replace(found.image, pixels=pixels), "gcd").table
    assert np.allclose(moved["score"], found.table["score"])
    assert np.allclose(moved["x"], 13 + found.image.pixels.shape[1] - 1 - found.table["x"])
    assert np.allclose(moved["y"], 40 + found.table["y"])


def test_not_facing_right_describes_the_film_as_it_lies(found):
    assert found.frame.mirrored
    ehd = changed(found, face_right=False).table.sort_values("x")[EHD_COLUMNS].to_numpy()
    assert np.array_equal(mirror_descriptors(ehd), found.table.sort_values("x")[EHD_COLUMNS])


@pytest.mark.parametrize("name", [n for n in LITERAL if n not in GCD.training_params])
def test_each_literal_reading_is_one_parameter_away(found, name):
    other = changed(found, **{name: LITERAL[name]})
    assert other.table["score"].tolist() != found.table["score"].tolist()


def test_the_healthy_weight_moves_no_rank(found):
    plain = changed(found, healthy_weight=1).table
    assert plain["x"].tolist() == found.table["x"].tolist()
    odds = plain["score"] / (1 - plain["score"]) / 3
    assert np.allclose(found.table["score"], odds / (1 + odds))


def test_a_late_change_reuses_the_early_steps(found):
    steps = changed(found, share=0.05).steps
    assert steps["filtered"] is found.steps["filtered"]
    assert steps["alarms"].sum() < found.steps["alarms"].sum()


def test_a_film_may_have_no_candidates(found):
    nothing = changed(found, opening_mm=50)
    assert nothing.marks == [] and set(EHD_COLUMNS) < set(nothing.table)


def test_gates_name_the_step_that_lost_a_place(found):
    def first_failure(found, region):
        return next((g.step for g in found.detector.gates(found, region) if not g.passed), None)

    steps, lowest = found.steps, found.steps["thresholds"][0]
    assert first_failure(found, ~steps["search area"]) == "search area"
    assert first_failure(found, steps["filtered"][0] <= lowest) == "filtered"
    assert first_failure(found, (steps["filtered"][0] > lowest) & ~steps["alarms"]) == "votes"
    assert first_failure(found, steps["alarms"] & ~steps["opened"]) == "opened"
    assert first_failure(changed(found, min_pixels=10**6), steps["opened"]) == "segments"
    assert first_failure(found, steps["segments"] == 1) is None


def test_reasons_blame_the_band_that_is_one_sided(found):
    ehd = np.full(20, 0.25)
    ehd[4:8] = 1, 0, 0, 0
    score = found.detector.cancer_share(ehd[None])[0]
    mark = replace(
        found.candidates[0], score=score, features=dict(zip(EHD_COLUMNS, ehd, strict=True))
    )
    reasons = found.detector.reasons(mark)
    assert min(reasons, key=reasons.get) == "edge directions in band 2"
    assert reasons["edge directions in band 2"] < 0 < reasons["edge directions in band 1"]


def test_fit_save_and_load(tmp_path):
    films = Dataset.of(replace(with_mass(s), name=f"{s}", patient=f"{s}") for s in range(2, 6))
    detector = clone(GCD(pixel_mm=0.5, stride=1, sigmas=None, m=1.1)).fit(films, jobs=1)
    detector.save(tmp_path / "model.npz")
    again, unseen = GCD.load(tmp_path / "model.npz"), with_mass(1)
    assert again.get_params() == detector.get_params()
    assert again.detect(unseen).candidates == detector.detect(unseen).candidates
    assert first_hit(again.detect(unseen)) == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("share", 5), ("share", "wide"), ("rule", "otsu"), ("rule", ["area"]), ("stride", 1.5)],
        *[("borders", "zero"), ("response", "real"), ("frame_mm", 0), ("sigmas", float("nan"))],
        *[("k", 0), ("weight_power", -1), ("healthy_weight", 0), ("skip_muscle", "no")],
        *[("dark_level", 255), ("contrast", None), ("region", "all"), ("pixel_mm", 0)],
    ],
)
def test_a_bad_parameter_is_named(found, name, value):
    with pytest.raises(ValueError, match=f"^{name} must be .*got"):
        changed(found, **{name: value})
