"""The table reader that case tables and tables of predictions share."""

import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cadlib import InputError
from cadlib.datasets.tables import numbers, read_table

HEADINGS = {"image": "file", "x": "", "y": "", "score": "confidence"}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_text(text, "utf-8", newline="")
        return read_table(tmp_path / "t.csv", HEADINGS, ["x", "y", "score"])

    return read


def test_rows_keep_their_line_numbers(read):
    table = read('Title\n\nFile,note,X\n007,"two\nlines",1\n\n# a comment\n# 1.png\nb,,N/A\n')
    assert table["image"].to_dict() == {4: "007", 8: "# 1.png", 9: "b"}
    assert list(table) == ["image", "x"] and table.attrs["headings"]["image"] == "file"
    with pytest.raises(InputError, match="line 8: x must be a number, got ''"):
        numbers(table, "x")


@pytest.mark.parametrize(
    "text, expected",
    [
        ("image,x,y\na,1.200,2.310", [1.2, 2.31]),
        ("image;x;y\na;1.200;2.310", None),
        ("image;x;y\na;1,200;2,310", None),
        ("image\tx\ty\na\t1.200\t2.310", None),
        ("image;x;y\na;1.200;232.900", [1.2, 232.9]),
        ("image;x;y\na;1,200;0,5", [1.2, 0.5]),
        ("image;x;y\na;1.200;0,5", None),
        ('image,x,y\na,"1,200",0.5', None),
        ('image,x,y\na,"1,200.5",1e-300', [1200.5, 1e-300]),
        ('image,x,y\na,"1,5",2', [1.5, 2]),
    ],
)
def test_a_mark_that_could_be_for_thousands_needs_evidence(read, text, expected):
    if expected is None:
        with pytest.raises(InputError, match="line 2: x .*thousands"):
            read(text)
    else:
        assert read(text)[["x", "y"]].iloc[0].tolist() == pytest.approx(expected, abs=0)


def test_a_bad_cell_far_down_is_named(read):
    with pytest.raises(InputError, match="line 20002: score must be a number, got 'high'"):
        read("image,score\n" + "a.png,0.5\n" * 20_000 + "a.png,high\n")
    with pytest.raises(InputError, match="line 2: score must be a number, got 'inf'"):
        numbers(read("image,score\na.png,inf"), "score")


def test_whatever_the_csv_module_writes_is_read_back(tmp_path):
    names = st.text('ab ,;"#\né', max_size=6).map(lambda text: f"x{text}.png")
    rows = st.lists(st.tuples(names, st.floats(-1e4, 1e4)), max_size=5)

    @settings(max_examples=40, derandomize=True, deadline=None)
    @given(rows, st.sampled_from(",;\t"), st.sampled_from(".,"))
    def round_trip(rows, separator, decimal):
        rows = [("first.png", 0.5), *rows]
        with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
            cells = [(name, repr(x).replace(".", decimal)) for name, x in rows]
            csv.writer(file, delimiter=separator).writerows([("Image", "X"), *cells])
        table = read_table(tmp_path / "t.csv", HEADINGS, ["x"])
        assert table["image"].tolist() == [name for name, _ in rows]
        np.testing.assert_allclose(numbers(table, "x"), [x for _, x in rows], 1e-12, 1e-300)

    round_trip()
