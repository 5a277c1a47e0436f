"""What a detector remembers of its training, which keeps training women out of a test."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from numbers import Real
from typing import Any, ClassVar

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from cadlib.batch.leaks import Sighting, seen_women
from cadlib.batch.likeness import likeness
from cadlib.batch.training import sightings_of
from cadlib.mammogram import Mammogram

# `cadlib.batch` is imported where it is used, so that marking one image does not wait for it.


class TrainingRecord(BaseEstimator):
    """The part of `Detector` that knows whether it is trained, and on which women.

    Attributes
    ----------
    women_ : frozenset of str
        The keys of the women whose labels it was trained on.
    images_ : sequence of tuple
        The key, side, view and likeness of each of their images.
    trained_with_ : dict
        Its `kind` and its `training_params`, as they were then.
    """

    training_params: ClassVar[tuple[str, ...]]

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

    @property
    def frozen_images(self) -> Sequence[Sequence[str]]:
        """Like `images_`, for any part that `fit` does not retrain, such as a frozen network."""
        return ()

    def training_record(self, after_refit: bool = False) -> list[Sighting]:
        """List the women and images whose labels it has seen.

        Parameters
        ----------
        after_refit : bool
            List only those that it would still know after a new `fit`.

        Returns
        -------
        sightings : list of batch.leaks.Sighting
        """
        images = list(self.frozen_images)
        if self.learns_from_labels and not after_refit:
            images += [*getattr(self, "images_", ()), *zip(getattr(self, "women_", ()))]
        return [Sighting(*image) for image in images]

    def has_seen(self, image: Mammogram) -> bool:
        """Say whether it was trained on a woman's labels, going by her key and by the pixels.

        Parameters
        ----------
        image : Mammogram
            Any image of that woman.

        Returns
        -------
        seen : bool
        """
        here = Sighting(image.patient, image.side, image.view, likeness(image))
        return bool(seen_women(self.training_record(), [here])[0])

    def _overrides(self, name: str) -> bool:
        """Whether a subclass has replaced this method of `Detector`."""
        return getattr(type(self), name).__module__ != "cadlib.detector"

    def _record(self, images: Sequence[Sequence[str]], women: Iterable[str] = ()) -> None:
        self.images_, self.women_ = images, frozenset([*women, *(image[0] for image in images)])
        self.trained_with_ = self._training_settings()

    def _training_settings(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in ("kind", *self.training_params)}
        # As text, so that a later change inside a classifier's own parameters shows too.
        return {k: x if isinstance(x, Real) else repr(x) for k, x in settings.items()}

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


def recording_women(fit: Callable[..., Any]) -> Callable[..., Any]:
    """A detector's own `fit`, made to record whose images it was given."""

    @wraps(fit)
    def recording_fit(self: TrainingRecord, *args: Any, **kwargs: Any) -> TrainingRecord:
        fit(self, *args, **kwargs)
        cases = next(iter([*args, *kwargs.values()]), None)
        if self.learns_from_labels and (images := sightings_of(cases)):
            self._record(images)
        return self

    return recording_fit
