import os
import shutil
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
from cadlib.datasets.dataset import Dataset
from cadlib.gcd import GCD


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The films that GCD really filters, with an empty cache."""
    monkeypatch.setenv("CADLIB_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cadlib, "_IMPORTED_AT", time.time() + 3600)
    seen, propose = [], GCD.propose
    monkeypatch.setattr(GCD, "propose", lambda *args: seen.append(args[1]) or propose(*args))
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
    for name in set(detector.get_params()) - set(cache.candidate_settings(detector)):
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


def test_the_code_key_follows_imports(tmp_path, monkeypatch):
    shutil.copytree(Path(cadlib.__file__).parent, tmp_path / "cadlib")
    monkeypatch.setattr(cadlib, "__file__", str(tmp_path / "cadlib" / "__init__.py"))

    def key_after_editing(name):
        with (tmp_path / "cadlib" / name).open("a") as source:
            source.write("# edited\n")
        return cache._sources.__wrapped__(GCD.__module__)[1]

    edits = ["cli.py", "viz/style.py", "breast/resampling.py", "gcd/diffusion.py"]
    start, unrelated, mask, diffusion = map(key_after_editing, edits)
    assert start == unrelated
    assert len({start, mask, diffusion}) == 3


def test_nothing_is_served_once_the_source_is_newer_than_the_process(runs, film, monkeypatch):
    candidates(film)
    monkeypatch.setattr(cadlib, "_IMPORTED_AT", 0)
    candidates(film)
    assert len(runs) == 2


def test_the_cache_keeps_to_its_limit(runs, film, monkeypatch):
    monkeypatch.setenv("CADLIB_CACHE_LIMIT", "1k")
    candidates(film)
    assert not list(cache.cache_folder().rglob("output.pkl"))
    monkeypatch.setenv("CADLIB_CACHE_LIMIT", "lots")
    with pytest.raises(ValueError, match="CADLIB_CACHE_LIMIT must be a size"):
        candidates(film)


def test_a_killed_run_resumes_and_two_jobs_equal_one(tmp_path):
    def start(cache_name, jobs):
        command = [sys.executable, "-m", "cadlib", "detect", cadlib.paths.SAMPLES, "--all"]
        command += ["--method", "gcd", "--jobs", jobs, "--out", tmp_path / f"{cache_name}.csv"]
        environment = os.environ | {"CADLIB_CACHE_DIR": str(tmp_path / cache_name)}
        return subprocess.Popen(command, env=environment)

    killed = start("resumed", "1")
    while len(list(tmp_path.rglob("output.pkl"))) < 2 and killed.poll() is None:
        time.sleep(0.005)
    killed.kill()
    assert killed.wait() != 0
    assert not (tmp_path / "resumed.csv").exists()
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("output.pkl")}

    assert start("resumed", "1").wait() == start("unbroken", "2").wait() == 0
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert (tmp_path / "resumed.csv").read_bytes() == (tmp_path / "unbroken.csv").read_bytes()
