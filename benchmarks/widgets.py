"""A slider's move in `viz.live`, against the same figure drawn afresh, as under `interact`."""

import io
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.inputs import Inputs
from benchmarks.measure import print_table, seconds
from cadlib import viz
from cadlib.mammogram import Mammogram

LEVELS = np.linspace(0.3, 0.9, 7)
X = np.linspace(0, 4, 200)


def plain_mammogram(image: Mammogram, level: float) -> Figure:
    figure = Figure(figsize=(4, 4))
    figure.subplots().imshow(image.pixels, "gray", vmax=level * image.pixels.max())
    return figure


def mammogram(image: Mammogram, level: float) -> viz.Picture:
    return viz.Picture(image, limits=(0, level * image.pixels.max()))


def plain_chart(ylim: Any, level: float) -> Figure:
    figure = Figure(figsize=(6, 3.6))
    ax = figure.subplots()
    ax.plot(X, level * np.sin(X) ** 2, label="curve")
    ax.set(xlabel="x", ylabel="y", ylim=ylim)
    ax.legend()
    return figure


def chart(ylim: Any, level: float) -> viz.Plot:
    return viz.Plot(xlabel="x", ylabel="y", ylim=ylim).line(X, level * np.sin(X) ** 2, "curve")


def send(draw: Callable[..., Figure], level: float) -> None:
    """What a notebook does with a figure that a callback of `interact` has drawn."""
    draw(level).savefig(io.BytesIO(), format="png", bbox_inches="tight")


def run(inputs: Inputs) -> None:
    cases = {
        "`Picture`, 1024²": (mammogram, plain_mammogram, inputs.films[0]),
        "`Picture`, full size": (mammogram, plain_mammogram, inputs.full_size),
        "`Plot`, fixed limits": (chart, plain_chart, (0, 1)),
        "`Plot`, moving limits": (chart, plain_chart, None),
        "Matplotlib figure": (plain_chart, plain_chart, None),
    }
    rows = []
    for name, (ours, plain, subject) in cases.items():
        figure = viz.live(partial(ours, subject), level=(0.1, 1.0))
        live = median(seconds(partial(figure.set, level=x), 1) for x in LEVELS)
        afresh = median(seconds(partial(send, partial(plain, subject), x), 1) for x in LEVELS[::3])
        times = {"`live`, ms": 1000 * live, "`interact`, ms": 1000 * afresh}
        rows.append({"`draw` returns": name, **times, "× faster": afresh / live})
    print_table("Widgets, from a slider's move to its new picture", rows)
