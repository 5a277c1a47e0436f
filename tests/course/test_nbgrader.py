import os
import shutil
import subprocess
import sys
import sysconfig

import nbformat
from nbgrader.api import Gradebook

from cadlib.course.copies import with_answer
from cadlib.paths import NOTEBOOKS

LESSON = "03_preprocessing.ipynb"


def test_nbgrader_gives_points_for_a_right_answer_only(tmp_path, monkeypatch):
    # nbgrader calls alembic by name, and this environment may not be the active one.
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)

    def nbgrader(command):
        subprocess.run([sys.executable, "-m", "nbgrader", command, "one"], cwd=tmp_path, check=True)

    for folder in ("source/one", "submitted/student/one"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(NOTEBOOKS / LESSON, tmp_path / "source/one")
    nbgrader("generate_assignment")

    work = nbformat.read(tmp_path / "release/one" / LESSON, 4)
    assert "SOLUTION" not in nbformat.writes(work)
    solved = {cell.id: cell for cell in nbformat.read(NOTEBOOKS / LESSON, 4).cells}
    right, wrong, blank = [cell for cell in work.cells if "YOUR CODE HERE" in cell.source][:3]
    right.source = solved[right.id].source
    wrong.source = with_answer(solved[wrong.id].source, wrong.metadata.cadlib.wrong_answers[0])
    nbformat.write(work, tmp_path / "submitted/student/one" / LESSON)
    nbgrader("autograde")

    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        grades = book.find_submission("one", "student").notebooks[0].grades
        points = {grade.name: grade.score for grade in grades}
    checks = [f"{cell.metadata.nbgrader.grade_id}-check" for cell in (right, wrong, blank)]
    assert [points[check] for check in checks] == [1, 0, 0]
    assert sum(points.values()) == 1
