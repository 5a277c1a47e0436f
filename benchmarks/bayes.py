"""The `bayes` detector against the same steps written with stock library calls."""

from benchmarks import baseline_bayes
from benchmarks.comparison import against_baseline
from benchmarks.inputs import Inputs


def run(inputs: Inputs) -> None:
    against_baseline("bayes", baseline_bayes, inputs)
