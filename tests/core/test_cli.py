import json
import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image

import cadlib
from cadlib.cli import main
from cadlib.paths import SAMPLES


def run(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def film():
    return cadlib.samples()["P_00820_RIGHT_CC"]


@pytest.fixture
def folder(tmp_path, film):
    (tmp_path / "films" / "é b").mkdir(parents=True)
    Image.fromarray(film.pixels).save(tmp_path / "films" / "é b" / "one.TIF")
    return tmp_path / "films"


def test_help_imports_nothing_heavy():
    code = "import sys, cadlib.cli; cadlib.cli._parser(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_detect_writes_what_python_finds(folder, film, tmp_path):
    out, options = tmp_path / "marks.csv", ["--method", "gcd", "--pixel-size", 0.2]
    found = cadlib.detect(film, "gcd")
    for flags, expected in ([], found.marks), (["--all"], found.candidates):
        assert run("detect", folder, *options, *flags, "--out", out) == 0
        table = pd.read_csv(out)
        assert list(table)[:7] == ["image", "method", "x", "y", "radius", "score", "kind"]
        assert set(table["image"]) == {"é b/one.TIF"}
        assert table["x"].tolist() == pytest.approx([mark.x for mark in expected], abs=0.01)
        assert table["score"].tolist() == pytest.approx([mark.score for mark in expected])


def test_writing_in_batches_loses_and_repeats_no_row(tmp_path, monkeypatch):
    assert run("detect", SAMPLES, "--method", "gcd", "--out", tmp_path / "whole.csv") == 0
    monkeypatch.setattr("cadlib.methods.marking._TABLES_PER_WRITE", 3)
    assert run("detect", SAMPLES, "--method", "gcd", "--out", tmp_path / "batched.csv") == 0
    assert (tmp_path / "batched.csv").read_text() == (tmp_path / "whole.csv").read_text()
    assert pd.read_csv(tmp_path / "whole.csv")["image"].nunique() > 6


def test_with_no_method_both_kinds_are_marked_and_drawn(folder, tmp_path):
    out = tmp_path / "marks.csv"
    figures = ["--figures", tmp_path / "figures"]
    assert run("detect", folder, "--pixel-size", 0.2, "--all", "--out", out, *figures) == 0
    table = pd.read_csv(out)
    assert {*zip(table["method"], table["kind"], strict=True)} == {
        ("combined", "mass"),
        ("combined", "calcification"),
    }
    drawn = sorted(path.name for path in (tmp_path / "figures" / "é b").iterdir())
    assert drawn == ["one.TIF.combined.png"]


def test_bad_films_are_listed_and_good_ones_still_written(folder, tmp_path, capsys):
    (folder / "empty.png").touch()
    Image.new("L", (800, 1000)).save(folder / "blank.png")
    (folder / "é b" / "one.TIF").rename(folder / "=one.tif")
    out = tmp_path / "marks.csv"
    assert run("detect", folder, "--method", "gcd", "--pixel-size", 0.2, "--all", "--out", out) == 1
    errors = [line for line in capsys.readouterr().err.splitlines() if line.startswith("cadlib")]
    assert [line.split(": ")[1] for line in errors] == ["blank.png", "empty.png"]
    assert set(pd.read_csv(out)["image"]) == {"'=one.tif"}


def test_an_unknown_pixel_size_says_how_to_give_it(folder, tmp_path, capsys):
    assert run("detect", folder, "--method", "gcd", "--out", tmp_path / "marks.csv") != 0
    assert "--pixel-size" in capsys.readouterr().err


def test_a_run_that_marks_no_film_keeps_the_earlier_table(folder, tmp_path):
    out = tmp_path / "marks.csv"
    run("detect", folder, "--method", "gcd", "--pixel-size", 0.2, "--out", out)
    before = out.read_bytes()
    assert run("detect", folder, "--method", "gcd", "--out", out) != 0
    assert out.read_bytes() == before


def test_a_file_that_is_not_marks_is_never_replaced(folder, capsys):
    film = folder / "é b" / "one.TIF"
    before = film.read_bytes()
    assert run("detect", folder, "--method", "gcd", "--pixel-size", 0.2, "--out", film) == 2
    assert "are written as CSV" in capsys.readouterr().err
    assert film.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "bayes", "--kind", "mass"], "finds kind 'calcification'"),
        (["--method", "gcd", "--set", "nonsense=1"], "Invalid parameter 'nonsense'"),
        (["--method", "gcd", "--set", "threshold=high"], "threshold must be a number"),
        (["--method", "gcd", "--set", "max_marks=-1"], "max_marks must be"),
        (["--model", "absent.npz"], "absent.npz"),
    ],
)
def test_bad_options_get_one_line(options, message, tmp_path, capsys):
    assert run("detect", SAMPLES, *options, "--out", tmp_path / "marks.csv") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_evaluate_writes_a_report_and_a_saved_model_gives_the_same(tmp_path):
    cadlib.get_detector("gcd").save(tmp_path / "model.npz")
    assert run("evaluate", SAMPLES, "--method", "gcd", "--no-refit", "--out", tmp_path / "a") == 0
    assert run("evaluate", SAMPLES, "--model", tmp_path / "model.npz", "--out", tmp_path / "b") == 0
    a, b = (json.loads((tmp_path / name / "summary.json").read_text()) for name in "ab")
    assert a == b
    assert (a["images"], a["women"], a["lesions"]) == (8, 2, 10)
    assert {"versions", "parameters", "seed", "data"} <= set(a)
    assert {"marks.csv", "froc.png"} <= {path.name for path in (tmp_path / "a").iterdir()}


def test_an_unreadable_image_of_the_extra_training_data_is_named(tmp_path, capsys):
    names = [SAMPLES / f"P_00{woman}_LEFT_CC.png" for woman in (173, 820)]
    rows = [f"{name},{n},mass,200,500,500" for n, name in enumerate([*names, "gone.png"])]
    for table, count in [("two.csv", 2), ("more.csv", 3)]:
        (tmp_path / table).write_text("\n".join(["image,patient,kind,x,y,radius", *rows[:count]]))
    options = ["--method", "gcd", "--set", "k=1", "--also-train-on", tmp_path / "more.csv"]
    run("evaluate", tmp_path / "two.csv", *options, "--out", tmp_path / "report")
    assert "1 of 3 images could not be used. First: gone.png" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "folder", "passed_on"),
    [
        ("--port 8890", None, ["--port=8890"]),
        ("--port 8890 mine --no-browser", "mine", ["--port=8890", "--no-browser"]),
        ("mine --ip=127.0.0.1 --port=8890", "mine", ["--ip=127.0.0.1", "--port=8890"]),
    ],
)
def test_lab_passes_its_address_on_to_jupyter(monkeypatch, words, folder, passed_on):
    calls = []
    monkeypatch.setattr("cadlib.course.start_lab", lambda *arguments: calls.append(arguments))
    assert run("lab", *words.split()) == 0
    assert calls == [(folder, False, passed_on)]


def test_fetch_is_given_the_local_copy(monkeypatch, tmp_path):
    calls = []
    monkeypatch.setattr("cadlib.datasets.fetch.fetch_mias", calls.append)
    assert run("fetch", "MIAS", "--from", tmp_path) == 0
    assert calls == [tmp_path]


def test_a_file_named_like_a_mask_is_either_marked_or_said_to_be_skipped(folder, film, capsys):
    Image.fromarray((film.pixels >> 4).astype("uint8")).save(folder / "Mask_Jane_LCC.pgm")
    Image.fromarray((film.pixels > 2000).astype("uint8")).save(folder / "Jane_LCC_mask.pgm")
    options = ["--method", "gcd", "--pixel-size", 0.2, "--all", "--out", folder / "marks.csv"]
    assert run("detect", folder, *options) == 0
    assert "Mask_Jane_LCC.pgm" in set(pd.read_csv(folder / "marks.csv")["image"])
    assert "masks or crops: Jane_LCC_mask.pgm" in capsys.readouterr().err
