"""A hash of the code that this process would really run.

In a notebook, `cadlib.gcd.alarms.WEIGHTS = (1, 1, 1)` changes the detector but no file. Neither the
cache nor a worker process may then answer for it.
"""

import hashlib
import inspect
import sysconfig
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

_LIBRARY_FOLDERS = ("site-packages", "dist-packages", sysconfig.get_path("stdlib"))


def live_hash(start: type) -> str:
    """A digest of a class, and of every function and constant that its methods lead to."""
    return hashlib.sha256("\n".join(_describe(start, set())).encode()).hexdigest()


def _describe(value: Any, met: set[int]) -> Iterator[str]:
    value = value.fget if isinstance(value, property) else inspect.unwrap(value)
    if isinstance(value, str | bytes | int | float | None):
        yield repr(value)
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, tuple | list | dict):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _describe(item, met)
    elif isinstance(value, CodeType):
        yield from _describe((value.co_code, value.co_consts, value.co_names), met)
    elif isinstance(value, Iterator):  # a counter moves on with each run, and is not code
        yield type(value).__name__
    elif not isinstance(value, type | FunctionType | ModuleType):
        try:
            yield joblib.hash(value)
        except Exception:  # each kind of object has its own way of refusing to be pickled
            yield type(value).__name__
    elif id(value) in met or isinstance(value, ModuleType) or _in_a_library(value):
        yield value.__name__
    else:
        met.add(id(value))
        yield from _describe(_members(value) if isinstance(value, type) else _uses(value), met)


def _members(owner: type) -> list:
    # A class that is sent to a worker arrives in another order. The function that gives its
    # annotations is left out, since it leads to whatever Python has cached on the class so far.
    own = sorted(item for item in vars(owner).items() if item[0] != "__annotate_func__")
    members = [x for name, x in own if inspect.isfunction(x) or not name.startswith(("__", "_abc"))]
    return [owner.__bases__, *members]


def _uses(function: FunctionType) -> list:
    """A function's code and defaults, and the variables and module attributes that it names."""
    names = _names(function.__code__)
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    for module in values:  # the list grows as it is read, so that `a.b.C` is followed too
        if isinstance(module, ModuleType) and not _in_a_library(module):
            found = [getattr(module, name) for name in names if hasattr(module, name)]
            values += [x for x in found if not any(x is known for known in values)]
    enclosed = inspect.getclosurevars(function).nonlocals if function.__closure__ else {}
    return [function.__code__, function.__defaults__, function.__kwdefaults__, enclosed, values]


def _names(code: CodeType) -> list[str]:
    inner = [name for x in code.co_consts if isinstance(x, CodeType) for name in _names(x)]
    return [*code.co_names, *inner]


def _in_a_library(value: Any) -> bool:
    module = inspect.getmodule(value)
    if module is None or module.__name__.partition(".")[0] in ("cadlib", "__main__"):
        return False
    file = getattr(module, "__file__", None)
    return file is None or any(folder in file for folder in _LIBRARY_FOLDERS)
