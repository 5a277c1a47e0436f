"""The `gcd` detector against the same steps written with stock library calls."""

from benchmarks import baseline_gcd
from benchmarks.comparison import against_baseline
from benchmarks.inputs import Inputs


def run(inputs: Inputs) -> None:
    against_baseline("gcd", baseline_gcd, inputs)
