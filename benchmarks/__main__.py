"""Time every step, detector, reader, command, lesson and widget. Prints Markdown tables.

python run.py bench [--films DATASET] [--full-size FILE] [--only SECTION ...]
"""

import argparse
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

SECTIONS = ("detectors", "sensitivity", "readers", "commands", "widgets", "lessons", "scoring")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("--films", help="a data set with masses (default: the samples)")
    parser.add_argument("--full-size", help="a 0.05 mm film (default: an enlarged sample)")
    parser.add_argument("--count", type=int, default=300, help="films in the large folder")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    args = parser.parse_args()

    # Before NumPy loads: one core for every ratio, so that threads flatter neither side.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    from benchmarks.inputs import make_inputs

    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = make_inputs(Path(scratch), args.films, args.full_size, args.count)
        os.environ["CADLIB_CACHE_DIR"] = str(Path(scratch) / "cache")
        for section in args.only:
            import_module(f"benchmarks.{section}").run(inputs)


if __name__ == "__main__":
    main()
