"""An explorer in a page, used as a person uses it: by mouse and keys, and by what is on screen."""

import re

from playwright.sync_api import expect

PATIENCE_SECONDS = 300  # for any one thing to happen, such as a whole lesson on a busy machine
_CANVAS_POINT = """(root, [number, x, y]) => {
    const pane = root.viewer.panes[number];
    const point = pane.projection().multiply(pane.fromFile).transformPoint({x, y});
    const box = pane.canvas.getBoundingClientRect();
    return [box.left + point.x, box.top + point.y];
}"""
_COLOUR = """(canvas, [x, y]) => {
    const box = canvas.getBoundingClientRect();
    const [left, top] = [x - box.left, y - box.top].map(n => Math.floor(n * devicePixelRatio));
    return [...canvas.getContext("2d").getImageData(left, top, 1, 1).data].slice(0, 3);
}"""


class Driver:
    def __init__(self, root):
        self.root, self.page = root, root.page
        self.verdict, self.panes = root.locator(".cx-answer .cx-verdict"), root.locator(".cx-pane")
        root.scroll_into_view_if_needed()

    def settle(self):
        """Wait until every pane has drawn its exact pixels, and the kernel has answered."""
        self.drawn()
        expect(self.root).not_to_have_attribute("aria-busy", "true")
        self.drawn()
        expect(self.root.locator(".cx-pane:not([data-picture=exact])")).to_have_count(0)
        return self

    def drawn(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def on_screen(self, x, y, pane=0):
        """Where a pixel of the file is, in the page."""
        return self.root.evaluate(_CANVAS_POINT, [pane, x, y])

    def click(self, x, y, pane=0):
        self.page.mouse.click(*self.on_screen(x, y, pane))
        self.settle()

    def press(self, *keys):
        self.root.focus()
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def drag(self, start, by, button="left"):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(start[0] + by[0], start[1] + by[1], steps=3)
        self.page.mouse.up(button=button)
        self.drawn()

    def readout(self, point):
        """The file's x and y, and the value, as they are read out for a point of the page."""
        self.page.mouse.move(*point)
        text = self.root.locator(".cx-readout").text_content()
        x, y, value = re.fullmatch(r"x (\S+), y (\S+) .* value (\S+)", text).groups()
        return int(x), int(y), value

    def colour(self, x, y, pane=0):
        """The red, green and blue that are drawn at a pixel of the file."""
        return self.panes.nth(pane).locator("canvas").evaluate(_COLOUR, self.on_screen(x, y, pane))

    def labels(self, pane=0):
        return self.root.evaluate("(root, number) => root.viewer.panes[number].labels", pane)

    def choose(self, menu, label):
        self.root.get_by_label(menu, exact=True).select_option(label=label)
        self.settle()
