"""Every lesson, as it is stored and as a student runs it."""

import builtins
import re
import symtable

import nbformat
import pytest
from course.lessons import LESSONS, answers, code_cells, coding_exercises, each_lesson
from nbclient import NotebookClient

from cadlib.course import write_course
from cadlib.course.checks import WAITING
from cadlib.course.copies import SOLUTION, WIDGET_VIEW
from cadlib.paths import NOTEBOOKS

MOVE_EVERY_CONTROL = """
import dataclasses, matplotlib.pyplot, cadlib.viz

assert len(cadlib.viz.live_widgets()) >= {widgets}, "a widget was not made by viz.live"
for _widget in cadlib.viz.live_widgets():
    _changes = [move["changed"] for move in _widget.exercise()]
    assert any(_changes), f"no control changes the picture of {{_widget.name}}"
    assert not matplotlib.pyplot.get_fignums(), f"{{_widget.name}} leaks a figure"
    # Pickers also offer mini-MIAS, where a few lesions have no location.
    for _picker in _widget.controls.values():
        if not isinstance(_picker, cadlib.viz.films.FilmPicker):
            continue
        _diffuse = dataclasses.replace(_picker.film, lesions=(cadlib.Lesion("calcification"),))
        _picker._read = lambda name: _diffuse
        _widget.redraw()
"""


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def widgets(notebook):
    return [output.data for output in outputs(notebook) if WIDGET_VIEW in output.get("data", {})]


def printed(cell, stream):
    return "".join(output.text for output in cell.outputs if output.get("name") == stream)


def is_folded(cell):
    return "hide-input" in cell.metadata.get("tags", [])


def solution_lines(cell):
    lines = map(str.strip, SOLUTION.search(cell.source)[0].splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def assignments(notebook):
    return [cell for cell, _ in coding_exercises(notebook) if len(solution_lines(cell)) >= 8]


def names_from_elsewhere(source):
    """The global names that a cell uses and does not itself define."""
    top = symtable.symtable(source, "cell", "exec")
    scopes = [top]
    for scope in scopes:
        scopes += scope.get_children()
    used = {x.get_name() for scope in scopes for x in scope.get_symbols() if x.is_global()}
    defined = {x.get_name() for x in top.get_symbols() if x.is_assigned() or x.is_imported()}
    return used - defined - set(dir(builtins))


def test_the_course_has_eighteen_lessons_and_twelve_assignments():
    assert [name[:2] for name in LESSONS] == [f"{number:02}" for number in range(18)]
    assert sum(len(assignments(notebook)) for notebook in LESSONS.values()) >= 12
    overview = nbformat.writes(LESSONS["00_overview.ipynb"])
    assert all(f"]({name})" in overview for name in list(LESSONS)[1:])


@each_lesson
def test_only_what_is_taught_is_on_screen(name):
    notebook = LESSONS[name]
    for cell in code_cells(notebook):
        assert cell.metadata.get("jupyter", {}).get("source_hidden", False) == is_folded(cell)
        if is_folded(cell):
            assert cell.source.startswith("# "), "a folded cell shows its first line: describe it"
        else:
            assert not re.search(r"(?m)^ *assert\b|\bplt\.\w+\(|^check\(", cell.source), cell.source
    for answer, check in coding_exercises(notebook):
        assert not is_folded(answer) and len(solution_lines(answer)) <= 30
        assert not all(line in check.source for line in solution_lines(answer)), "it is given away"


@each_lesson
def test_each_assignment_is_then_used(name):
    uses = [cell.source for cell in code_cells(LESSONS[name]) if "once_solved()" in cell.source]
    for cell in assignments(LESSONS[name]):
        assert any(cell.metadata.nbgrader.grade_id in source for source in uses), cell.source


@each_lesson
def test_a_widget_cell_runs_alone_after_a_restart(name):
    for cell in code_cells(LESSONS[name]):
        if any(WIDGET_VIEW in output.get("data", {}) for output in cell.outputs):
            assert not names_from_elsewhere(cell.source), cell.source


@each_lesson
def test_lesson_starts_with_the_colab_cell_and_ends_with_references(name):
    first, model = (code_cells(LESSONS[x])[0] for x in (name, "03_preprocessing.ipynb"))
    assert first.source == model.source and "Colab (untested)" in first.source
    assert not first.outputs
    references = LESSONS[name].cells[-1].source.partition("## References")[2]
    assert 2 <= len(re.findall(r"(?m)^- ", references)) <= 4


@each_lesson
def test_lesson_uses_the_fields_words(name):
    prose = " ".join(cell.source for cell in LESSONS[name].cells if cell.cell_type == "markdown")
    assert not re.findall(r"(?i)\b(?:false marks?|specks?|rungs?|ladder|mends?|set-aside)\b", prose)


@each_lesson
def test_stored_lesson_reads_well_without_a_kernel(name):
    notebook = LESSONS[name]
    assert (NOTEBOOKS / name).stat().st_size < 1_050_000
    assert widgets(notebook)
    assert all({"image/png", "image/jpeg"} & set(data) for data in widgets(notebook))
    assert "widgets" not in notebook.metadata
    code = code_cells(notebook)
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not any(printed(cell, "stderr") for cell in code)

    words = [cell.source for cell in notebook.cells]
    words += [x.get("text") or x.data.get("text/plain", "") for x in outputs(notebook)]
    machine_path = r"(?<![\w.])/(home|Users|root|tmp|opt|work|var)/|\b[A-Z]:\\Users"
    assert not re.search(f"{machine_path}| at 0x", "\n".join(words))
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert set(re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose)) <= set(LESSONS)


@each_lesson
def test_exercises_are_marked_up_for_nbgrader(name):
    from nbgrader.nbgraderformat import MetadataValidator

    notebook = LESSONS[name]
    MetadataValidator().validate_nb(notebook)
    assert len(answers(notebook)) >= 3 and len(coding_exercises(notebook)) >= 2
    assert all(cell.metadata.nbgrader.solution for cell in answers(notebook))
    assert all(check.metadata.nbgrader.grade for _, check in coding_exercises(notebook))


@pytest.fixture(scope="module")
def student_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    write_course(folder)
    return folder


@each_lesson
def test_student_copy_runs_with_nothing_red_and_its_widgets_work(
    name, student_folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("CADLIB_CACHE_DIR", str(tmp_path))  # so no fetched database is visible
    copy = nbformat.read(student_folder / name, 4)
    moves = MOVE_EVERY_CONTROL.format(widgets=len(widgets(LESSONS[name])))
    copy.cells.append(nbformat.v4.new_code_cell(moves))
    NotebookClient(copy, timeout=900, resources={"metadata": {"path": student_folder}}).execute()

    for cell in code_cells(copy):
        assert not printed(cell, "stderr"), cell.source
        if cell.metadata.get("nbgrader", {}).get("grade") or "once_solved()" in cell.source:
            assert WAITING in printed(cell, "stdout"), cell.source
    assert copy.cells[-1].outputs == []
    assert sorted(file.name for file in student_folder.iterdir()) == list(LESSONS)
