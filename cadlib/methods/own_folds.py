"""A user's own folds or split."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from cadlib.datasets import Dataset
from cadlib.datasets.tables import read_table
from cadlib.io import naming
from cadlib.mammogram import InputError
from cadlib.methods.image_names import find_images, refuse
from cadlib.methods.mark_files import IMAGE_HEADINGS, with_headings
from cadlib.parameters import check_choice
from cadlib.women import woman_key

type OwnFolds = Mapping[str, object] | pd.DataFrame | str | PathLike
_HEADINGS = {"fold": "split set subset", "image": IMAGE_HEADINGS, "patient": "patient_id woman"}


def folds_to_score(source: OwnFolds, split: object, cases: Dataset) -> dict[str, str]:
    """Read a user's folds, and keep the women who are to be scored.

    Parameters
    ----------
    source : dict, DataFrame or path
        Each woman's fold; or a table with `fold` (or `split`), and `image` or `patient`.
    split : str or int or None
        The only fold to score. By default all are, unless one is called "test".
    cases : Dataset

    Returns
    -------
    fold_of : dict of str to str
        By patient key, as the data set spells it.
    """
    with naming(source if isinstance(source, str | PathLike) else "folds"):
        if isinstance(source, Mapping):
            source = pd.DataFrame({"patient": list(source), "fold": list(source.values())})
        if isinstance(source, pd.DataFrame):
            table = with_headings(source, _HEADINGS)
        else:
            table = read_table(Path(source).expanduser(), _HEADINGS).rename_axis("line")
        if "fold" not in table or len(table.columns) < 2:
            raise InputError("needs the columns fold, and either image or patient")
        if "image" in table:
            named = [cases.whole[place] for place in find_images(table["image"], cases)[0]]
            table["patient"] = [case.patient or case.name for case in named]
        women, folds = table["patient"].map(woman_key), table["fold"].str.casefold()
        refuse(table, folds == "", "the fold is empty")
        first = folds.groupby(women).transform("first")
        refuse(table, folds != first, "this woman is also in another fold, which would be a leak")
        fold_of = dict(zip(women, folds, strict=True))
        keys = [case.patient or case.name for case in cases.cases]
        if missing := [key for key in keys if woman_key(key) not in fold_of]:
            raise InputError(f"gives no fold for {len(set(missing))} women, such as {missing[0]}")
    split = ("test" if "test" in set(folds) else None) if split is None else str(split).casefold()
    check_choice("split", split, (*sorted(set(folds)), None))
    return {key: fold for key in keys if split in (None, fold := fold_of[woman_key(key)])}
