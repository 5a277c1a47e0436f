"""Fuzzy C-means clustering (§2.3). Taught in notebook 06."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from cadlib.parameters import check_count, check_range


def memberships(samples: np.ndarray, centres: np.ndarray, m: float) -> np.ndarray:
    """Compute how far each sample belongs to each cluster: distance^(-2 / (m - 1)), normalised.

    Parameters
    ----------
    samples : (samples, features) array
    centres : (clusters, features) array
    m : float
        The fuzzifier, above 1.

    Returns
    -------
    memberships : (samples, clusters) array
        Each row adds up to 1.

    Examples
    --------
    >>> memberships(np.array([[1.0]]), np.array([[0.0], [3.0]]), m=2).round(2)
    array([[0.8, 0.2]])
    """
    squared = np.maximum(cdist(samples, centres, "sqeuclidean"), 1e-100)
    # Ratios to the nearest centre lie in 0..1, so the power cannot overflow when m is near 1.
    grades = (squared.min(axis=1, keepdims=True) / squared) ** (1 / (m - 1))
    return grades / grades.sum(axis=1, keepdims=True)


@dataclass(eq=False, repr=False)
class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Fuzzy C-means: clusters to which every sample belongs by degrees.

    Parameters
    ----------
    n_clusters : int
    m : float
        The fuzzifier, above 1. Near 1 this is k-means. The larger it is, the more every sample
        pulls on every centre, until the centres collapse onto the mean.
    init : (n_clusters, features) array_like, optional
        The starting centres. By default, samples are picked as in k-means++.
    max_iter : int
    tol : float
        Stop when no membership changes by more than this.
    random_state : int or None

    Attributes
    ----------
    cluster_centers_ : (n_clusters, features) array
    memberships_ : (samples, n_clusters) array
        Each row adds up to 1.
    labels_ : (samples,) array of int
        Each sample's nearest centre.
    """

    n_clusters: int = 3
    m: float = 2.0
    init: ArrayLike | None = None
    max_iter: int = 100
    tol: float = 1e-3
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Alternate between the memberships and the centres, which are means weighted by them.

        Parameters
        ----------
        X : (samples, features) array_like
        y : ignored

        Returns
        -------
        self : FuzzyCMeans
        """
        from sklearn.cluster import kmeans_plusplus  # slow to import, and detection never needs it

        check_count("n_clusters", self.n_clusters, 1)
        check_count("max_iter", self.max_iter, 1)
        check_range("m", self.m, 1.001, 100)
        samples = validate_data(self, X, dtype=float, ensure_min_samples=self.n_clusters)
        if self.init is None:
            centres, _ = kmeans_plusplus(samples, self.n_clusters, random_state=self.random_state)
        else:
            centres = np.array(self.init, float).reshape(self.n_clusters, samples.shape[1])
        grades = memberships(samples, centres, self.m)
        self.n_iter_, change = 0, np.inf
        while change > self.tol and self.n_iter_ < self.max_iter:
            weights = grades.T**self.m
            total = weights.sum(axis=1, keepdims=True)
            np.divide(weights @ samples, total, out=centres, where=total > 0)
            grades, before = memberships(samples, centres, self.m), grades
            self.n_iter_, change = self.n_iter_ + 1, np.abs(grades - before).max()
        self.cluster_centers_, self.memberships_ = centres, grades
        self.labels_ = grades.argmax(axis=1)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Find the nearest centre of each sample.

        Parameters
        ----------
        X : (samples, features) array_like

        Returns
        -------
        labels : (samples,) array of int
        """
        check_is_fitted(self)
        return cdist(validate_data(self, X, reset=False), self.cluster_centers_).argmin(axis=1)
