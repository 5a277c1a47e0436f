"""The images that the benchmarks run on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

import cadlib
from cadlib.breast import resample
from cadlib.datasets.dataset import Dataset
from cadlib.mammogram import Mammogram

METHODS = ("gcd", "bayes", "mass", "calc", "cnn", "combined")
FULL_SIZE_MM = 0.05


@dataclass(frozen=True)
class Inputs:
    """Each input is made when a benchmark first asks for it."""

    scratch: Path
    dataset: str | None
    full_size_file: str | None
    count: int
    methods: Sequence[str]

    @cached_property
    def cases(self) -> Dataset:
        return cadlib.load_dataset(self.dataset) if self.dataset else cadlib.samples()

    @cached_property
    def many(self) -> Path:
        """A folder of `count` images of 1024² pixels at 0.2 mm."""
        return self._folder("many", range(self.count))

    @cached_property
    def few(self) -> Path:
        """A folder with every tenth of them."""
        return self._folder("few", self._every_tenth())

    @cached_property
    def films(self) -> list[Mammogram]:
        """The images of `few`."""
        return [cadlib.load(self._pixels(n), pixel_size_mm=0.2) for n in self._every_tenth()]

    @cached_property
    def full_size(self) -> Mammogram:
        if self.full_size_file:
            return cadlib.load(self.full_size_file, FULL_SIZE_MM)
        return _enlarged(cadlib.samples()[6])

    def _every_tenth(self) -> list[int]:
        # Not a fixed stride, which would pick left or right breasts only.
        return [n for n in range(self.count) if n % 10 == n // 10 % 10]

    def _pixels(self, number: int) -> np.ndarray:
        return _as_mias_film(self.cases[number % len(self.cases)], number // len(self.cases))

    def _folder(self, name: str, numbers: Iterable[int]) -> Path:
        (folder := self.scratch / name).mkdir()
        for number in numbers:
            Image.fromarray(self._pixels(number)).save(folder / f"{number:04}.pgm")
        return folder


def _as_mias_film(film: Mammogram, copy: int) -> np.ndarray:
    """1024 x 1024, 8 bits, 0.2 mm. Each copy differs in one pixel, so the cache cannot help."""
    shape = np.rint(np.multiply(film.pixels.shape, film.pixel_size_mm) / 0.2).astype(int)
    pixels = resample(film.pixels, tuple(shape))[max(0, shape[0] - 1024) // 2 :][:1024, :1024]
    if film.pixels.dtype != np.uint8:
        pixels = pixels * (255 / pixels.max())
    pixels = np.pad(pixels, [(0, 1024 - side) for side in pixels.shape]).clip(0, 255)
    pixels = pixels.round().astype(np.uint8)
    pixels[512, copy] ^= 1
    return pixels


def _enlarged(film: Mammogram) -> Mammogram:
    """A simulated full-size film: real tissue at four times the pixels, with added grain."""
    pixels = resample(film.pixels, tuple(4 * np.array(film.pixels.shape))) * 15
    pixels += 100 * np.random.default_rng(0).standard_normal(pixels.shape, np.float32)
    return cadlib.load(pixels.clip(0, 65535).astype(np.uint16), FULL_SIZE_MM)
