"""A film and a detector so simple that the fate of every lesion is known beforehand."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy import ndimage

from cadlib import Candidates, Detector, Lesion, Mammogram
from cadlib.detection import Gate
from cadlib.frame import Frame

# The file is 200 rows of 1 mm by 400 columns of 0.5 mm. The detector reads columns 40 on,
# mirrored, in square millimetres, and calls the top 170 rows the breast.
FRAME = Frame(left=40, top=0, width=360, height=200, shape=(200, 180), mirrored=True)
#: Where each lesion is lost: its (x, y), and the brightness of the 12 mm square there.
FATES = {
    "": (100, 30, 0.9),
    "rank": (200, 30, 0.7),
    "score": (300, 30, 0.41),
    "bright": (100, 90, 0.2),
    "candidate": (200, 90, 0.45),
    "mask": (200, 185, 0.9),
    "working area": (16, 90, 0.9),
}
CALLS = Counter()


def blob_film(name="blobs", **labels):
    pixels = np.zeros((200, 400), np.float32)
    for x, y, brightness in FATES.values():
        pixels[y - 6 : y + 6, x - 12 : x + 12] = brightness
    pixels[84:96, 200:308] = 0.45  # a tail that drags one candidate's centre 24 mm away
    pixels[134:146, 288:312] = 0.8  # a false positive
    lesions = tuple(Lesion.box("mass", x - 12, y - 6, x + 11, y + 5) for x, y, _ in FATES.values())
    return Mammogram(pixels, (1.0, 0.5), name, lesions=lesions, **labels)


def working(pixels):
    CALLS["working"] += 1
    return pixels[:, 40::2][:, ::-1]


def breast_mask(image):
    return np.indices(image.shape)[0] < 170


def bright(image, mask, level):
    CALLS["bright"] += 1
    return (image > level) & mask


def powers(image):
    CALLS["powers"] += 1
    return np.stack([image[::2, ::2] ** n for n in (1, 2, 3)])


class Blobs(Detector):
    method = "blobs"
    controls = {"level": (0.1, 1.0, 0.05), "gain": [0.5, 1.0]}

    def __init__(self, level=0.3, gain=1.0, threshold=0.45, max_marks=2):
        self.level, self.gain, self.threshold, self.max_marks = level, gain, threshold, max_marks

    def propose(self, image, steps):
        small = steps.run("working", working, image.pixels)
        mask = steps.run("mask", breast_mask, small)
        steps.defer("powers", powers, small)
        labels, count = ndimage.label(steps.run("bright", bright, small, mask, self.level))
        ids = np.arange(1, count + 1)
        y, x = np.reshape(ndimage.center_of_mass(labels > 0, labels, ids), (-1, 2)).T
        peak = np.array([small[labels == n].max() for n in ids], float).round(3)
        steps.run("not an image", np.zeros, (6, 40))
        table = {"x": x, "y": y, "radius_mm": 8.0, "score": peak * self.gain, "peak <b>": peak}
        return Candidates(pd.DataFrame(table), FRAME)

    def gates(self, found, region):
        peak = float(found.steps["working"][region].max())
        return [Gate("bright", peak > self.level, peak, self.level, f"Its peak is {peak:.2f}.")]

    def reasons(self, mark):
        return {"brightness": mark.score - 0.5, "luck": -0.1}
