"""The Gaussian Bayes classifier with equal priors (§2.1, §3.4). Taught in notebook 09."""

from dataclasses import dataclass
from typing import Self

import numpy as np

RIDGE = 1e-4


@dataclass(frozen=True, eq=False)
class Gaussian:
    """One class, modelled as a multivariate Gaussian.

    Attributes
    ----------
    mean : (features,) array
        The paper's m.
    covariance : (features, features) array
        The paper's C.
    """

    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, samples: np.ndarray, ridge: np.ndarray | float = 0.0) -> Self:
        """Estimate m and C.

        Parameters
        ----------
        samples : (samples, features) array
        ridge : float or (features,) array
            Added to the diagonal of C.

        Returns
        -------
        gaussian : Gaussian
        """
        covariance = np.atleast_2d(np.cov(samples, rowvar=False))
        return cls(samples.mean(axis=0, dtype=float), covariance + ridge * np.eye(len(covariance)))

    def discriminant(self, samples: np.ndarray) -> np.ndarray:
        """Compute Eq. 4: d(x) = -ln det C - (x - m)' inv(C) (x - m).

        Parameters
        ----------
        samples : (samples, features) array

        Returns
        -------
        d : (samples,) array
            The class with the largest value wins.
        """
        root = np.linalg.cholesky(self.covariance)
        whitened = (samples - self.mean) @ np.linalg.inv(root).T
        return -2 * np.log(root.diagonal()).sum() - np.einsum("ij,ij->i", whitened, whitened)


def fit_classes(
    synthetic: np.ndarray, healthy: np.ndarray, ridge: float = RIDGE
) -> tuple[Gaussian, Gaussian]:
    """Fit both classes, as in quadratic discriminant analysis.

    On flat or saturated tissue a feature may not vary at all, and then C has no inverse. So both
    classes are regularised.

    Parameters
    ----------
    synthetic, healthy : (samples, features) array
        The feature vectors of each class.
    ridge : float
        Each class gets this share of the variance that a feature has over both together.

    Returns
    -------
    calcification, healthy : Gaussian
    """
    gap = synthetic.mean(axis=0, dtype=float) - healthy.mean(axis=0, dtype=float)
    spread = (synthetic.var(axis=0, dtype=float) + healthy.var(axis=0, dtype=float)) / 2
    floor = ridge * np.maximum(spread + gap**2 / 4, 1e-8)
    return Gaussian.fit(synthetic, floor), Gaussian.fit(healthy, floor)


def log_odds(samples: np.ndarray, classes: tuple[Gaussian, Gaussian]) -> np.ndarray:
    """Compute the log-likelihood ratio, ln p(x | calcification) - ln p(x | healthy).

    Parameters
    ----------
    samples : (samples, features) array
    classes : (Gaussian, Gaussian)
        From `fit_classes`.

    Returns
    -------
    log_odds : (samples,) array
        Above 0, the pixel is classified as a microcalcification.
    """
    calcification, healthy = classes
    return (calcification.discriminant(samples) - healthy.discriminant(samples)) / 2
