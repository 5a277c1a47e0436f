"""The interface that every detector shares. Notebook 14 builds a new one on it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from cadlib.batch import labelled_candidates
from cadlib.batch.training import Cases, sightings_in
from cadlib.detection import MARK_COLUMNS, Candidates, Detection, Gate, Mark
from cadlib.detector.record import TrainingRecord, recording_women
from cadlib.frame import Frame
from cadlib.mammogram import InputError, Mammogram
from cadlib.model_file import read_model, write_model
from cadlib.parameters import check_count
from cadlib.steps import Steps

# `cadlib.batch` is imported where it is used, so that marking one image does not wait for it.


class Detector(TrainingRecord):
    """Propose candidates, score them, and mark those above `threshold`, at most `max_marks`.

    A subclass must write `propose` (candidate detection). One that learns from labelled candidates
    also writes `learn` and `score` (false-positive reduction). One that learns from whole images
    writes `fit(cases)`. Parameters go in `__init__`, as in scikit-learn.

    Attributes
    ----------
    model_ : object
        What `learn` returned.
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

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "fit" in vars(cls):
            cls.fit = recording_women(cls.fit)  # type: ignore[method-assign]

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

    # What every detector gets

    def candidate_settings(self) -> dict[str, Any]:
        """List the parameters that can change the candidates, as opposed to their scores.

        Returns
        -------
        settings : dict
            By name. They are part of the cache's key.
        """
        later = {"threshold", "max_marks", *self.training_params, *self.scoring_params}
        return {k: value for k, value in self.get_params(deep=False).items() if k not in later}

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
        """Run `propose`, and bring its positions into the file's pixels.

        Parameters
        ----------
        image : Mammogram
            Its ground truth is hidden from `propose`, which then cannot cheat and can be cached.
        steps : Steps, optional
            Where the intermediate results are kept.

        Returns
        -------
        candidates : Candidates
            Not scored yet. The table has gained `radius`, `image`, `patient`, `side` and `view`.
        """
        unlabelled = replace(image, name="image", patient="", density="", lesions=())
        try:
            found = self.propose(unlabelled, Steps() if steps is None else steps)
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
        kept = table.drop(columns=list(new), errors="ignore")
        spots = None if found.spots is None else frame.to_file(found.spots.reshape(-1, 2))
        return Candidates(pd.concat([kept, pd.DataFrame(new)], axis=1), frame, spots)

    def rank(self, table: pd.DataFrame, others: Sequence[pd.DataFrame] = ()) -> pd.DataFrame:
        """Score one image's candidates, sort them, and say which are marked.

        Parameters
        ----------
        table : DataFrame
            The candidates from `find_candidates`.
        others : sequence of DataFrame
            The scored candidates of each of the woman's other images.

        Returns
        -------
        table : DataFrame
            Best first, with the columns `score`, `method`, `kind` and `marked`.
        """
        self._check_trained()
        scores = np.asarray(self.score(table) if len(table) else [], float)
        table = table.assign(score=scores, method=self.method, kind=table.get("kind", self.kind))
        if others and len(table):
            table["score"] = self.compare_views(table, others)
        if table["score"].isna().any():
            raise ValueError(f"{type(self).__name__} scored a candidate as NaN")
        table = table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
        table["marked"] = self.is_marked(table["score"].to_numpy())
        return table[MARK_COLUMNS + [name for name in table if name not in MARK_COLUMNS]]

    def is_marked(self, scores: np.ndarray) -> np.ndarray:
        """Apply the operating point: `threshold`, and then `max_marks`.

        Parameters
        ----------
        scores : ndarray of shape (n,)
            Those of one image's candidates, best first.

        Returns
        -------
        marked : ndarray of bool, of shape (n,)
        """
        if not isinstance(self.threshold, Real) or np.isnan(self.threshold):
            raise ValueError(f"threshold must be a number, got {self.threshold!r}")
        cap = len(scores) if self.max_marks is None else self.max_marks
        check_count("max_marks", cap, 0)
        return (scores > self.threshold) & (np.arange(len(scores)) < cap)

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
        if not self.learns_from_labels:
            return self
        return self.fit_table(labelled_candidates(self, cases, pathology, jobs))

    def fit_table(self, table: pd.DataFrame) -> Self:
        """Train on candidates that were already found, and record their women.

        Parameters
        ----------
        table : DataFrame
            From `batch.labelled_candidates`.

        Returns
        -------
        self : Detector
        """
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
