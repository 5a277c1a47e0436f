"""Exercises that check themselves."""

import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from cadlib.course.comparing import brief, general_advice, matches

PASSED = "\N{CHECK MARK}"
FAILED = "\N{BALLOT X}"
WAITING = "\N{WHITE CIRCLE}"
_RANDOM_INPUTS = 20


def check(
    function: Callable[..., Any],
    given: Any = (),
    *,
    expect: Any,
    hints: Mapping[str, Any] | None = None,
    then: Callable[[Any], Any] | None = None,
    tolerance: float = 1e-3,
    examples: Sequence[tuple[Any, Any]] = (),
    inputs: Callable[[np.random.Generator], Any] | None = None,
    reference: Callable[..., Any] | None = None,
    advice: str = "",
) -> None:
    """Try a student's function on several inputs, and print one verdict.

    Nothing is raised, so Run All reaches the end of a lesson. A wrong answer is reported on
    standard error, for which nbgrader gives no points. An exercise that has not been started is
    reported there only while nbgrader runs the notebook.

    Parameters
    ----------
    function : callable
        The answer to try. It receives copies of its arguments.
    given : object or tuple
        The first example's argument, or a tuple of its arguments.
    expect : object
        The first example's result (numbers, an array, text, a set, or a tuple or dict of these),
        or a function that says whether a result is right.
    hints : dict, optional
        Advice, each with the result (or a test of it) that a mistake gives on the first example.
    then : callable, optional
        Reduces the first example's result to what `expect` and `hints` describe.
    tolerance : float
        How far a number may be off, as a share of the expected one. Counts are exact.
    examples : sequence of (given, expect)
        Further examples.
    inputs, reference : callable, optional
        `inputs(rng)` draws random arguments, and `reference(*arguments)` is their right result.
        Twenty are tried, the same ones each time.
    advice : str
        Shown when the first example is right and a later one is wrong.

    Examples
    --------
    >>> def area(radius):
    ...     return np.pi * radius**2
    >>> check(area, given=3, expect=28.27, examples=[(0.5, 0.7854), (7, 153.9)])
    ✓ area: correct.
    """
    if (inputs is None) != (reference is None):
        raise TypeError("check needs both inputs and reference, or neither")
    try:
        with warnings.catch_warnings(action="ignore"):  # one would cost a right answer its points
            fault = _find_fault(function, given, expect, tolerance, hints, then)
            further = _further_examples(examples, inputs, reference)
            later = (_find_fault(function, *example, tolerance) for example in further)
            if not fault and (fault := next(filter(None, later), None)):
                fault = f"the first example is right, but a less regular one is {fault}"
                fault += f"\n  Hint: {advice}" if advice else ""
    except NotImplementedError:
        stream = sys.stderr if "NBGRADER_EXECUTION" in os.environ else sys.stdout
        todo = "Write your code in the cell above, run it, then run this one."
        print(f"{WAITING} {function.__name__}: not done yet. {todo}", file=stream)
        return
    except Exception as error:
        fault = f"it raised {type(error).__name__}: {error}{_place(error, function)}"
    if fault:
        print(f"{FAILED} {function.__name__}: {fault}", file=sys.stderr)
    else:
        print(f"{PASSED} {function.__name__}: correct.")


def as_arguments(given: Any) -> tuple[Any, ...]:
    """Copies of an example's arguments, which a function is then free to change."""
    return deepcopy(given if isinstance(given, tuple) else (given,))


def _further_examples(
    examples: Sequence[tuple[Any, Any]],
    inputs: Callable[[np.random.Generator], Any] | None,
    reference: Callable[..., Any] | None,
) -> Iterator[tuple[Any, Any]]:
    yield from examples
    if inputs and reference:
        for seed in range(_RANDOM_INPUTS):
            given = inputs(np.random.default_rng(seed))
            yield given, reference(*as_arguments(given))


def _find_fault(
    function: Callable[..., Any],
    given: Any,
    expect: Any,
    tolerance: float,
    hints: Mapping[str, Any] | None = None,
    then: Callable[[Any], Any] | None = None,
) -> str | None:
    result = function(*as_arguments(given))
    if result is None:
        return "it returned nothing. Is the `return` missing?"
    if then:
        result = then(result)
    if matches(result, expect, tolerance):
        return None
    fitting = [hint for hint, gives in (hints or {}).items() if matches(result, gives, tolerance)]
    lines = [f"Hint: {fitting[0]}"] if fitting else general_advice(result, expect, tolerance)
    lines += [f"given:    {brief(argument)}" for argument in as_arguments(given)]
    lines.append(f"got:      {brief(result)}")
    if not callable(expect):
        lines.append(f"expected: {brief(expect)}")
    return "\n  ".join(["not right yet.", *lines])


def _place(error: Exception, function: Callable[..., Any]) -> str:
    """The line of the student's own code at which `error` arose."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.name == function.__name__]
    return f"\n  at line {own[-1].lineno}: {own[-1].line}" if own else ""
