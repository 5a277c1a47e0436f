"""The grading recipe of docs/teaching.md, run as it is written there, and with no shell."""

import csv
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
from course.lessons import LESSONS
from nbgrader.api import Gradebook

from cadlib.course.copies import with_answer

ROOT = Path(__file__).parents[2]
LESSON = "02_breast.ipynb"


def test_nbgrader_gives_points_for_a_right_answer_only(tmp_path, monkeypatch):
    # nbgrader calls alembic by name, and this environment may not be the active one.
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    page = (ROOT / "docs/teaching.md").read_text("utf-8").partition("## Grading with nbgrader")[2]
    hand_out, grade = re.findall(r"(?s)```sh\n(.*?)```", page)[:2]

    def run(commands):
        for program, *arguments in map(shlex.split, commands.splitlines()):
            assert program == "python"
            subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)

    run(hand_out)
    work = nbformat.read(tmp_path / "release/week1" / LESSON, 4)
    assert not re.search("SOLUTION|wrong_answers", nbformat.writes(work))
    solved = {cell.id: cell for cell in LESSONS[LESSON].cells}
    right, wrong, blank = [cell for cell in work.cells if "YOUR CODE HERE" in cell.source][:3]
    right.source = solved[right.id].source
    mistake = solved[wrong.id].metadata.cadlib.wrong_answers[-1]
    wrong.source = with_answer(solved[wrong.id].source, mistake)
    (tmp_path / "submitted/student/week1").mkdir(parents=True)
    nbformat.write(work, tmp_path / "submitted/student/week1" / LESSON)
    run(grade)

    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        grades = book.find_submission_notebook(Path(LESSON).stem, "week1", "student").grades
        points = {grade.name: grade.score for grade in grades}
    checks = [f"{cell.metadata.nbgrader.grade_id}-check" for cell in (right, wrong, blank)]
    assert [points[check] for check in checks] == [3, 0, 0]
    [row] = csv.DictReader((tmp_path / "grades.csv").read_text().splitlines())
    assert (row["student_id"], float(row["score"])) == ("student", 3)
