"""Paired comparisons of reports. Taught in notebook 14."""

from collections.abc import Sequence

import pandas as pd

from cadlib.evaluation.froc import central_95
from cadlib.evaluation.report import Report


def compare(a: Report, b: Report, fpis: Sequence[float] = (0.3, 0.6, 1.21)) -> pd.DataFrame:
    """How many more lesions `a` finds than `b`, with a paired 95% interval, at each FPI.

    Both are scored on the same redraws of the women, so a hard case costs both alike. Where the
    interval from `low` to `high` holds zero, these films cannot tell the two apart.
    """
    for table, keys in (("films", ["image", "patient"]), ("lesions", ["image", "lesion"])):
        ours, theirs = ({*map(tuple, getattr(r, table)[keys].to_numpy())} for r in (a, b))
        if ours != theirs:
            raise ValueError(f"a paired comparison needs the same {table} in both reports")
    result = pd.DataFrame(index=pd.Index(fpis, name="fpi"))
    result["a"], result["b"] = ([report.sensitivity(fpi) for fpi in fpis] for report in (a, b))
    result["difference"] = result["a"] - result["b"]
    result["low"], result["high"] = central_95(a.draws(fpis, seed=0) - b.draws(fpis, seed=0))
    return result
