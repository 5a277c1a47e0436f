"""Running the trained convolutional network, with onnxruntime."""

from functools import cached_property, lru_cache
from hashlib import sha256
from os import PathLike
from pathlib import Path

import numpy as np

from cadlib.mammogram import InputError
from cadlib.model_file import read_model
from cadlib.parameters import check_choice
from cadlib.paths import MODELS

CELL = 8  # pixels along each side of a cell of the network's output
MARGIN = 16  # pixels of air round the image: the network was trained on images that had some
LAYERS = ("first layer", "stage 1", "stage 2", "stage 3", "features", "log-odds")


class Network:
    """A ResNet-18 (He et al. 2016) up to its third stage, made fully convolutional.

    Take one from `load_network`. Its weights are frozen: nothing in cadlib changes them.

    Attributes
    ----------
    path : Path
        Its ONNX file.
    digest : str
        The SHA-256 of its file.
    """

    def __init__(self, path: Path) -> None:
        import onnxruntime

        self.path, model = path, path.read_bytes()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # batches already give each core its own image
        options.enable_mem_pattern = False  # every breast has another shape
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.digest = sha256(model).hexdigest()

    def layer(self, image: np.ndarray, name: str) -> np.ndarray:
        """Pass an image through the network, and return one layer's feature maps.

        Parameters
        ----------
        image : (rows, columns) array
            As from `local_contrast`, on pixels of 0.5 to 1 mm.
        name : str
            One of `LAYERS`, which have 64, 64, 128, 256, 64 and 2 maps, with one value for each
            2, 4, 8, 16, 8 and 8 pixels. "first layer" comes before its ReLU, so it has both signs.
            "log-odds" holds the heat maps for "mass" and "malignant mass".

        Returns
        -------
        maps : (maps, rows / stride, columns / stride) array of float32
            Sizes are rounded up.
        """
        padded = np.pad(image, [(MARGIN, MARGIN + -side % 16) for side in image.shape])
        check_choice("name", name, LAYERS)
        (maps,) = self._session.run([name], {"image": padded[None, None].astype(np.float32)})
        stride = len(padded) // maps.shape[2]
        rows, columns = (
            slice(MARGIN // stride, -(-(MARGIN + side) // stride)) for side in image.shape
        )
        return maps[0, :, rows, columns]

    @cached_property
    def filters(self) -> np.ndarray:
        """The first layer's learnt convolution kernels, as a (64, 7, 7) array.

        They are applied as a correlation, at every second pixel. Batch normalisation then scales
        and shifts each response, which gives the layer "first layer".
        """
        return self._weights("filters")[:, 0]

    @cached_property
    def heads(self) -> tuple[np.ndarray, ...]:
        """The last layer. For "mass" and for "malignant mass": 64 weights, and then a bias."""
        return tuple(self._weights("head"))

    @cached_property
    def images(self) -> list[list[str]]:
        """The record of its training images, from the model file beside its own."""
        return read_model(self.path.with_suffix(".npz"))[0]["images"]

    def _weights(self, name: str) -> np.ndarray:
        return self._session.run([name], {"image": np.zeros((1, 1, 16, 16), np.float32)})[0]


def load_network(path: str | PathLike | None = None) -> Network:
    """Open a network. The file is read once, unless it changes.

    Parameters
    ----------
    path : path, optional
        An ONNX file written by the experiment `cnn_model`, with its `.npz` file beside it.
        By default, the shipped network.

    Returns
    -------
    network : Network

    Examples
    --------
    >>> load_network().filters.shape
    (64, 7, 7)
    """
    file = Path(path or MODELS / "cnn.onnx")
    if not file.is_file():
        raise InputError(f"{file}: there is no such network file")
    return _opened(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _opened(file: Path, modified: int) -> Network:
    return Network(file)
