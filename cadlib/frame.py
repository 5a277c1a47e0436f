"""The way back from a detector's working images to the file that the user gave."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

_QUARTER_TURN_BACK = np.array([[0, -1], [1, 0]])  # what undoing `np.rot90` does to (x, y)


@dataclass(frozen=True)
class Frame:
    """A rectangle of the file: turned upright, perhaps mirrored, and resampled, in that order.

    Attributes
    ----------
    left, top, width, height : float
        The rectangle in the file's pixels, measured from the file's outer top-left corner.
    shape : (int, int)
        The rows and columns of the working images.
    mirrored : bool
        Whether left and right were exchanged, after any turn.
    quarter_turns : int
        How many times the rectangle was turned anticlockwise, as by `numpy.rot90`.

    Examples
    --------
    >>> half_size = Frame(left=0, top=0, width=8, height=8, shape=(4, 4), mirrored=True)
    >>> half_size.to_file([0, 0]).tolist()
    [6.5, 0.5]
    """

    left: float
    top: float
    width: float
    height: float
    shape: tuple[int, int]
    mirrored: bool = False
    quarter_turns: int = 0

    @classmethod
    def whole(cls, pixels: np.ndarray) -> Self:
        """Make the frame of an image as it stands.

        Parameters
        ----------
        pixels : (rows, columns) array

        Returns
        -------
        frame : Frame
        """
        rows, columns = pixels.shape
        return cls(0, 0, columns, rows, (rows, columns))

    def to_file(self, points: ArrayLike) -> np.ndarray:
        """Map points of a working image to the file.

        Parameters
        ----------
        points : (..., 2) array_like
            (x, y) in working pixels.

        Returns
        -------
        points : (..., 2) array of float
            (x, y) in the file's pixels.
        """
        return transform(self.matrix, points)

    def from_file(self, points: ArrayLike) -> np.ndarray:
        """Map points of the file to a working image: the inverse of `to_file`.

        Parameters
        ----------
        points : (..., 2) array_like
            (x, y) in the file's pixels.

        Returns
        -------
        points : (..., 2) array of float
            (x, y) in working pixels.
        """
        return transform(np.linalg.inv(self.matrix), points)

    def as_in_file(self, image: np.ndarray) -> np.ndarray:
        """Undo the mirror and the turns, so that a working image can be drawn over the file.

        Parameters
        ----------
        image : (rows, columns, ...) array
            An image that covers this frame, at any resolution.

        Returns
        -------
        image : array
            A view that covers the rectangle `left`, `top`, `width`, `height` of the file.
        """
        return np.rot90(image[:, ::-1] if self.mirrored else image, -self.quarter_turns)

    @property
    def corners(self) -> np.ndarray:
        """The rectangle's (x, y) in the file's pixels, as the rows top-left and bottom-right."""
        return np.add((self.left, self.top), [(0, 0), (self.width, self.height)]) - 0.5

    @cached_property
    def matrix(self) -> np.ndarray:
        """The 3 × 3 affine map to the file. It takes the image's centre to the rectangle's."""
        size, working_size = np.array([self.width, self.height]), np.array(self.shape[::-1])
        turn = np.linalg.matrix_power(_QUARTER_TURN_BACK, self.quarter_turns % 4)
        linear = size[:, None] * turn * (-1 if self.mirrored else 1, 1) / working_size
        centre = (self.left, self.top) + (size - 1) / 2
        return affine(linear, centre - linear @ (working_size - 1) / 2)


def affine(linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The 3 × 3 matrix that applies a 2 × 2 one to (x, y, 1), and then adds a shift."""
    return np.vstack([np.column_stack([linear, shift]), (0, 0, 1)])


def transform(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    """(..., 2) points, mapped by an affine matrix."""
    return np.asarray(points, float) @ matrix[:2, :2].T + matrix[:2, 2]
