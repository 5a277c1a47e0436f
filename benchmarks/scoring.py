"""Scoring 1,000,000 simulated marks on 20,000 images, beside pycocotools on the same files.

Each side is a new process that reads the COCO truth and results, matches boxes at IoU 0.5 and
builds its curve. pycocotools runs twice: as it comes, with ten IoU thresholds and four size ranges,
and cut down to the same work as cadlib.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

IMAGES, MARKS_EACH, SIDE = 20_000, 50, 2000


def write_study(folder: Path, images: int = IMAGES) -> None:
    """Four views a woman. Half of the images have a lesion, and most lesions have a good mark."""
    rng = np.random.default_rng(0)
    shape = (images, MARKS_EACH)
    boxes = np.dstack([rng.uniform(50, SIDE - 300, (*shape, 2)), rng.uniform(50, 200, (*shape, 2))])
    scores = rng.beta(1, 8, shape)
    scores[::2, 0] = rng.beta(4, 2, images // 2)
    lesions = boxes[::2, 0] + rng.normal(0, 10, (images // 2, 4))
    image = {"width": SIDE, "height": SIDE, "pixel_size_mm": 0.1}
    lesion = {"category_id": 1, "area": 1, "iscrowd": 0}
    truth = {
        "info": {},
        "categories": [{"id": 1, "name": "mass"}],
        "images": [
            image | {"id": i, "file_name": f"{i}.png", "patient": f"w{i // 4}"}
            for i in range(images)
        ],
        "annotations": [
            lesion | {"id": i + 1, "image_id": 2 * i, "bbox": box}
            for i, box in enumerate(lesions.round(2).tolist())
        ],
    }
    rows = zip(boxes.reshape(-1, 4).round(2).tolist(), scores.ravel().tolist(), strict=True)
    results = [
        {"image_id": i // MARKS_EACH, "category_id": 1, "bbox": box, "score": score}
        for i, (box, score) in enumerate(rows)
    ]
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "results.json").write_text(json.dumps(results))


def by_cadlib(folder: Path) -> dict[str, tuple[float, float]]:
    import cadlib

    report = cadlib.evaluate(
        folder / "truth.json", marks=folder / "results.json", hit_rule="iou:0.5"
    )
    report.values(["ap"])
    times = {"cadlib": (time.process_time(), report.sensitivity(np.inf))}
    report.summary()
    return times | {"cadlib, with all intervals": (time.process_time(), report.sensitivity(np.inf))}


def by_pycocotools(folder: Path, cut_down: bool = False) -> dict[str, tuple[float, float]]:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth = COCO(folder / "truth.json")
    scorer = COCOeval(truth, truth.loadRes(str(folder / "results.json")), "bbox")
    if cut_down:
        scorer.params.iouThrs, scorer.params.maxDets = np.array([0.5]), [MARKS_EACH]
        scorer.params.areaRng, scorer.params.areaRngLbl = [[0, np.inf]], ["all"]
    scorer.evaluate()
    scorer.accumulate()
    name = "pycocotools, one threshold" if cut_down else "pycocotools, as it comes"
    return {name: (time.process_time(), scorer.eval["recall"][0, 0, 0, -1])}


SIDES = [by_pycocotools, partial(by_pycocotools, cut_down=True), by_cadlib]


def run(inputs) -> None:
    from benchmarks.measure import print_table, run_python

    (folder := inputs.scratch / "scoring").mkdir()
    write_study(folder)
    rows = []
    for side in range(len(SIDES)):
        megabytes = run_python("-m", __name__, side, folder).megabytes
        for name, (seconds, found) in json.loads((folder / "times").read_bytes()).items():
            rows.append({"scorer": name, "CPU s": seconds, "peak MB": megabytes})
            rows[-1] |= {"speed-up": rows[0]["CPU s"] / seconds, "lesions found": f"{found:.2%}"}
    print_table(f"Scoring {IMAGES * MARKS_EACH:,} marks on {IMAGES:,} images", rows)


if __name__ == "__main__":
    side, folder = SIDES[int(sys.argv[1])], Path(sys.argv[2])
    (folder / "times").write_text(json.dumps(side(folder)))
