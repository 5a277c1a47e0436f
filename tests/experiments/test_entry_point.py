"""`python -m experiments` lists and runs what makes each shipped file."""

import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

from experiments import __main__ as entry

ROOT = Path(__file__).parents[2]


def test_every_model_and_table_has_one_experiment():
    made = [path for text in entry.experiments().values() for path in entry.products(text)]
    shipped = [*(ROOT / "data/models").iterdir(), *(ROOT / "data/results").iterdir()]
    names = [path.relative_to(ROOT).as_posix() for path in shipped]
    assert [x for x in names if not any(fnmatch(x, pattern) for pattern in made)] == []
    assert [x for x in made if x.startswith("data/") and not list(ROOT.glob(x))] == []


def test_listing_imports_no_experiment():
    command = [sys.executable, "-X", "importtime", "-m", "experiments"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "data/models/mass.npz" in done.stdout
    assert " torch" not in done.stderr
    assert "experiments.mass_model" not in done.stderr


def test_parameters_become_typed_options(monkeypatch):
    calls = []

    def run(data: Path, jobs: int | None = None, dry_run: bool = False, steps: int = 3) -> None:
        calls.append((data, jobs, dry_run, steps))

    monkeypatch.setattr("experiments.mass_model.run", run)
    entry.main(["mass_model", "--data", "here", "--jobs", "2", "--dry-run"])
    assert calls == [(Path("here"), 2, True, 3)]


def test_a_wrong_name_or_folder_is_named(tmp_path):
    with pytest.raises(SystemExit, match="choose from .*mass_model"):
        entry.main(["mass"])
    with pytest.raises(SystemExit, match="mass-cohort.csv"):
        entry.main(["mass_model", "--data", str(tmp_path)])
