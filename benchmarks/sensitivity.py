"""Whether the fast GCD finds the same masses as its baseline, on a data set with truth."""

import pandas as pd

import cadlib
from benchmarks import baseline_gcd
from benchmarks.inputs import Inputs
from benchmarks.measure import print_table
from cadlib.mammogram import Mammogram
from cadlib.steps import Steps


class Baseline(cadlib.Detector):
    def propose(self, image: Mammogram, steps: Steps) -> cadlib.Candidates:
        table = pd.DataFrame(baseline_gcd.detect(image)["candidates"], columns=["x", "y", "score"])
        return cadlib.Candidates(table.assign(radius_mm=1.0))


def run(inputs: Inputs) -> None:
    rows, gcd = [], cadlib.get_detector("gcd")
    # Two programs with one model are compared, so the model's own images may serve.
    gcd.women_, gcd.images_ = frozenset(), ()
    for name, method in (("baseline", Baseline()), ("gcd", gcd)):
        report = cadlib.evaluate(inputs.cases, method, refit=False)
        found = {f"at {x} FPI": f"{report.sensitivity(x):.1%}" for x in (0.6, 1.21, 2, 4, 20)}
        rows.append({"code": name} | found)
    print_table(f"Sensitivity to {len(report.lesions)} masses", rows)
