"""The stored lessons, and the parts of them that several tests need."""

import nbformat
import pytest

from cadlib.paths import NOTEBOOKS

LESSONS = {path.name: nbformat.read(path, 4) for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
each_lesson = pytest.mark.parametrize("name", LESSONS)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def answers(notebook):
    return [cell for cell in notebook.cells if "### BEGIN SOLUTION" in cell.source]


def coding_exercises(notebook):
    """Each function to write, with the cell that checks it."""
    code = code_cells(notebook)
    return [(cell, code[code.index(cell) + 1]) for cell in answers(notebook) if cell in code]
