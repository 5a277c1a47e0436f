"""The explorer on a full-size mammogram: its first picture, its frame rate and its parameters."""

import io
import json
import shutil
import time
from functools import partial
from statistics import median

from matplotlib.figure import Figure
from matplotlib.patches import Circle

import cadlib
from benchmarks.inputs import METHODS, Inputs
from benchmarks.measure import print_table, seconds
from cadlib.mammogram import Mammogram
from cadlib.viz.explorer.saving import SCRIPT, STYLES

FRAMES = 120
WINDOW = {"width": 1366, "height": 650}
#: One frame of each gesture, as the pointer's handlers make it. `sway` swings from -1 to 1.
GESTURES = {
    "zoom": "viewer.zoom(pane, n < frames / 2 ? 1.05 : 1 / 1.05, [300, 200])",
    "pan at 1:1": "n || viewer.naturalSize(); viewer.zoom(pane, 1, [0, 0], [15 * sway, 15 * sway])",
    "window and level": "viewer.look({window: 0.6 + 0.3 * sway, level: 0.5 + 0.1 * sway})",
}
ANIMATE = """async (root, frames) => {
    const viewer = root.viewer, pane = viewer.active, start = performance.now();
    for (let n = 0; n < frames; n++) {
        const sway = Math.sin(n / 20);
        GESTURE;
        await new Promise(requestAnimationFrame);
    }
    return 1000 * frames / (performance.now() - start);
}"""
# The widget as a notebook starts it, with a kernel that is too busy to answer.
WIDGET = """<style>{styles}</style><body><script type="module">{script}
const state = {state}, nothing = () => {{}};
const model = {{get: (name) => state[name], on: nothing, send: nothing}};
document.body.append(new Viewer(new KernelHost(model)).root);
</script>"""


def run(inputs: Inputs) -> None:
    image = inputs.full_size
    if chromium := shutil.which("chromium") or shutil.which("chromium-browser"):
        _in_browser(chromium, inputs)
    else:
        print("Chromium is not on PATH, so the explorer's frame rate was not measured.\n")
    rows = []
    for method in METHODS:
        moves = cadlib.explore(cadlib.detect(image, method), []).exercise(time.process_time)
        times = [move["seconds"] for move in moves if move["changed"]]
        row = {"method": method, "median ms": 1000 * median(times), "slowest ms": 1000 * max(times)}
        rows.append(row | {"× faster": seconds(partial(_plain, image, method), 1) / median(times)})
    print_table("The explorer, from a parameter's move to its new marks", rows)


def _plain(image: Mammogram, method: str) -> None:
    """What a callback given to `interact` does: detect again, plot, and send a PNG."""
    figure = Figure(figsize=(7, 6))
    axes = figure.subplots()
    axes.imshow(image.pixels, cmap="gray")
    for mark in cadlib.detect(image, method).marks:
        axes.add_patch(Circle((mark.x, mark.y), mark.radius, fill=False))
    figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")


def _in_browser(chromium: str, inputs: Inputs) -> None:
    from playwright.sync_api import sync_playwright

    found = cadlib.detect(inputs.full_size, "mass")
    in_kernel = seconds(lambda: cadlib.explore(found)._repr_mimebundle_())
    explorer = cadlib.explore(found)
    saved, widget = explorer.save(inputs.scratch / "view.html"), inputs.scratch / "widget.html"
    state = json.dumps(explorer.get_state(["scene", "view", "told"]))
    widget.write_text(WIDGET.format(styles=STYLES, script=SCRIPT, state=state), "utf-8")

    starts, frames = [{"stage": "the cell, in the kernel", "CPU ms": 1000 * in_kernel}], []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        for stage, path, picture, density in (
            ("then the preview, in the browser", widget, "preview", 1),
            ("a saved page, to its exact pixels", saved, "exact", 1),
            (None, saved, "exact", 2),
        ):
            page = browser.new_page(viewport=WINDOW, device_scale_factor=density)
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.goto(path.as_uri(), timeout=0)
            page.wait_for_selector(f"[data-picture={picture}]", timeout=0)
            starts += [{"stage": stage, "CPU ms": _busy_ms(session)}] if stage else []
            for gesture, code in GESTURES.items() if path is saved else ():
                root = page.locator(".cx-explorer")
                root.evaluate("root => root.viewer.fitBreast()")
                before = _busy_ms(session)
                rate = root.evaluate(ANIMATE.replace("GESTURE", code), FRAMES)
                row = {"gesture": gesture, "screen density": density, "frames a second": rate}
                frames.append(row | {"CPU ms a frame": (_busy_ms(session) - before) / FRAMES})
            page.close()
        browser.close()
    rows, columns = inputs.full_size.pixels.shape
    print_table(f"The explorer's first picture of {rows} × {columns} pixels", starts)
    print_table("The explorer's gestures (60 frames a second allow 16.7 ms a frame)", frames)


def _busy_ms(session) -> float:
    """The CPU time of the page's main thread, which other programs disturb less than the clock."""
    metrics = session.send("Performance.getMetrics")["metrics"]
    return 1000 * next(x["value"] for x in metrics if x["name"] == "ThreadTime")
