"""Saving and loading models: estimators without pickle, and no file of the user's lost."""

import json
import os
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.ensemble import ExtraTreesClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.utils import all_estimators

import cadlib
from cadlib.datasets.simulate import phantom
from cadlib.mammogram import InputError
from cadlib.model_file import read_model, write_model

X = np.random.default_rng(0).random((40, 3))
Y = X[:, 0] > 0.5
ABOUT = {"params": {}}


def every_classifier():
    for name, kind in all_estimators("classifier"):
        if name in ("PassiveAggressiveClassifier", "SelfTrainingClassifier"):
            continue  # one is deprecated, and the other has no default classifier
        try:
            classifier = kind()
        except TypeError:  # it wraps other classifiers
            continue
        short = {"n_estimators": 2, "max_iter": 2}
        yield classifier.set_params(**{k: short[k] for k in short if hasattr(classifier, k)})
    yield VotingClassifier([("a", SVC()), ("b", LogisticRegression())])
    yield GridSearchCV(SVC(), {"gamma": [0.1, 1]})


@pytest.mark.parametrize("classifier", list(every_classifier()), ids=lambda x: type(x).__name__)
def test_each_scikit_learn_classifier_predicts_the_same_from_a_file(classifier, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        write_model(tmp_path / "m.npz", ABOUT, classifier.fit(X, Y))
    loaded = read_model(tmp_path / "m.npz")[1]
    np.testing.assert_array_equal(loaded.predict(X), classifier.predict(X))


class Learning(cadlib.Detector):
    """Shaped like lesson 14's detector: its model is a pipeline, fitted on a table."""

    def __init__(self, classifier=None):
        self.classifier = classifier

    def propose(self, image, steps):
        return cadlib.Candidates(pd.DataFrame({"x": [9, 50], "y": 9, "radius_mm": [0.2, 0.9]}))

    def learn(self, table):
        model = make_pipeline(StandardScaler(), self.classifier)
        return model.fit(table[["radius_mm"]], table["target"])

    def score(self, table):
        return self.model_.predict_proba(table[["radius_mm"]])[:, 1]


@pytest.mark.parametrize("classifier", [LogisticRegression(tol=0.01), ExtraTreesClassifier(3)])
def test_a_users_detector_keeps_its_estimators(classifier, tmp_path):
    table = pd.DataFrame({"radius_mm": X[:, 0], "target": Y, "patient": "a", "image": "a"})
    detector = Learning(classifier).fit_table(table)
    detector.save(tmp_path / "mine.npz")
    loaded, image = Learning.load(tmp_path / "mine.npz"), phantom(pixel_mm=1)
    assert loaded.classifier.get_params() == classifier.get_params()
    assert loaded.detect(image).candidates == detector.detect(image).candidates
    assert [mark.radius_mm for mark in loaded.detect(image).marks] == [0.9]


def test_only_what_needs_format_2_is_written_in_it(tmp_path):
    about = {"params": {"sizes": (1, np.float32(2)), "name": None}, "images": [["a", "b"]]}
    for model, version in [({"x": X}, 1), ({}, 1), ({"x": X, "names": ["a"]}, 2), (X, 2)]:
        write_model(tmp_path / "m", about, model)
        assert read_model(tmp_path / "m")[0] == about | {"format_version": version}
        np.testing.assert_equal(read_model(tmp_path / "m")[1], model)


def test_a_model_that_could_not_be_read_is_not_written(tmp_path):
    with pytest.raises(TypeError, match="every_classifier"):
        write_model(tmp_path / "m.npz", ABOUT, FunctionTransformer(every_classifier))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("version", "objects", "message"),
    [
        (2, skops.io.dumps(({}, FunctionTransformer(os.getcwd))), "Untrusted.*getcwd"),
        (2, b"damaged", "not a readable cadlib model"),
        (3, b"", "needs a newer cadlib"),
    ],
    ids=["unknown function", "damaged", "later format"],
)
def test_unknown_code_and_formats_are_refused(version, objects, message, tmp_path):
    header = json.dumps({"format_version": version})
    np.savez(tmp_path / "m", cadlib_header=header, cadlib_objects=np.frombuffer(objects, np.uint8))
    with pytest.raises(InputError, match=message):
        read_model(tmp_path / "m.npz")


def test_no_other_file_is_replaced(tmp_path):
    (tmp_path / "cases.csv").write_text("image,patient\n")
    np.savez(tmp_path / "arrays.npz", x=X)
    with zipfile.ZipFile(tmp_path / "cases.xlsx", "w") as archive:
        archive.writestr("sheet.xml", "<a/>")
    write_model(tmp_path / "locked.npz", ABOUT, {"x": X})
    (tmp_path / "locked.npz").chmod(0o444)
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(InputError, match="choose another name"):
            write_model(path, ABOUT, {})
        assert path.read_bytes() == before
    with pytest.raises(InputError, match="choose another name"):
        write_model(tmp_path, ABOUT, {})


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_an_earlier_model_is_replaced_through_a_link(tmp_path):
    write_model(tmp_path / "old.npz", ABOUT, {"x": X})
    (tmp_path / "link.npz").symlink_to("old.npz")
    write_model(tmp_path / "link.npz", ABOUT, {"y": Y})
    assert (tmp_path / "link.npz").is_symlink()
    assert list(read_model(tmp_path / "old.npz")[1]) == ["y"]
