"""The explorer's Python half. tests/browser drives the other half in Chromium."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from blobs import CALLS, Blobs, blob_film
from PIL import Image

import cadlib
from cadlib.evaluation import stored_report
from cadlib.frame import transform

FILM = blob_film()


@pytest.fixture
def explorer():
    return cadlib.explore(Blobs().detect(FILM), [blob_film("second")])


def request(explorer, kind, **arguments):
    """What the browser would get back."""
    replies = []
    explorer.send = lambda reply, buffers: replies.append((reply, buffers))
    explorer._handle_custom_msg({"id": 1, "type": kind, "arguments": arguments, "view": {}}, [])
    return replies[0]


def shapes(explorer, pane=-1):
    return {shape["id"]: shape for shape in explorer.scene["panes"][pane]["shapes"]}


def test_opens_on_the_first_miss(explorer):
    assert explorer.view["centre"] == [99.75, 29.5]  # in mm
    assert explorer.told["title"] == "Lesion 1 was missed by blobs, at the step “rank”."
    assert explorer.told["advice"]["changes"] == {"max_marks": 3}


@pytest.mark.parametrize("threshold", [0.426, 0.004, -3, 17])
def test_opening_never_changes_a_detection(threshold):
    found = Blobs(level=0.3123, threshold=threshold).detect(FILM)
    explorer = cadlib.explore(found, [])
    assert explorer.found is found
    assert explorer.scene["controls"][0]["value"] == threshold
    explorer.set(max_marks=1)
    assert explorer.found.detector.get_params() == found.detector.get_params() | {"max_marks": 1}


def test_offers_every_image_and_nothing_else(explorer):
    steps = {x["name"]: x["count"] for x in explorer.scene["panes"][0]["steps"]}
    assert steps == {"original": 1, "working": 1, "mask": 1, "powers": 3, "bright": 1}


def test_going_to_a_lesion_shows_the_step_that_lost_it(explorer):
    explorer.set(go_to="lesion 3")
    assert (explorer.view["step"], explorer.view["centre"]) == ("bright", [49.75, 89.5])


@pytest.mark.parametrize("values", [{"go_to": "lesion 9"}, {"step": "x"}, {"film": "x"}, {"a": 1}])
def test_an_unknown_name_is_refused_with_the_choices(explorer, values):
    with pytest.raises(ValueError, match="one of|names are like"):
        explorer.set(**values)


@pytest.mark.parametrize("values", [{"x": np.nan}, {"threshold": np.nan}, {"max_marks": -1}])
def test_a_bad_value_is_refused_and_leaves_the_explorer_working(explorer, values):
    with pytest.raises(ValueError, match=f"{min(values)} must be"):
        explorer.set(**values)
    explorer.set(gain=1.0)
    assert len(explorer.found.marks) == 2


def test_a_parameter_recomputes_only_the_steps_that_follow_it(explorer):
    before = {x["name"]: x["key"] for x in explorer.scene["panes"][0]["steps"]}
    CALLS.clear()
    explorer.set(**{"blobs.level": 0.15})
    after = {x["name"]: x["key"] for x in explorer.scene["panes"][0]["steps"]}
    assert [name for name in after if after[name] != before[name]] == ["bright"]
    explorer.set(threshold=0.1, max_marks=None, zoom=2)
    assert CALLS == {"bright": 1} and len(explorer.found.marks) == 6


def test_another_image_does_not_run_steps_that_nobody_looks_at(explorer):
    CALLS.clear()
    explorer.set(film="second")
    assert CALLS == {"working": 1, "bright": 1} and explorer.found.image.name == "second"


def test_the_threshold_keeps_the_scores_that_other_views_gave():
    class Comparing(Blobs):
        def compare_views(self, table, others):
            return table["score"].to_numpy() / 2

    found = Comparing().detect(FILM, [FILM])
    explorer = cadlib.explore(found, [])
    explorer.set(threshold=0.42)
    assert [mark.score for mark in explorer.found.marks] == [0.45]


@pytest.mark.parametrize(
    "cell",
    [
        "e = cadlib.explore(Blobs().detect(blob_film()), [])",
        "found = Blobs().detect(blob_film()); e = cadlib.explore(found, [])",
        "e = cadlib.explore(Blobs().detect(blob_film()), [blob_film('b')]); e.set(film='b')",
        "from cadlib import explore; del cadlib; e = explore(Blobs().detect(blob_film()), [])",
    ],
)
def test_the_code_runs_where_the_explorer_was_made_and_gives_the_marks_on_show(cell):
    variables = {"cadlib": cadlib, "Blobs": Blobs, "blob_film": blob_film}
    exec(cell, variables)
    explorer = variables["e"]
    opened = explorer.found
    explorer.set(threshold=0.3, max_marks=4, gain=0.5)
    *lines, call = explorer.code.splitlines()
    assert call.endswith("threshold=0.3, max_marks=4, gain=0.5)")
    exec("\n".join(lines), variables)
    assert eval(call, variables).marks == explorer.found.marks != opened.marks
    assert opened.detector.get_params() == Blobs().get_params()
    explorer.reset()
    assert explorer.found.marks == opened.marks


def test_the_code_names_a_sample_only_if_it_is_unchanged():
    image = cadlib.samples()["P_00820_RIGHT_CC"]
    code = cadlib.explore(cadlib.detect(image, "gcd", threshold=0.426)).code
    assert code.endswith('cadlib.samples()["P_00820_RIGHT_CC"], method="gcd", threshold=0.426)')
    changed = replace(image, pixels=image.pixels // 2)
    assert "samples" not in cadlib.explore(cadlib.detect(changed, "gcd")).code


def test_the_question_follows_a_candidate_whose_rank_changes():
    explorer = cadlib.explore(Blobs(level=0.15).detect(FILM), [])
    explorer.set(go_to="candidate 5")
    at = explorer.told["at"]
    explorer.set(gain=-1.0)
    assert (explorer.told["id"], explorer.told["at"]) == ("candidate 2", at)
    explorer.set(**{"blobs.level": 0.5})
    assert explorer.told["id"] is None and "This place" in explorer.told["title"]


def test_pinned_settings_stay_beside_the_new_ones_on_any_image(explorer):
    explorer.set(pin=True)
    explorer.set(max_marks=1, step="bright", film="second")
    titles = [x.title for x in explorer.pictures()]
    assert titles == ["blobs, max_marks=2: bright", "blobs, max_marks=1: bright"]
    assert explorer.pinned.image.name == "second" and len(explorer.pinned.marks) == 2


def test_a_rival_keeps_its_own_image_and_survives_unpinning():
    rival = Blobs(level=0.15).detect(FILM)
    dimmed = Blobs().detect(replace(FILM, pixels=FILM.pixels / 2))
    explorer = cadlib.explore(dimmed, [blob_film("second")], versus=rival)
    explorer.set(threshold=0.1)
    assert explorer.pinned is rival
    explorer.set(pin=False, film="second")
    assert explorer.pinned is None
    explorer.set(pin=True, film="blobs")
    assert explorer.pinned is rival and explorer.found.image is dimmed.image


def test_her_views_hang_back_to_back():
    explorer = cadlib.explore(cadlib.detect(cadlib.samples()["P_00820_LEFT_MLO"], "gcd"))
    explorer.set(views=True, step="original", truth=False, marks=False, candidates=False)
    pictures = explorer.pictures()
    assert [x.title for x in pictures] == ["R CC", "L CC", "R MLO", "L MLO"]
    halves = [np.array_split(x.in_view(), 2, axis=1) for x in pictures]
    assert [left.mean() > right.mean() for left, right in halves] == [False, True, False, True]
    assert explorer.found.image.name == "P_00820_LEFT_MLO.png"


@pytest.mark.parametrize("turns", range(4))
def test_a_turned_file_and_its_steps_are_shown_upright(turns):
    image = cadlib.samples()["P_00820_RIGHT_CC"]
    pixels = np.rot90(image.pixels, -turns)
    turned = replace(image, pixels=pixels, quarter_turns=turns, lesions=())
    explorer = cadlib.explore(cadlib.detect(turned, "gcd"), [])
    assert np.array_equal(explorer.pictures()[0].array, image.pixels)
    layer, best = explorer.panes[0].layer("segments"), explorer.found.candidates[0]
    x, y = transform(np.linalg.inv(layer.matrix), (best.x, best.y)).round().astype(int)
    assert layer.array[y, x] > 0


def test_a_figure_shows_the_present_view(explorer):
    explorer.set(step="powers", index=1, x=300, y=30, zoom=20, truth=False)
    explorer.set(level=0.25, window=0.5)
    (picture,) = explorer.pictures()
    assert picture.title == "blobs: powers [1]" and picture.limits == pytest.approx((0, 0.405))
    seen = picture.in_view()
    assert seen[len(seen) // 2, seen.shape[1] // 2] == pytest.approx(0.41**2)
    assert "ground truth" not in picture.key
    explorer.set(truth=True)
    assert "ground truth" in explorer.pictures()[0].key


def test_saves_each_format_and_keeps_a_file_of_the_users(explorer, tmp_path):
    starts = {"png": b"\x89PNG", "PDF": b"%PDF", "svg": b"<?xml", "html": b"<!doctype html>"}
    for ending, start in starts.items():
        assert explorer.save(tmp_path / f"view.{ending}").read_bytes().startswith(start)
    assert min(Image.open(tmp_path / "view.png").size) > 1000
    (tmp_path / "mine.png").write_text("mine")
    with pytest.raises(cadlib.InputError, match="exists"):
        explorer.save(tmp_path / "mine.png")
    with pytest.raises(ValueError, match="'png', 'pdf', 'svg', 'html'"):
        explorer.save(tmp_path / "view.gif")


def test_a_saved_page_names_neither_the_woman_nor_the_other_files(tmp_path):
    found = Blobs().detect(blob_film(patient="MRN-4711"))
    explorer = cadlib.explore(found, [blob_film("Jane_Doe", patient="MRN-4711")])
    page = explorer.save(tmp_path / "view.html").read_text("utf-8")
    assert "MRN-4711" not in page and "Jane_Doe" not in page
    assert set(re.findall(r"https?://[\w.]+", page)) == {"http://www.w3.org"}  # SVG's namespace


@pytest.mark.parametrize("kind", ["uint8", "uint16", "int16", "float32"])
def test_pixels_reach_the_browser_at_their_full_depth(kind):
    pixels = (np.arange(80_000) * 7 % 65_536).reshape(200, 400).astype(kind)
    explorer = cadlib.explore(Blobs(level=7e4).detect(replace(FILM, pixels=pixels)), [])
    key = explorer.scene["panes"][0]["steps"][0]["key"]
    reply, (data,) = request(explorer, "pixels", key=key, index=0)
    assert np.array_equal(np.frombuffer(data, reply["type"]).reshape(reply["shape"]), pixels)


def test_a_notebook_keeps_a_still_and_little_state():
    explorer = cadlib.explore(cadlib.detect(cadlib.samples()[0], "gcd"))
    data, _ = explorer._repr_mimebundle_()
    assert data["text/plain"] == "<interactive figure: explorer>"
    assert data["image/jpeg"].startswith(b"\xff\xd8") and len(data["image/jpeg"]) < 100_000
    assert len(json.dumps(explorer.get_state(), allow_nan=False)) < 200_000


def test_every_parameter_goes_to_its_ends(explorer):
    moves = pd.DataFrame(explorer.exercise())
    assert moves.groupby("control")["changed"].any().to_dict() == dict.fromkeys(
        ["threshold", "max_marks", "blobs.level", "gain"], True
    )
    assert explorer in cadlib.viz.live_widgets() and len(explorer.found.marks) == 2


def test_a_whole_number_from_the_browser_stays_whole_and_a_fraction_a_float():
    explorer = cadlib.explore(cadlib.detect(cadlib.samples()[0], "gcd"))
    reply, _ = request(explorer, "set", values={"votes_needed": 3, "opening_mm": 3})
    assert "error" not in reply and explorer.code.endswith("opening_mm=3.0, votes_needed=3)")


def test_the_least_that_a_detector_can_be():
    class Brightest(cadlib.Detector):
        def propose(self, image, steps):
            return cadlib.Candidates(pd.DataFrame([{"x": 9, "y": 9, "radius_mm": 3, "score": 7}]))

    found = Brightest().detect(FILM)
    explorer = cadlib.explore(found, [])
    explorer.set(threshold=7, readout="candidate")
    assert explorer.found.marks == [] and found.detector.threshold == 0.5
    assert ".detector.threshold = 7\n" in explorer.code


def test_no_candidate_and_no_lesion(tmp_path):
    explorer = cadlib.explore(Blobs(level=2).detect(replace(FILM, lesions=())), [])
    assert "title" not in explorer.told
    explorer.set(x=100, y=30)
    assert explorer.told["title"] == "This place was rejected by blobs, at the step “bright”."
    assert explorer.save(tmp_path / "view.html").exists()


def test_a_setting_that_fails_is_reported_and_not_kept():
    class Fussy(Blobs):
        def propose(self, image, steps):
            if self.gain != 1:
                raise ValueError("gain must be 1")
            return super().propose(image, steps)

    explorer = cadlib.explore(Fussy().detect(FILM), [])
    reply, _ = request(explorer, "set", values={"gain": "0.5"})
    assert reply["error"] == "ValueError: gain must be 1"
    explorer.set(max_marks=3)
    assert len(explorer.found.marks) == 3


def test_refuses_a_bare_image():
    with pytest.raises(TypeError, match="cadlib.detect"):
        cadlib.explore(FILM)


def test_a_step_named_film_does_not_hide_the_original():
    found = Blobs().detect(FILM)
    found.steps.run("film", lambda: found.steps["bright"] * 7.0)
    explorer = cadlib.explore(found, [])
    assert np.array_equal(explorer.pictures()[0].array, FILM.pixels)
    explorer.set(step="film")
    assert explorer.pictures()[0].array.max() == 7


class TestReports:
    FILMS = [blob_film(name, patient=name) for name in "ab"]

    def groups(self, explorer):
        return explorer.scene["gallery"]["groups"]

    def test_galleries_follow_the_point_of_the_curve(self):
        explorer = cadlib.explore(cadlib.evaluate(self.FILMS, Blobs()), self.FILMS)
        explorer.set(fpi=0)
        headings = [x["heading"] for x in self.groups(explorer)]
        assert headings == ["Missed lesions: 1 to 6 of 12", "False positives: none"]
        explorer.set(fpi=1, page=2)
        assert self.groups(explorer)[0]["heading"] == "Missed lesions: 7 to 10 of 10"
        explorer.set(page=1)
        tiles = [(x["film"], x["score"], x["place"]) for x in self.groups(explorer)[1]["tiles"]]
        assert tiles == [("a", "score 0.8", "candidate 2"), ("b", "score 0.8", "candidate 2")]
        assert explorer.pictures()[-1].array[100, 100] == pytest.approx(0.8)
        assert any(move["changed"] for move in explorer.exercise())

    def test_a_report_opens_without_its_images(self, tmp_path):
        explorer = cadlib.explore(stored_report("gcd-ddsm-mass"))
        assert explorer.scene["gallery"]["absent"] == len(stored_report("gcd-ddsm-mass").films)
        assert "image/jpeg" in explorer._repr_mimebundle_()[0]
        assert explorer.save(tmp_path / "gallery.html").exists()

    def test_an_image_has_the_reports_scores_and_the_detectors_steps(self):
        samples = cadlib.samples()[6:]
        report = cadlib.evaluate(samples, "gcd", jobs=1)
        report.marks["score"] /= 2  # as if other models had scored them
        report.lesions["score"] /= 2
        explorer = cadlib.explore(report, samples)
        for group in self.groups(explorer):
            for tile in group["tiles"]:
                explorer.set(film=tile["film"], go_to=tile["place"])
                false = tile["place"].startswith("candidate")
                assert explorer.told["fate"] == ("false" if false else "missed")
                score = float(tile["score"].split()[1])
                assert f"It scored {score:.2f}"[:13] in explorer.told["gates"][-1]["text"]
        assert "votes" in explorer.found.steps

    def test_the_advice_is_the_point_of_the_curve_that_finds_a_lesion(self):
        explorer = cadlib.explore(cadlib.evaluate(self.FILMS, Blobs()), self.FILMS)
        explorer.set(fpi=0, film="a", go_to="lesion 2")
        assert explorer.told["advice"]["changes"] == {"fpi": 2}
        explorer.set(fpi=2)
        assert explorer.told["title"] == "Lesion 2 was marked by blobs."

    def test_predictions_keep_their_boxes_and_their_hit_rule(self):
        boxes = [("a", 0.9, 88, 24, 111, 35), ("a", 0.8, 198, 28, 202, 32)]
        marks = pd.DataFrame(boxes, columns=["image", "score", "x0", "y0", "x1", "y1"])
        report = cadlib.evaluate(self.FILMS, marks=marks, hit_rule="iou:0.5")
        explorer = cadlib.explore(report, self.FILMS)
        explorer.set(film="a", go_to="candidate 2")
        assert explorer.told["title"] == "Candidate 2 of 2 is a false positive."
        found = shapes(explorer)
        assert found["candidate 2"]["path"] == [[99, 28], [101, 28], [101, 32], [99, 32]]
        assert [found[f"lesion {n}"]["fate"] for n in (0, 1)] == ["marked", "missed"]
        assert cadlib.funnel(report, self.FILMS).table.values.tolist() == [["candidate", 13, 1]]
