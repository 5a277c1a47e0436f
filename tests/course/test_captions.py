"""What the calcification lessons' widgets say and draw agrees with the ground truth."""

import re
from dataclasses import replace

import numpy as np
import pytest
from course.lessons import LESSONS, code_cells

import cadlib
from cadlib import viz
from cadlib.datasets.simulate import insert_cluster, phantom
from experiments import MIAS

#: Each widget that counts candidates, and the label of those that it draws.
COUNTING = {
    "08 best_maxima": "candidate",
    "10 with_k": "candidate",
    "12 marks_above": "clear candidate",
}
WITH_TRUTH = [*COUNTING, "08 wavelets", "09 synthesis", "09 regions", "10 false_blocks"]


def start(widget):
    """Run the cell of "LESSON FUNCTION" alone, and return its widget."""
    lesson, function = widget.split()
    [notebook] = [notebook for name, notebook in LESSONS.items() if name.startswith(lesson)]
    [cell] = [cell for cell in code_cells(notebook) if f"def {function}(" in cell.source]
    code, _, last = cell.source.rpartition("\nviz.live(")
    names = {}
    exec(f"{code}\nfigure = viz.live({last}", names)
    return names["figure"]


def number(figure, before):
    return int(re.search(rf"{before} (\d+)", figure.caption)[1])


def pictures(figure):
    return [panel for panel in figure.panels if isinstance(panel, viz.Picture)]


def drawn(picture, label):
    """The paths that a picture draws under a label."""
    return [path for layer in picture.layers if layer.label == label for path in layer.data]


def in_circles(points, image, slack):
    """How many points lie in the image's truth circles, each made `slack` pixels larger."""
    circles = [(x.centre, np.ptp(x.outline[:, 0]) / 2 + slack) for x in image.lesions]
    return sum(any(np.hypot(*(p - centre)) <= radius for centre, radius in circles) for p in points)


@pytest.fixture(scope="module")
def constructed():
    """Stand-ins with mini-MIAS's kinds of truth: a wide and a small circle, and no location."""
    image = insert_cluster(phantom(seed=1), (170, 380), diameter_mm=34, count=30, contrast=0.12)
    image = insert_cluster(image, (230, 600), diameter_mm=6, count=6, contrast=0.12)
    diffuse = replace(image, name="mdb233.pgm", lesions=(cadlib.Lesion("calcification"),))
    return [replace(image, name="mdb209.pgm"), diffuse]


@pytest.fixture(params=["constructed", "real"])
def fetched(request, monkeypatch):
    """Make the pickers offer mini-MIAS, or the stand-ins. Gives the names of the located images."""
    if request.param == "real":
        images = cadlib.load_dataset(request.getfixturevalue("shared_data") / MIAS)
        located = ["mdb226.pgm", "mdb209.pgm"]
    else:
        images, located = request.getfixturevalue("constructed"), ["mdb209.pgm"]
    monkeypatch.setattr("cadlib.datasets.fetched_mias", lambda: images)
    return located


@pytest.mark.parametrize("widget", WITH_TRUTH)
def test_a_widget_draws_the_truth_and_counts_inside_it(widget, fetched):
    figure = start(widget)
    for name in fetched:
        figure.set(image=name)
        image, shown = figure.controls["image"].film, pictures(figure)
        for picture in (shown[0], shown[-1]):
            outlines = drawn(picture, "ground truth")
            assert len(outlines) == len(image.lesions)
            assert np.allclose(outlines[0][:-1], picture.from_file(image.lesions[0].outline))
            assert np.all((picture.view[0] <= outlines[0]) & (outlines[0] <= picture.view[1]))
        if label := COUNTING.get(widget):
            assert shown[-1].title == "Real cluster"
            whole = drawn(shown[0], label)  # dots on the whole breast, or else the close-up's rings
            points = whole or [ring[:-1].mean(axis=0) for ring in drawn(shown[-1], label)]
            said = number(figure, "inside the ground truth:")
            assert in_circles(points, image, -0.5) <= said <= in_circles(points, image, 0.5)
    if label:  # mdb209's circle is wide, and most of its candidates are far from the centre
        assert said > 2 * sum(np.hypot(*(points - np.array(image.lesions[0].centre)).T) < 25)

    figure.set(image="mdb233.pgm")
    assert not any(drawn(x, "ground truth") or "cluster" in x.title for x in pictures(figure))
    assert "inside the ground truth" not in figure.caption
    assert widget == "09 regions" or "gives no location" in figure.caption


def test_marks_are_counted_as_hits_and_false_positives_by_the_scoring_rule(
    constructed, monkeypatch
):
    monkeypatch.setattr("cadlib.datasets.fetched_mias", lambda: constructed)
    figure = start("12 marks_above")
    assert "Marks: 1. Clusters hit: 1 of 1. False positives: 0." in figure.caption
    figure.set(threshold=0.1)
    assert number(figure, "False positives:") == number(figure, "Marks:") - 1 > 0
    figure.set(threshold=0.9)
    assert "Marks: 0. Clusters hit: 0 of 1. False positives: 0." in figure.caption
    figure.set(image="mdb209.pgm", threshold=0.48)
    assert "Clusters hit: 2 of 2. False positives: 0." in figure.caption


def test_any_typed_k_is_used_and_a_small_one_is_said_to_miss_most_of_the_cluster():
    figure = start("10 with_k")
    assert number(figure, "it finds") == 10
    figure.set(k=0.13)
    assert figure.caption.startswith("K = 0.13 ")
    figure.set(k=0.1)
    assert number(figure, "it finds") == 10 - len(drawn(pictures(figure)[-1], "missed")) < 5


def test_the_long_artery_loses_its_marks_and_a_short_piece_does_not():
    figure = start("12 artery")
    assert number(figure, "artery:") > 1
    figure.set(vessel_weight=0.2)
    assert number(figure, "artery:") == 0
    figure.set(length_mm=8)
    assert number(figure, "artery:") == 1


def test_many_faint_microcalcifications_are_marked_and_one_bright_one_is_not():
    figure = start("12 add_up")
    assert figure.caption.endswith("is marked.")
    figure.set(count=1, contrast=0.5)
    assert figure.caption.endswith("is not marked.")
