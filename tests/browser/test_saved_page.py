"""The explorer's gestures and explanations, in a saved page that has no kernel and no network."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from blobs import Blobs, blob_film
from browser.driving import Driver
from PIL import Image
from playwright.sync_api import expect
from toy import Dots, toy_film

import cadlib

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("saved page")]
FILM = blob_film()


@pytest.fixture
def show(page, tmp_path):
    """A function that saves an explorer and opens the page. Any error or request fails the test."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error.stack),
        "request": lambda x: x.url.startswith(("file:", "data:", "blob:")) or trouble.append(x.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)

    def show(found, size=(1000, 600), versus=None, **values):
        explorer = cadlib.explore(found, [], versus=versus)
        explorer.set(**{"go_to": "whole film", "step": "original"} | values)
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(explorer.save(tmp_path / "view.html").as_uri())
        return Driver(page.locator(".cx-explorer")).settle()

    yield show
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not trouble


def test_zoom_pan_fit_and_natural_size(show, page):
    viewer = show(Blobs().detect(FILM))
    point = viewer.on_screen(300, 140)
    assert viewer.readout(point) == (300, 140, "0.8")
    expect(viewer.root.locator(".cx-readout")).to_contain_text("150.0, 140.0 mm")

    def width_of_20_pixels():
        return viewer.on_screen(310, 140)[0] - viewer.on_screen(290, 140)[0]

    before = width_of_20_pixels()
    for _ in range(4):
        page.mouse.wheel(0, -150)
    viewer.drawn()
    assert width_of_20_pixels() == pytest.approx(4 * before)
    assert viewer.on_screen(300, 140) == pytest.approx(point, abs=3)

    zoomed = viewer.on_screen(300, 140)
    viewer.drag(point, (-60, -40))
    assert viewer.on_screen(300, 140) == pytest.approx(np.add(zoomed, (-60, -40)), abs=0.5)
    expect(viewer.verdict).to_have_count(0)  # a drag is not a click

    viewer.root.get_by_role("button", name="1:1").click()
    assert viewer.on_screen(0, 150)[1] - viewer.on_screen(0, 100)[1] == pytest.approx(50)
    viewer.press("f")
    assert viewer.on_screen(300, 140) == pytest.approx(point)


def test_window_and_level_keep_all_sixteen_bits(show):
    pixels = np.full((200, 400), 32_768, np.uint16)
    pixels[:, 200:], pixels[0, :2] = 32_769, (0, 65_535)
    viewer = show(Blobs(level=7e4).detect(replace(FILM, pixels=pixels, lesions=())))
    assert viewer.readout(viewer.on_screen(300, 100))[2] == "32769"
    assert viewer.colour(100, 100) == viewer.colour(300, 100) == [128] * 3
    for _ in range(3):
        viewer.drag(viewer.on_screen(390, 100), (-400, 0), "right")
    assert viewer.colour(300, 100)[0] - viewer.colour(100, 100)[0] == 16  # 256 greys for 16 values
    viewer.drag(viewer.on_screen(200, 20), (0, 300), "right")
    assert viewer.colour(300, 100) == [0] * 3
    viewer.press("r")
    assert viewer.colour(300, 100) == [128] * 3


def test_keys_walk_through_steps_stacks_and_candidates(show):
    viewer = show(Blobs().detect(FILM))
    seen = []
    for _ in range(7):
        viewer.press("ArrowRight")
        name = viewer.root.locator(".cx-caption > :first-child").text_content()
        seen.append((name, viewer.readout(viewer.on_screen(300, 30))[2]))
    powers = [("powers [0]", "0.41"), ("powers [1]", "0.168"), ("powers [2]", "0.0689")]
    masks = [("mask", "yes"), ("bright", "yes")]
    assert seen == [("working", "0.41"), masks[0], *powers, masks[1], ("original", "0.41")]

    viewer.press("ArrowLeft", "t", "c")  # the steps are mirrored, and lack the first 40 columns
    assert viewer.colour(300, 30) == [128] * 3 and viewer.colour(140, 30) == [0] * 3
    viewer.press("ArrowUp")
    expect(viewer.verdict).to_have_text("Candidate 5 of 5 is not marked.")
    viewer.press("ArrowDown")
    expect(viewer.verdict).to_have_text("Lesion 0 was marked by blobs.")


def test_a_click_explains_a_mark_a_lesion_or_a_bare_place(show):
    viewer = show(Blobs().detect(FILM))
    answer = viewer.root.locator(".cx-answer")
    viewer.click(300, 140)
    expect(viewer.verdict).to_have_text("Candidate 2 of 5 is a false positive.")
    expect(answer).to_contain_text("threshold = 0.8")
    expect(viewer.root.locator(".cx-row.cx-recommended")).to_contain_text("threshold")
    expect(answer).to_contain_text("brightness+0.300")
    viewer.click(100, 90)
    expect(viewer.verdict).to_have_text("Lesion 3 was missed by blobs, at the step “bright”.")
    expect(answer).to_contain_text("level = 0.15 would get it past “bright”")
    expect(viewer.root.locator(".cx-row.cx-recommended")).to_contain_text("blobs.level")
    viewer.click(240, 140)
    expect(answer).to_contain_text("The nearest is candidate 2, 29.")
    expect(answer).to_contain_text("maskyes")


def test_layers_toggle(show):
    viewer = show(Blobs().detect(FILM))
    lesions = {f"Lesion {n}" for n in range(7)}
    assert {x["text"] for x in viewer.labels()} == lesions | {"0.90", "0.80"}
    viewer.root.get_by_role("button", name="Marks").click()
    viewer.drawn()
    assert {x["text"] for x in viewer.labels()} == lesions
    viewer.press("t")
    assert viewer.labels() == []


def test_labels_do_not_pile_up(show):
    dots = [(45 + 2 * (n % 6), 45 + 2 * (n // 6), 0.6 + n / 100) for n in range(30)]
    lesions = [cadlib.Lesion.circle("mass", 50 + n, 50, 4) for n in range(3)]
    labels = show(Dots().detect(toy_film("crowd", "a", dots, lesions))).labels()
    assert {"Lesion 0", "Lesion 1", "Lesion 2"} < {x["text"] for x in labels}
    assert 6 < len(labels) < 33
    for a, b in combinations(labels, 2):
        across = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert across or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_panes_zoom_together_and_carry_their_names(show, page):
    rival = Blobs(max_marks=3)
    rival.method = "rival"
    viewer = show(Blobs().detect(FILM), versus=rival.detect(FILM))
    expect(viewer.panes.locator("header b")).to_have_text(["rival", "blobs"])
    before = viewer.on_screen(300, 140, pane=1)
    page.mouse.move(*viewer.on_screen(200, 30))
    page.mouse.wheel(0, -150)
    viewer.drawn()
    left, right = (viewer.on_screen(300, 140, pane) for pane in (0, 1))
    assert right != pytest.approx(before, abs=5)
    apart = viewer.panes.nth(1).bounding_box()["x"] - viewer.panes.nth(0).bounding_box()["x"]
    assert np.subtract(right, left) == pytest.approx((apart, 0), abs=0.5)


def test_users_text_stays_text(show):
    name = "</script><img src=x onerror=alert(1)> {data} &amp;"
    viewer = show(
        Blobs().detect(replace(FILM, name=name)), go_to="candidate 1", readout="candidate"
    )
    expect(viewer.root.get_by_label("Image", exact=True)).to_have_text(name)
    expect(viewer.root.locator(".cx-answer dt")).to_have_text(["peak <b>"])


def test_a_phone_has_one_column_and_still_scrolls(show, page):
    viewer = show(Blobs().detect(FILM), size=(360, 640))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert viewer.panes.bounding_box()["width"] > 340
    page.mouse.move(*viewer.on_screen(200, 100))
    page.mouse.wheel(0, 100)
    page.wait_for_function("() => scrollY > 0")
    with page.expect_download() as download:
        viewer.choose("Save", "PNG picture")
    assert np.ptp(np.asarray(Image.open(download.value.path()).convert("L"))) > 200
