"""No command destroys a user's file, and no single failure loses a run."""

import errno
import io
import os
from pathlib import Path

import pandas as pd
import pytest
from toy import Dots, toy_women

import cadlib
from cadlib import InputError, files
from cadlib.cli import main
from cadlib.datasets import Case, Dataset
from cadlib.evaluation import Report

SAMPLE = cadlib.paths.SAMPLES / "P_00820_RIGHT_CC.png"


def detect(out):
    return main(["detect", str(SAMPLE), "--method", "gcd", "--all", "--out", str(out)])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def reports():
    return [cadlib.evaluate(toy_women(4), Dots(floor=floor)) for floor in (0, 0.5)]


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table.assign(note="look again"),
        lambda table: table[1:],
        lambda table: table.assign(marked=False),
    ],
)
def test_an_edited_table_of_marks_is_kept(edit, tmp_path):
    out = tmp_path / "marks.csv"
    assert detect(out) == detect(out) == 0
    edit(pd.read_csv(out)).to_csv(out, index=False)
    before = contents(tmp_path)
    assert detect(out) == 2
    assert contents(tmp_path) == before


def test_detect_leaves_a_report_whole_and_writes_no_csv_under_another_name(reports, tmp_path):
    reports[0].save(tmp_path)
    before = contents(tmp_path)
    assert detect(tmp_path / "marks.csv") == detect(tmp_path / "m.json") == 2
    assert contents(tmp_path) == before


def test_a_users_spots_table_is_neither_deleted_nor_read(reports, tmp_path):
    for report in reports:
        (tmp_path / "spots.csv").write_text("my,own\n1,2\n")
        report.save(tmp_path)
    assert (tmp_path / "spots.csv").read_text() == "my,own\n1,2\n"
    assert Report.load(tmp_path).spots is None


def test_an_edited_report_is_kept(reports, tmp_path):
    reports[0].save(tmp_path)
    with (tmp_path / "lesions.csv").open("a") as table:
        table.write("a note\n")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="lesions.csv: exists, and was edited"):
        reports[1].save(tmp_path)
    assert contents(tmp_path) == before


def test_a_link_stays_a_link_and_a_read_only_file_stays_as_it_is(tmp_path):
    real, link = files.save(tmp_path / "real.csv", b"1", "test"), tmp_path / "link.csv"
    link.symlink_to(real)
    real.chmod(0o600)
    files.save(link, b"2", "test")
    files.write_whole(link, b"2")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"2",
        0o600,
    )
    real.chmod(0o400)
    with pytest.raises(InputError, match="read-only"):
        files.save(real, b"3", "test")
    with pytest.raises(InputError, match="read-only"):
        files.write_whole(link, b"3")


def test_a_full_disk_keeps_the_previous_report(reports, tmp_path, monkeypatch):
    def fill_up(path, content, like):
        if path.name == "films.csv":
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content, like)

    reports[0].save(tmp_path)
    before, write = contents(tmp_path), files._write
    monkeypatch.setattr(files, "_write", fill_up)
    with pytest.raises(OSError, match="No space"):
        reports[1].save(tmp_path)
    assert contents(tmp_path) == before


def test_a_locked_file_loses_neither_the_old_report_nor_the_new(reports, tmp_path, monkeypatch):
    def locked(source, target):
        if tmp_path / "films.csv" in (source, target):
            raise PermissionError(errno.EACCES, "In use by another program", str(source))
        return move(source, target)

    reports[0].save(tmp_path)
    before, move = contents(tmp_path), Path.move
    monkeypatch.setattr(Path, "move", locked)
    with pytest.warns(UserWarning, match="new-output-1"):
        spare = reports[1].save(tmp_path)
    assert before.items() < contents(tmp_path).items()
    assert len(Report.load(spare).marks) == len(reports[1].marks) != len(reports[0].marks)


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_image_that_exhausts_the_memory_loses_only_itself(jobs):
    this_process = os.getpid()

    class Greedy(cadlib.Detector):
        def propose(self, image, steps):
            if image.pixels[70, 70] == 0.11:
                assert (os.getpid() == this_process) == (jobs == 1)
                raise MemoryError if jobs == 1 else os._exit(9)  # as when the system kills it
            table = {"x": [20], "y": [20], "radius_mm": 1.0, "score": 1.0}
            return cadlib.Candidates(pd.DataFrame(table))

    with pytest.warns(UserWarning, match="1 of 3 images .* 1a: ran out of memory"):
        report = cadlib.evaluate(toy_women(2)[:3], Greedy(), jobs=jobs)
    assert report.marks["image"].tolist() == ["0a", "0b"]


def test_a_console_that_lacks_the_letters_of_a_name(tmp_path, monkeypatch):
    console = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(console, "cp1252", write_through=True))
    assert detect(tmp_path / "wyniki_łódź.csv") == 0
    assert "wyniki_\\u0142ód\\u017a.csv" in console.getvalue().decode("cp1252")


def test_one_image_that_exhausts_the_memory_does_not_lose_an_export(tmp_path):
    def huge():
        raise MemoryError

    cases = Dataset([*toy_women(2).cases, Case("huge.png", "x", huge)])
    with pytest.warns(UserWarning, match="1 of 5 images .* huge.png: ran out of memory"):
        assert len(cadlib.export(cases, tmp_path, pixel_size_mm=1, folds=2)) == 4


def test_a_figure_that_cannot_be_saved_loses_no_marks(tmp_path, capsys):
    (tmp_path / f"{SAMPLE.name}.gcd.png").write_text("mine")
    options = ["--all", "--out", str(tmp_path / "marks.csv"), "--figures", str(tmp_path)]
    assert main(["detect", str(SAMPLE), "--method", "gcd", *options]) == 1
    assert "its figure was not saved" in capsys.readouterr().err
    assert (tmp_path / f"{SAMPLE.name}.gcd.png").read_text() == "mine"
    assert len(pd.read_csv(tmp_path / "marks.csv")) > 0
