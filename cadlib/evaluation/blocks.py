"""The Bayes paper's own scoring rule: films found, and 1 cm² blocks left clean. Notebook 10.

A located film is found when a spot lies in one of its outlines, and a diffuse one when any block
holds three spots. Specificity pools the located films' blocks that touch no outline, air included.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from skimage.draw import polygon
from skimage.measure import points_in_poly

from cadlib.evaluation.truth import Truth
from cadlib.mammogram import box_outline

BLOCK_MM = 10.0
SPOTS_IN_A_CLUSTER = 3


def block_scores(
    films: Iterable[Truth],
    spots: pd.DataFrame,
    block_mm: float = BLOCK_MM,
    false_at: int = SPOTS_IN_A_CLUSTER,
) -> dict[str, float]:
    """Film sensitivity and block specificity, or {} if no film has a calcification to find.

    `spots` has the columns `image`, `x` and `y`. A block is false when it holds `false_at` spots:
    3 in the paper's Table 1, and 1 in its Table 2.
    """
    by_film = {name: rows[["x", "y"]].to_numpy(float) for name, rows in spots.groupby("image")}
    counts = [
        film_counts(film, by_film.get(film.name, np.empty((0, 2))), block_mm, false_at)
        for film in films
        if qualifies(film)
    ]
    return pool(pd.DataFrame(counts)) if counts else {}


def qualifies(film: Truth) -> bool:
    """Whether the film has a located or a diffuse calcification."""
    return any(
        lesion.is_target("calcification") and (lesion.diffuse or lesion.outline is not None)
        for lesion in film.lesions
    )


def film_counts(
    film: Truth,
    spots: np.ndarray,
    block_mm: float = BLOCK_MM,
    false_at: int = SPOTS_IN_A_CLUSTER,
) -> dict[str, int]:
    """One film's part of the scores: `found`, and its healthy `blocks` and `false_blocks`."""
    healthy = spots_per_block(film, spots, block_mm)[healthy_blocks(film, block_mm)]
    found, false_blocks = is_found(film, spots), (healthy >= false_at).sum()
    return {"found": int(found), "blocks": healthy.size, "false_blocks": int(false_blocks)}


def is_found(film: Truth, spots: np.ndarray) -> bool:
    """Whether a spot lies in an outline or, on a diffuse film, three lie in one block."""
    if outlines := _outlines(film):
        return any(points_in_poly(spots, outline).any() for outline in outlines)
    return bool((spots_per_block(film, spots) >= SPOTS_IN_A_CLUSTER).any())


def pool(counts: pd.DataFrame) -> dict[str, float]:
    """The scores of many films, from one row of `film_counts` each.

    Diffuse films have no healthy blocks, so they alone give no `block_specificity`.
    """
    found, blocks, false = (int(counts[name].sum()) for name in ("found", "blocks", "false_blocks"))
    scores = {"film_sensitivity": found / len(counts)}
    if blocks:
        scores["block_specificity"] = 1 - false / blocks
    totals = {"films_found": found, "calcification_films": len(counts)}
    return scores | totals | {"false_blocks": false, "healthy_blocks": blocks}


def leave_one_woman_out(counts: pd.DataFrame, least_specificity: float = 0.986) -> pd.DataFrame:
    """Each woman's rows of `counts` at the setting that did best on all the other women.

    `counts` has a row of `film_counts` for each film and `setting`, and a `patient` column. The
    best setting reaches `least_specificity`, then finds most films, then has fewest false blocks.
    """
    chosen = []
    for patient, own in counts.groupby("patient"):
        others = counts[counts["patient"] != patient]
        totals = others.groupby("setting")[["found", "blocks", "false_blocks"]].sum()
        specificity = 1 - totals["false_blocks"] / totals["blocks"]
        merit = totals.assign(enough=specificity.clip(upper=least_specificity), clean=specificity)
        best = merit.sort_values(["enough", "found", "clean"]).index[-1]
        chosen.append(own[own["setting"] == best])
    return pd.concat(chosen)


def spots_per_block(film: Truth, spots: np.ndarray, block_mm: float = BLOCK_MM) -> np.ndarray:
    """How many (x, y) points lie in each whole block, counted from the film's top left."""
    side = block_mm / np.array(film.pixel_size_mm)
    # Rounded first, so that 0.2 having no exact binary form cannot cost a row of blocks.
    grid = np.round(np.array(film.shape) / side, 6).astype(int)
    block = np.round(spots[:, ::-1] / side, 6).astype(int)
    counts = np.zeros(grid, int)
    np.add.at(counts, tuple(block[((block >= 0) & (block < grid)).all(axis=1)].T), 1)
    return counts


def healthy_blocks(film: Truth, block_mm: float = BLOCK_MM) -> np.ndarray:
    """Which blocks touch no calcification's outline. A diffuse film has no healthy blocks."""
    outlines, touched = _outlines(film), [np.empty((0, 2))]
    for outline in outlines:
        rows, columns = polygon(outline[:, 1], outline[:, 0], film.shape)
        touched += [outline, np.column_stack([columns, rows])]
    return (spots_per_block(film, np.concatenate(touched), block_mm) == 0) & bool(outlines)


def _outlines(film: Truth) -> list[np.ndarray]:
    """The calcifications' polygons. One too small to outline gets a box 1 mm wider each way."""
    outlines = []
    for lesion in film.lesions:
        if lesion.is_target("calcification") and (outline := lesion.outline) is not None:
            if len(outline) < 3:
                margin = 1 / np.array(film.pixel_size_mm[::-1])
                outline = box_outline(*outline.min(axis=0) - margin, *outline.max(axis=0) + margin)
            outlines.append(outline)
    return outlines
