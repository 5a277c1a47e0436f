from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from blobs import CALLS, Blobs, blob_film

import cadlib
from cadlib.detection import CombinedDetection
from cadlib.viz import Picture
from cadlib.viz.step_images import values_at, with_level

FILM = blob_film()


@pytest.fixture
def explorer():
    return cadlib.explore(Blobs().detect(FILM), [blob_film("second")])


def text_of(widget):
    """All the HTML that a tree of widgets shows."""
    own = widget.value if type(widget).__name__ == "HTML" else ""
    return own + "".join(map(text_of, getattr(widget, "children", ())))


def test_opens_on_the_first_miss(explorer):
    assert (explorer.controls["x"].value, explorer.controls["y"].value) == (200, 30)
    assert "Lesion 1 was missed by blobs, at the step “rank”" in text_of(explorer.widget)


def test_the_outcome_stands_beside_the_parameters_whichever_readout_is_open(explorer):
    explorer.set(readout="probe", max_marks=3)
    foot = explorer.widget.children[-1].value
    assert "Marks on this film: 3." in foot and "Lesion 1 was marked" in foot


def test_a_weak_candidate_on_a_lesion_is_drawn_with_its_score(explorer, monkeypatch):
    monkeypatch.setattr("cadlib.viz.scene._PROMINENT", 0)

    def scores():
        return {x.data[1] for x in explorer.panels[1].layers if x.kind == "note"}

    explorer.set(zoom=2, x=10, y=10)
    assert scores() == {"0.90", "0.80", "0.70", "0.41"}  # not 0.45, whose centre is off its lesion
    explorer.set(truth=False)
    assert scores() == {"0.90", "0.80"}


def test_the_legend_explains_a_mask_and_a_level_that_is_not_reached(explorer):
    explorer.set(step="bright")
    assert "yes, in the mask" in {x.label for x in explorer.panels[1].layers}
    for centre, label in [((7, 7), "reaches 1"), ((1, 7), "nothing in view reaches 1")]:
        assert with_level(Picture(np.eye(9)).zoom(centre, 3), 1).layers[-1].label == label


def test_offers_every_image_and_nothing_else(explorer):
    assert explorer.controls["step"].options == (
        "original",
        "working",
        "breast mask",
        "powers",
        "bright",
    )


def test_the_arrows_walk_through_stacks(explorer):
    titles = []
    for _ in range(7):
        explorer.turn(1)
        titles.append(explorer.panels[1].title)
    assert titles[1:-1] == ["breast mask", "powers [0]", "powers [1]", "powers [2]", "bright"]
    assert titles[-1] == "original"


def test_going_to_a_lesion_shows_the_step_that_lost_it(explorer):
    explorer.set(go_to="lesion 3")
    close = explorer.panels[1]
    assert close.title == "bright"
    assert close.view.mean(axis=0) == pytest.approx((100, 90), abs=1)


def test_the_probe_reads_through_a_mirrored_frame_at_any_resolution():
    found = Blobs().detect(FILM)
    values = values_at(found, (300, 30))
    assert values["powers"] == pytest.approx([0.41, 0.41**2, 0.41**3])
    assert values["bright"].tolist() == [True]
    assert values_at(found, (16, 90))["working"] is None


def test_a_click_moves_the_probe_to_what_was_under_it(explorer):
    explorer.set(go_to="whole film", readout="probe")
    picture = explorer.panels[0]
    corner, size = np.reshape(explorer._screen._arrangement[0].boxes[0], (2, 2))
    explorer.click(*corner + ((300, 140) - picture.view[0]) / np.ptp(picture.view, axis=0) * size)
    assert "At x = 300, y = 140" in text_of(explorer.widget) and "0.512" in text_of(explorer.widget)
    explorer.set(readout="candidate")
    shown = text_of(explorer.widget)
    assert "candidate 2 of 5: marked" in shown and "no labelled lesion" in shown
    assert "brightness" in shown and "peak &lt;b&gt;" in shown


def test_a_parameter_recomputes_only_downstream(explorer):
    CALLS.clear()
    explorer.set(**{"blobs.level": 0.15})
    assert CALLS == {"bright": 1}
    explorer.set(threshold=0.1, max_marks=None, zoom=2)
    assert CALLS == {"bright": 1} and len(explorer.found.marks) == 6


def test_another_film_does_not_run_steps_that_nobody_looks_at(explorer):
    CALLS.clear()
    explorer.set(film="second")
    assert CALLS == {"working": 1, "bright": 1} and explorer.found.image.name == "second"


def test_the_code_gives_the_marks_on_show_and_the_original_is_untouched():
    found = Blobs().detect(FILM)
    explorer = cadlib.explore(found, [])
    explorer.set(threshold=0.1 + 0.2, max_marks=4, gain=0.5)
    assert "gain=0.5, threshold=0.3, max_marks=4)" in explorer.code
    again = eval(explorer.code, {"cadlib": cadlib, "image": FILM, "found": found})
    assert again.marks == explorer.found.marks != found.marks
    assert found.detector.get_params() == Blobs().get_params()
    explorer.reset()
    assert explorer.found.marks == found.marks


def test_pinned_settings_stay_beside_the_new_ones_on_any_film(explorer):
    explorer.set(pin=True, max_marks=1, step="bright")
    explorer.set(film="second")
    titles = [x.title for x in explorer.panels]
    assert titles == ["pinned: bright (marks: 2)", "now: bright (marks: 1)"]
    assert explorer.pinned.image.name == "second"
    assert (explorer.panels[0].view == explorer.panels[1].view).all()


def test_window_level_and_layers(explorer):
    explorer.set(level=0.25, window=0.5, stretch=False, truth=False, candidates=False)
    close = explorer.panels[1]
    assert close.limits == pytest.approx((0, 0.45))
    assert {layer.label for layer in close.layers} == {"", "mark"}


def test_every_control_goes_to_its_ends_with_two_detectors_and_a_rival():
    other = Blobs(level=0.15)
    other.method, other.kind = "specks", "calcification"
    both = CombinedDetection((Blobs().detect(FILM), other.detect(FILM)))
    explorer = cadlib.explore(both, [replace(FILM, name="<i>", lesions=())], versus=both.parts[1])
    assert {"blobs/bright", "specks/powers"} < set(explorer.controls["step"].options)
    moves = pd.DataFrame(explorer.exercise())
    assert set(moves["control"]) == set(explorer.controls) - {"index"}
    explorer.set(film="<i>")
    assert "<i>'" not in text_of(explorer.widget) and "&lt;i&gt;" in text_of(explorer.widget)


def test_the_least_that_a_detector_can_be():
    class Brightest(cadlib.Detector):
        def propose(self, image, steps):
            return cadlib.Candidates(pd.DataFrame([{"x": 9, "y": 9, "radius_mm": 3, "score": 7}]))

    found = Brightest().detect(FILM)
    explorer = cadlib.explore(found, [])
    explorer.set(threshold=7, readout="candidate")
    assert explorer.found.marks == [] and found.detector.threshold == 0.5
    assert explorer.code.startswith("found.detector.threshold = 7")


def test_a_failing_setting_is_shown_and_can_be_undone():
    class Fussy(Blobs):
        def propose(self, image, steps):
            if self.gain != 1:
                raise ValueError("gain must be 1")
            return super().propose(image, steps)

    explorer = cadlib.explore(Fussy().detect(FILM), [])
    with pytest.raises(ValueError, match="gain must be 1"):
        explorer.controls["gain"].value = 0.5
    assert "gain must be 1" in text_of(explorer.widget)
    explorer.reset()
    assert "gain must be 1" not in text_of(explorer.widget)


def test_refuses_a_bare_film():
    with pytest.raises(TypeError, match="cadlib.detect"):
        cadlib.explore(FILM)


def test_galleries_follow_the_threshold():
    films = [blob_film("a"), blob_film("b")]
    browser = cadlib.explore(cadlib.evaluate(films, Blobs()), films)
    browser.set(fpi=0)
    assert [row.heading for row in browser.panels[1:]] == [
        "Missed lesions: 1 to 6 of 12",
        "False marks: none",
    ]
    browser.set(fpi=1, page=2)
    _, missed, false = browser.panels
    assert missed.heading == "Missed lesions: 7 to 10 of 10"
    assert [tile.title for tile in false.panels] == ["a\nscore 0.8", "b\nscore 0.8"]
    assert false.panels[0].in_view().max() == pytest.approx(0.8)
    assert browser.exercise() and not browser.caption


def test_galleries_say_when_the_films_are_not_at_hand():
    browser = cadlib.explore(cadlib.evaluate([FILM], Blobs()))
    assert "cadlib.explore(report, cases)" in browser.caption


def test_a_step_named_film_does_not_hide_the_original():
    found = Blobs().detect(FILM)
    found.steps.run("film", lambda: found.steps["bright"] * 7.0)
    explorer = cadlib.explore(found, [])
    assert explorer.panels[1].array is FILM.pixels
    explorer.set(step="film")
    assert explorer.panels[1].array.max() == 7


def test_masks_stay_grey_so_that_outlines_show(explorer):
    explorer.set(step="breast mask", stretch=True)
    assert explorer.panels[1].limits == (0, 2)


def test_weak_candidates_recede_unless_probed(explorer, monkeypatch):
    def scores():
        return {layer.data[1] for layer in explorer.panels[1].layers if layer.kind == "note"}

    monkeypatch.setattr("cadlib.viz.scene._PROMINENT", 1)
    weakest = f"{explorer.found.candidates[4].score:.2f}"
    explorer.set(go_to="candidate 1", zoom=2, truth=False)
    assert len(scores()) == 3 and weakest not in scores()
    explorer.set(go_to="candidate 5", zoom=2)
    assert weakest in scores()
