"""The command line, timed on the clock from start to exit."""

from pathlib import Path
from typing import Any

from benchmarks import baseline_bayes, baseline_gcd
from benchmarks.inputs import FULL_SIZE_MM, Inputs
from benchmarks.measure import Run, per_image, print_table, run_python
from benchmarks.readers import write_dicom

BASELINES = {"gcd": baseline_gcd, "bayes": baseline_bayes}


def run(inputs: Inputs) -> None:
    _start_up()

    def detect(path: Path, method: str, jobs: int = 1, mm: float = 0.2, cache: Any = None) -> Run:
        options = ["--method", method, "--pixel-size", mm, "--jobs", jobs]
        out = ["--out", inputs.scratch / "marks.csv"]
        return run_python("-m", "cadlib", "detect", path, *options, *out, cache=cache)

    few, many = (len(list(folder.iterdir())) for folder in (inputs.few, inputs.many))
    write_dicom(inputs.full_size.pixels, inputs.scratch / "full.dcm")
    folders, cores = [], []
    for method in inputs.methods:
        cache = inputs.scratch / f"cache-{method}"
        small, large = detect(inputs.few, method), detect(inputs.many, method, cache=cache)
        slow = per_image(BASELINES[method].detect, inputs.films) if method in BASELINES else None
        further = large.seconds - small.seconds  # start-up cancels
        folders.append(
            {
                "method": method,
                "ms per image": 1000 * large.seconds / many,
                "× faster than baseline": slow * many / large.seconds if slow else "",
                "the same, less start-up": slow * (many - few) / further if slow else "",
                f"time, {many} ÷ {few} images": large.seconds / small.seconds,
                f"MB, {few} images": small.megabytes,
                f"MB, {many} images": large.megabytes,
            }
        )
        full_size = detect(inputs.scratch / "full.dcm", method, mm=FULL_SIZE_MM)
        small_on_two, large_on_two = (
            detect(x, method, 2).seconds for x in (inputs.few, inputs.many)
        )
        cores.append(
            {
                "method": method,
                "× faster on two cores": large.seconds / large_on_two,
                "the same, less start-up": further / (large_on_two - small_on_two),
                "× faster from cache": large.seconds
                / detect(inputs.many, method, cache=cache).seconds,
                "one full-size DICOM, s": full_size.seconds,
                "its peak MB": full_size.megabytes,
            }
        )
    print_table(f"`cadlib detect` on {many} images: one core, empty cache, with start-up", folders)
    print_table("Two cores, a full cache, and one large image", cores)


def _start_up() -> None:
    commands = {
        "import numpy": ("-c", "import numpy"),
        "import cadlib": ("-c", "import cadlib"),
        "cadlib --help": ("-m", "cadlib", "--help"),
    }
    best = {name: min(run_python(*c).seconds for _ in range(5)) for name, c in commands.items()}
    rows = [
        {"command": f"`{name}`", "ms": 1000 * taken, "× import numpy": taken / best["import numpy"]}
        for name, taken in best.items()
    ]
    print_table("Start-up", rows)
