"""A record of a detector's named intermediate results."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import count
from typing import Any, NamedTuple, TypeVar

from cadlib.mammogram import Mammogram

Result = TypeVar("Result")
_STAMPS = count()


class _Call(NamedTuple):
    inputs: tuple
    result: Callable[[], Any]
    stamp: int


class Steps(Mapping[str, Any]):
    """The intermediate results of a pipeline, by name, in the order in which they were made.

    Each image here (2-D, or a 3-D stack with the images first) covers the detection's frame, at
    any resolution.

    Parameters
    ----------
    earlier : Steps, optional
        The steps of an earlier run. A step whose inputs have not changed is taken from there
        (memoisation), so a slider recomputes only the steps that follow it.

    Examples
    --------
    >>> steps = Steps()
    >>> steps.run("total", sum, (1, 2))
    3
    >>> dict(steps)
    {'total': 3}
    """

    def __init__(self, earlier: Steps | None = None) -> None:
        self._earlier = {} if earlier is None else earlier._calls
        self._calls: dict[str, _Call] = {}

    def run(self, name: str, function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
        """Call a function, and keep its result as a step.

        Parameters
        ----------
        name : str
            The name of the step, which the explorer shows.
        function : callable
            It must be pure: its result may depend on nothing but its arguments.
        *args, **kwargs
            The function's arguments.

        Returns
        -------
        result
            What the function returned.
        """
        self.defer(name, function, *args, **kwargs)
        return self[name]

    def defer(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        """Offer a step that the detector does not need. It runs only if someone looks at it.

        The parameters are those of `run`.
        """
        inputs = (function, args, tuple(kwargs.items()))
        if name in self._earlier and _same(inputs, self._earlier[name].inputs):
            self._calls[name] = self._earlier[name]
        else:
            result = cache(partial(function, *args, **kwargs))
            self._calls[name] = _Call(inputs, result, next(_STAMPS))

    def stamp(self, name: str) -> int:
        """A number that two runs share exactly when the later one reused this step."""
        return self._calls[name].stamp

    def __getitem__(self, name: str) -> Any:
        return self._calls[name].result()

    def __contains__(self, name: object) -> bool:
        return name in self._calls  # Mapping's own test would run a deferred step

    def __iter__(self) -> Iterator[str]:
        return iter(self._calls)

    def __len__(self) -> int:
        return len(self._calls)

    def __repr__(self) -> str:
        return f"Steps({', '.join(self)})"

    def __reduce__(self) -> tuple:
        return _from_results, (dict(self),)  # another process needs only the results


def _from_results(results: dict[str, Any]) -> Steps:
    steps = Steps()
    for name in results:
        steps.defer(name, results.get, name)
    return steps


def _same(a: Any, b: Any) -> bool:
    """Settings compare by value; arrays by identity, since an unchanged step returns its own."""
    if isinstance(a, Mammogram) and isinstance(b, Mammogram):
        return _same(tuple(vars(a).values()), tuple(vars(b).values()))
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same, a, b, strict=True))
    return a is b or (isinstance(a, int | float | str) and type(a) is type(b) and a == b)
