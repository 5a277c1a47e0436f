"""Nearest neighbours among each class's cluster centres (§2.3, Eq. 8). Taught in notebook 06."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cadlib.gcd.fuzzy import FuzzyCMeans
from cadlib.parameters import check_count, check_range


def neighbour_votes(
    samples: np.ndarray, centres: np.ndarray, k: int, weight_power: float = 0
) -> np.ndarray:
    """Find each class's share of the `k` nearest centres (Eq. 8, k-nearest neighbours).

    Parameters
    ----------
    samples : (samples, features) array
    centres : (classes, clusters, features) array
    k : int
    weight_power : float
        A centre's vote counts 1 / distance ** weight_power. 0 is Eq. 8 as printed.

    Returns
    -------
    shares : (samples, classes) array
        Each row adds up to 1.

    Examples
    --------
    >>> centres = np.array([[[0.0], [1.0]], [[2.0], [9.0]]])
    >>> neighbour_votes(np.array([[0.5]]), centres, k=3).round(2)
    array([[0.67, 0.33]])
    """
    check_count("k", k, 1)
    check_range("weight_power", weight_power, 0)
    distances = np.maximum(cdist(samples, np.concatenate(centres)), 1e-12)
    is_near = distances.argsort(axis=1, kind="stable").argsort(axis=1) < k
    weights = is_near * (distances.min(axis=1, keepdims=True) / distances) ** weight_power
    votes = weights.reshape(len(samples), *centres.shape[:2]).sum(axis=2)
    return votes / votes.sum(axis=1, keepdims=True)


def neighbours_to_use(k: int, clusters_asked: int, clusters_made: int) -> int:
    """Shrink k in step with the number of clusters, which is smaller when samples are few.

    Parameters
    ----------
    k : int
    clusters_asked, clusters_made : int
        For each class.

    Returns
    -------
    k : int
        At least 1.
    """
    check_count("k", k, 1)
    return max(1, round(k * clusters_made / clusters_asked))


@dataclass(eq=False, repr=False)
class ClusterKNN(ClassifierMixin, BaseEstimator):
    """Summarise each class by fuzzy C-means, then let the nearest centres vote.

    The defaults are the paper's: R = 40, k = 50, equal votes, and the usual m = 2.

    Parameters
    ----------
    n_clusters : int
        The centres of each class. There are never more than the smallest class has samples.
    k, weight_power
        See `neighbour_votes`.
    m, random_state
        See `FuzzyCMeans`.

    Attributes
    ----------
    centres_ : (classes, clusters, features) array
        In the order of `classes_`.
    """

    n_clusters: int = 40
    k: int = 50
    m: float = 2.0
    weight_power: float = 0
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the centres of each class.

        Parameters
        ----------
        X : (samples, features) array_like
        y : (samples,) array_like
            The class of each sample.

        Returns
        -------
        self : ClusterKNN
        """
        check_count("n_clusters", self.n_clusters, 1)
        samples, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_, sizes = np.unique(labels, return_counts=True)
        fcm = FuzzyCMeans(min(self.n_clusters, *sizes), self.m, random_state=self.random_state)
        self.centres_ = np.array(
            [fcm.fit(samples[labels == label]).cluster_centers_ for label in self.classes_]
        )
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Compute each class's share of the vote.

        Parameters
        ----------
        X : (samples, features) array_like

        Returns
        -------
        shares : (samples, classes) array
            With two classes, the second column is the paper's P_C.
        """
        check_is_fitted(self)
        k = neighbours_to_use(self.k, self.n_clusters, self.centres_.shape[1])
        samples = validate_data(self, X, reset=False)
        return neighbour_votes(samples, self.centres_, k, self.weight_power)

    def predict(self, X: ArrayLike) -> Any:
        """Find the class with the largest share of the vote.

        Parameters
        ----------
        X : (samples, features) array_like

        Returns
        -------
        labels : (samples,) array
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]
