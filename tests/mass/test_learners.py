import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cadlib import learners
from cadlib.model_file import read_model, write_model

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = np.random.default_rng(0).normal(3, 2, (400, 4))
Y = X[:, 0] + np.abs(X[:, 1] - 3) > 4.5


def scaled(classifier):
    return make_pipeline(StandardScaler(), classifier)


@pytest.fixture(scope="module")
def fitted():
    classifiers = (
        HistGradientBoostingClassifier(max_iter=20),
        scaled(MLPClassifier((8, 4), max_iter=60, learning_rate_init=0.01, random_state=0)),
        scaled(LogisticRegression()),
    )
    return [classifier.fit(X, Y) for classifier in classifiers]


@pytest.mark.parametrize("which", range(3))
def test_probabilities_are_scikit_learns(fitted, which):
    ours = expit(learners.log_odds(learners.export(fitted[which]), X + 0.1))
    np.testing.assert_allclose(ours, fitted[which].predict_proba(X + 0.1)[:, 1], atol=1e-5)


@pytest.mark.parametrize("which", range(3))
def test_contributions_add_up_and_name_the_deciding_feature(fitted, which):
    model = learners.export(fitted[which])
    shares = learners.contributions(model, X)
    assert np.ptp(learners.log_odds(model, X) - shares.sum(axis=1)) < 1e-4
    assert np.abs(shares).mean(axis=0).argmax() == 0


def test_members_are_averaged_and_survive_a_file(fitted, tmp_path):
    write_model(tmp_path / "m.npz", {"params": {}}, learners.export(*fitted) | {"mine": X})
    expected = np.mean([logit(member.predict_proba(X)[:, 1]) for member in fitted], axis=0)
    ours = learners.log_odds(read_model(tmp_path / "m.npz")[1], X)
    np.testing.assert_allclose(ours, expected, atol=1e-3)


def test_missing_values_go_the_way_that_the_trees_learned():
    holed = np.where(Y[:, None] & (X > 4), np.nan, X)
    trees = HistGradientBoostingClassifier(max_iter=10).fit(holed, Y)
    ours = learners.log_odds(learners.export(trees), holed)
    np.testing.assert_allclose(ours, trees.decision_function(holed), atol=1e-5)


def test_trees_that_never_fork_and_tables_with_no_rows():
    model = learners.export(HistGradientBoostingClassifier(max_iter=2).fit(X[:4], [0, 0, 0, 1]))
    assert expit(learners.log_odds(model, X[:1])) == pytest.approx(0.25)
    assert not learners.contributions(model, X).any()
    assert learners.log_odds(model, X[:0]).shape == (0,)


def test_what_cannot_be_exported_is_refused():
    with pytest.raises(ValueError, match="2 classes"):
        learners.export(scaled(LogisticRegression()).fit(X, np.arange(400) % 3))
    with pytest.raises(ValueError, match="relu"):
        learners.export(scaled(MLPClassifier(2, "tanh", max_iter=1)).fit(X, Y))
