import subprocess
import sys
from dataclasses import replace
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pytest
from blobs import FRAME, Blobs, blob_film
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageColor

import cadlib
from cadlib import viz
from cadlib.frame import Frame
from cadlib.viz import Picture, Plot
from cadlib.viz.portraits import explanation_panels
from cadlib.viz.screen import Screen

FILM = blob_film()
FOUND = Blobs().detect(FILM)
NOT_MATHS = r"a$\nonsense{$b<i>"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def render(*panels, **size):
    return np.asarray(Screen(**size).render(panels))


def on_screen(picture):
    return render(picture, height=400)[8:408, :400]


def on_own_axes(picture):
    figure = Figure(figsize=(4, 4), dpi=100)
    viz.show(picture, ax=figure.add_axes((0, 0, 1, 1)))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]


def box_of(image, colour):
    """Left, top, right and bottom of the pixels that are near a colour."""
    wanted = ImageColor.getrgb(viz.COLOURS.get(colour, colour))
    rows, columns = np.nonzero(np.abs(np.asarray(image, int) - wanted).max(axis=2) < 45)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


@pytest.mark.parametrize("draw", [on_screen, on_own_axes])
class TestWidgetsAndStills:
    """The image is 200 mm square, so at 400 screen pixels a millimetre is two of them."""

    def test_non_square_pixels_and_truth(self, draw):
        image = draw(Picture(FILM, bare=True, crop=False).truth(FILM.lesions[:1]))
        assert box_of(image, "truth") == pytest.approx([88, 48, 112, 72], abs=2)

    def test_a_circle_in_mm_is_round(self, draw):
        image = draw(Picture(FILM, bare=True, crop=False).circles((200, 140), 20, "green"))
        assert box_of(image, "green") == pytest.approx([160, 241, 241, 321], abs=2)

    def test_a_mirrored_step_lies_as_the_mammogram_does(self, draw):
        step = np.where(FOUND.steps["working"] == np.float32(0.8), 0.5, 0)
        picture = Picture(FOUND, step=step, bare=True, limits=(0, 1), cmap="Greens_r")
        picture.zoom((300, 140), 40)
        assert box_of(draw(picture)[:330], "#74c476") == pytest.approx([135, 135, 255, 255], abs=6)

    def test_masks_of_any_resolution(self, draw):
        mask = np.zeros((10, 10), bool)
        mask[2:4, 5:9] = True
        for picture in (
            Picture(np.zeros((50, 50))).contour(mask, "green"),
            Picture(np.zeros((50, 50))).tint(mask, "green", opacity=1),
        ):
            assert box_of(draw(picture), "green") == pytest.approx([200, 80, 360, 160], abs=2)

    def test_the_window_and_the_scale_bar(self, draw):
        image = draw(Picture(replace(FILM, window=(0.0, 2.0)), bare=True, crop=False))
        assert image[280, 300, 0] == pytest.approx(0.4 * 255, abs=2)
        assert (image[375:, :, 0] > 200).sum(axis=1).max() == pytest.approx(2 * 50, abs=3)

    def test_rgb_is_kept(self, draw):
        for red in (np.uint8([255, 0, 0]), [1.0, 0, 0]):
            assert draw(Picture(np.tile(red, (4, 4, 1))))[200, 200].tolist() == [255, 0, 0]

    @pytest.mark.parametrize("y", [(-10, 10), (10, -10)])
    def test_overlays_are_in_the_units_of_the_extent(self, draw, y):
        array = np.zeros((20, 20))
        array[4:6, 14:16] = 0.5
        centre = (75, 0.5 * y[1])
        picture = Picture(array, extent=(0, 100, *y), cmap="Greens_r", limits=(0, 1))
        image = draw(picture.points(centre, "red", size=10))
        assert box_of(image, "#74c476") == pytest.approx([280, 80, 320, 120], abs=1)
        assert box_of(image, "red") == pytest.approx([295, 95, 305, 105], abs=1)
        assert picture.zoom(centre, 10, 2).in_view().tolist() == [[0.5, 0.5]] * 2


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_step_lies_where_its_frame_says(turns, mirrored):
    frame = Frame(40, 20, 300, 160, (30, 50), mirrored, turns)
    step = np.zeros(frame.shape)
    step[7, 41] = 1
    picture = Picture(replace(FOUND, frame=frame), step=step, bare=True)
    assert picture.zoom(frame.to_file([41, 7]), 3).in_view().tolist() == [[1]]


def test_a_mammogram_is_cropped_to_the_breast_with_its_lesions_and_marks():
    sample = cadlib.samples()["P_00173_RIGHT_CC"]
    image = replace(sample, pixels=np.pad(sample.pixels, ((0, 300), (0, 600))))
    breast = cadlib.breast.prepare(image, pixel_mm=1, crop=False)
    inside = breast.frame.to_file(np.argwhere(breast.mask)[:, ::-1])
    tight = np.array([inside.min(axis=0), inside.max(axis=0)])
    assert Picture(image).view == pytest.approx(tight, abs=6 / image.pixel_size_mm[0])
    assert Picture(image, crop=False).in_view().shape == image.pixels.shape
    on_array = Picture(breast.pixels, frame=breast.frame, crop=image).view
    assert np.sort(breast.frame.to_file(on_array), axis=0) == pytest.approx(Picture(image).view)

    far = np.subtract(image.pixels.shape[::-1], 50)
    lesion = cadlib.Lesion.circle("mass", *far, 10)
    assert Picture(replace(image, lesions=(lesion,))).view[1] == pytest.approx(far + 10)
    mark = replace(FOUND.marks[0], x=far[0], y=far[1])
    assert (Picture(image).marks([mark]).view[1] >= far).all()


def test_an_image_with_no_breast_is_shown_whole():
    assert Picture(cadlib.Mammogram(np.eye(9), (1, 1))).in_view().shape == (9, 9)


def test_a_map_has_axes_and_a_colour_bar_that_keep_apart():
    labels = {"xlabel": "u", "ylabel": NOT_MATHS, "colour_bar": "gain"}
    picture = Picture(3 * np.eye(8), extent=(-60, 60, -30, 30), **labels)
    for ax in (viz.show(picture), viz.show(picture, ax=plt.subplots(layout="constrained")[1])):
        ax.figure.draw_without_rendering()
        (bar,) = ax.child_axes
        assert (ax.get_xlim(), ax.get_ylim(), bar.get_xlim()) == ((-60, 60), (-30, 30), (0, 3))
        assert (ax.get_xlabel(), ax.get_ylabel(), bar.get_xlabel()) == tuple(labels.values())
        assert ax.bbox.width == pytest.approx(ax.bbox.height)
        assert 0 <= bar.get_tightbbox().y0 < bar.bbox.y1 <= ax.xaxis.get_tightbbox().y0
    with pytest.raises(ValueError, match="extent= is for a plain array"):
        Picture(FILM, extent=(0, 1, 0, 1))


def test_truth_lands_on_a_working_array_of_any_resolution():
    half = FOUND.steps["powers"][0]
    x, y = Picture(half, frame=FRAME).from_file(FILM.lesions[2].centre).round().astype(int)
    assert half[y, x] == pytest.approx(0.41)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 60), st.integers(1, 60), st.floats(-99, 99), st.floats(0.1, 500))
def test_any_view_of_any_array_is_drawn(rows, columns, centre, width):
    array = np.full((rows, columns), 3.0)
    array[0, 0] = np.nan
    picture = Picture(array, pixel_mm=0.3, colour_bar=True).zoom((centre, centre), width)
    assert render(picture, height=60)[8:68, :60].min() == 0


def test_a_stack_is_refused():
    with pytest.raises(ValueError, match=r"shape \(5, 8, 8\)"):
        Picture(np.zeros((5, 8, 8)))


@pytest.mark.parametrize(("log", "share"), [(False, 9 / 99), (True, 0.5)])
def test_a_plot_puts_a_point_where_its_axes_say(log, share):
    plot = Plot(xlim=(1, 100), ylim=(1, 100), xlog=log, ylog=log).scatter(10, 10, colour="red")
    image = render(plot.line([1, 100], [1, 100], colour="green"))
    left, top, right, bottom = box_of(image, "green")
    dot = box_of(image, "red").reshape(2, 2).mean(axis=0)
    wanted = (left + share * (right - left), bottom - share * (bottom - top))
    assert dot == pytest.approx(wanted, abs=3)


@settings(max_examples=12, deadline=None, derandomize=True)
@pytest.mark.filterwarnings("ignore:Data has no positive values")
@given(st.lists(st.floats(width=32), max_size=6), st.booleans())
def test_a_plot_takes_any_numbers(values, log):
    x = np.arange(len(values))
    plot = Plot(ylog=log).line(x, values, "a").line(x, values, dashed=True).scatter(values, values)
    assert len(render(plot.bars(x, values).hline(0), height=160)) > 100


def frames(value):
    """Between them, these change the data, the limits, the titles, the legend and the layout."""
    x = np.arange(5.0)
    yield [Plot(f"v = {value}", xlim=(0, 4), ylim=(0, 9)).line(x, value * x, "a").vline(value)]
    yield [Plot(equal=True).scatter(x, value * x), Plot(ylog=True).histogram(x**value, 4)]
    yield [Plot().bars(["a", "b"], [value, -1], "c" * (value == 2), horizontal=True)]
    yield [Picture(value * np.eye(4), colour_bar=True).note((1, 1), str(value))]
    yield [Picture(np.eye(4), xlabel="u", extent=(0, value, 0, 1)).points((0.5, 0.5))]
    yield [Picture(FOUND).zoom((200, 90), 30 * value), Plot().line(x[value:], 1)]


@pytest.mark.parametrize("case", range(6))
def test_reused_axes_give_the_same_pixels_as_new_ones(case):
    screen = Screen(height=220)
    first = screen.render(list(frames(3))[case])
    second = screen.render(list(frames(2))[case])
    assert second != first
    assert second == Screen(height=220).render(list(frames(2))[case])


def test_panels_leave_their_sources_titles_alone():
    picture = Picture(np.eye(3), "mine")
    figure = viz.panels([picture, picture, Plot("chart").line([0, 1], [0, 1])])
    assert [ax.get_title("left") for ax in figure.axes] == ["(a) mine", "(b) mine", "(c) chart"]
    assert picture.title == "mine"


def test_panels_are_lettered_and_the_legend_hides_nothing():
    figure = viz.panels({"one": FOUND, NOT_MATHS: Picture(FILM, colour_bar=True)})
    figure.savefig(BytesIO())
    assert [ax.get_title("left")[:5] for ax in figure.axes] == ["(a) o", "(b) a"]
    legend = figure.legends[0].get_window_extent()
    assert not any(legend.overlaps(ax.get_tightbbox()) for ax in figure.axes)


def test_case_view_keeps_a_long_odd_name_whole_and_opens_no_window():
    figure = viz.case_view(Blobs().detect(replace(FILM, name=NOT_MATHS + "/folder" * 12)))
    figure.savefig(BytesIO())
    assert not plt.get_fignums()
    assert figure.axes[0].get_tightbbox().y1 <= figure.bbox.y1
    assert [ax.get_title("left") for ax in figure.axes[1:]] == [
        "(b) candidates: 5",
        "(c) blobs marks: 2",
    ]


def test_case_view_needs_neither_pyplot_nor_ipywidgets():
    code = (
        "import io, sys, numpy, cadlib.viz as v; from cadlib.detection import *;"
        "film = Mammogram(numpy.eye(9), (1, 1)); table = pd.DataFrame({'marked': []}, dtype=bool);"
        "detector = type('', (), {'method': 'none'});"
        "v.case_view(Detection(film, detector, table, Steps(), Frame.whole(film.pixels)))"
        ".savefig(io.BytesIO());"
        "assert not {'matplotlib.pyplot', 'ipywidgets'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_objects_show_themselves_with_steady_text():
    report = cadlib.evaluate([FILM], Blobs())
    for subject, kind in [(FILM, "image/jpeg"), (FOUND, "image/jpeg"), (report, "image/png")]:
        shown = subject._repr_mimebundle_()
        assert Image.open(BytesIO(shown[kind])).height > 300 and "0x" not in shown["text/plain"]
    assert not plt.get_fignums()


def test_a_subclass_with_its_own_score_is_drawn_without_its_parent_s_reasons():
    class Rescored(Blobs):
        def score(self, table):
            return table["score"]

    def has_reasons(detector):
        why = cadlib.why_missed(detector.detect(FILM), 2)
        return isinstance(explanation_panels(why)[-1], Plot)

    assert has_reasons(Blobs()) and not has_reasons(Rescored())


def test_limits_may_be_arrays():
    def drawn(ends):
        field = Plot(xlim=ends, ylim=ends).field(np.eye(4), limits=ends)
        return render(field, Picture(np.eye(4), limits=ends)).tobytes()

    assert drawn(np.array([-1.0, 2.0])) == drawn((-1.0, 2.0)) != drawn((-1.0, 3.0))
