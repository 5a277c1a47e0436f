"""Any scikit-learn classifier in place of the mass detector's own."""

from functools import cache

import numpy as np
import pytest
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import cadlib
from cadlib import learners
from cadlib.batch import labelled_candidates
from cadlib.datasets.dataset import Dataset
from cadlib.datasets.simulate import insert_mass, phantom
from cadlib.evaluation import Report, hits
from cadlib.mass import MassDetector

QUICK = {"panels": 1, "families": ("blob", "convergence"), "max_candidates": 20}
CLASSIFIERS = {
    "votes": RandomForestClassifier(10),
    "decision function": make_pipeline(StandardScaler(), SVC(class_weight="balanced")),
    "labels only": VotingClassifier([("nearest", KNeighborsClassifier(1))]),
    "beside its own": ("linear", KNeighborsClassifier(3)),
}


@cache
def images():
    return [insert_mass(phantom(i, pixel_mm=0.5), contrast=0.25, seed=i) for i in range(7)]


@cache
def examples():
    return labelled_candidates(MassDetector(**QUICK), Dataset.of(images()[1:]), jobs=1)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_it_learns_explains_and_survives_saving(name, tmp_path):
    detector = MassDetector(learners=CLASSIFIERS[name], **QUICK).fit_table(examples())
    image = images()[0]
    marks = detector.detect(image).candidates
    assert hits([marks[0].x, marks[0].y], image.lesions[-1], image.mm_per_xy).all()
    starts = [logit(mark.score) - sum(detector.reasons(mark).values()) for mark in marks[::9]]
    np.testing.assert_allclose(starts, starts[0], atol=1e-3)
    detector.save(tmp_path / "mine.npz")
    loaded = cadlib.load_model(tmp_path / "mine.npz")
    assert loaded.detect(image).candidates == marks
    assert repr(loaded.learners) == repr(CLASSIFIERS[name])


def test_training_repeats_and_leaves_the_users_classifier_alone():
    forest = RandomForestClassifier(5)
    a, b = (MassDetector(learners=forest, **QUICK).fit_table(examples()) for _ in range(2))
    np.testing.assert_array_equal(a.score(examples()), b.score(examples()))
    assert forest.random_state is None
    assert not hasattr(forest, "classes_")


def test_it_is_cross_validated_and_its_report_is_saved(tmp_path):
    detector = MassDetector(learners=LogisticRegression(), **QUICK)
    cadlib.evaluate(Dataset.of(images()[1:]), detector, folds=2, jobs=1).save(tmp_path)
    report = Report.load(tmp_path)
    assert report.sensitivity(1) > 0.8
    assert "LogisticRegression" in str(report.about["parameters"]["learners"])


def test_a_linear_classifiers_contributions_are_its_terms():
    x = np.random.default_rng(0).normal(3, 2, (50, 4))
    line = LogisticRegression().fit(x, x[:, 0] - x[:, 2] > 0)
    model = learners.export({"classifier": line, "mean": x.mean(axis=0)})
    np.testing.assert_allclose(learners.contributions(model, x), line.coef_ * (x - x.mean(axis=0)))


@pytest.mark.parametrize("wrong", [LinearRegression(), SVC, (), "forest", None])
def test_what_is_not_a_classifier_is_refused(wrong):
    with pytest.raises(ValueError, match="learners must be"):
        MassDetector(learners=wrong).fit_table(examples())
