"""Set up .venv beside this file, then run one job in it.

python run.py lab [DIR]   open the course (any cadlib command works in place of lab)
python run.py test [...]  run the tests and every notebook; further arguments go to pytest
python run.py lint        run ruff, mypy and import-linter
python run.py site        build the course as a static site in site/
python run.py bench [...] run the benchmarks
python run.py experiments [...]  list or rebuild the models and tables; installs PyTorch

The environment has the Python that .python-version names, because onnxruntime has no build for a
later one yet. uv finds that Python on this machine, or downloads it.
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
PYTHON = VENV / SCRIPTS / "python"
UV = ROOT / ".uv" / SCRIPTS / "uv"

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


def uv(*arguments: str | Path) -> None:
    """Run the installer uv, which first gets a small environment of its own."""
    if not shutil.which(UV):
        venv.create(UV.parent.parent, with_pip=True)
        subprocess.run([UV.with_name("python"), "-m", "pip", "install", "-q", "uv"], check=True)
    subprocess.run([UV, "-q", *arguments], cwd=ROOT, check=True)


def install(extra: str) -> None:
    """Install the package, once for each extra and each state of pyproject.toml."""
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    done = VENV / f"installed-{extra or 'base'}-{recipe[:12]}"
    if done.exists():
        return
    print(f"Installing into {VENV}; this takes a minute or two, once.", flush=True)
    if not VENV.exists():
        uv("venv", "--seed", VENV)
    wanted = (ROOT / ".python-version").read_text().strip()
    if f"= {wanted}" not in (VENV / "pyvenv.cfg").read_text():
        sys.exit(f"{VENV} does not have Python {wanted}. Delete or rename it, and try again.")
    uv("pip", "install", "--python", VENV, "-e", f".[{extra}]" if extra else ".")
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
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
