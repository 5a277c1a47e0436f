"""Recognising one picture after it was rescaled, re-encoded or mirrored: a perceptual hash."""

import base64
import hashlib
from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage

from cadlib.mammogram import Mammogram

CELLS = 40  # along each side of the image, whatever its shape
# Two copies of a DDSM film, from different sources and at different sizes, are nearly always above
# 0.75. Unrelated breasts are near 0, and below 0.6 even at the most alike of millions of pairs.
SAME_PICTURE = 0.65
_FEWEST_CELLS = 80  # with less texture than this, only identical pixels count
_ROWS_AT_ONCE = 1000


def likeness(image: Mammogram) -> str:
    """A short text from which the same picture can be recognised.

    For each cell of a coarse grid, it records whether the tissue is brighter or darker than its
    neighbours, or neither. That survives any change of size, grey scale or file format.

    Parameters
    ----------
    image : Mammogram

    Returns
    -------
    likeness : str
        A digest of the exact pixels, a space, and two bits for each cell in base 64.
    """
    upright = np.rot90(image.pixels, image.quarter_turns)
    down, across = np.maximum(np.array(upright.shape) // 256, 1)
    sample = np.ascontiguousarray(upright[down // 2 :: down, across // 2 :: across], np.float32)
    grid = np.asarray(Image.fromarray(sample).resize((CELLS + 2,) * 2, Image.Resampling.BILINEAR))
    dark, bright = np.percentile(grid, [5, 95])
    in_tissue = grid > dark + 0.15 * (bright - dark)  # the air holds only the encoder's noise
    curvature = (ndimage.laplace(grid) * in_tissue)[1:-1, 1:-1]
    signs = np.array([curvature, -curvature]) > 0.015 * (bright - dark)
    digest = hashlib.sha256(sample.data).hexdigest()[:16]
    return f"{digest} {base64.b64encode(np.packbits(signs).data).decode()}"


def same_pictures(these: Sequence[str], those: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs (i, j) for which `these[i]` and `those[j]` are likenesses of one picture.

    An empty text, for an image that was not read, matches nothing.
    """
    place = {text: j for j, text in enumerate(those) if text}
    pairs = [(i, place[text]) for i, text in enumerate(these) if text in place]
    theirs = _patterns(those)
    for start in range(0, len(these), _ROWS_AT_ONCE):
        alike = _similarity(_patterns(these[start : start + _ROWS_AT_ONCE]), theirs)
        pairs += [(start + i, j) for i, j in np.argwhere(alike > SAME_PICTURE).tolist()]
    return pairs


def similarity(one: str, other: str) -> float:
    """The correlation of two likenesses: 1 for one picture, and near 0 for unrelated ones."""
    return float(_similarity(_patterns([one]), _patterns([other]))[0, 0])


def _similarity(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    flat = those.reshape(-1, CELLS**2).T
    return np.maximum(*(side.reshape(-1, CELLS**2) @ flat for side in (these, these[:, :, ::-1])))


def _patterns(likenesses: Sequence[str]) -> np.ndarray:
    """Each likeness as a grid of signs, scaled to unit length."""
    patterns = np.zeros((len(likenesses), CELLS, CELLS), np.float32)
    for pattern, text in zip(patterns, likenesses, strict=True):
        bits = np.unpackbits(np.frombuffer(base64.b64decode(text.partition(" ")[2]), np.uint8))
        if bits.sum() >= _FEWEST_CELLS:
            darker, brighter = bits.reshape(2, CELLS, CELLS)
            pattern[:] = (brighter.astype(np.float32) - darker) / np.sqrt(bits.sum())
    return patterns
