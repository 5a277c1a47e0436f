"""Ensembles of trained scikit-learn classifiers: their log-odds, and the reasons for them.

The built-in kinds become plain arrays, which load quickly and with any version of scikit-learn.

>>> from sklearn.ensemble import HistGradientBoostingClassifier
>>> x = np.column_stack([np.arange(100.0), np.zeros(100)])
>>> model = export(HistGradientBoostingClassifier().fit(x, x[:, 0] >= 50))
>>> np.sign(log_odds(model, [[10, 0], [90, 0]])).tolist()
[-1.0, 1.0]
>>> np.sign(contributions(model, [[90, 0]])).tolist()
[[1.0, 0.0]]
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

Model = dict[str, Any]
#: A forest's vote can be exactly 0 or 1, whose log-odds are infinite.
_LEAST_PROBABILITY = 1e-3


def export(*classifiers: Any) -> Model:
    """Make an ensemble that averages the log-odds of fitted two-class classifiers.

    Parameters
    ----------
    *classifiers
        Each is a `HistGradientBoostingClassifier` on numeric features, or a pipeline of a
        `StandardScaler` and either a `LogisticRegression` or an `MLPClassifier` with ReLU units.
        These become plain arrays. Any other classifier is kept as it is: pass it as
        ``{"classifier": fitted, "mean": mean_training_row}``.

    Returns
    -------
    model : dict
        The keys start with "member". A detector may add other keys of its own.
    """
    return {
        f"member{number}.{name}": part
        for number, classifier in enumerate(classifiers)
        for name, part in _parts(classifier).items()
    }


def log_odds(model: Model, features: ArrayLike) -> np.ndarray:
    """Score examples with an ensemble: the mean of its members' ln(p / (1 - p)).

    A classifier with no probabilities, such as a support vector machine, gives its decision
    function in their place.

    Parameters
    ----------
    model : dict
        From `export`.
    features : (n, n_features) array

    Returns
    -------
    log_odds : (n,) array
    """
    x = np.asarray(features, float)
    return np.mean([_output(member, x) for member in _members(model)], axis=0)


def contributions(model: Model, features: ArrayLike) -> np.ndarray:
    """Feature attribution: how far each feature moved each row's log-odds from an average row's.

    Trees credit each fork on the row's path, and networks follow their weights. Any other
    classifier is asked again as the features change, one at a time, from the mean to the row.

    Parameters
    ----------
    model : dict
        From `export`.
    features : (n, n_features) array

    Returns
    -------
    contributions : (n, n_features) array
        In log-odds. A row's sum is its `log_odds` minus a constant.
    """
    x = np.asarray(features, float)
    return np.mean([_shares(member, x) for member in _members(model)], axis=0)


def _parts(classifier: Any) -> Model:
    if isinstance(classifier, dict):
        return classifier
    if len(classifier.classes_) != 2:
        raise ValueError(f"a classifier must have 2 classes, got {len(classifier.classes_)}")
    return (_tree_arrays if hasattr(classifier, "_predictors") else _network_arrays)(classifier)


def _output(member: Model, x: np.ndarray) -> np.ndarray:
    if "roots" in member:
        return member["base"] + member["value"][list(_descend(member, x))[-1]].sum(axis=1)
    if "scale" in member:
        return _layer_inputs(member, x)[-1][:, 0]
    classifier = member["classifier"]
    if hasattr(classifier, "decision_function"):
        return classifier.decision_function(x)
    has_votes = hasattr(classifier, "predict_proba")
    vote = classifier.predict_proba(x)[:, 1] if has_votes else classifier.predict(x)
    return logit(_LEAST_PROBABILITY + (1 - 2 * _LEAST_PROBABILITY) * vote)


def _shares(member: Model, x: np.ndarray) -> np.ndarray:
    if "classifier" not in member:
        return (_tree_shares if "roots" in member else _network_shares)(member, x)
    # A feature's step depends on which others have changed, so go from first to last, and back.
    changed, usual = np.tri(x.shape[1] + 1, x.shape[1], -1, bool), np.asarray(member["mean"])
    forth, back = (
        np.diff([_output(member, np.where(order, row, usual)) for row in x])
        for order in (changed, ~changed)
    )
    return (forth - back) / 2


def _members(model: Model) -> list[Model]:
    members: dict[str, Model] = {}
    for key, array in model.items():
        if key.startswith("member"):
            member, name = key.split(".")
            members.setdefault(member, {})[name] = array
    return list(members.values())


def _tree_arrays(boosted: Any) -> Model:
    # scikit-learn has no public view of these trees; the tests compare with its predictions.
    trees = [tree.nodes for (tree,) in boosted._predictors]
    sizes = [len(tree) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = np.concatenate(trees)
    if nodes["is_categorical"].any():
        raise ValueError("trees with categorical features cannot be exported")
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    is_leaf = nodes["is_leaf"].astype(bool)
    children[is_leaf] = np.flatnonzero(is_leaf)[:, None]  # a row that reaches a leaf stays there
    value, count = nodes["value"].copy(), nodes["count"].astype(float)
    for depth in range(int(nodes["depth"].max()) - 1, -1, -1):  # a fork is its leaves' mean
        forks = ~is_leaf & (nodes["depth"] == depth)
        value[forks] = np.average(value[children[forks]], axis=1, weights=count[children[forks]])
    return {
        "base": np.array(boosted._baseline_prediction.item()),
        "roots": roots.astype(np.int32),
        "children": children.astype(np.int32),
        "feature": nodes["feature_idx"].astype(np.int32),
        "threshold": nodes["num_threshold"].copy(),
        "missing_goes_right": nodes["missing_go_to_left"] == 0,
        "value": value.astype(np.float32),
    }


def _descend(trees: Model, x: np.ndarray) -> Iterator[np.ndarray]:
    """Where every row stands in every tree, one level at a time, from the roots to the leaves."""
    nodes = np.tile(trees["roots"], (len(x), 1))
    while True:
        yield nodes
        asked = np.take_along_axis(x, trees["feature"][nodes], axis=1)
        right = np.where(
            np.isnan(asked), trees["missing_goes_right"][nodes], asked > trees["threshold"][nodes]
        )
        nodes, parents = trees["children"][nodes, right.astype(np.intp)], nodes
        if np.array_equal(nodes, parents):
            return


def _tree_shares(trees: Model, x: np.ndarray) -> np.ndarray:
    """Each fork on a row's path credits its feature with the change in the expected output."""
    path = np.array(list(_descend(trees, x)))
    shares = np.zeros(x.shape)
    where = (np.arange(len(x))[:, None], trees["feature"][path[:-1]])
    np.add.at(shares, where, np.diff(trees["value"][path], axis=0))
    return shares


def _network_arrays(pipeline: Any) -> Model:
    scaler, network = pipeline
    if getattr(network, "activation", "relu") != "relu":
        raise ValueError(f"activation must be 'relu', got {network.activation!r}")
    if hasattr(network, "coefs_"):
        layers = list(zip(network.coefs_, network.intercepts_, strict=True))
    else:
        layers = [(network.coef_.T, network.intercept_)]
    arrays = {"mean": scaler.mean_, "scale": scaler.scale_}
    for number, (weights, bias) in enumerate(layers):
        arrays[f"layer{number}"] = np.vstack([weights, bias]).astype(np.float32)
    return arrays


def _layers(network: Model) -> list[np.ndarray]:
    """Each layer's weights, with its biases as the last row."""
    return [network[f"layer{n}"] for n in range(sum(key.startswith("layer") for key in network))]


def _layer_inputs(network: Model, x: np.ndarray) -> list[np.ndarray]:
    """What each layer's units receive, before the ReLU. The last is the log-odds."""
    signal, received = (x - network["mean"]) / network["scale"], []
    for layer in _layers(network):
        received.append(signal @ layer[:-1] + layer[-1])
        signal = np.maximum(received[-1], 0)
    return received


def _network_shares(network: Model, x: np.ndarray) -> np.ndarray:
    """Between the mean row and this one each ReLU acts as one slope, so the network is linear."""
    here, usual = _layer_inputs(network, x), _layer_inputs(network, network["mean"][None])
    layers = _layers(network)
    gain = layers[-1][:-1].T
    for layer, a, b in reversed(list(zip(layers, here, usual, strict=True))[:-1]):
        slope = (np.maximum(a, 0) - np.maximum(b, 0)) / np.where(a == b, 1, a - b)
        gain = (gain * slope) @ layer[:-1].T
    return gain * (x - network["mean"]) / network["scale"]
