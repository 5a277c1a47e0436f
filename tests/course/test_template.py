"""Lesson 14 is the project template: a student's edits must give her own results."""

import ast

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from course.lessons import LESSONS, code_cells
from nbclient import NotebookClient

import cadlib
from cadlib.course import write_course

NAME = "14_your_own.ipynb"
CLASSIFIER = "    classifier=LogisticRegression(),  # for your project"
FEATURES = '[*FEATURES, "contrast_rank"]'
SIZE = "size_mm=12,  # for your project"
IN_PIXELS = "# for your project: a new feature that is measured in the pixels"
DERIVED = "# for your project: a new feature that is computed from the other columns"
SPREAD = '"spread": ring.std(axis=0),'


def edited(sources, edits):
    """The cells' sources, with each old text replaced at the one place where it stands."""
    for old, new in edits.items():
        assert "\n".join(sources).count(old) == 1, old
        sources = [source.replace(old, new) for source in sources]
    return sources


def run_project(edits, imports=""):
    """The names that the detector's cells and the project's cells define, after these edits."""
    sources = [
        cell.source
        for cell in code_cells(LESSONS[NAME])
        if {"template", "project", "stored"} & set(cell.metadata.get("tags", []))
    ]
    names = {"__name__": "lesson"}
    with plt.rc_context(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(plt, "show", plt.close)
        for source in [imports, *edited(sources, edits)]:
            exec(source, names)
        plt.close("all")
    return names


@pytest.fixture(scope="module")
def unedited():
    return run_project({})


def scores(reports, name):
    return np.sort(reports[name].marks["score"])


def assert_only_hers_changed(project, unedited, reports):
    assert not np.array_equal(*(scores(x[reports], "yours") for x in (project, unedited)))
    assert np.array_equal(*(scores(x[reports], "baseline") for x in (project, unedited)))


def test_the_baseline_on_the_stored_candidates_is_the_stored_report(unedited):
    again, stored = unedited["ddsm_reports"]["baseline"], unedited["stored_baseline"]
    assert len(again.false_marks) == len(stored.false_marks)
    # The stored features are rounded, so the scores are not quite equal.
    assert np.allclose(again.lesions["score"], stored.lesions["score"], atol=0.02, equal_nan=True)


def test_the_captions_about_the_first_detector_are_true(unedited):
    """The lesson cannot assert these itself, because the student may change the detector."""
    [cell] = [x for x in code_cells(LESSONS[NAME]) if "easy = cadlib.detect" in x.source]
    names = dict(unedited)
    exec(cell.source, names)
    for name, is_first in {"toy": True, "easy": True, "hard": False}.items():
        why = cadlib.why_missed(names[name])
        assert why.lost_at is None and (why.candidate == why.found.marks[0]) == is_first
    assert "size_mm" in cadlib.explore(names["hard"]).controls


@pytest.mark.parametrize(
    "edits",
    [
        {CLASSIFIER: "classifier=LinearSVC(),"},  # it has no predict_proba
        {
            DERIVED: 'ratio=table["contrast"] / (table["brightness"] + 0.1),',
            FEATURES: '[*FEATURES, "ratio"]',
        },
    ],
    ids=["classifier", "derived feature"],
)
def test_an_edit_changes_both_of_her_curves_and_comparisons(edits, unedited, capsys):
    project = run_project(edits, "from sklearn.svm import LinearSVC")
    printed = capsys.readouterr().out
    assert "Left out" not in printed and "the same scores: True" in printed
    for reports, table in {"reports": "on_your_images", "ddsm_reports": "on_ddsm"}.items():
        assert_only_hers_changed(project, unedited, reports)
        hers = project[reports]["yours"].sensitivity(1.21)
        assert project[table]["yours"].to_numpy() == pytest.approx(hers, abs=0.0051)
    assert not project["on_ddsm"].equals(unedited["on_ddsm"])


def test_a_size_and_a_pixel_feature_are_tested_on_her_images_only(unedited, capsys):
    project = run_project({SIZE: "size_mm=20,", IN_PIXELS: SPREAD, FEATURES: '["spread"]'})
    assert_only_hers_changed(project, unedited, "reports")
    assert set(project["reports"]["yours"].marks["radius_mm"]) == {10}
    assert project["loaded"].size_mm == 20 and project["loaded"].features == ["spread"]
    assert "only on your images: the feature spread, size_mm=20." in capsys.readouterr().out
    assert project["on_ddsm"] is None and "ddsm_reports" not in project


def test_a_misspelt_feature_is_named(unedited):
    with pytest.raises(ValueError, match="with_derived makes the features .'contrst'"):
        unedited["LearningBlobs"](features=["contrst"]).fit(cadlib.samples()[:1])


def test_the_whole_student_copy_runs_with_every_kind_of_edit(tmp_path, monkeypatch):
    monkeypatch.setenv("CADLIB_CACHE_DIR", str(tmp_path / "cache"))
    write_course(tmp_path / "course", lessons=[14])
    notebook = nbformat.read(tmp_path / "course" / NAME, 4)
    edits = {
        "import tempfile": "import tempfile\nfrom sklearn.ensemble import RandomForestClassifier",
        IN_PIXELS: SPREAD,
        DERIVED: 'ratio=table["spread"] / (table["brightness"] + 0.1),',
        'FEATURES += ["brightness",': 'FEATURES += ["spread", "ratio", "brightness",',
        "size_mm=12, threshold=0.5):": "size_mm=30, threshold=0.5):",
        SIZE: "size_mm=20,",
        CLASSIFIER: "classifier=RandomForestClassifier(5, max_depth=4, random_state=0),",
        'Path(temporary, "yours.npz")': repr(str(tmp_path / "hers.npz")),
    }
    cells = code_cells(notebook)
    for cell, source in zip(cells, edited([x.source for x in cells], edits), strict=True):
        cell.source = source
    notebook.cells.append(nbformat.v4.new_code_cell("list(ddsm_reports)"))
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "the feature spread, the feature ratio, size_mm=20." in printed
    assert "the same scores: True" in printed
    labels = ast.literal_eval(outputs[-1].data["text/plain"])
    assert labels[0] == "yours, without what was left out"
    with np.load(tmp_path / "hers.npz", allow_pickle=False) as saved:
        assert all(saved[name].dtype != object for name in saved)
