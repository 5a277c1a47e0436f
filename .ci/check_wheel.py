"""Build the wheel, install it in a new environment, and use it from outside the checkout.

Run it as `PYTHONPATH=. python .ci/check_wheel.py`.
With an argument, such as git+file:///path/to/clone, that is installed in place of the wheel.
"""

import csv
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

from run import ROOT, SCRIPTS, uv

METHODS = ("gcd", "bayes", "mass", "calc", "cnn", "combined")


def install(scripts: Path) -> None:
    uv("venv", scripts.parent)
    if not (source := sys.argv[1:]):
        uv("build", "--wheel", "--out-dir", Path.cwd())
        source = [str(wheel) for wheel in Path.cwd().glob("cadlib_mammography-*.whl")]
    uv("pip", "install", "--python", scripts.parent, *source)


def check_detectors(scripts: Path) -> None:
    where = [scripts / "python", "-c", "import cadlib.paths; print(cadlib.paths.SAMPLES)"]
    samples = Path(subprocess.check_output(where, text=True).strip())
    assert samples.is_relative_to(scripts.parent), f"{samples} is outside the new environment"
    for method in METHODS:
        detect = ["detect", samples, "--method", method, "--all", "--out", "marks.csv"]
        subprocess.run([scripts / "cadlib", *detect], check=True)
        with Path("marks.csv").open(encoding="utf-8") as marks:
            assert {row["method"] for row in csv.DictReader(marks)} == {method}


def check_lab(scripts: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--no-browser", "--allow-root", f"--port={port}", "--log-level=ERROR"]
    lab = subprocess.Popen(
        [scripts / "cadlib", "lab", "course", *options], env=os.environ | {"JUPYTER_TOKEN": "check"}
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        for _ in range(120):
            try:
                with direct.open(f"http://127.0.0.1:{port}/api/contents?token=check") as reply:
                    served = {entry["name"] for entry in json.load(reply)["content"]}
                break
            except urllib.error.URLError:
                time.sleep(0.5)
        else:
            sys.exit("JupyterLab did not answer")
    finally:
        lab.terminate()
        lab.wait()
    assert served >= {path.name for path in (ROOT / "notebooks").glob("*.ipynb")}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as outside:
        folder = Path(outside).resolve()
        os.chdir(folder)
        del os.environ["PYTHONPATH"]
        os.environ["CADLIB_CACHE_DIR"] = str(folder / "cache")
        scripts = folder / "env" / SCRIPTS
        install(scripts)
        check_detectors(scripts)
        check_lab(scripts)
        os.chdir(ROOT)
    print("The installed package works.")
