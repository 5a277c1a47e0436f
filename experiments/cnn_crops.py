"""Training examples for the network: augmented crops round masses and round hard negatives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cadlib.breast import prepare
from cadlib.cnn import contrast
from cadlib.mammogram import Lesion, Mammogram

CROP, CELL, SIDE = 96, 8, 4  # pixels in a crop and in a cell; crops along a side of the mosaic
CORE = 0.45  # outlines are loose, so only this much of a lesion's radius is surely the mass
HARD_PLACES = 6
HEALTHY, IGNORED, MASS = 0, -1, 1


@dataclass
class Example:
    """One prepared image. Places and radii are (row, column), in its own pixels."""

    name: str
    patient: str
    layers: np.ndarray  # the pixels and their background
    mask: np.ndarray
    gain: float
    lesions: list[tuple[np.ndarray, np.ndarray, Lesion]]  # each with its centre and radii

    @classmethod
    def of(cls, image: Mammogram) -> Example:
        breast = prepare(image, contrast.PIXEL_MM)
        lesions = []
        for lesion in image.lesions:
            outline = breast.frame.from_file(np.asarray(lesion.outline))[:, ::-1]
            low, high = outline.min(axis=0), outline.max(axis=0)
            lesions.append(((low + high) / 2, np.maximum((high - low) / 2, 4), lesion))
        layers = np.array([breast.pixels, contrast.background(breast.pixels)], np.float32)
        return cls(image.name, image.patient, layers, breast.mask, contrast.gain(breast), lesions)

    @property
    def input(self) -> np.ndarray:
        return self.gain * (self.layers[0] - contrast.BACKGROUND_SHARE * self.layers[1])

    def targets(self, places: np.ndarray, cell: float = CELL) -> np.ndarray:
        """(2, ...) labels at (2, ...) places, for the heat maps "mass" and "malignant mass"."""
        labels = np.full(places.shape, HEALTHY)
        cores = []
        for centre, radii, lesion in self.lesions:
            offset = np.moveaxis(places, 0, -1) - centre
            labels[:, np.linalg.norm(offset / (radii + cell), axis=-1) < 1] = IGNORED
            core = np.linalg.norm(offset / np.maximum(CORE * radii, 0.75 * cell), axis=-1) < 1
            if lesion.is_target("mass"):
                cores.append((core, lesion.pathology))
        for core, pathology in cores:
            labels[0, core] = MASS
            labels[1, core] = {"malignant": MASS, "benign": HEALTHY}.get(pathology, IGNORED)
        return labels

    def hard_places(self, heat: np.ndarray) -> np.ndarray:
        """(n, 3) row, column and height of the highest healthy peaks of a map of cells."""
        cells = np.argwhere(heat == ndimage.maximum_filter(heat, 3))
        places = np.minimum(cells * CELL + CELL // 2, np.array(self.mask.shape) - 1)
        healthy = self.mask[tuple(places.T)] & (self.targets(places.T)[0] == HEALTHY)
        peaks = np.column_stack([places, heat[tuple(cells.T)]])[healthy]
        return peaks[np.argsort(-peaks[:, 2])[:HARD_PLACES]]

    def bright_blobs(self) -> np.ndarray:
        """A map of cells that stands in for the heat map until a network has learnt something."""
        fine, coarse = (ndimage.gaussian_filter(self.input[::2, ::2], sigma) for sigma in (3, 7))
        return (fine - coarse)[2::4, 2::4]


class Crops:
    """Draws mosaics of crops, half round masses and half round places that look like masses.

    The crops are laid side by side because a lone small crop is mostly border, which the network
    would learn to rely on and would not find in a whole mammogram.
    """

    def __init__(
        self, examples: Sequence[Example], hard: dict[str, np.ndarray], weights: Sequence[float]
    ) -> None:
        masses, others = [], []
        for example, weight in zip(examples, weights, strict=True):
            for centre, radii, lesion in example.lesions:
                if lesion.is_target("mass"):
                    masses.append(((example, centre, radii.max()), weight))
            for *place, height in hard[example.name]:
                others.append(((example, np.array(place), 0), weight / (1 + np.exp(-height - 1))))
        self.pools = [
            ([item for item, _ in pool], np.array([weight for _, weight in pool], float))
            for pool in (masses, others)
        ]

    def mosaic(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The image, (SIDE * CROP) square, and the labels, (crops, 2, cells, cells)."""
        chosen = [
            items[index]
            for items, weights in self.pools
            for index in rng.choice(len(items), SIDE**2 // 2, p=weights / weights.sum())
        ]
        crops = [crop(*chosen[index], rng) for index in rng.permutation(len(chosen))]
        images = np.array([image for image, _ in crops]).reshape(SIDE, SIDE, CROP, CROP)
        return np.hstack(np.hstack(images)), np.array([labels for _, labels in crops])


def crop(
    example: Example, centre: np.ndarray, radius: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A turned, flipped and rescaled crop near `centre`, and the labels of its cells."""
    step = np.exp(rng.uniform(np.log(np.clip(radius / 36, 0.9, 1.8)), np.log(2.0)))
    angle = rng.uniform(-0.7, 0.7)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = step * turn * [rng.choice([-1, 1]), 1] * np.exp(rng.normal(0, 0.06, 2))
    corner = centre - matrix @ (CROP / 2 + rng.uniform(-20, 20, 2))
    pixels, background = (
        ndimage.affine_transform(layer, matrix, corner, (CROP, CROP), order=1)
        for layer in example.layers
    )
    cells = np.indices((CROP // CELL,) * 2) * CELL + (CELL - 1) / 2
    places = np.tensordot(matrix, cells, 1) + corner[:, None, None]
    image = example.gain * another_machine(pixels, background, rng)
    return image.astype(np.float32), example.targets(places, CELL * step)


def another_machine(
    pixels: np.ndarray, background: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The local contrast under another grey curve, sharpness and noise.

    The ranges reach to the look of digital images, which are sharpened and have their skin line
    brightened (peripheral equalisation).
    """
    gamma = np.exp(rng.uniform(-0.55, 0.55))
    pixels, background = (0.8 * (x.clip(0) / 0.8) ** gamma for x in (pixels, background))
    image = pixels - (contrast.BACKGROUND_SHARE + rng.uniform(-0.15, 0.2)) * background
    for sigma, least, most in ((0.8, -0.8, 0.8), (3, -0.2, 0.6)):
        image += rng.uniform(least, most) * (image - ndimage.gaussian_filter(image, sigma))
    image += rng.normal(0, rng.uniform(0, 0.11) ** 2, image.shape) * (pixels > 0)
    return image * np.exp(rng.uniform(-0.35, 0.35))
