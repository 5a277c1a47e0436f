"""The interface that every detector shares. Notebook 14 builds a new one on it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from cadlib.detection import MARK_COLUMNS, Candidates, Detection, Gate, Mark
from cadlib.frame import Frame
from cadlib.mammogram import InputError, Mammogram
from cadlib.model_file import read_model, write_model
from cadlib.parameters import check_count
from cadlib.steps import Steps

if TYPE_CHECKING:
    from cadlib.datasets.dataset import Dataset


class Detector(BaseEstimator):
    """Propose candidates, score them, and mark those above `threshold`, at most `max_marks`.

    A subclass must write `propose`. One that learns from labelled films also writes `learn` and
    `score`. Parameters go in `__init__`, as in scikit-learn.
    """

    method: ClassVar[str] = "custom"
    kind: str = "mass"
    threshold: float = 0.5
    max_marks: int | None = None

    #: Parameters that only `learn` reads, and those that only scoring reads. Changing either
    #: leaves the candidates as they were, so cached ones are used again.
    training_params: ClassVar[tuple[str, ...]] = ()
    scoring_params: ClassVar[tuple[str, ...]] = ()
    #: The explorer's controls: a parameter's (low, high, step), or a list of its choices.
    controls: ClassVar[dict[str, Any]] = {}

    model_: Any
    women_: frozenset[str]
    trained_with_: dict[str, Any]

    # What a detector writes for itself

    def propose(self, image: Mammogram, steps: Steps) -> Candidates:
        """Find suspicious places and their features, running each stage through `steps.run`."""
        raise NotImplementedError(f"{type(self).__name__} must define propose(image, steps)")

    def learn(self, table: pd.DataFrame) -> Any:
        """Return a model, from many films' candidates as labelled by `evaluation.label`.

        It becomes `model_`. A dict of arrays can be saved; anything else lives only in memory.
        """
        raise NotImplementedError(f"{type(self).__name__} does not learn from labels")

    def score(self, table: pd.DataFrame) -> np.ndarray:
        """One score per candidate of one film. By default, the `score` column from `propose`."""
        if "score" not in table:
            raise ValueError("give the candidates a 'score' column, or define score(table)")
        return table["score"].to_numpy(float)

    def compare_views(self, table: pd.DataFrame, others: Sequence[pd.DataFrame]) -> np.ndarray:
        """Scores revised in the light of the scored candidates of the woman's other views."""
        return table["score"].to_numpy()

    def reasons(self, mark: Mark) -> dict[str, float]:
        """Why a mark scored as it did: what pushed its score up (+) or down (-), and how far."""
        return {}

    def gates(self, found: Detection, region: np.ndarray) -> list[Gate]:
        """The tests, in order, that `region` (a mask on `found.frame`) faced in `propose`."""
        return []

    # What every detector gets

    @property
    def learns_from_labels(self) -> bool:
        return type(self).learn is not Detector.learn

    def detect(
        self, image: Mammogram, others: Iterable[Mammogram] = (), reuse: Detection | None = None
    ) -> Detection:
        """Mark one film. `others` are her other views; `reuse` lends the steps still valid."""
        steps = Steps(reuse.steps if reuse else None)
        found = self.find_candidates(image, steps)
        other_tables = [self.rank(self.find_candidates(other).table) for other in others]
        assert found.frame is not None
        table = self.rank(found.table, other_tables)
        return Detection(image, self, table, steps, found.frame, found.spots)

    def find_candidates(self, image: Mammogram, steps: Steps | None = None) -> Candidates:
        """Run `propose` with the truth hidden, and bring its positions into the file's pixels."""
        steps = Steps() if steps is None else steps
        try:
            found = self.propose(_without_truth(image), steps)
        except InputError as error:
            raise InputError(f"{image.name}: {error}") from None
        frame = found.frame or Frame.whole(image.pixels)
        table = found.table.reset_index(drop=True)
        if missing := {"x", "y", "radius_mm"} - set(table):
            raise ValueError(f"{type(self).__name__}.propose left out columns {sorted(missing)}")
        x, y = frame.to_file(np.column_stack([table["x"], table["y"]])).T
        radius = table["radius_mm"].to_numpy() / np.sqrt(np.prod(image.pixel_size_mm))
        new = {"x": x, "y": y, "radius": radius, "image": image.name, "patient": image.patient}
        new |= {"side": image.side, "view": image.view}
        if "outline" in table:
            new["outline"] = pd.Series(map(frame.to_file, table["outline"]), dtype=object)
        table = pd.concat(
            [table.drop(columns=list(new), errors="ignore"), pd.DataFrame(new)], axis=1
        )
        spots = None if found.spots is None else frame.to_file(found.spots.reshape(-1, 2))
        return Candidates(table, frame, spots)

    def rank(self, table: pd.DataFrame, others: Sequence[pd.DataFrame] = ()) -> pd.DataFrame:
        """Score one film's candidates, sort them, and say which are marked."""
        self._check_trained()
        self._check_operating_point()
        scores = np.asarray(self.score(table) if len(table) else [], float)
        table = table.assign(score=scores, method=self.method, kind=self.kind)
        if others and len(table):
            table["score"] = self.compare_views(table, others)
        if table["score"].isna().any():
            raise ValueError(f"{type(self).__name__} scored a candidate as NaN")
        table = table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
        cap = len(table) if self.max_marks is None else self.max_marks
        table["marked"] = (table["score"].to_numpy() > self.threshold) & (table.index < cap)
        return table[MARK_COLUMNS + [name for name in table if name not in MARK_COLUMNS]]

    def fit(self, cases: "Dataset", pathology: str | None = None, jobs: int | None = None) -> Self:
        """Learn from a data set, taking lesions of this kind (and pathology) as the targets."""
        from cadlib.batch import labelled_candidates

        if not self.learns_from_labels:
            return self
        return self.fit_table(labelled_candidates(self, cases, pathology, jobs))

    def fit_table(self, table: pd.DataFrame) -> Self:
        """Learn from labelled candidates, and record whose they were."""
        self.model_ = self.learn(table)
        self.women_ = frozenset(table["patient"])
        self.trained_with_ = self._training_settings()
        return self

    def save(self, path: str | PathLike) -> None:
        """Write the parameters and the model as plain arrays (.npz)."""
        self._check_trained()
        about = {"method": self.method, "params": self.get_params(deep=False)}
        about["women"] = sorted(getattr(self, "women_", ()))
        write_model(path, about, getattr(self, "model_", {}))

    @classmethod
    def load(cls, path: str | PathLike) -> Self:
        """Read what `save` wrote. Nothing in the file is ever executed."""
        about, arrays = read_model(path)
        if about["method"] != cls.method:
            raise InputError(f"{path}: holds a {about['method']!r} model, not {cls.method!r}")
        detector = cls(**about["params"])
        if arrays:
            detector.model_, detector.women_ = arrays, frozenset(about["women"])
            detector.trained_with_ = detector._training_settings()
        return detector

    def _training_settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("kind", *self.training_params)}

    def _check_operating_point(self) -> None:
        if not isinstance(self.threshold, Real) or np.isnan(self.threshold):
            raise ValueError(f"threshold must be a number, got {self.threshold!r}")
        if self.max_marks is not None:
            check_count("max_marks", self.max_marks, 0)

    def _check_trained(self) -> None:
        if not self.learns_from_labels:
            return
        if not hasattr(self, "model_"):
            raise NotFittedError(
                f"{type(self).__name__} is not trained: call fit(cases), "
                "or take a shipped model from cadlib.get_detector(method)"
            )
        for name, value in self._training_settings().items():
            if value != self.trained_with_[name]:
                raise NotFittedError(
                    f"this model was trained with {name}={self.trained_with_[name]!r}; "
                    f"call fit(cases) to use {name}={value!r}"
                )


def _without_truth(image: Mammogram) -> Mammogram:
    """Only what a detector may look at, so that it cannot cheat and its work can be cached."""
    return replace(image, name="image", patient="", density="", lesions=())
