"""Parameters whose default depends on another parameter, as `Bayes(literal=True)` sets `k`."""

from os import PathLike
from typing import Any, Self

from cadlib.detector import Detector
from cadlib.model_file import read_model


class Preset:
    """A default that gives way to the detector's `presets`, while a given value never does.

    Parameters
    ----------
    usual : object
        The value when the user has given none, and `presets` does not name the parameter.
    """

    def __init__(self, usual: Any) -> None:
        self.usual = usual

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, detector: Any, owner: type) -> Any:
        if detector is None:
            return self
        return vars(detector).get(self.name, detector.presets.get(self.name, self.usual))

    def __set__(self, detector: Any, value: Any) -> None:
        if value is not self:
            vars(detector)[self.name] = value

    def __repr__(self) -> str:
        return repr(self.usual)


class PresetDetector(Detector):
    """A detector with `Preset` parameters. Its copies remember which of them were given."""

    @property
    def presets(self) -> dict[str, Any]:
        """The defaults that now replace the usual ones."""
        raise NotImplementedError

    @classmethod
    def load(cls, path: str | PathLike) -> Self:
        """Read what `save` wrote. A stored value that is its default anyway counts as not given."""
        detector = super().load(path)
        if "images" not in read_model(path)[0]:
            detector._read_as_first_release()
        for name, value in detector.get_params(deep=False).items():
            if isinstance(getattr(cls, name), Preset):
                detector.__dict__.pop(name, None)
                if getattr(detector, name) != value:
                    setattr(detector, name, value)
        return detector

    def _read_as_first_release(self) -> None:
        """Give the parameters the meaning that they had when version 0.1.0 stored them."""

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        for name in self.get_params(deep=False).keys() - vars(self).keys():
            del vars(twin)[name]
        return twin
