"""The explorer's view as a figure for a paper, or as a page that needs no kernel."""

import json
import re
import zlib
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from cadlib.frame import transform
from cadlib.viz.explorer.pane import Layer, Pane
from cadlib.viz.figures import figure_of
from cadlib.viz.picture import Picture
from cadlib.viz.step_images import FILM

_BROWSER = Path(__file__).parent / "browser"
_LEGEND = {"truth": "ground truth", "mark": "mark", "purple": "cluster mark"}
PRINT_DPI = 300


def _joined(module: str, done: dict[str, str]) -> dict[str, str]:
    """A module or style sheet after those that it imports, since a widget takes one text."""
    text, imports = (_BROWSER / module).read_text("utf-8"), r'(?m)^@?import [^;]*"\./(.+)";\n'
    for other in re.findall(imports, text):
        if other not in done:
            _joined(other, done)
    done[module] = re.sub(imports, "", text)
    return done


SCRIPT: str = "\n".join(_joined("index.js", {}).values())
STYLES: str = "\n".join(_joined("explorer.css", {}).values())


def picture(pane: Pane, view: dict[str, Any], told: dict[str, Any]) -> Picture:
    """A pane as the browser shows it. `told` is the answer on show, if it is about this pane."""
    layer, mirror = pane.layer(view["step"], view["index"]), np.array([1 - 2 * pane.flip, 1])
    array, matrix = layer.array, (pane.matrix @ layer.matrix)[:2] * mirror[:, None]
    if abs(matrix[0, 0]) < abs(matrix[0, 1]):
        array, matrix = array.T, matrix[:, [1, 0, 2]]
    size, ways = np.abs(matrix.diagonal()), np.sign(matrix.diagonal()).astype(int)
    origin = transform(matrix, [(0, 0), (array.shape[1] - 1, len(array) - 1)]).min(axis=0)

    def place(points: Any) -> np.ndarray:
        return (np.asarray(points) * mirror - origin) / size

    shown = Picture(
        array[:: ways[1], :: ways[0]],
        pane.title if layer.name == FILM else f"{pane.title}: {layer.name}",
        pixel_mm=(size[1], size[0]),
        limits=view.get("limits") or layer.limits,
        colour_bar=layer.name != FILM and array.dtype != bool,
    )
    width, height = view["span"] * view["aspect"], view["span"]
    shown.zoom(centre := place(view["centre"]), width, height)
    low, high = (shown.stretch() if view["stretch"] else shown).limits
    middle, half = low + view["level"] * (high - low), view["window"] * (high - low) / 2
    shown.limits = (middle - half, middle + half)

    if (level := told.get("level")) and level["step"] == view["step"]:
        paths = level["paths"] if level["index"] == view["index"] else []
        shown.lines(map(place, paths), "green", level["label"])
    if view["candidates"] and pane.found.spots is not None:
        shown.points(place(pane.place(pane.found.spots)), "green", "microcalcification", size=2)
    labelled: list[np.ndarray] = []
    for name, shape in pane.shapes.items():
        asked = name in (told.get("id"), told.get("candidate"))
        if view[shape["layer"]] and (asked or not shape.get("weak")):
            path, colour = place(shape["path"]), shape["colour"]
            draw = shown.outline if len(path) > 2 else shown.points
            draw(path, colour, _LEGEND.get(colour, "candidate"))
            # A note stands above its point, so a lesion's number goes under its outline.
            foot = path[:, 1].max() + height / 17 / size[1]
            at = np.array([path[:, 0].mean(), foot if colour == "truth" else path[:, 1].min()])
            inward = max(width / 2 - height / 11, 0) / size[0]  # or the edge would cut the words
            if abs(at[0] - centre[0]) < width / 2 / size[0]:
                at[0] = np.clip(at[0], centre[0] - inward, centre[0] + inward)
            free = all((abs(at - x) * size > (height / 8, height / 22)).any() for x in labelled)
            if free and (asked or colour != "candidate"):
                labelled.append(at)
                shown.note(at, shape["label"], colour)
    return shown


def figure_file(panels: list[Any], kind: str, columns: int | None) -> bytes:
    """PNG, PDF or SVG. In the last two, outlines and words stay sharp at any size."""
    stored = BytesIO()
    figure_of(panels, columns, height=4.2).savefig(stored, format=kind, dpi=PRINT_DPI)
    return stored.getvalue()


def as_sent(array: np.ndarray) -> np.ndarray:
    """The array in one of the types that the browser reads, none of which loses a file's greys."""
    whole = array.dtype.kind in "biu" and array.min() >= 0 and array.max() < 2**16
    kind = "<f4" if not whole else "<u2" if array.max() > 255 else "u1"
    return np.ascontiguousarray(array, kind)


def packed(layer: Layer) -> dict[str, Any]:
    """A layer for a saved page: differences between neighbours, byte by byte, compressed."""
    array = as_sent(layer.array)
    bits = array.ravel().view(f"<u{array.itemsize}")
    if array.dtype.kind == "f" and layer.name != FILM:
        bits = bits & 0xFFFFF000  # 12 significant bits are enough to look at, and pack far smaller
    planes = np.diff(bits, prepend=bits[:1] * 0).view("u1").reshape(-1, array.itemsize).T
    data = b64encode(zlib.compress(planes.tobytes(), 3)).decode()
    return layer.describe() | {"type": array.dtype.name, "data": data}


def page(contents: dict[str, Any]) -> bytes:
    """One HTML file that holds the viewer and its data."""
    # With no "<" left in it, a user's text cannot end the script that holds it.
    data = json.dumps(contents, allow_nan=False, default=float).replace("<", "\\u003c")
    parts = {"styles": STYLES, "script": SCRIPT, "data": data}
    return (_BROWSER / "page.html").read_text("utf-8").format_map(parts).encode()
