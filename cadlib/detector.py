"""The interface that every detector shares. Notebook 14 builds a new one on it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import wraps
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

# `cadlib.batch` is imported where it is used, so that marking one image does not wait for it.
if TYPE_CHECKING:
    from cadlib.batch.leaks import Sighting
    from cadlib.batch.training import Cases


class Detector(BaseEstimator):
    """Propose candidates, score them, and mark those above `threshold`, at most `max_marks`.

    A subclass must write `propose` (candidate detection). One that learns from labelled candidates
    also writes `learn` and `score` (false-positive reduction). One that learns from whole images
    writes `fit(cases)`. Parameters go in `__init__`, as in scikit-learn.

    Attributes
    ----------
    model_ : object
        What `learn` returned.
    women_ : frozenset of str
        The keys of the women whose labels it was trained on.
    images_ : sequence of tuple
        The key, side, view and likeness of each of their images.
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
    images_: Sequence[Sequence[str]]
    trained_with_: dict[str, Any]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "fit" in vars(cls):
            cls.fit = _recording_women(cls.fit)  # type: ignore[method-assign]

    # What a detector writes for itself

    def propose(self, image: Mammogram, steps: Steps) -> Candidates:
        """Candidate detection: find suspicious places, and measure their features.

        Parameters
        ----------
        image : Mammogram
            With its name, patient and lesions hidden.
        steps : Steps
            Run each stage through `steps.run`, so that the explorer can show it.

        Returns
        -------
        candidates : Candidates
        """
        raise NotImplementedError(f"{type(self).__name__} must define propose(image, steps)")

    def learn(self, table: pd.DataFrame) -> Any:
        """Train the classifier that tells lesions from false positives.

        Parameters
        ----------
        table : DataFrame
            The candidates of many images, with the columns that `evaluation.label` adds.

        Returns
        -------
        model : object
            It becomes `model_`. Arrays and scikit-learn estimators, or a dict of them, can be
            saved.
        """
        raise NotImplementedError(f"{type(self).__name__} does not learn from labels")

    def score(self, table: pd.DataFrame) -> np.ndarray:
        """False-positive reduction: say how suspicious each candidate of one image is.

        Parameters
        ----------
        table : DataFrame
            The n candidates from `propose`.

        Returns
        -------
        scores : ndarray of shape (n,)
            Higher is more suspicious. By default, the table's `score` column.
        """
        if "score" not in table:
            raise ValueError("give the candidates a 'score' column, or define score(table)")
        return table["score"].to_numpy(float)

    def compare_views(self, table: pd.DataFrame, others: Sequence[pd.DataFrame]) -> np.ndarray:
        """Revise one image's scores in the light of the woman's other views.

        Parameters
        ----------
        table : DataFrame
            This image's n scored candidates.
        others : sequence of DataFrame
            The scored candidates of each of her other images.

        Returns
        -------
        scores : ndarray of shape (n,)
        """
        return table["score"].to_numpy()

    def reasons(self, mark: Mark) -> dict[str, float]:
        """Explain a mark's score.

        Parameters
        ----------
        mark : Mark

        Returns
        -------
        reasons : dict of str to float
            What pushed the score up (+) or down (-), and how far.
        """
        return {}

    def gates(self, found: Detection, region: np.ndarray) -> list[Gate]:
        """List the tests that a region faced in `propose`, for `cadlib.why_missed`.

        Parameters
        ----------
        found : Detection
        region : ndarray of bool, shaped like `found.frame`

        Returns
        -------
        gates : list of Gate
            In the order in which they were applied.
        """
        return []

    @property
    def frozen_images(self) -> Sequence[Sequence[str]]:
        """Like `images_`, for any part that `fit` does not retrain, such as a frozen network."""
        return ()

    # What every detector gets

    @property
    def learns_from_labels(self) -> bool:
        """Whether it has a model to cross-validate. Set it to False if `fit` reads no labels."""
        return any(self._overrides(name) for name in ("learn", "fit", "fit_table"))

    @property
    def learns_from_images(self) -> bool:
        """Whether a `fit` of its own learns from labelled images, in place of their candidates."""
        return self.learns_from_labels and self._overrides("fit")

    @property
    def is_trained(self) -> bool:
        """Whether it can be scored as it stands, with its present parameters."""
        if not self.learns_from_labels:
            return True
        return getattr(self, "trained_with_", None) == self._training_settings()

    def candidate_settings(self) -> dict[str, Any]:
        """The parameters that can change the candidates, as opposed to their scores."""
        later = {"threshold", "max_marks", *self.training_params, *self.scoring_params}
        return {k: value for k, value in self.get_params(deep=False).items() if k not in later}

    def training_record(self, after_refit: bool = False) -> list[Sighting]:
        """The women and images whose labels it has seen, or would still know after a new `fit`."""
        from cadlib.batch.leaks import Sighting

        images = list(self.frozen_images)
        if self.learns_from_labels and not after_refit:
            images += [*getattr(self, "images_", ()), *zip(getattr(self, "women_", ()))]
        return [Sighting(*image) for image in images]

    def has_seen(self, image: Mammogram) -> bool:
        """Whether it was trained on this woman's labels, going by her key and by the pixels."""
        from cadlib.batch.leaks import Sighting, seen_women
        from cadlib.batch.likeness import likeness

        here = Sighting(image.patient, image.side, image.view, likeness(image))
        return bool(seen_women(self.training_record(), [here])[0])

    def detect(
        self, image: Mammogram, others: Iterable[Mammogram] = (), reuse: Detection | None = None
    ) -> Detection:
        """Mark one image.

        Parameters
        ----------
        image : Mammogram
        others : iterable of Mammogram
            The woman's other views, for detectors that use them.
        reuse : Detection, optional
            An earlier result, which lends the steps whose inputs have not changed.

        Returns
        -------
        found : Detection
        """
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
        if not np.isfinite([x, y, table["radius_mm"].to_numpy(float)]).all():
            raise ValueError(f"{type(self).__name__}.propose gave a NaN or infinite x, y or radius")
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
        """Score one image's candidates, sort them, and say which are marked."""
        self._check_trained()
        self._check_operating_point()
        scores = np.asarray(self.score(table) if len(table) else [], float)
        table = table.assign(score=scores, method=self.method, kind=table.get("kind", self.kind))
        if others and len(table):
            table["score"] = self.compare_views(table, others)
        if table["score"].isna().any():
            raise ValueError(f"{type(self).__name__} scored a candidate as NaN")
        table = table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
        cap = len(table) if self.max_marks is None else self.max_marks
        table["marked"] = (table["score"].to_numpy() > self.threshold) & (table.index < cap)
        return table[MARK_COLUMNS + [name for name in table if name not in MARK_COLUMNS]]

    def fit(self, cases: Cases, pathology: str | None = None, jobs: int | None = None) -> Self:
        """Train on a data set, and record its women.

        Parameters
        ----------
        cases : Dataset or path
        pathology : {"malignant", "benign"}, optional
            Only lesions of this pathology, and of the detector's kind, are targets.
        jobs : int, optional
            The number of processes. By default, all cores.

        Returns
        -------
        self : Detector
        """
        from cadlib.batch import labelled_candidates

        if not self.learns_from_labels:
            return self
        return self.fit_table(labelled_candidates(self, cases, pathology, jobs))

    def fit_table(self, table: pd.DataFrame) -> Self:
        """Train on the table from `batch.labelled_candidates`, and record its women."""
        from cadlib.batch.training import sightings_in

        self.model_ = self.learn(table.drop(columns="likeness", errors="ignore"))
        self._record(sightings_in(table))
        return self

    def save(self, path: str | PathLike) -> None:
        """Write the parameters, the model and the record of its training women, with no pickle.

        Parameters
        ----------
        path : path
            A new file, or an earlier model. Any other file is refused.
        """
        self._check_trained()
        if self.learns_from_labels and not hasattr(self, "model_"):
            raise ValueError(f"to be saved, {type(self).__name__}.fit must keep its work in model_")
        about = {"method": self.method, "params": self.get_params(deep=False)}
        about["women"] = sorted(getattr(self, "women_", ()))
        about["images"] = list(getattr(self, "images_", ()))
        write_model(path, about, getattr(self, "model_", {}))

    @classmethod
    def load(cls, path: str | PathLike) -> Self:
        """Read what `save` wrote. Nothing in the file is ever executed.

        Parameters
        ----------
        path : path

        Returns
        -------
        detector : Detector
        """
        about, model = read_model(path)
        if about["method"] != cls.method:
            raise InputError(f"{path}: holds a {about['method']!r} model, not {cls.method!r}")
        detector = cls(**about["params"])
        if not isinstance(model, dict) or model:
            detector.model_ = model
            detector._record(about.get("images", ()), about["women"])
        return detector

    def _overrides(self, name: str) -> bool:
        return getattr(type(self), name) is not getattr(Detector, name)

    def _record(self, images: Sequence[Sequence[str]], women: Iterable[str] = ()) -> None:
        self.images_, self.women_ = images, frozenset([*women, *(image[0] for image in images)])
        self.trained_with_ = self._training_settings()

    def _training_settings(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in ("kind", *self.training_params)}
        # As text, so that a later change inside a classifier's own parameters shows too.
        return {k: x if isinstance(x, Real) else repr(x) for k, x in settings.items()}

    def _check_operating_point(self) -> None:
        if not isinstance(self.threshold, Real) or np.isnan(self.threshold):
            raise ValueError(f"threshold must be a number, got {self.threshold!r}")
        if self.max_marks is not None:
            check_count("max_marks", self.max_marks, 0)

    def _check_trained(self) -> None:
        if not self._overrides("learn") or self.is_trained:
            return
        if not hasattr(self, "model_"):
            raise NotFittedError(
                f"{type(self).__name__} is not trained: call fit(cases), "
                "or take a shipped model from cadlib.get_detector(method)"
            )
        for name, value in self._training_settings().items():
            if value != (then := getattr(self, "trained_with_", {}).get(name, value)):
                raise NotFittedError(
                    f"this model was trained with {name}={then}; "
                    f"call fit(cases) to use {name}={value}"
                )


def _recording_women(fit: Callable[..., Any]) -> Callable[..., Any]:
    """A detector's own `fit`, made to record whose images it was given."""

    @wraps(fit)
    def recording_fit(self: Detector, *args: Any, **kwargs: Any) -> Detector:
        from cadlib.batch.training import sightings_of

        fit(self, *args, **kwargs)
        cases = next(iter([*args, *kwargs.values()]), None)
        if self.learns_from_labels and (images := sightings_of(cases)):
            self._record(images)
        return self

    return recording_fit


def _without_truth(image: Mammogram) -> Mammogram:
    """Only what a detector may look at, so that it cannot cheat and its work can be cached."""
    return replace(image, name="image", patient="", density="", lesions=())
