from io import BytesIO

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from blobs import Blobs, blob_film
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.text import Text
from PIL import Image

import cadlib
from cadlib import viz
from cadlib.evaluation import Report
from cadlib.paths import RESULTS

NOT_MATHS = r"a$\nonsense{$b<i>"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def curve(best):
    fpi = np.linspace(0, 4, 41)
    return pd.DataFrame({"fpi": fpi, "sensitivity": best * (1 - np.exp(-3 * fpi))})


def test_it_draws_the_curve_the_band_and_the_claims():
    report = Report.load(RESULTS / "gcd-mias-mass")
    ax = viz.froc({NOT_MATHS: report, "_mine": curve(0.5)}, claims={"paper": (1.21, 0.9)})
    ax.figure.savefig(BytesIO())
    assert ax.lines[0].get_ydata().tolist() == report.curve["sensitivity"].tolist()
    assert ax.lines[2].get_xydata().tolist() == [[1.21, 0.9]]
    symbols, band, _ = ax.collections
    for fpi, sensitivity in symbols.get_offsets():
        assert sensitivity == report.sensitivity(fpi)
        assert band.get_paths()[0].contains_point((fpi, sensitivity))
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == [NOT_MATHS, "_mine", "paper", "95% interval"]
    assert ax.get_xlabel() == "false positives per image"


def test_curves_differ_without_their_colours():
    ax = viz.froc({n: curve(n / 12) for n in range(12)})
    shapes = [symbols.get_paths()[0].vertices.tobytes() for symbols in ax.collections]
    assert len(set(zip(shapes, [line.get_linestyle() for line in ax.lines], strict=True))) == 12


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("weakest", [0.2, 0.8], ids=["corner taken", "corner free"])
@pytest.mark.parametrize("own_axes", [False, True])
def test_one_column_holds_legible_text_and_a_legend_that_hides_nothing(log, weakest, own_axes):
    size = {"ax": plt.subplots(figsize=(3.5, 3))[1]} if own_axes else {"width": 3.5}
    ax = viz.froc({"a network": curve(0.95), "a baseline": curve(weakest)}, log=log, **size)
    figure = ax.figure
    figure.draw_without_rendering()
    assert figure.get_figwidth() == 3.5 and ax.bbox.width > 0.7 * figure.bbox.width
    assert ax.get_xscale() == ("log" if log else "linear")
    legend = ax.get_legend().get_window_extent()
    for box in (legend, ax.xaxis.label.get_window_extent(), ax.yaxis.label.get_window_extent()):
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
    assert not legend.overlaps(ax.xaxis.get_tightbbox())
    assert not any(legend.count_contains(ax.transData.transform(x.get_xydata())) for x in ax.lines)
    assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 8


@pytest.mark.parametrize("own_axes", [False, True])
def test_a_pdf_embeds_truetype_fonts_and_no_setting_changes(own_axes):
    figure = viz.froc(curve(0.9), ax=plt.subplots()[1] if own_axes else None).figure
    pdf = BytesIO()
    figure.savefig(pdf, format="pdf")
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()
    assert mpl.rcParams["pdf.fonttype"] == 3


def test_a_page_of_a_longer_pdf_has_that_file_s_kind_of_font():
    pdf = BytesIO()
    with mpl.rc_context({"pdf.compression": 0}), PdfPages(pdf) as pages:
        pages.savefig(viz.froc(curve(0.9)).figure)
    assert b"/Type3" in pdf.getvalue() and b"\x00f\x00a" not in pdf.getvalue()


def test_a_report_s_picture_needs_no_window():
    report = cadlib.evaluate([blob_film()], Blobs())
    assert Image.open(BytesIO(viz.froc_png(report))).size == (700, 400)
    assert not plt.get_fignums()
