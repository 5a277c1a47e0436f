"""What a student does: open a lesson, Run All, and move things."""

import re
import time
from contextlib import contextmanager

import pytest
from browser.driving import PATIENCE_SECONDS, Driver
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("lab")]
LESSON = "13_debugging.ipynb"
CELLS = {
    "images": """
from dataclasses import replace
import numpy as np
import cadlib
from cadlib.mass import MassDetector
samples = cadlib.samples()
mammogram = samples["P_00820_RIGHT_CC"]
original = cadlib.detect(mammogram, "gcd")
""",
    "exact": """
exact = cadlib.explore(cadlib.detect(samples["P_00820_RIGHT_CC"], "gcd", threshold=0.426))
exact
""",
    "versus": """
halved = replace(mammogram, pixels=mammogram.pixels // 2)
cadlib.explore(cadlib.detect(halved, "gcd", threshold=0.004), versus=original)
""",
    "subclass": """
class Largest(MassDetector):
    def learn(self, table):
        return {"size": table["radius_mm"].max()}
    def score(self, table):
        return table["radius_mm"] / self.model_["size"]
table = cadlib.detect(mammogram, "mass").table
cadlib.explore(Largest().fit_table(table).detect(mammogram))
""",
    "report": """
report = cadlib.evaluate(samples[6:], "gcd", jobs=1)
report.marks["score"] += 0.25  # as if the models of other folds had scored them
report.lesions["score"] += 0.25
cadlib.explore(report, samples)
""",
    "scratch": "pass",
}


@contextmanager
def picture_changes(widget):
    picture = widget.locator("img.widget-image")
    picture.scroll_into_view_if_needed()
    pixels = """async image => {
        await image.decode();
        const canvas = Object.assign(document.createElement("canvas"), {width: 200, height: 200});
        canvas.getContext("2d").drawImage(image, 0, 0, 200, 200);
        return canvas.toDataURL();
    }"""
    source, before = picture.get_attribute("src"), picture.evaluate(pixels)
    yield
    expect(picture).not_to_have_attribute("src", source)
    assert picture.evaluate(pixels) != before


def slide(slider, share):
    track = slider.locator(".noUi-base")
    track.scroll_into_view_if_needed()
    box = track.bounding_box()
    track.page.mouse.click(box["x"] + share * box["width"], box["y"] + box["height"] / 2)


def test_the_server_wants_its_token(page, lab):
    assert page.request.get(f"{lab[0]}/api/contents").status == 403


@pytest.fixture(scope="class")
def lesson(run_all):
    run_all(LESSON)


@pytest.mark.usefixtures("lesson")
class TestLesson:
    """One run of the lesson serves both tests, and the second one closes it."""

    def test_its_widgets_and_its_explorer_respond(self, page):
        complaints = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')
        expect(complaints.filter(has_not_text="not done yet")).to_have_count(0)
        outputs = page.locator(".jp-OutputArea-output")

        widget = outputs.filter(has=page.locator(".widget-slider")).first
        with picture_changes(widget):
            slide(widget.locator(".widget-slider").first, 0.9)

        explorer = Driver(page.locator(".cx-explorer").first).settle()
        expect(explorer.verdict).to_contain_text("was missed by gcd")
        expect(page.locator(".cx-error:visible")).to_have_count(0)

    def test_it_reopens_with_pictures_in_place_of_its_widgets(self, page, lab):
        address, token = lab
        cells, numbers = page.locator(".jp-CodeCell"), []
        for widget in ("img.widget-image", ".cx-explorer"):
            prompt = cells.filter(has=page.locator(widget)).first.locator(".jp-InputPrompt")
            numbers.append(prompt.text_content())
        with page.expect_response(lambda x: x.request.method == "PUT" and "/contents/" in x.url):
            page.get_by_role("menuitem", name="File", exact=True).click()
            page.locator('.lm-Menu-item[data-command="docmanager:save"]').click()
        page.goto("about:blank")
        for session in page.request.get(f"{address}/api/sessions?token={token}").json():
            assert page.request.delete(f"{address}/api/sessions/{session['id']}?token={token}").ok

        page.goto(f"{address}/lab/tree/{LESSON}?token={token}&reset")
        for number in numbers:
            cell = cells.filter(has=page.locator(".jp-InputPrompt", has_text=number))
            expect(cell.locator(".jp-RenderedImage img").first).to_be_attached()


@pytest.fixture(scope="class")
def explorers(run_all):
    run_all("explorer.ipynb", CELLS.values())


@pytest.mark.usefixtures("explorers")
class TestExplorer:
    """One notebook and one kernel serve all of these tests."""

    def explorer(self, page, name):
        cell = page.locator(".jp-CodeCell").nth(list(CELLS).index(name))
        return Driver(cell.locator(".cx-explorer")).settle()

    def run(self, page, code):
        """Type some code into the last cell, and return the cell's output."""
        cell = page.locator(".jp-CodeCell").last
        cell.locator(".cm-content").fill(f"{code}\nprint('ran', {len(code)})")
        page.keyboard.press("Control+Enter")
        expect(cell.locator(".jp-OutputArea")).to_contain_text(re.compile(f"ran {len(code)}|Error"))
        return cell.locator(".jp-OutputArea").inner_text()

    def test_opening_changes_no_parameter_and_all_fits_on_one_screen(self, page):
        exact = self.explorer(page, "exact")
        expect(exact.verdict).to_have_text("Lesion 0 was marked by gcd.")
        expect(exact.root.get_by_label("threshold, exactly")).to_have_value("0.426")
        for part in (".cx-toolbar", ".cx-stage", ".cx-panel", ".cx-parameters", ".cx-codebar"):
            expect(exact.root.locator(part)).to_be_in_viewport(ratio=0.99)
        exact.choose("max_marks", "5")
        expect(exact.root.locator("code")).to_contain_text("max_marks=5, threshold=0.426)")
        tiny = self.explorer(page, "versus").root.get_by_label("threshold, exactly")
        expect(tiny).to_have_value("0.004")

    def test_the_wheel_scrolls_the_notebook_until_the_picture_is_clicked(self, page):
        exact = self.explorer(page, "exact")
        exact.press("f")
        page.evaluate("addEventListener('wheel', event => { window.turn = event }, true)")

        def wheel(pixels, scrolled, zoomed):
            """The explorer must move this far in the window, and its picture zoom this much."""
            top, size = exact.root.bounding_box()["y"], self.scale(exact)
            page.evaluate("window.turn = null")
            page.mouse.move(*exact.on_screen(500, 500))
            page.mouse.wheel(0, pixels)
            page.wait_for_function("() => window.turn")
            assert page.evaluate("turn.defaultPrevented") == (scrolled == 0)
            deadline, seen = time.monotonic() + PATIENCE_SECONDS, None
            while seen != (scrolled, zoomed):  # a page scrolls smoothly, over several frames
                assert time.monotonic() < deadline, seen
                exact.drawn()
                moved = top - exact.root.bounding_box()["y"]
                seen = round(moved), round(self.scale(exact) / size, 2)

        page.mouse.move(5, 5)
        wheel(-30, scrolled=-30, zoomed=1)
        exact.click(500, 500)
        wheel(-150, scrolled=0, zoomed=1.41)
        wheel(150, scrolled=0, zoomed=0.71)
        wheel(30, scrolled=30, zoomed=1)  # zoomed out, so there is nothing more to do here

    def scale(self, explorer):
        return explorer.on_screen(0, 100)[1] - explorer.on_screen(0, 0)[1]

    def test_gestures_and_keys_need_no_kernel_and_leave_the_notebook_alone(self, page):
        exact = self.explorer(page, "exact")
        exact.click(500, 500)
        exact.root.evaluate("root => root.viewer.store.loadAhead(root.viewer.steps, () => true)")
        exact.root.evaluate("root => { root.viewer.host.request = () => new Promise(() => {}) }")
        try:
            grey, scale = exact.colour(500, 600), self.scale(exact)
            exact.drag(exact.on_screen(500, 500), (0, 60), "right")
            assert exact.colour(500, 600) < grey
            page.keyboard.type("rmm++")  # in a notebook, M would turn the cell into Markdown
            for _ in range(6):
                page.keyboard.press("ArrowRight")
            expect(exact.root.locator(".cx-caption")).to_contain_text("filtered [0]W ")
            assert self.scale(exact) == pytest.approx(2 * scale)
            expect(page.locator(".lm-Menu")).to_have_count(0)
            expect(page.locator(".jp-CodeCell")).to_have_count(len(CELLS))
        finally:
            exact.root.evaluate("""({viewer}) => {
                delete viewer.host.request;
                viewer.requests = 0;
                return viewer.request("look");
            }""")
        assert "gcd: filtered [0]" in self.run(page, "print(exact.pictures()[0].title)")

    def test_a_bare_place_is_explained_and_the_advice_can_be_applied(self, page):
        exact = self.explorer(page, "exact")
        exact.choose("Image", "P_00820_LEFT_CC.png")
        expect(exact.verdict).to_contain_text("at the step “opened”")
        expect(exact.root.locator(".cx-advice")).to_contain_text("opening_mm = ")
        exact.root.get_by_role("button", name="Apply").click()
        expect(exact.verdict).not_to_contain_text("“opened”")
        exact.press("f")
        exact.click(520, 150)
        expect(exact.verdict).to_contain_text("This place was rejected by gcd")

        code = exact.root.locator("code").text_content()
        assert "opening_mm=" in code
        assert "True" in self.run(page, f"print({code}.marks == exact.found.marks != [])")

    def test_go_to_and_the_panel_agree(self, page):
        subclass = self.explorer(page, "subclass")
        menu = subclass.root.get_by_label("Go to")
        for number in (1, 7, 20):
            menu.select_option(f"candidate {number}")
            expect(subclass.verdict).to_contain_text(f"Candidate {number} of ")
        subclass.root.get_by_label("max_candidates, exactly").select_text()
        page.keyboard.type("30\n")  # in a notebook, 3 would turn the cell into a heading
        expect(subclass.root.locator("code")).to_contain_text("max_candidates=30")
        subclass.click(*subclass.readout(self.middle(subclass))[:2])
        named = re.match(r"Candidate \d+|Lesion \d+|", subclass.verdict.text_content())
        expect(menu).to_have_value(named.group().lower())

    def middle(self, explorer):
        box = explorer.root.locator("canvas").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def test_a_subclass_with_its_own_model_has_a_candidate_panel(self, page):
        subclass = self.explorer(page, "subclass")
        subclass.root.get_by_label("Go to").select_option("candidate 1")
        expect(subclass.verdict).to_contain_text("Candidate 1 of ")
        subclass.root.get_by_role("tab", name="Features").click()
        expect(subclass.root.locator(".cx-answer dt").first).to_be_visible()
        expect(page.locator(".cx-error:visible")).to_have_count(0)

    def test_each_side_has_its_own_image_and_answer_and_a_rival_is_not_lost(self, page):
        both = self.explorer(page, "versus")
        for _ in range(2):
            both.press("f")
            left, right = (both.readout(both.on_screen(500, 500, pane))[2] for pane in (0, 1))
            assert int(right) == int(left) // 2 > 0
            for pane, words in enumerate(["missed by gcd", "marked by gcd"]):
                (label,) = (x for x in both.labels(pane) if x["text"] == "Lesion 0")
                x, y = label["centre"]
                both.panes.nth(pane).locator("canvas").click(position={"x": x, "y": y})
                expect(both.verdict).to_contain_text(words)
            both.choose("Compare", "One picture")
            expect(both.panes).to_have_count(1)
            both.choose("Compare", "Beside gcd")
            expect(both.panes).to_have_count(2)

    def test_her_views_hang_back_to_back(self, page):
        exact = self.explorer(page, "exact")
        exact.choose("Compare", "All her views")
        expect(exact.panes.locator("header b")).to_have_text(["R CC", "L CC", "R MLO", "L MLO"])
        exact.panes.nth(2).locator(".cx-chip").click()
        expect(exact.root.locator(".cx-side")).to_have_text("R MLO")
        with page.expect_download() as download:
            exact.choose("Save", "PDF figure")
        assert download.value.path().read_bytes().startswith(b"%PDF")

    def test_a_tile_opens_its_image_with_the_reports_score(self, page):
        report = self.explorer(page, "report")
        tile = report.root.locator("section", has_text="False positives:").locator(".cx-tile").last
        score = float(tile.locator("b").text_content().split()[1])
        name = tile.locator("span").text_content()
        tile.click()
        expect(report.verdict).to_contain_text("is a false positive")
        expect(report.root.get_by_label("Image", exact=True)).to_have_value(f"{name}.png")
        told = re.search(r"It scored (\d\.\d+)", report.root.locator(".cx-answer").inner_text())
        assert float(told[1]) == pytest.approx(score, abs=0.006) and score > 0.6
        report.root.get_by_role("button", name="Gallery").click()
        expect(tile).to_be_visible()
