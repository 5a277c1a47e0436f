from io import BytesIO

import ipywidgets as w
import matplotlib.pyplot as plt
import numpy as np
import pytest
from blobs import blob_film
from PIL import Image

import cadlib
from cadlib import viz
from cadlib.datasets.dataset import Dataset


def ramp(slope=2, offset=0.5, style="b", size=4, grid=True):
    return viz.Plot(ylim=(0, 9)).line([0, 1], [offset, offset + slope]), f"slope <{slope}>"


def test_short_specifications_become_controls_that_start_at_the_defaults():
    figure = viz.live(
        ramp, slope=(0, 5), offset=(0, 1), style=["a", "b"], size=[1, 4, 9], grid=True
    )
    assert [(type(x), x.value) for x in figure.controls.values()] == [
        (w.IntSlider, 2),
        (w.FloatSlider, 0.5),
        (w.Dropdown, "b"),
        (w.SelectionSlider, 4),
        (w.Checkbox, True),
    ]


def test_one_output_holds_the_widget_a_still_and_fixed_text():
    shown = viz.live(ramp, slope=(0, 5))._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in shown
    assert shown["image/jpeg"].startswith(b"\xff\xd8")
    assert shown["text/plain"] == "<interactive figure: ramp>"


@pytest.mark.parametrize(
    ("choices", "shown"), [([4, 5, 6], "4"), ([1, 4, 9], "4"), ([4, 5], "4"), ({"four": 4}, "four")]
)
def test_the_still_names_the_choice_wherever_it_stands_in_its_list(choices, shown):
    assert viz.live(ramp, size=choices)._still_words().endswith(f"size = {shown}.")


def test_exercising_moves_to_the_ends_and_back_and_notes_what_changed():
    figure = viz.live(ramp, slope=(0, 5), grid=True)
    assert figure in viz.live_widgets()
    assert [(x["control"], x["value"], x["changed"]) for x in figure.exercise()] == [
        ("slope", 0, True),
        ("slope", 5, True),
        ("slope", 2, True),
        ("grid", False, False),
        ("grid", True, False),
    ]
    assert "slope &lt;2&gt;" in figure.widget.children[-1].value


def test_several_moves_draw_once():
    calls = []
    figure = viz.live(lambda a, b: calls.append((a, b)) or ramp(), a=(0, 5), b=(0, 5))
    figure.set(a=1, b=2)
    assert calls == [(0, 0), (1, 2)]


def test_an_error_is_raised_and_shown_until_it_is_mended():
    figure = viz.live(lambda run=1: ramp(1 / run), run=(0, 5))
    with pytest.raises(ZeroDivisionError):
        figure.exercise()
    assert "ZeroDivisionError" in figure.widget.children[1].value
    figure.set(run=2)
    assert figure.widget.children[1].value == ""


def pixels(figure):
    return np.asarray(Image.open(BytesIO(figure.image.value)), int)


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("returned", [0, 1], ids=["figure", "axes"])
def test_a_plain_matplotlib_figure_is_shown_once_and_closed(layout, returned):
    def bar(height=1):
        made = plt.subplots(1, 2, figsize=(4, 2), layout=layout)
        made[1][0].bar(0, height, color="red")
        made[1][0].set_ylim(0, 4)
        return made[returned], f"{1 / height}"

    def red_area():
        return (np.abs(pixels(figure) - (255, 0, 0)).max(axis=2) < 60).sum()

    mine = plt.figure()
    figure = viz.live(lambda size=1: bar(size), size=(0, 4))
    low = red_area()
    figure.set(size=3)
    assert red_area() == pytest.approx(3 * low, rel=0.1) and low > 1000
    assert len(figure.panels) == 1 and pixels(figure).shape[1] <= 400
    with pytest.raises(ZeroDivisionError):
        figure.set(size=0)
    assert plt.get_fignums() == [mine.number]
    plt.close(mine)


def test_a_figure_stands_beside_a_picture_if_it_fits_and_else_beneath():
    def both(inches=4):
        return viz.Picture(np.eye(9)), plt.figure(figsize=(inches, 3), layout="constrained")

    figure = viz.live(both, inches=(4, 8), height=200)
    assert pixels(figure).shape[:2] == (300, 200 + 24 + 400)
    figure.set(inches=8)
    assert pixels(figure).shape[0] > 500 and pixels(figure).shape[1] == 800


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="control 'slope' must be"):
        viz.live(ramp, slope=3)
    with pytest.raises(TypeError, match="got NoneType"):
        viz.live(lambda: None)
    with pytest.raises(ValueError, match="no image is named 'nobody'"):
        viz.film_picker("nobody")


def test_the_picker_offers_mias_only_when_it_has_been_fetched(monkeypatch):
    samples = tuple(cadlib.samples().names)
    monkeypatch.setattr("cadlib.datasets.fetched_mias", lambda: None)
    assert viz.film_picker().options == samples
    fetched = Dataset.of([blob_film("mdb001.pgm"), blob_film("mdb223.pgm")])
    monkeypatch.setattr("cadlib.datasets.fetched_mias", lambda: fetched)
    assert viz.film_picker().options == (*samples, "mdb001.pgm", "mdb223.pgm")
    assert viz.film_picker(mias=["mdb223"]).options == (*samples, "mdb223.pgm")
    assert viz.film_picker(mias=False).options == samples


def test_draw_gets_the_same_film_object_each_time():
    seen = []
    figure = viz.live(
        lambda film: seen.append(film) or ramp(), film=viz.film_picker("P_00820_LEFT_CC")
    )
    figure.exercise()
    assert seen[0].patient == "P_00820" and seen[-1] is seen[0] is not seen[1]
