"""Synthetic microcalcifications, the only positive examples ever seen (§3.1). Notebook 09."""

import numpy as np

from cadlib.filters import patches, points_of

MODELS = ("spread", "cluster")
# (rows, columns). Spots of one size make the class so narrow that it rejects brighter real ones.
SPOT_SHAPES = ((2, 2), (2, 3), (3, 2))
_PITCH = 11  # odd, so that the spots meet every phase of the wavelet's down-sampling
_CLUSTER_SPOTS = 16  # 85 pixels; the paper has 4,300 / 50 = 86
_CLUSTER_SIDE = 50


def standard_model(tissue: np.ndarray, model: str = "spread", seed: int | None = 0) -> np.ndarray:
    """Lay out the binary model M, which says where the synthetic spots go.

    Parameters
    ----------
    tissue : (rows, columns) array of bool
        Where to choose from.
    model : {"spread", "cluster"}
        A lattice over all the tissue, or one cluster of about the paper's size in a random square
        centimetre.
    seed : int or None

    Returns
    -------
    spots : (rows, columns) array of bool
    """
    rng = np.random.default_rng(seed)
    corners = np.zeros(tissue.shape, bool)
    if model == "spread":
        top, left = rng.integers(_PITCH, size=2)
        corners[top::_PITCH, left::_PITCH] = True
    else:
        rows, columns = random_square(tissue, _CLUSTER_SIDE, rng)
        sites = corners[rows, columns][::5, ::5]  # far enough apart that no two spots touch
        sites.flat[rng.permutation(sites.size)[:_CLUSTER_SPOTS]] = True
    tops, lefts = np.nonzero(corners[:-2, :-2] & tissue[:-2, :-2])
    shapes = rng.permutation(len(tops)) % len(SPOT_SHAPES)
    spots = np.zeros(tissue.shape, bool)
    for index, shape in enumerate(SPOT_SHAPES):
        for down, across in np.ndindex(shape):
            spots[tops[shapes == index] + down, lefts[shapes == index] + across] = True
    return spots


def synthesise(
    image: np.ndarray, model: np.ndarray, k: float, grey: float | None = None
) -> np.ndarray:
    """Make the hybrid image: add K times the grey level at M's pixels, then smooth them 3 x 3.

    Parameters
    ----------
    image : (rows, columns) array
        On 0.2 mm pixels, from 0 to 1.
    model : (rows, columns) array of bool
        The paper's M, from `standard_model`.
    k : float
        The modelling constant.
    grey : float, optional
        One grey level for the whole breast, so that spots are as strong in fat as in dense tissue,
        as real ones are. By default K multiplies each pixel's own, as in the paper.

    Returns
    -------
    hybrid : (rows, columns) array

    Examples
    --------
    >>> model = np.arange(9).reshape(3, 3) == 4
    >>> synthesise(np.full((3, 3), 90.0), model, k=0.5)[1].tolist()
    [90.0, 95.0, 90.0]
    """
    hybrid = image.copy()
    hybrid[model] += k * (image[model] if grey is None else grey)
    hybrid[model] = patches(hybrid, points_of(model), 1).mean(axis=1)
    return hybrid


def random_square(tissue: np.ndarray, side: int, rng: np.random.Generator) -> tuple[slice, slice]:
    """Choose a random square: of many that are tried, the first with the most tissue.

    Parameters
    ----------
    tissue : (rows, columns) array of bool
        Where to choose from.
    side : int
        In pixels.
    rng : numpy.random.Generator

    Returns
    -------
    rows, columns : slice
    """
    rows, columns = np.divmod(rng.choice(np.flatnonzero(tissue), 32), tissue.shape[1])
    tops, lefts = np.maximum(rows - side // 2, 0), np.maximum(columns - side // 2, 0)
    squares = [np.s_[y : y + side, x : x + side] for y, x in zip(tops, lefts, strict=True)]
    return max(squares, key=lambda square: np.count_nonzero(tissue[square]))
