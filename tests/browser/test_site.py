"""The static site, tried on the start of one lesson with no kernel and no network."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("site")]
ROOT, LESSON = Path(__file__).parents[2], "02_breast"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
BAR = """
import cadlib
from cadlib import viz

def bar(top=0.33, colour="red"):
    return viz.Plot(ylim=(0, 1)).bars([0], [top], colour=colour), f"<b>{colour}</b> {top}"
viz.live(bar, colour=["red", "blue"], top=(0.0, 1.0, 0.01))
"""


def widget_cell(source, **metadata):
    stored = nbformat.v4.new_output("display_data", {WIDGET_VIEW: {}, "text/plain": "still"})
    return nbformat.v4.new_code_cell(source, metadata=metadata, outputs=[stored])


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    notebook = nbformat.read(ROOT / "notebooks" / f"{LESSON}.ipynb", 4)
    first_widget = [WIDGET_VIEW in str(x.get("outputs")) for x in notebook.cells].index(True)
    prose = [cell for cell in notebook.cells[first_widget:] if cell.cell_type == "markdown"]
    notebook.cells[first_widget + 1 :] = [
        widget_cell(BAR, jupyter={"source_hidden": True}),
        widget_cell(BAR, tags=["main-control:colour"]),
        widget_cell("cadlib.explore(cadlib.detect(cadlib.samples()[0], 'gcd'))"),
        *prose,
    ]
    (source / "notebooks").mkdir()
    nbformat.write(notebook, source / "notebooks" / f"{LESSON}.ipynb")
    options = ["-D", f"root_doc=notebooks/{LESSON}"]
    options += ["-D", "extensions=myst_nb,sphinx.ext.autodoc,lessons"]
    command = [sys.executable, "-m", "sphinx", "-Q", "-b", "html", "-c", ROOT / "docs", *options]
    subprocess.run([*command, source, site], check=True)
    return (site / "notebooks" / f"{LESSON}.html").as_uri()


@pytest.fixture(params=[1366, 375], ids=["laptop", "phone"])
def site(request, page, lesson):
    failed = []
    page.context.set_offline(True)
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.on("pageerror", lambda error: failed.append(error.message))
    page.set_viewport_size({"width": request.param, "height": 700})
    page.goto(lesson)
    yield page
    assert set(failed) <= {"about:blank"}  # MathJax's way of timing its fonts


def pixels(player):
    image = player.locator("img")
    image.evaluate("image => image.decode()")
    return image.screenshot()


def test_a_lesson_works_with_no_kernel_and_no_network(site):
    maths = site.locator(".math.notranslate")
    assert maths.count()
    expect(maths.filter(has=site.locator(".MathJax"))).to_have_count(maths.count())
    assert all(site.evaluate("[...document.images].map(image => image.naturalWidth)"))
    assert site.evaluate("document.documentElement.scrollWidth <= innerWidth")

    lessons_own, slid, chosen = site.locator(".player").all()
    before = pixels(lessons_own)
    lessons_own.locator("input").press("Home")
    first = pixels(lessons_own)
    lessons_own.locator("input").press("End")
    assert len({before, first, pixels(lessons_own)}) > 1

    expect(slid.locator("p")).to_have_text("<b>red</b> 0.33")
    slid.locator("input").press("End")
    expect(slid.locator("output")).to_have_text("1")
    expect(slid.locator("p")).to_have_text("<b>red</b> 1.0")
    before = pixels(chosen)
    chosen.locator("select").select_option("blue")
    expect(chosen.locator("p")).to_have_text("<b>blue</b> 0.33")
    assert pixels(chosen) != before

    folded, unfolded = site.locator(".cell_input", has_text="def bar").all()
    expect(folded).to_be_hidden()
    expect(unfolded).to_be_visible()

    site.locator("iframe.explorer").scroll_into_view_if_needed()
    canvas = site.frame_locator("iframe.explorer").locator("canvas").first
    expect(canvas).to_be_visible()
    assert canvas.bounding_box()["width"] > 250
