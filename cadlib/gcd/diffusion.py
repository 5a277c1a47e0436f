"""Nonlinear diffusion by additive operator splitting, AOS (§2.1). Taught in notebook 03."""

import numpy as np

_STRIP_PIXELS = 200_000  # few enough for a strip's arrays to stay in the processor's cache


def diffusivity(difference: np.ndarray, contrast: float) -> np.ndarray:
    """Compute Perona and Malik's diffusivity, 1 / (1 + (difference / contrast)²).

    Parameters
    ----------
    difference : array
        Between neighbouring pixels, in grey levels.
    contrast : float
        The difference at which the diffusivity is one half.

    Returns
    -------
    diffusivity : array
        1 where the image is flat, and near 0 at an edge.

    Examples
    --------
    >>> diffusivity(np.array([0, 5, 15]), contrast=5).tolist()
    [1.0, 0.5, 0.1]
    """
    return contrast**2 / (contrast**2 + np.square(difference))


def diffuse(image: np.ndarray, time: float, contrast: float, steps: int = 1) -> np.ndarray:
    """Smooth an image but keep its edges, by nonlinear (anisotropic) diffusion.

    A step of length τ averages one implicit step down the columns and one along the rows, which is
    stable at any length:

        u ← ½ [(I - 2τ A_down)⁻¹ + (I - 2τ A_across)⁻¹] u

    Parameters
    ----------
    image : (rows, columns) array
        In grey levels.
    time : float
        In pixels². Where the image is flat, it blurs like a Gaussian of √(2 time) pixels.
    contrast : float
        Differences of more grey levels than this count as edges.
    steps : int
        The number of steps into which `time` is divided.

    Returns
    -------
    diffused : (rows, columns) array of float32
    """
    # Grey that seeps into pure black dwindles to denormal numbers, on which processors crawl.
    image = np.add(image, 1, dtype=np.float32)
    for _ in range(steps if time else 0):
        total = np.zeros_like(image)
        for columns, sums in ((image, total), (image.T, total.T)):
            width = max(1, _STRIP_PIXELS // len(columns))
            for start in range(0, columns.shape[1], width):
                strip = np.s_[:, start : start + width]
                sums[strip] += _implicit_step(columns[strip].copy(), 2 * time / steps, contrast)
        image = np.divide(total, 2, out=total)
    image -= 1
    return image


def _implicit_step(image: np.ndarray, time: float, contrast: float) -> np.ndarray:
    """Solve (I - time A) u = image, for all columns at once. `image` is overwritten."""
    links = diffusivity(np.diff(image, axis=0), float(contrast))
    links *= float(time)
    diagonal = np.ones_like(image)
    diagonal[1:] += links
    diagonal[:-1] += links
    return _solve_tridiagonal(diagonal, links, image)


def _solve_tridiagonal(diagonal: np.ndarray, links: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Solve diagonal[i] u[i] - links[i-1] u[i-1] - links[i] u[i+1] = rows[i].

    Cyclic reduction: each odd row follows from the even rows beside it, so it can be substituted
    away. That leaves the same problem at half the size, and needs no Python loop over rows.
    """
    if len(rows) == 1:
        return rows / diagonal
    even, odd = _alternate_rows(rows)
    even_diagonal, odd_diagonal = _alternate_rows(diagonal)
    above, below = _alternate_rows(links)
    count, inner = len(above), len(below)  # the last odd row may have no row below it
    up, down = above / odd_diagonal, below / odd_diagonal[:inner]
    even_diagonal[:count] -= up * above
    even_diagonal[1:] -= down * below
    even[:count] += up * odd
    even[1:] += down * odd[:inner]
    even = _solve_tridiagonal(even_diagonal, up[:inner] * below, even)
    odd /= odd_diagonal
    odd += up * even[:count]
    odd[:inner] += down * even[1:]
    rows[::2], rows[1::2] = even, odd
    return rows


def _alternate_rows(array: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Copies, since NumPy is quicker on arrays with no gaps."""
    return array[::2].copy(), array[1::2].copy()
