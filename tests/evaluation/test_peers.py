"""The same marks, scored here and by other people's code."""

import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from studies import scored, truth

import cadlib
from benchmarks.coverage import coverage
from benchmarks.scoring import MARKS_EACH, write_study
from cadlib import Lesion
from cadlib.evaluation.matching import BOX


@pytest.mark.parametrize("iou", [0.5, 0.75])
def test_pycocotools_matches_the_same_boxes(tmp_path, iou):
    write_study(tmp_path, images=80)
    report = cadlib.evaluate(
        tmp_path / "truth.json", marks=tmp_path / "results.json", hit_rule=f"iou:{iou}"
    )
    coco = COCO(tmp_path / "truth.json")
    peer = COCOeval(coco, coco.loadRes(str(tmp_path / "results.json")), "bbox")
    peer.params.iouThrs, peer.params.maxDets = np.array([iou]), [MARKS_EACH]
    peer.params.areaRng = [[0, np.inf]]
    peer.evaluate()
    peer.accumulate()
    matched = np.concatenate([np.extract(x["dtMatches"], x["dtScores"]) for x in peer.evalImgs])
    assert 0 < len(matched) == report.lesions["score"].count()
    assert sorted(matched) == sorted(report.lesions["score"].dropna())
    # COCO's AP reads the upper envelope of the precision at 101 sensitivities.
    curve = report.curve[1:]
    found, false = curve["sensitivity"] * 40, curve["fpi"] * 80
    precision = (found / (found + false)).to_numpy()
    envelope = [precision[curve["sensitivity"] >= x].max(initial=0) for x in peer.params.recThrs]
    assert envelope == pytest.approx(peer.eval["precision"].ravel())


def test_picai_eval_gives_the_same_figures():
    picai_eval = pytest.importorskip("picai_eval")
    rng, images, rows = np.random.default_rng(0), [], []
    labels, heat = np.zeros((2, 40, 1, 100, 100), np.float32)
    for i in range(40):
        lesions = []
        for x, y in [(10, 10), (60, 10), (10, 60), (60, 60)]:  # far apart, so that none touch
            if rng.random() < 0.2:
                labels[i, 0, y : y + 20, x : x + 20] = 1
                lesions.append(Lesion.box("mass", x, y, x + 20, y + 20))
            if rng.random() < 0.3 + 0.6 * labels[i, 0, y, x]:
                score = np.float32(rng.uniform(0.1, 0.7) + 0.3 * labels[i, 0, y, x])
                x0, y0 = rng.integers(-9, 10, 2) + (x, y)
                heat[i, 0, y0 : y0 + 20, x0 : x0 + 20] = score
                rows.append((f"{i}", score, x0 + 10, y0 + 10, x0, y0, x0 + 20, y0 + 20))
        images.append(truth(f"{i}", f"{i}", *lesions))
    marks = pd.DataFrame(rows, columns=["image", "score", "x", "y", *BOX])
    report = scored(images, marks, hit_rule="iou:0.3")
    peer = picai_eval.evaluate(heat, labels, min_overlap=0.3, num_parallel_calls=1, verbose=0)
    fpis = [0.11, 0.26, 0.51, 0.76]
    expected = [*map(peer.lesion_TPR_at_FPR, fpis), peer.AP, peer.auroc]
    assert 0 < expected[0] < expected[3] < 1
    assert report.values([*fpis, "ap", "auc_image"]) == pytest.approx(expected)


def test_intervals_cover_the_truth_in_simulated_studies(monkeypatch):
    # A quick check. `python -m benchmarks.coverage` gives the figures in docs/evaluation.md.
    monkeypatch.setattr("cadlib.evaluation.bootstrap.BOOTSTRAP_DRAWS", 200)
    monkeypatch.setattr("cadlib.evaluation.bootstrap._BLOCKS", 1)
    covered = coverage(studies=60, women=80, skill=1.5)[["interval", "paired"]].mean()
    assert covered.between(0.89, 0.99).all()


def test_the_published_faster_r_cnn(shared_data):
    folder = shared_data / "inbreast-half"
    report = cadlib.evaluate(folder / "cancers.csv", marks=folder / "faster-rcnn.csv", kind="any")
    assert report.values([0.15, 0.3, 0.6]).tolist() == [0.74, 0.88, 0.94]
