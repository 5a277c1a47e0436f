"""Training a linear classifier on the outputs of frozen models."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cadlib.mammogram import InputError


def fit_head(table: pd.DataFrame, features: Sequence[str], regularisation: float) -> np.ndarray:
    """Tell targets from healthy places by logistic regression.

    Parameters
    ----------
    table : DataFrame
        Labelled candidates. Those on a lesion that is not a target are left out.
    features : sequence of str
        The n columns to learn from.
    regularisation : float
        The strength of the L2 penalty, which is scikit-learn's `alpha`.

    Returns
    -------
    weights : (n + 1,) array
        One for each feature, and then the bias.
    """
    from sklearn.linear_model import LogisticRegression

    rows = table[table["target"] | ~table["on_lesion"]]
    if rows["target"].nunique() < 2:
        raise InputError("training needs candidates both on lesions and on healthy tissue")
    model = LogisticRegression(alpha=regularisation, max_iter=1000)
    model.fit(rows[list(features)].to_numpy(float), rows["target"])
    return np.append(model.coef_, model.intercept_)
