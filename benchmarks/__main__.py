"""Run the benchmarks, and print Markdown tables. See docs/speed.md.

A benchmark is a module here that defines `run(inputs)`, and `--only` takes its name.
"""

import argparse
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

MODULES = sorted(Path(__file__).parent.glob("[a-z]*.py"))
SECTIONS = [path.stem for path in MODULES if "\ndef run(" in path.read_text(encoding="utf-8")]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--films", help="a data set with masses (default: the samples)")
    parser.add_argument("--full-size", help="a 0.05 mm image (default: an enlarged sample)")
    parser.add_argument("--count", type=int, default=100, help="images in the large folder")
    parser.add_argument("--methods", nargs="+", help="for `detectors` and `commands`")
    args = parser.parse_args()

    # Before NumPy loads: one core for every ratio, so that threads flatter neither side.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    from benchmarks.inputs import METHODS, Inputs

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CADLIB_CACHE_DIR"] = str(Path(scratch) / "cache")
        methods = args.methods or METHODS
        inputs = Inputs(Path(scratch), args.films, args.full_size, args.count, methods)
        for section in args.only:
            import_module(f"benchmarks.{section}").run(inputs)


if __name__ == "__main__":
    main()
