"""Every feature of the mass and calcification detectors keeps its value on a real image.

A stored model is only as good as the features that it is given, and one changed feature among
hundreds hardly moves a score. pinned_features.csv holds each feature's mean, its mean over the ten
strongest candidates, and its spread, as version 0.1.0 measured them. A new feature needs a new
name, and a new row.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cadlib

PINNED = pd.read_csv(Path(__file__).with_name("pinned_features.csv"), index_col="feature")
STATISTICS = ["mean", "strongest", "spread"]
TOLERANCE = 0.02  # of the spread, and of the value for a feature that is the same everywhere


def statistics(method):
    steps = cadlib.detect(cadlib.samples()["P_00820_LEFT_MLO"], method).steps
    if method == "mass":
        table, strength = steps["features"].filter(like=":"), "blob: strength"
    else:
        table, strength = steps["peak features"], "size strength"
    columns = table.mean(), table.nlargest(10, strength).mean(), table.std()
    return pd.concat(columns, axis=1, keys=STATISTICS)


def changed(now, then):
    allowed = TOLERANCE * np.maximum(then["spread"], 0.1 * then["mean"].abs())
    return (now[STATISTICS] - then[STATISTICS]).abs().max(axis=1) > allowed


@pytest.mark.parametrize("method", ["mass", "calc"])
def test_no_feature_has_changed(method):
    now, then = statistics(method), PINNED[PINNED["method"] == method]
    assert now.index.tolist() == then.index.tolist()
    assert now.index[changed(now, then)].tolist() == []
    assert changed(now * [-1, -1, 1], then).all()  # so a flipped sign in any one would be seen
