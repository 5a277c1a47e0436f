import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import logit
from sklearn.base import clone

import cadlib
from cadlib.bayes import LITERAL, Bayes, teaching
from cadlib.breast import resample
from cadlib.datasets.simulate import cluster_layout, insert_cluster, phantom, phantom_truth
from cadlib.evaluation import stored_report
from cadlib.paths import RESULTS

CENTRE = (300, 600)
BOXES = [(150, 450, 250, 550), (350, 650, 450, 750)]


@cache
def film():
    return insert_cluster(cadlib.samples()["P_00820_LEFT_CC"], CENTRE, contrast=0.2)


@cache
def usual():
    return Bayes().detect(film())


def marks_the_cluster_first(found):
    best, image = found.marks[0], found.image
    return np.hypot(*(((best.x, best.y) - image.lesions[-1].centre) * image.mm_per_xy)) < 4


def test_every_planted_spot_is_found_within_a_pixel_and_a_half():
    planted = CENTRE + cluster_layout() / 0.2
    assert np.linalg.norm(planted[:, None] - usual().spots, axis=2).min(axis=1).max() < 1.5
    assert marks_the_cluster_first(usual()) and len(usual().spots) < 50


def test_the_truth_is_never_read():
    wrong = (cadlib.Lesion.circle("calcification", 100, 100, 20),)
    for lesions in ((), wrong):
        found = Bayes().detect(replace(film(), lesions=lesions, density="4", name="other"))
        assert np.array_equal(found.spots, usual().spots)
        assert found.steps["k"] == usual().steps["k"]


@pytest.mark.parametrize("literal", [False, True])
def test_one_seed_gives_the_same_marks(literal):
    first, again = (Bayes(literal=literal, random_state=5).detect(film()) for _ in range(2))
    assert first.candidates and first.candidates == again.candidates


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_other_seeds_plant_elsewhere_and_find_nearly_the_same_spots(seed):
    other = Bayes(random_state=seed).detect(film(), reuse=usual()).steps
    assert not np.array_equal(other["standard model"], usual().steps["standard model"])
    ours, theirs = usual().steps["spot mask"], other["spot mask"]
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.85


@pytest.mark.parametrize("healthy", ["gland", "random", BOXES])
def test_each_source_of_healthy_tissue_finds_the_planted_spots(healthy):
    found = Bayes(healthy=healthy).detect(film(), reuse=usual())
    assert len(found.steps["healthy samples"]) < len(usual().steps["healthy samples"])
    assert (np.hypot(*(found.spots - CENTRE).T) < 22).sum() >= 10


def test_literal_is_the_papers_settings_and_yields_to_a_given_one():
    literal = Bayes(literal=True).detect(film())
    assert np.array_equal(literal.spots, Bayes(**LITERAL).detect(film()).spots)
    assert len(literal.steps["healthy samples"]) == pytest.approx(4300, rel=0.03)
    assert len(literal.steps["synthetic samples"]) == pytest.approx(86, abs=4)
    assert Bayes(literal=True, k=0.5).detect(film(), reuse=literal).steps["k"] == 0.5


def test_otsu_only_removes_what_lies_below_its_threshold():
    kept = Bayes(literal=True).detect(film())
    everything = Bayes(literal=True, otsu=False).detect(film(), reuse=kept).steps["spot mask"]
    assert everything.sum() > kept.steps["spot mask"].sum()
    assert np.array_equal(kept.steps["spot mask"], everything & kept.steps["otsu mask"])


def test_more_separation_gives_a_larger_k_and_fewer_spots():
    runs = [Bayes(separation=s).detect(film(), reuse=usual()) for s in (1.5, 3, 6)]
    assert (np.diff([run.steps["k"] for run in runs]) > 0).all()
    assert (np.diff([len(run.spots) for run in runs]) < 0).all()


@pytest.mark.parametrize("bits", [8, 10, 16])
def test_any_bit_depth(bits):
    pixels = np.rint(film().pixels / film().pixels.max() * (2**bits - 1)).astype(np.uint16)
    assert marks_the_cluster_first(Bayes().detect(replace(film(), pixels=pixels)))


@pytest.mark.parametrize("pixel_mm", [0.07, 0.1, 0.15, 0.25])
def test_any_fine_pixel_size(pixel_mm):
    found = Bayes().detect(insert_cluster(phantom(pixel_mm=pixel_mm), contrast=0.2))
    assert marks_the_cluster_first(found)


@pytest.mark.parametrize("size", [(0.3, 0.3), (0.1, 0.4)])
def test_a_coarse_film_is_refused_with_the_reason(size):
    shape = tuple(int(n * 0.2 / mm) for n, mm in zip(film().pixels.shape, size, strict=True))
    coarse = replace(film(), pixels=resample(film().pixels, shape), pixel_size_mm=size, lesions=())
    with pytest.raises(cadlib.InputError, match=r"too coarse.*0\.3 mm across.*0\.25 mm or finer"):
        Bayes().detect(coarse)


@pytest.mark.parametrize("saturated", [0.1, 0.3, 0.5, 0.8])
def test_saturation_does_not_turn_grain_into_spots(saturated):
    healthy = phantom()
    white = int(np.quantile(healthy.pixels[phantom_truth()[0]], 1 - saturated))
    clipped = replace(healthy, pixels=np.minimum(healthy.pixels, white))
    found = Bayes().detect(insert_cluster(clipped, contrast=0.2))
    assert marks_the_cluster_first(found) and len(found.spots) < 60


@pytest.mark.parametrize("grey", [0, 65535])
def test_a_dead_or_hot_pixel_does_not_dull_the_rest_of_the_film(grey):
    pixels = film().pixels.copy()
    pixels[450, 100] = grey
    steps = Bayes().detect(replace(film(), pixels=pixels)).steps
    assert steps["k"] == pytest.approx(usual().steps["k"], rel=0.01)
    assert abs(len(steps["spots"]) - len(usual().spots)) <= 3


def test_a_breast_with_no_grain_is_refused_with_the_reason():
    drawn = replace(phantom(), pixels=np.where(phantom_truth()[0], 2000, phantom().pixels))
    with pytest.raises(cadlib.InputError, match="flat or saturated"):
        Bayes().detect(drawn)


def test_the_reasons_add_up_to_the_score():
    for mark in usual().candidates:
        assert sum(Bayes().reasons(mark).values()) == pytest.approx(logit(mark.score))


def test_a_cluster_too_faint_is_lost_at_the_classifier():
    faint = insert_cluster(phantom(), contrast=0.005, diameter_mm=3)
    assert cadlib.why_missed(Bayes().detect(faint)).lost_at.step == "log odds"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("k", bad) for bad in (0, -1, np.nan, "best", None)],
        *[("healthy", bad) for bad in ("fat", [(1, 2, 3)], [(0, 0, np.nan, 5)], [(0, 0, 2, 2)])],
        *[("features", bad) for bad in ([], ["colour"])],
        *[("separation", 0), ("region_count", 0), ("healthy_pixels", 3), ("random_state", -1)],
        *[("model", "ring"), ("otsu", "yes"), ("tail", "long"), ("search", "air")],
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        Bayes(**{name: value}).detect(film(), reuse=usual())


@pytest.mark.parametrize(
    ("reading", "name"), [("default", "bayes-mias"), ("literal", "bayes-mias-literal")]
)
def test_the_stored_experiments_and_reports_agree(reading, name):
    headline = json.loads((RESULTS / "bayes-summary.json").read_text())[reading]["headline"]
    about = stored_report(name).about
    for key in ("film_sensitivity", "block_specificity"):
        assert about[key] == pytest.approx(headline[key])


def test_the_lessons_films_say_that_they_are_simulated_and_show_their_cluster():
    label, planted = next(iter(teaching.simulated_films().items()))
    (cluster,) = planted.lesions
    assert "simulated" in label and "simulated" in cluster.description
    assert np.array_equal(teaching.cluster_centre(Bayes().detect(planted)), cluster.centre)
    unlabelled = Bayes().detect(replace(planted, lesions=()))
    assert teaching.cluster_centre(unlabelled) == pytest.approx(cluster.centre, abs=15)
    assert len(teaching.paper_films()) == 23 and "mdb223" in teaching.paper_films()


@pytest.mark.parametrize("name", LITERAL)
def test_literal_yields_to_a_given_value_that_equals_the_default(name, tmp_path):
    usual = getattr(Bayes(), name)
    given = Bayes(literal=True, **{name: usual})
    given.save(tmp_path / "bayes.npz")
    for detector in (
        given,
        clone(given),
        Bayes.load(tmp_path / "bayes.npz"),
        cadlib.get_detector("bayes", literal=True, **{name: usual}),
        clone(Bayes(**{name: usual})).set_params(literal=True),
    ):
        assert detector.get_params().items() >= (LITERAL | {name: usual}).items()


def test_literal_with_automatic_k_chooses_k():
    assert Bayes(literal=True, k="auto").detect(film()).steps["k"] != LITERAL["k"]
