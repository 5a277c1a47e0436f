"""Photograph the explorer in real JupyterLab, for docs/images/explorer.jpg.

pytest tests/browser/make_picture.py

It runs only when named, and lives here to share the tests' server and browser.
"""

from io import BytesIO
from pathlib import Path

from browser.driving import Driver
from PIL import Image
from playwright.sync_api import expect

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "explorer.jpg"
CELL = """
import cadlib

explorer = cadlib.explore(cadlib.detect(cadlib.samples()["P_00173_RIGHT_CC"], method="mass"))
explorer.set(zoom=2.4)
explorer
"""


def test_make_picture(page, run_all):
    page.set_viewport_size({"width": 1480, "height": 800})
    run_all("picture.ipynb", [CELL])
    explorer = Driver(page.locator(".cx-explorer")).settle()
    expect(explorer.root).to_contain_text("What moved its score")
    explorer.readout(explorer.on_screen(490, 560))
    shot = Image.open(BytesIO(explorer.root.screenshot())).convert("RGB")
    shot.save(PICTURE, quality=88, subsampling=0, optimize=True)
    assert PICTURE.stat().st_size < 200_000
