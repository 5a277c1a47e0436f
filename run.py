"""Set up .venv beside this file, then run one job in it. Needs only Python 3.11 or later.

python run.py lab [DIR]   open the course (any cadlib command works in place of lab)
python run.py test [...]  run the tests and every notebook; further arguments go to pytest
python run.py lint        run ruff, mypy and import-linter
python run.py site        build the course as a static site in site/
python run.py bench [...] run the benchmarks
python run.py experiments [...]  list or rebuild the models and tables; installs PyTorch
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# job: (the extra that it needs, the programs that it runs)
JOBS = {
    "test": (
        "test",
        [["pytest", "--nbval", "--nbval-current-env", "-n", "auto", "--dist", "loadgroup"]],
    ),
    "lint": (
        "lint",
        [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
    ),
    "site": ("site", [["sphinx", "-W", "-q", "-b", "html", "-c", "docs", ".", "site"]]),
    "bench": ("bench", [["benchmarks"]]),
    "experiments": ("train", [["experiments"]]),
}


def install(extra: str) -> None:
    """Install the package, once for each extra and each state of pyproject.toml."""
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    done = VENV / f"installed-{extra or 'base'}-{recipe[:12]}"
    if done.exists():
        return
    print(f"Installing into {VENV}; this takes a few minutes, once.", flush=True)
    if not any(VENV.glob("installed-*")):
        venv.create(VENV, with_pip=True)
    target = f".[{extra}]" if extra else "."
    subprocess.run([PYTHON, "-m", "pip", "install", "-q", "-e", target], cwd=ROOT, check=True)
    done.touch()


def program(name: str) -> list[str | Path]:
    """How to start a module, or a script that has none, in the environment."""
    return [PYTHON.with_name(name)] if "-" in name else [PYTHON, "-m", name]


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__)
    elif arguments[0] in JOBS:
        extra, commands = JOBS[arguments[0]]
        install(extra)
        for command in commands:
            subprocess.run(
                [*program(command[0]), *command[1:], *arguments[1:]], cwd=ROOT, check=True
            )
    else:
        install("")
        # So that `cadlib fetch mias` works in JupyterLab's terminal too.
        os.environ["PATH"] = os.pathsep.join([str(PYTHON.parent), *os.get_exec_path()])
        with subprocess.Popen([PYTHON, "-m", "cadlib", *arguments]) as cadlib:
            # Ctrl-C is for JupyterLab, which asks before it shuts down.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(cadlib.returncode)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("cadlib needs Python 3.11 or later.")
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
