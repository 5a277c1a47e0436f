"""The file format of trained models: a NumPy .npz archive with one JSON header, and no pickle.

Format 1 holds the parameters in the header, and the model as named arrays. Format 2 is written
only when either of them holds anything else, such as a scikit-learn estimator. It keeps both in
one array of bytes, in the format of the skops library.
"""

import io
import json
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from cadlib.files import write_whole
from cadlib.mammogram import InputError

MAX_UNPACKED_BYTES = 2**30
_HEADER, _OBJECTS = "cadlib_header", "cadlib_objects"
#: The parts of scikit-learn's own classifiers that skops does not accept unless it is told to.
TRUSTED_TYPES = Path(__file__).with_name("trusted_types.txt").read_text("ascii").split()


def write_model(path: str | PathLike, about: dict[str, Any], model: Any) -> None:
    """Write a model to exactly this path.

    Parameters
    ----------
    path : path
        A new file, or an earlier model. A link is followed, and stays a link.
    about : dict
        The header. Its "params" may hold scikit-learn estimators; the rest must suit JSON.
    model : object
        Arrays, numbers, text and scikit-learn estimators, alone or in dicts, lists and tuples.

    Raises
    ------
    InputError
        The path is read-only, or holds something that is not a cadlib model.
    TypeError
        The model holds a class or a function that `read_model` would refuse.
    """
    path = Path(path).expanduser()
    if path.exists() and not _is_replaceable(path):
        raise InputError(f"{path}: exists, and is not a cadlib model; choose another name")
    if _is_plain_arrays(model) and all(map(_suits_json, about["params"].values())):
        about = about | {"format_version": 1}
    else:
        model = {_OBJECTS: np.frombuffer(_pack((about["params"], model)), np.uint8)}
        about = about | {"format_version": 2, "params": {}}
    header, packed = json.dumps(about, default=lambda value: value.tolist()), io.BytesIO()
    np.savez_compressed(packed, **(model | {_HEADER: header}))
    write_whole(path, packed.getvalue())


def read_model(path: str | PathLike) -> tuple[dict[str, Any], Any]:
    """Read what `write_model` wrote.

    No code in the file is run, and a class or a function of unknown origin is refused. But
    scikit-learn does not check the indices in its trees, so a forged file could crash Python.

    Parameters
    ----------
    path : path

    Returns
    -------
    about : dict
        The header, with "params" and "format_version".
    model : object
    """
    try:
        with np.load(_within_limit(Path(path).expanduser()), allow_pickle=False) as packed:
            model = dict(packed)
        about = json.loads(str(model.pop(_HEADER)))
        if about["format_version"] == 1:
            about["params"] = {name: _as_tuples(value) for name, value in about["params"].items()}
        elif about["format_version"] == 2:
            import skops.io

            objects = _within_limit(io.BytesIO(model[_OBJECTS].tobytes())).getvalue()
            about["params"], model = skops.io.loads(objects, trusted=TRUSTED_TYPES)
        else:
            raise ValueError(f"model format {about['format_version']} needs a newer cadlib")
    except Exception as error:  # damaged bytes can fail in any way, in any of four libraries
        raise InputError(f"{path}: not a readable cadlib model ({error})") from None
    return about, model


def _pack(objects: Any) -> bytes:
    import skops.io  # it takes a second to import, and plain arrays do not need it

    packed = skops.io.dumps(objects)
    if unknown := set(skops.io.get_untrusted_types(data=packed)) - set(TRUSTED_TYPES):
        raise TypeError(f"only arrays and scikit-learn's own estimators can be saved: {unknown}")
    return packed


def _is_replaceable(path: Path) -> bool:
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return path.is_file() and path.stat().st_size == 0
    with zipfile.ZipFile(path) as archive:
        return f"{_HEADER}.npy" in archive.namelist()


def _within_limit(file: Any) -> Any:
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks to more than 1 GiB")
    return file


def _is_plain_arrays(model: Any) -> bool:
    return isinstance(model, dict) and all(
        isinstance(name, str) and isinstance(x, np.ndarray | np.generic) and not x.dtype.hasobject
        for name, x in model.items()
    )


def _suits_json(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_suits_json, value))
    return isinstance(value, str | int | float | np.number | np.bool_ | None)


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
