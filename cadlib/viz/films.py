"""The mammogram picker that widgets share."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from os import PathLike
from typing import Any

import ipywidgets as w

from cadlib import datasets
from cadlib.mammogram import Mammogram

Readers = dict[str, Callable[[], Mammogram]]


class FilmPicker(w.Dropdown):
    """A list of mammograms. `film` is the chosen one, and is the same object when chosen again."""

    def __init__(self, readers: Readers, start: str | None) -> None:
        named = [name for name in readers if start in (None, name, name.rsplit(".", 1)[0])]
        if not named:
            raise ValueError(f"no image is named {start!r}; names are like {list(readers)[:3]}")
        super().__init__(options=list(readers), value=named[0], description="mammogram")
        self._read = lru_cache(maxsize=8)(lambda name: readers[name]())

    @property
    def film(self) -> Mammogram:
        return self._read(self.value)


def film_picker(
    start: str | None = None, films: Any = None, mias: bool | Sequence[str] = True
) -> FilmPicker:
    """Make a control for `live`, whose value reaches `draw` as a `Mammogram`.

    Parameters
    ----------
    start : str, optional
        The name of the mammogram that is shown first.
    films : Dataset, path, list or dict, optional
        The mammograms to offer; a dict's keys are their labels. By default, the samples.
    mias : bool or list of str
        Whether to offer mini-MIAS too when it has been fetched, or the names to offer of it.

    Returns
    -------
    ipywidgets.Dropdown
        Its `film` is the chosen mammogram.
    """
    readers = _readers(datasets.samples() if films is None else films)
    if mias and (fetched := datasets.fetched_mias()):
        for name, read in _readers(fetched).items():
            if mias is True or name.rsplit(".", 1)[0] in mias:
                readers.setdefault(name, read)
    return FilmPicker(readers, start)


def _readers(films: Any) -> Readers:
    """By name, a function that gives each image of a data set (or its path), list or dict."""
    if isinstance(films, str | PathLike):
        films = datasets.load_dataset(films)
    if hasattr(films, "cases"):
        return {case.name: case.load for case in films.cases}
    named = films if isinstance(films, Mapping) else {film.name: film for film in films}
    return {name: partial(named.__getitem__, name) for name in named}
