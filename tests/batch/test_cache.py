import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from toy import Dots

import cadlib
from cadlib.batch import cache, propose_all
from cadlib.cli import main
from cadlib.datasets.dataset import Dataset
from cadlib.gcd import GCD, alarms, diffusion


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The entries that GCD really computes, with an empty cache."""
    monkeypatch.setenv("CADLIB_CACHE_DIR", str(tmp_path))
    seen, store = [], Path.write_bytes
    spy = lambda path, content: seen.append(path) or store(path, content)  # noqa: E731
    monkeypatch.setattr(Path, "write_bytes", spy)
    return seen


@pytest.fixture(scope="module")
def film():
    return cadlib.samples()[0]


def candidates(film, **params):
    return propose_all(GCD(**params), Dataset.of([film]))[0].table


def test_a_film_is_known_by_its_content_not_its_name(runs, film):
    first = candidates(film)
    again = candidates(replace(film, name="copy", patient="another"))
    assert len(runs) == 1
    pd.testing.assert_frame_equal(again, first.assign(image="copy", patient="another"))

    changed = film.pixels.copy()
    changed[500, 100] += 1
    candidates(replace(film, pixels=changed))
    candidates(replace(film, pixel_size_mm=(0.21, 0.2)))
    assert len(runs) == 3


def test_classifier_settings_do_not_refilter_but_others_do(runs, film):
    candidates(film)
    candidates(film, threshold=0.1, k=7)
    assert len(runs) == 1
    candidates(film, pixel_mm=0.5)
    assert len(runs) == 2


@pytest.mark.parametrize("method", ["gcd", "bayes", "mass", "calc"])
def test_parameters_left_out_of_the_key_are_never_read_while_proposing(method, film):
    detector = cadlib.get_detector(method)
    for name in set(detector.get_params()) - set(detector.candidate_settings()):
        setattr(detector, name, Untouchable())
    found = detector.find_candidates(film).table
    expected = cadlib.get_detector(method).find_candidates(film).table
    pd.testing.assert_frame_equal(found, expected)


class Untouchable:
    def __bool__(self):
        raise AssertionError("propose read a parameter that is not in the cache key")

    __eq__ = __hash__ = lambda self, *_: bool(self)


def test_a_users_detector_is_never_cached():
    class Mine(GCD):
        pass

    assert cache.detector_key(Dots()) is cache.detector_key(Mine()) is None


def test_a_constant_changed_in_a_notebook_is_obeyed_by_the_cache_and_by_workers(runs, monkeypatch):
    two = cadlib.samples()[:2]
    before = propose_all(GCD(), two, jobs=2)
    monkeypatch.setattr(alarms, "WEIGHTS", (1, 1, 2))
    expected = GCD().find_candidates(two[0]).table["x"].tolist()
    assert expected != before[0].table["x"].tolist()
    for jobs in (2, 1):
        assert propose_all(GCD(), two, jobs=jobs)[0].table["x"].tolist() == expected
    monkeypatch.undo()
    assert propose_all(GCD(), two, jobs=1)[0].table["x"].tolist() == before[0].table["x"].tolist()


def test_replacing_a_function_or_a_default_changes_the_key(monkeypatch):
    keys = [cache.detector_key(GCD())]
    for level in (1.0, 2.0):
        monkeypatch.setattr(diffusion, "diffusivity", lambda x, *_, level=level: x * 0 + level)
        keys.append(cache.detector_key(GCD()))
    monkeypatch.undo()
    assert len(set(keys)) == 3
    assert cache.detector_key(GCD()) == keys[0]


def test_a_fresh_process_has_the_same_key_as_one_that_has_run_the_detectors(film):
    methods = ("gcd", "bayes", "mass", "calc", "cnn", "combined")
    for method in methods:
        cadlib.detect(film, method)
    keys = f"[cadlib.batch.cache.detector_key(cadlib.get_detector(m)) for m in {methods}]"
    there = subprocess.check_output([sys.executable, "-c", f"import cadlib; print({keys})"])
    assert there.decode().strip() == str(eval(keys))


@pytest.mark.parametrize("damage", [b"", b"x" * 99, "one bit"])
def test_a_damaged_entry_is_found_again(runs, film, damage):
    first = candidates(film)
    (entry,) = cache.cache_folder().iterdir()
    flipped = bytearray(entry.read_bytes())
    flipped[len(flipped) // 2] ^= 1
    entry.write_bytes(flipped if damage == "one bit" else damage)
    runs.clear()
    pd.testing.assert_frame_equal(candidates(film), first)
    assert runs == [entry]


def test_a_cache_that_cannot_be_written_stops_nothing(film, tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("CADLIB_CACHE_DIR", str(tmp_path / "a file"))
    assert len(candidates(film)) > 0


def test_the_cache_keeps_to_its_limit(runs, film, monkeypatch):
    monkeypatch.setenv("CADLIB_CACHE_LIMIT", "1k")
    candidates(film)
    assert not list(cache.cache_folder().rglob("*.pkl"))
    monkeypatch.setenv("CADLIB_CACHE_LIMIT", "lots")
    with pytest.raises(ValueError, match="CADLIB_CACHE_LIMIT must be a size"):
        candidates(film)


def test_a_killed_run_resumes_and_two_jobs_equal_one(tmp_path, monkeypatch):
    def command(name, jobs):
        monkeypatch.setenv("CADLIB_CACHE_DIR", str(tmp_path / name))
        options = ["--all", "--method", "gcd", "--jobs", jobs, "--out", f"{tmp_path / name}.csv"]
        return ["detect", str(cadlib.paths.SAMPLES), *options]

    killed = subprocess.Popen([sys.executable, "-m", "cadlib", *command("resumed", "1")])
    while len(list(tmp_path.rglob("*.pkl"))) < 2 and killed.poll() is None:
        time.sleep(0.02)
    killed.kill()
    assert killed.wait() != 0
    assert not (tmp_path / "resumed.csv").exists()
    kept = set(tmp_path.rglob("*.pkl"))

    assert main(command("resumed", "1")) == main(command("unbroken", "2")) == 0
    entries = set((tmp_path / "resumed").rglob("*.pkl"))
    assert kept < entries
    assert len(entries) == 8  # the second run used the first one's keys
    assert (tmp_path / "resumed.csv").read_bytes() == (tmp_path / "unbroken.csv").read_bytes()
