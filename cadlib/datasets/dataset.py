"""A lazy list of mammograms with their ground truth."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, overload

import pandas as pd

from cadlib.io import read_image
from cadlib.io.checks import PixelSize, blank, height_and_width, naming
from cadlib.io.known import from_name
from cadlib.mammogram import InputError, Lesion, Mammogram


@dataclass(frozen=True, eq=False)
class Case:
    """What a data set knows of one mammogram before its pixels are read.

    A case is small and can be pickled, so that another process can load it.

    Attributes
    ----------
    name, patient, side, view, density : str
        As in `Mammogram`. `patient` is empty when nothing says who the woman is.
    read : callable, optional
        Gives the mammogram, in place of `path`.
    lesions : tuple of Lesion
        The ground truth. Where `locate` is given, only the labels can be relied on.
    path : Path, optional
        The image's file.
    pixel_size_mm : float or (height, width), optional
        In place of what the file says.
    shape : (rows, columns), optional
        The shape that the ground truth describes, which the file must have.
    locate : tuple of callable, optional
        One for each lesion. It gives a list of outlines from the image's shape and pixel size. A
        mask may hold several, and each is then a lesion.
    fault : str
        Why the case cannot be used. Loading it then fails, and the rest of the data set works.
    splits : tuple of str
        The official splits that hold it: "train", "val" or "test".
    image_id : int or str, optional
        Its id in a COCO file.
    """

    name: str
    patient: str
    read: Callable[[], Mammogram] | None = field(default=None, repr=False)
    lesions: tuple[Lesion, ...] = ()
    side: str = ""
    view: str = ""
    density: str = ""
    path: Path | None = field(default=None, repr=False)
    pixel_size_mm: PixelSize | None = field(default=None, repr=False)
    shape: tuple[int, int] | None = field(default=None, repr=False)
    locate: tuple[Callable[[Mammogram], list], ...] = field(default=(), repr=False)
    fault: str = field(default="", repr=False)
    splits: tuple[str, ...] = field(default=(), repr=False)
    image_id: int | str | None = field(default=None, repr=False)

    @classmethod
    def at(cls, path: Path, folder: Path, size: PixelSize | None, **facts: Any) -> Case:
        """The case of a file below `folder`, with what its name tells if that is a database's."""
        woman, side, view = from_name(path.stem)
        name = path.as_posix().removeprefix(folder.as_posix().rstrip("/") + "/")
        facts = {"patient": woman, "side": side, "view": view} | facts
        return cls(name, path=path, pixel_size_mm=size, **facts)

    def load(self, decode: bool = True) -> Mammogram:
        """Read the mammogram, and attach what the data set knows of it.

        Parameters
        ----------
        decode : bool
            If False, only the file's header is read wherever its format allows, which is all that
            scoring needs. The pixels then have the right shape, but may be blank.

        Returns
        -------
        image : Mammogram
            With its lesions outlined.
        """
        with naming(self.name):
            image = self.read() if self.read else self._from_file(decode)
            lesions = image.lesions or self.lesions
            if self.locate and not self.read:
                pairs = zip(lesions, self.locate, strict=True)
                lesions = tuple(replace(x, outline=o) for x, find in pairs for o in find(image))
            _check_inside(lesions, *image.pixels.shape)
        facts = {x: getattr(self, x) or getattr(image, x) for x in ("side", "view", "density")}
        return replace(image, name=self.name, patient=self.patient, lesions=lesions, **facts)

    def _from_file(self, decode: bool) -> Mammogram:
        if self.fault or self.path is None:
            raise InputError(self.fault or "has no file")
        if self.image_id is not None and self.shape and self.pixel_size_mm and not decode:
            # COCO gives the shape, so predictions can be scored without the image files.
            return Mammogram(blank(*self.shape), height_and_width(self.pixel_size_mm))
        image = read_image(self.path, self.pixel_size_mm, decode)
        if self.shape and self.shape != image.pixels.shape:
            size = f"{self.shape[1]} x {self.shape[0]}"
            raise InputError(f"is not {size} pixels, so its truth does not describe it")
        return image


class Dataset:
    """Mammograms that are read only when asked for: by position, by name, or in a loop.

    Parameters
    ----------
    cases : iterable of Case
    name : str
    classes : dict of int to str, optional
        The kind of lesion that each COCO category or YOLO class stands for.

    Attributes
    ----------
    whole : tuple of Case
        The cases of the data set that this one was selected from; at first, its own.
    """

    def __init__(
        self, cases: Iterable[Case], name: str = "", classes: Mapping[int, str] | None = None
    ) -> None:
        self.cases = self.whole = tuple(cases)
        self.name = name
        self.classes = dict(classes or {})

    @classmethod
    def of(cls, images: Iterable[Mammogram], name: str = "") -> Dataset:
        """A data set of mammograms that are already in memory."""
        labels = attrgetter("lesions", "side", "view", "density")
        return cls([Case(x.name, x.patient, partial(replace, x), *labels(x)) for x in images], name)

    @property
    def names(self) -> list[str]:
        """Each image's name, in order."""
        return [case.name for case in self.cases]

    def select(self, keep: Callable[[Case], object]) -> Dataset:
        """The cases for which `keep(case)` is true, as a new data set."""
        return self._part(filter(keep, self.cases))

    def table(self) -> pd.DataFrame:
        """The labels as a table: one row per lesion, and one for each image without any."""
        healthy: list[tuple] = [(None, None, None)]
        rows = [
            (case.name, case.patient, case.side, case.view, case.density, *labels)
            for case in self.cases
            for labels in [(x.kind, x.pathology, x.subtlety) for x in case.lesions] or healthy
        ]
        columns = ["image", "patient", "side", "view", "density", "kind", "pathology", "subtlety"]
        return pd.DataFrame(rows, columns=columns)

    def _part(self, cases: Iterable[Case]) -> Dataset:
        part = Dataset(cases, self.name, self.classes)
        part.whole = self.whole
        return part

    @overload
    def __getitem__(self, key: int | str) -> Mammogram: ...
    @overload
    def __getitem__(self, key: slice) -> Dataset: ...
    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self._part(self.cases[key])
        if not isinstance(key, str):
            return self.cases[key].load()
        named = [case for case in self.cases if key in (case.name, case.name.rsplit(".", 1)[0])]
        if len(named) != 1:
            raise KeyError(f"{len(named)} images are named {key!r}; names include {self.names[:3]}")
        return named[0].load()

    def __iter__(self) -> Iterator[Mammogram]:
        return (case.load() for case in self.cases)

    def __len__(self) -> int:
        return len(self.cases)

    def __repr__(self) -> str:
        women = {case.patient for case in self.cases}
        whose = "" if "" in women else f" of {len(women)} women"
        return f"<Dataset {self.name}: {len(self)} images{whose}>"


def _check_inside(lesions: Iterable[Lesion], rows: int, columns: int) -> None:
    """An outline may cross the image's edge, but one centred beyond it belongs to another image."""
    for lesion in (lesion for lesion in lesions if lesion.outline is not None):
        x, y = lesion.centre
        if not (-1 <= x <= columns and -1 <= y <= rows):
            raise InputError(
                f"its {lesion.kind} at x={x:.0f}, y={y:.0f} lies outside the image, "
                f"which is {columns} wide and {rows} high"
            )
