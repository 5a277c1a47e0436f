"""Who the woman is, and that her record number never gets out."""

import hashlib
import sys

import pytest
from readers.builders import dicom

import cadlib
from cadlib.datasets import find_films
from cadlib.datasets.patients import digest


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("CADLIB_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


def women(folder, patient_ids):
    for number, patient_id in enumerate(patient_ids):
        dicom(folder / f"{number:02}.dcm", PatientID=patient_id)
    rows = [f"{number:02}.dcm," for number in range(len(patient_ids))]
    (folder / "cases.csv").write_text("\n".join(["image,kind", *rows]))
    keys = [case.patient for case in cadlib.load_dataset(folder).cases]
    assert keys == [case.patient for case in find_films(folder).cases]
    return keys


def test_the_header_groups_a_womans_images_under_a_digest(tmp_path):
    one, same, other = women(tmp_path / "study", ["Ann-0075319", "ann 75319", "Ann-75320"])
    assert one == same != other and "75319" not in one and "ann" not in one.lower()
    assert cadlib.load_dataset(tmp_path / "study")[0].patient == one


@pytest.mark.parametrize(
    "nobody", [None, "", "anonymous", "ANON", "0000", "n/a", "12_L_CC", "9-RMLO"]
)
def test_an_id_that_names_no_woman_is_not_used(tmp_path, nobody):
    assert women(tmp_path / "study", [nobody, nobody]) == ["", ""]


def test_ids_that_differ_for_every_image_are_not_trusted(tmp_path):
    assert set(women(tmp_path / "a", [f"ANON{n}" for n in range(1, 11)])) == {""}
    assert len(set(women(tmp_path / "b", [f"ANON{n // 2}" for n in range(2, 12)]))) == 5


@pytest.mark.parametrize(
    "heading", ["case_id", "Patient No", "Patient No.", "SubjectID", "Subject", "MRN", "M.R.N."]
)
def test_headings_for_the_woman(tmp_path, heading):
    (tmp_path / "t.csv").write_text(f"image,{heading}\na,0048213\nb,48213.0\nc,48214")
    one, same, other = (case.patient for case in cadlib.load_dataset(tmp_path / "t.csv").cases)
    assert one == same != other
    assert one == (digest("48213") if heading[0] == "M" else "0048213")


def test_the_patient_wins_over_her_case(tmp_path):
    (tmp_path / "t.csv").write_text("image,case_id,patient_id\na,1,P\nb,2,P")
    assert [case.patient for case in cadlib.load_dataset(tmp_path / "t.csv").cases] == ["P", "P"]
    (tmp_path / "t.csv").write_text("image,case_id\nmdb001.pgm,1\nmdb002.pgm,2")
    assert {case.patient for case in cadlib.load_dataset(tmp_path / "t.csv").cases} == {"mias_001"}


def test_two_cases_of_one_woman_are_joined_by_their_headers(tmp_path):
    for name, patient_id in zip("abcdfg", ["A1", "A1", "A2", "A3", "A4", "A4"], strict=True):
        dicom(tmp_path / name, PatientID=patient_id)
    (tmp_path / "t.csv").write_text("image,case_id\na,1\ne.png,1\nb,2\nc,3\nd,3\nf,2\ng,4")
    a, e, b, c, d, f, g = (case.patient for case in cadlib.load_dataset(tmp_path / "t.csv").cases)
    assert a == e == b == f == g != c == d == "3"


def test_the_salt_is_private_and_lasts(state, tmp_path, monkeypatch):
    mine = digest("48213")
    assert mine[3:] not in hashlib.sha256(b"48213").hexdigest()
    assert sys.platform == "win32" or (state / "salt").stat().st_mode & 0o077 == 0
    monkeypatch.setenv("CADLIB_STATE_DIR", str(state.rename(tmp_path / "moved")))
    assert digest("48213") == mine
    monkeypatch.setenv("CADLIB_STATE_DIR", str(tmp_path / "another user"))
    assert digest("48213") != mine


def test_a_salt_that_cannot_be_stored_still_groups_one_run(state):
    state.write_text("a file in the folder's place")
    with pytest.warns(UserWarning, match="differ in the next run"):
        assert digest("7") == digest("007") != digest("8")
