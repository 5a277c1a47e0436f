"""Teach the shipped calcification model on the eight full-size samples.

Makes: data/models/calc.npz
"""

import io
import zipfile
from pathlib import Path

import pydicom

from cadlib.calc import CalcDetector
from cadlib.io.known import SAMPLE_PIXEL_MM
from cadlib.mammogram import Mammogram
from cadlib.paths import MODELS
from experiments import SAMPLES_WHEEL
from experiments.make_samples import BLOCK, MASSES


def full_size_samples(wheel: Path) -> list[Mammogram]:
    """At 0.05 mm they can be magnified for teaching without being blurred."""
    films = []
    with zipfile.ZipFile(wheel) as package:
        members = {Path(name).stem: name for name in package.namelist()}
        for source, name in sorted({mass[:2] for mass in MASSES}):
            pixels = pydicom.dcmread(io.BytesIO(package.read(members[source]))).pixel_array
            size = (SAMPLE_PIXEL_MM / BLOCK,) * 2
            films.append(Mammogram(pixels, size, name, patient=name.rsplit("_", 2)[0]))
    return films


def run(data: Path) -> None:
    CalcDetector().teach(full_size_samples(data / SAMPLES_WHEEL)).save(MODELS / "calc.npz")
