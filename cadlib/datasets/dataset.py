"""A lazy list of films with their truth."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, overload

from cadlib.io.scan import naming
from cadlib.mammogram import InputError, Lesion, Mammogram

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Case:
    """What is known of a film before its pixels are read.

    `read` must be picklable, so that another process can call it. Where outlines are kept in mask
    files, `lesions` has only the labels, and the film that `read` returns has them outlined.
    """

    name: str
    patient: str
    read: Callable[[], Mammogram] = field(repr=False)
    lesions: tuple[Lesion, ...] = ()
    side: str = ""
    view: str = ""
    density: str = ""

    def load(self) -> Mammogram:
        """Read the film, and attach what the data set knows of it."""
        with naming(self.name):
            image = self.read()
            lesions = image.lesions or self.lesions
            _check_inside(lesions, *image.pixels.shape)
        return replace(
            image,
            name=self.name,
            patient=self.patient,
            lesions=lesions,
            side=self.side or image.side,
            view=self.view or image.view,
            density=self.density or image.density,
        )

    def measure(self) -> tuple[tuple[int, int], tuple[float, float], tuple[Lesion, ...]]:
        """The image's shape, its pixel size in mm and its outlined lesions, for scoring."""
        image = self.load()
        return (len(image.pixels), image.pixels.shape[1]), image.pixel_size_mm, image.lesions


class Dataset:
    """Films that are read only when asked for: by position, by name, or in a loop."""

    def __init__(self, cases: Iterable[Case], name: str = "") -> None:
        self.cases = tuple(cases)
        self.name = name

    @classmethod
    def of(cls, images: Iterable[Mammogram], name: str = "") -> "Dataset":
        """A data set of films already in memory. One with no patient is taken as its own woman."""
        return cls(
            (
                Case(i.name, i.patient or i.name, _Held(i), i.lesions, i.side, i.view, i.density)
                for i in images
            ),
            name,
        )

    @property
    def names(self) -> list[str]:
        return [case.name for case in self.cases]

    def select(self, keep: Callable[[Case], bool]) -> "Dataset":
        """The cases for which `keep(case)` is true."""
        return Dataset(filter(keep, self.cases), self.name)

    def table(self) -> "pd.DataFrame":
        """One row per lesion, and one for each film without any."""
        import pandas as pd

        healthy: list[tuple] = [(None, None, None)]
        rows = [
            (case.name, case.patient, case.side, case.view, case.density, *labels)
            for case in self.cases
            for labels in [(x.kind, x.pathology, x.subtlety) for x in case.lesions] or healthy
        ]
        columns = ["image", "patient", "side", "view", "density", "kind", "pathology", "subtlety"]
        return pd.DataFrame(rows, columns=columns)

    @overload
    def __getitem__(self, key: int | str) -> Mammogram: ...
    @overload
    def __getitem__(self, key: slice) -> "Dataset": ...
    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return Dataset(self.cases[key], self.name)
        if not isinstance(key, str):
            return self.cases[key].load()
        named = [case for case in self.cases if key in (case.name, case.name.rsplit(".", 1)[0])]
        if len(named) != 1:
            raise KeyError(f"{len(named)} films are named {key!r}; names are like {self.names[:3]}")
        return named[0].load()

    def __iter__(self) -> Iterator[Mammogram]:
        return (case.load() for case in self.cases)

    def __len__(self) -> int:
        return len(self.cases)

    def __repr__(self) -> str:
        women = len({case.patient for case in self.cases})
        return f"<Dataset {self.name}: {len(self)} films of {women} women>"


@dataclass(frozen=True)
class _Held:
    image: Mammogram

    def __call__(self) -> Mammogram:
        return self.image


def _check_inside(lesions: Iterable[Lesion], rows: int, columns: int) -> None:
    """An outline may cross the film's edge, but one centred beyond it belongs to another film."""
    for lesion in lesions:
        if lesion.outline is not None:
            x, y = lesion.centre
            if not (-1 <= x <= columns and -1 <= y <= rows):
                raise InputError(
                    f"its {lesion.kind} at x={x:.0f}, y={y:.0f} lies outside the image, "
                    f"which is {columns} wide and {rows} high"
                )
