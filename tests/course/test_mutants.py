"""No check can be fooled: each solution is changed in every small way, and must then be refused.

Every mutant is taken to change the answer, whatever the check's inputs make of it. The only
exceptions are those that a lesson lists as equivalent, each with its reason, and that claim is
then attacked with inputs that the check never uses.
"""

import ast
import io
import json
import pickle
import re
import time
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress

import numpy as np
import pytest
from course.lessons import LESSONS, answers, code_cells, coding_exercises
from course.mutants import mutants

from cadlib.course import check
from cadlib.course.checks import FAILED, PASSED, as_arguments
from cadlib.course.comparing import matches
from cadlib.course.copies import with_answer

UNSEEN_INPUTS = 40


class Exercise:
    """An answer cell and its check, run with only the lesson's imports and functions."""

    def __init__(self, source, check_source, names):
        self.source, self.names, calls = source, dict(names), []
        exec(source, self.names)
        self.names["check"] = lambda *args, **options: calls.append((args, options))
        exec(check_source, self.names)
        assert len(calls) == 1, "one exercise has one call of check, and so one verdict"
        [((self.solution, *given), self.options)] = calls
        self.options |= {"given": given[0]} if given else {}

    def function(self, source):
        """The function that an answer cell defines. An endless loop in it raises."""
        deadline = time.process_time() + 2

        def in_time():
            assert time.process_time() < deadline
            return True

        names = self.names | {"in_time": in_time}
        exec(re.sub(r"(?m)^( +while )", r"\1in_time() and ", source), names)
        return names[self.solution.__name__]

    def verdict(self, function):
        with redirect_stdout(io.StringIO()) as said, redirect_stderr(said):
            check(function, **self.options)
        return said.getvalue()

    def survivors(self):
        """The name and source of each mutant that the check passes."""
        for name, source in mutants(self.source):
            with suppress(SyntaxError):
                if self.verdict(self.function(source)).startswith(PASSED):
                    yield name, source

    def counterexample(self, source):
        """Arguments that the check never uses, on which a mutant and the solution differ."""
        fixed = [self.options.get("given", ()), *(x for x, _ in self.options.get("examples", ()))]
        draw = self.options.get("inputs", lambda rng: fixed[rng.integers(len(fixed))])
        rng = np.random.default_rng(2010)
        for trial in range(UNSEEN_INPUTS):
            given = as_arguments(draw(rng))
            if trial % 2 or "inputs" not in self.options:
                given = tuple(disturbed(argument, rng) for argument in given)
            right, mutated = (outcome(self.function(x), given) for x in (self.source, source))
            if right is not None and not matches(
                mutated, right, self.options.get("tolerance", 1e-3)
            ):
                return given
        return None


def disturbed(argument, rng):
    """A similar argument that is no longer sorted, flat or symmetric."""
    if isinstance(argument, np.ndarray) and argument.ndim:
        argument = rng.permutation(argument)
    if isinstance(argument, float | np.ndarray) and np.asarray(argument).dtype.kind == "f":
        return argument * rng.uniform(0.8, 1, np.shape(argument))
    return argument


def outcome(function, given):
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return function(*as_arguments(given))


def definitions(notebook):
    """What a lesson imports and the functions that it defines, without running the lesson."""
    names = {}
    for cell in code_cells(notebook):
        for node in ast.parse(re.sub(r"(?m)^%.*", "", cell.source)).body:
            if isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef):
                with suppress(NameError):  # a widget's default arguments need the lesson's data
                    exec(compile(ast.Module([node], []), "lesson", "exec"), names)
    for cell in answers(notebook):
        if cell.cell_type == "code":
            exec(cell.source, names)
    return names


@pytest.mark.parametrize(
    ("name", "answer", "checking"),
    [
        pytest.param(name, *cells, id=f"{name}-{cells[0].metadata.nbgrader.grade_id}")
        for name, notebook in LESSONS.items()
        for cells in coding_exercises(notebook)
    ],
)
def test_only_a_right_answer_passes(name, answer, checking):
    exercise = Exercise(answer.source, checking.source, definitions(LESSONS[name]))
    tried = set()

    def watched(*given):
        tried.add(pickle.dumps([x for x in given if not callable(x)]))
        return exercise.solution(*given)

    assert (verdict := exercise.verdict(watched)).startswith(PASSED), verdict
    assert len(tried) >= 4, "a check tries at least four different inputs"

    survivors, equivalent = list(exercise.survivors()), answer.metadata.cadlib.get("equivalent", {})
    passing = [mutant for mutant, _ in survivors]
    unexplained = "\n".join(mutant for mutant in passing if mutant not in equivalent)
    assert not unexplained, f"these mutants pass the check:\n{unexplained}"
    assert set(equivalent) <= set(passing), "a mutant is listed as equivalent, and does not pass"
    assert all(equivalent.values()), "say why each listed mutant is equivalent"
    for mutant, source in survivors:
        given = exercise.counterexample(source)
        assert given is None, f"{mutant} is not equivalent: try {given}"

    assert answer.metadata.cadlib.wrong_answers
    for wrong in answer.metadata.cadlib.wrong_answers:
        verdict = exercise.verdict(exercise.function(with_answer(answer.source, wrong)))
        assert verdict.startswith(FAILED) and "Hint:" in verdict, f"{wrong}\n{verdict}"


@pytest.mark.parametrize(
    ("lesson", "function", "mistake"),
    [
        ("03", "equalise", "argsort"),
        ("03", "explicit_step", "np.roll"),
        ("08", "signed_discontinuity", "[0, -1, 0]"),
        ("12", "evidence_near", "abs("),
    ],
)
def test_mistakes_that_a_regular_input_hides_are_among_the_wrong_answers(lesson, function, mistake):
    [notebook] = [notebook for name, notebook in LESSONS.items() if name.startswith(lesson)]
    [answer] = [cell for cell in answers(notebook) if f"def {function}(" in cell.source]
    assert mistake in json.dumps(answer.metadata.cadlib.wrong_answers)


def test_a_weak_check_is_found_out_and_a_false_claim_of_equivalence_is_refuted():
    body = "    ### BEGIN SOLUTION\n    return np.sort(x)[-1] * 1\n    ### END SOLUTION\n"
    weak = "check(top, given=np.array([1.0, 2.5, 4, 7]), expect=7)"
    exercise = Exercise(f"def top(x):\n{body}", weak, {"np": np})
    survivors = dict(exercise.survivors())
    assert exercise.counterexample(survivors["return x[-1] * 1"]) is not None
    assert exercise.counterexample(survivors["return np.sort(x)[-1]"]) is None
