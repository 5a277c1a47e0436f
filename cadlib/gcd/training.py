"""Choosing the segments to learn from (§2.3 and §3.1). Taught in notebook 06."""

import pandas as pd

from cadlib.mammogram import InputError
from cadlib.parameters import check_choice, check_range


def select_training(
    table: pd.DataFrame, min_overlap: float, balance: bool = True, random_state: int | None = 0
) -> pd.DataFrame:
    """Choose the candidates to learn from.

    Cancerous samples hit a target and cover enough of it. Healthy ones touch no lesion of any kind.

    Parameters
    ----------
    table : DataFrame
        Candidates, labelled by `evaluation.label`.
    min_overlap : float
        A cancerous sample covers more than this share of its target (Eq. 9c).
    balance : bool
        Draw only as many healthy samples as there are cancerous ones (undersampling). The mean of
        many segments has flat histograms, as a mass does, so healthy centres made from many more
        samples than the cancerous ones look like masses themselves.
    random_state : int or None
        Seeds that draw.

    Returns
    -------
    chosen : DataFrame
        Rows of `table`. Their `target` is their class.
    """
    check_range("min_overlap", min_overlap, 0, 1)
    check_choice("balance", balance, (True, False))
    cancerous = table[table["target"] & (table["overlap"] > min_overlap)]
    healthy = table[~table["on_lesion"]]
    if cancerous.empty:
        raise InputError(
            f"nothing to learn from: no segment covers more than {min_overlap:.0%} of a target; "
            "lower min_overlap, or give more images"
        )
    if healthy.empty:
        raise InputError("nothing to learn from: every segment touches a lesion; give more images")
    if balance and len(healthy) > len(cancerous):
        healthy = healthy.sample(len(cancerous), random_state=random_state)
    return pd.concat([healthy, cancerous])
