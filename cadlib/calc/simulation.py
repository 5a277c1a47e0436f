"""Simulated calcifications, look-alikes and scanners, to teach the spot model. Notebook 12."""

import numpy as np

from cadlib.breast import resample
from cadlib.calc.spots import PIXEL_MM, blur

LONE_SPOTS_PER_CM2, GROUPS_PER_CM2, DECOYS_PER_CM2 = 1.3, 0.22, 0.25
_TILE = 50  # pixels each side of a decoy
_TILE_MM = PIXEL_MM * np.add.outer(1j * np.arange(-_TILE, _TILE + 1), np.arange(-_TILE, _TILE + 1))


def scatter_spots(
    noise: np.ndarray, area: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Simulate microcalcifications, alone and in groups, with varied size, shape and contrast.

    Parameters
    ----------
    noise : (rows, columns) array
        From `spots.local_noise`, in grey levels.
    area : (rows, columns) array of bool
        The search area.
    rng : numpy.random.Generator

    Returns
    -------
    picture : (rows, columns) array
        Grey levels to add to the image.
    centres : (n, 2) array
        The (x, y) of each spot.
    """
    centres, width_mm, log_height = _layout(area, rng)
    count, width = len(centres), width_mm / PIXEL_MM
    length = width * (1 + rng.exponential(0.4, count).clip(0, 2))
    x, y = np.rint(centres).astype(int).T
    # Contrast and noise both follow the slope of the film's response; only noise follows tissue.
    height = np.sqrt(noise[y, x] * np.median(noise[area])) * 4 * np.exp(log_height.clip(-0.6, 3.2))

    reach = 10
    dy, dx = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1, 1)
    offsets = (x + dx - centres[:, 0]) + 1j * (y + dy - centres[:, 1])
    turned = offsets * np.exp(1j * rng.uniform(0, np.pi, count))
    distance = np.hypot(turned.real / length, turned.imag / width)
    profile = np.exp(-(distance ** rng.uniform(1.7, 2.8, count)) / 2)  # from peaked to flat-topped
    picture = np.zeros(np.add(area.shape, 2 * reach), np.float32)
    np.add.at(picture, (y + dy + reach, x + dx + reach), height * profile)
    return picture[reach:-reach, reach:-reach], centres


def scatter_decoys(noise: np.ndarray, area: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Simulate negative examples: scratches, calcified arteries, beads and dust.

    Parameters
    ----------
    noise : (rows, columns) array
        From `spots.local_noise`, in grey levels.
    area : (rows, columns) array of bool
        The search area.
    rng : numpy.random.Generator

    Returns
    -------
    picture : (rows, columns) array
        Grey levels to add to the image.
    """
    picture = np.zeros(np.add(area.shape, 2 * _TILE), np.float32)
    makers = [_scratch, _scratch, _vessel, _vessel, _bead, _dust, _dust, _dust]
    for x, y in np.rint(_places(area, _how_many(area, DECOYS_PER_CM2), rng)).astype(int):
        tile = picture[y : y + 2 * _TILE + 1, x : x + 2 * _TILE + 1]
        turned = _TILE_MM * np.exp(1j * rng.uniform(0, np.pi)) + rng.uniform(-0.1, 0.1)
        tile += noise[y, x] * makers[rng.integers(len(makers))](turned.real, turned.imag, rng)
    return picture[_TILE:-_TILE, _TILE:-_TILE]


def _layout(area: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Each spot's (x, y), width in mm and log of height. Wider spots are thicker, so brighter."""
    lone = _places(area, _how_many(area, LONE_SPOTS_PER_CM2), rng)
    width = _log_uniform(rng, 0.1, 0.45, len(lone))
    parts = [(lone, width, np.abs(rng.normal(0, 0.6 + 1.8 * width)))]
    for centre in _places(area, _how_many(area, GROUPS_PER_CM2), rng):
        count, spread = round(_log_uniform(rng, 4, 45)[0]), _log_uniform(rng, 0.7, 3) / PIXEL_MM
        along, across = rng.normal(0, spread, (2, count))
        offsets = (along + 1j * across * rng.uniform(0.3, 1)) * np.exp(1j * rng.uniform(0, np.pi))
        usual, size = _log_uniform(rng, 0.125, 0.29)[0], rng.standard_normal(count)
        log_height = rng.uniform(-0.2, 0.3 + 3.6 * usual) + rng.normal(0.4 * size, 0.2)
        places = centre + np.column_stack([offsets.real, offsets.imag])
        parts.append((places, (usual * np.exp(size / 4)).clip(0.1, 0.5), log_height))
    centres, width, log_height = map(np.concatenate, zip(*parts, strict=True))
    return centres.clip(0, np.array(area.shape[::-1]) - 1), width, log_height


def _scratch(u: np.ndarray, v: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A thin uneven line, like a scratch, a hair or a sharp fibre. `u` runs along it, in mm."""
    across = (v - rng.normal(0, 0.04) * u**2) / rng.uniform(0.08, 0.22)
    return _log_uniform(rng, 4, 30) * np.exp(-(across**2) / 2) * _patchy(u, 0.3, rng)


def _vessel(u: np.ndarray, v: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An artery with calcium in its wall: a mottled tube, brightest along its two edges."""
    across = (v - rng.normal(0, 0.04) * u**2) / rng.uniform(0.35, 1.1)
    wall = np.sqrt((1.2 - across**2).clip(0)) - rng.uniform(0.5, 1) * np.sqrt(
        (0.7 - across**2).clip(0)
    )
    return _log_uniform(rng, 8, 40) * blur(wall * _patchy(u, 0.5, rng), 0.12)


def _bead(u: np.ndarray, v: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A skin marker, a clip or one coarse benign calcification: too large to be micro."""
    inside = np.hypot(u / _log_uniform(rng, 1, 2.5), v) < rng.uniform(0.85, 1.7)
    return _log_uniform(rng, 12, 150) * blur(inside * (1 + _mottle(rng.uniform(0, 0.2), rng)), 0.13)


def _dust(u: np.ndarray, v: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A speck on the film, bright or dark. No X-ray blurred it, so it is unnaturally sharp."""
    speck = np.exp(-(u**2 + v**2) / (2 * rng.uniform(0.05, 0.08) ** 2))
    return rng.choice([1, 1, -1]) * _log_uniform(rng, 25, 120) * speck


def _patchy(u: np.ndarray, unevenness: float, rng: np.random.Generator) -> np.ndarray:
    return np.exp(-((u / rng.uniform(3.5, 8)) ** 6)) * (1 + _mottle(unevenness, rng)).clip(0)


def _mottle(spread: float, rng: np.random.Generator) -> np.ndarray:
    field = blur(rng.standard_normal(_TILE_MM.shape), 0.3)
    return spread * field / field.std()


def rescan(pixels: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    """Data augmentation: simulate another machine's sharpness, noise, grey curve and bit depth.

    Parameters
    ----------
    pixels : (rows, columns) array
        The image on the working grid of 0.2 mm pixels, from 0 to 1.
    noise : float
        The image's usual noise in `spot_contrast`, which sets the size of each change.
    rng : numpy.random.Generator

    Returns
    -------
    pixels : (rows, columns) array
    """
    pixels = pixels + rng.uniform(-0.7, 1) * (blur(pixels, rng.uniform(0.1, 0.22)) - pixels)
    grain = blur(rng.standard_normal(pixels.shape, np.float32), rng.uniform(0.02, 0.14))
    pixels = pixels + grain * np.float32(noise * rng.uniform(0, 1.5) ** 2 / grain.std())
    pixels = pixels.clip(0, 1) ** np.float32(_log_uniform(rng, 0.6, 1.6)[0])
    if rng.random() < 0.25:  # coarser pixels, enlarged again to the working grid
        rows, columns = (round(side / rng.uniform(1, 1.8)) for side in pixels.shape)
        pixels = resample(resample(pixels, (rows, columns)), pixels.shape)
    step = np.float32(noise * rng.uniform(0.05, 2))
    return np.rint(pixels / step) * step


def _how_many(area: np.ndarray, per_cm2: float) -> int:
    return max(1, round(per_cm2 * area.sum() * PIXEL_MM**2 / 100))


def _places(area: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    y, x = np.unravel_index(rng.choice(np.flatnonzero(area), count), area.shape)
    return np.column_stack([x, y]) + rng.uniform(-0.5, 0.5, (count, 2))


def _log_uniform(rng: np.random.Generator, low: float, high: float, count: int = 1) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), count))
