"""Measure the open ends of Zheng's section 3.3, on GCD's candidates. See docs/open-ends.md.

Every score is out of fold, by woman. No setting is tuned: each is GCD's, or scikit-learn's default.

Makes: data/results/open-ends*
"""

import gzip
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pywt
from scipy import ndimage
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import cadlib
from cadlib.batch import cross_validate
from cadlib.batch.candidates import Proposal
from cadlib.breast import resample
from cadlib.detector import Detector
from cadlib.evaluation import Report, compare, folds_by_woman, hits, label
from cadlib.evaluation.bootstrap import BOOTSTRAP_DRAWS, central_95
from cadlib.evaluation.tables import to_csv
from cadlib.evaluation.truth import Truth
from cadlib.gcd import GCD
from cadlib.gcd.ehd import EHD_COLUMNS
from cadlib.gcd.knn import ClusterKNN
from cadlib.gcd.training import select_training
from cadlib.mammogram import KINDS, Mammogram
from cadlib.paths import RESULTS
from cadlib.steps import Steps
from experiments import DDSM

FPI = {"mass": 1.21, "calcification": 1.19, "mixed": 1.21}  # where the paper states its claims
LEVELS = 4
WAVELETS = [f"wavelet{level}_{way}" for level in range(LEVELS, 0, -1) for way in "hvd"]
BASE = GCD()
#: From the training rows and the test rows, one score for each test row.
Scorer = Callable[[pd.DataFrame, pd.DataFrame], np.ndarray]


def propose(film: Mammogram) -> Proposal:
    """GCD's candidates, each with its wavelet features too."""
    steps = Steps()
    table = BASE.find_candidates(film, steps).table
    table[WAVELETS] = wavelet_energies(steps["enhanced"], steps["segments"])
    return Proposal(film.name, Truth.of(film), table)


def wavelet_energies(pixels: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """The log of each segment's mean energy in each band of an undecimated wavelet transform."""
    margin, (rows, columns) = 2 ** (LEVELS + 1), segments.shape
    padding = [(margin, margin + -side % 2**LEVELS) for side in segments.shape]
    padded = np.pad(resample(pixels, segments.shape), padding, "symmetric")
    _, *levels = pywt.swt2(padded, "bior4.4", LEVELS, trim_approx=True)
    bands = [band[margin:, margin:][:rows, :columns] for level in levels for band in level]
    numbers = np.arange(1, segments.max() + 1)
    return np.log1p(np.column_stack([ndimage.mean(b**2, segments, numbers) for b in bands]))


def knn(train: pd.DataFrame, test: pd.DataFrame, features: list[str], seed: int = 0) -> np.ndarray:
    """GCD's own classifier. It measures distances, so wavelets are brought to the EHD's spread."""
    chosen = select_training(train, BASE.min_overlap, random_state=seed)
    spread = chosen[features].std() / chosen[EHD_COLUMNS].std().mean()
    unit = spread.where(spread.index.isin(WAVELETS), 1)
    model = _cluster_knn(2, seed).fit(chosen[features] / unit, chosen["target"])
    return model.predict_proba(test[features] / unit)[:, 1]


def svm(
    train: pd.DataFrame, test: pd.DataFrame, features: list[str], balance: bool = True
) -> np.ndarray:
    """A radial-basis SVM, with its margin squeezed into 0 to 1 so that it can be fused."""
    chosen = select_training(train, BASE.min_overlap, balance)
    model = make_pipeline(StandardScaler(), SVC(class_weight="balanced"))
    return expit(model.fit(chosen[features], chosen["target"]).decision_function(test[features]))


def trees(train: pd.DataFrame, test: pd.DataFrame, features: list[str]) -> np.ndarray:
    chosen = select_training(train, BASE.min_overlap)
    model = ExtraTreesClassifier(random_state=0).fit(chosen[features], chosen["target"])
    return model.predict_proba(test[features])[:, 1]


def one_kind(train: pd.DataFrame, test: pd.DataFrame, kind: str) -> np.ndarray:
    return knn(train.assign(target=train[kind]), test, EHD_COLUMNS)


def three_classes(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """The votes for mass and for calcification. A lesion that is both teaches both classes."""
    chosen = select_training(train, BASE.min_overlap)
    classes = [chosen[~chosen["target"]], *(chosen[chosen[kind]] for kind in KINDS)]
    labels = np.repeat([0, 1, 2], [len(rows) for rows in classes])
    model = _cluster_knn(3, 0).fit(pd.concat(classes)[EHD_COLUMNS], labels)
    return model.predict_proba(test[EHD_COLUMNS])[:, 1:]


def _cluster_knn(classes: int, seed: int) -> ClusterKNN:
    return ClusterKNN(BASE.n_clusters, BASE.k * classes // 2, BASE.m, BASE.weight_power, seed)


class Cohort:
    """Films' candidates in one labelled table, with the folds that `cadlib.evaluate` would use."""

    def __init__(self, proposals: list[Proposal], kind: str) -> None:
        self.kind, self.films = kind, [p.truth for p in proposals]
        self.table = pd.concat(
            [label(p.table, p.truth, kind, "malignant") for p in proposals], ignore_index=True
        )
        women = [film.patient for film in self.films]
        with_lesions = [film.patient for film in self.films if film.lesions]
        self.folds = self.table["patient"].map(folds_by_woman(women, with_lesions))

    def out_of_fold(self, scorer: Scorer) -> np.ndarray:
        parts = [
            pd.DataFrame(scorer(self.table[self.folds != fold], test), index=test.index)
            for fold, test in self.table.groupby(self.folds)
        ]
        return pd.concat(parts).sort_index().to_numpy().squeeze()

    def report(self, *scores: np.ndarray) -> Report:
        """Judge the candidates by these scores. Given several, each marks the film for itself."""
        places = self.table[["image", "patient", "x", "y", "radius", "radius_mm"]]
        marks = dict(list(pd.concat(places.assign(score=s) for s in scores).groupby("image")))
        proposals = [Proposal(film.name, film, marks.get(film.name)) for film in self.films]
        judge = Detector()
        judge.kind = self.kind
        return cross_validate(judge, proposals, "malignant")

    def lesion_numbers(self) -> np.ndarray:
        """The number of the target that each candidate hits; -1 if it is false, -2 if ignored."""
        numbers, count = np.full(len(self.table), -1), 0
        for film in self.films:
            rows = np.flatnonzero(self.table["image"] == film.name)
            for lesion in film.lesions:
                hit = rows[hits(self.table.loc[rows, ["x", "y"]], lesion, film.mm_per_xy)]
                if lesion.is_target(self.kind, "malignant"):
                    numbers[hit], count = count, count + 1
                else:
                    numbers[hit[numbers[hit] == -1]] = -2
        return numbers


def features_and_classifiers(cohort: Cohort) -> dict[str, np.ndarray]:
    ehd, both = {"features": EHD_COLUMNS}, {"features": EHD_COLUMNS + WAVELETS}
    scorers = {
        "FCM and KNN": partial(knn, **ehd),
        "FCM and KNN, another seed": partial(knn, **ehd, seed=1),
        "FCM and KNN, wavelets added": partial(knn, **both),
        "FCM and KNN, wavelets alone": partial(knn, features=WAVELETS),
        "SVM": partial(svm, **ehd),
        "SVM, all healthy segments": partial(svm, **ehd, balance=False),
        "SVM, wavelets added": partial(svm, **both),
        "extra trees": partial(trees, **ehd),
    }
    scores = {name: cohort.out_of_fold(scorer) for name, scorer in scorers.items()}
    fused = np.mean([scores[name] for name in ("FCM and KNN", "SVM", "extra trees")], axis=0)
    return scores | {"fusion": fused}


def lesion_types(proposals: list[Proposal]) -> tuple[dict[str, Report], pd.DataFrame]:
    """Zheng's three ways to seek both kinds at once, and how well two of them name the kind."""
    either = [
        replace(p, truth=replace(p.truth, lesions=tuple(replace(x, kind="mass") for x in lesions)))
        for p in proposals
        for lesions in [p.truth.lesions]
    ]
    cohort = Cohort(either, "mass")  # every malignant lesion is now a target
    for kind in KINDS:
        cohort.table[kind] = Cohort(proposals, kind).table["target"]
    two = np.column_stack([cohort.out_of_fold(partial(one_kind, kind=kind)) for kind in KINDS])
    three = cohort.out_of_fold(three_classes)
    reports = {
        "two classifiers, one mark a segment": cohort.report(two.max(axis=1)),
        "two classifiers, each marking": cohort.report(*two.T),
        "one mixed classifier": cohort.report(
            cohort.out_of_fold(partial(knn, features=EHD_COLUMNS))
        ),
        "one three-class classifier": cohort.report(three.sum(axis=1)),
    }
    return reports, naming(cohort, {"two classifiers": two, "one three-class classifier": three})


def naming(cohort: Cohort, votes: dict[str, np.ndarray]) -> pd.DataFrame:
    """The share of each kind named rightly, by the largest segment on each lesion of one kind."""
    table = cohort.table.assign(lesion=cohort.lesion_numbers())
    table = table[table["mass"] != table["calcification"]].sort_values("radius_mm")
    table = table.drop_duplicates("lesion", keep="last")
    is_mass, (woman, women) = table["mass"].to_numpy(), pd.factorize(table["patient"])
    even = np.full(len(women), 1 / len(women))
    times = np.random.default_rng(0).multinomial(len(women), even, BOOTSTRAP_DRAWS)[:, woman]
    rows, draws = [], []
    for name, vote in votes.items():
        right = (vote[table.index].argmax(axis=1) == 0) == is_mass
        kinds = [is_mass, ~is_mass]
        draws.append(sum(times[:, k] @ right[k] / times[:, k].sum(axis=1) for k in kinds) / 2)
        shares = [right[k].mean() for k in kinds]
        intervals = [*central_95(draws[-1]), *central_95(draws[-1] - draws[0])]
        rows.append([name, *(k.sum() for k in kinds), *shares, np.mean(shares), *intervals])
    columns = ["design", "masses", "clusters", "masses_right", "clusters_right", "balanced"]
    return pd.DataFrame(rows, columns=[*columns, "low", "high", "gain_low", "gain_high"])


def against_first(name: str, reports: dict[str, Report]) -> list[dict]:
    """Healthy films were scanned as one batch, so the films with a cancer are also shown alone."""
    rows, first = [], next(iter(reports.values()))
    for films, keep in {"all": first.films, "cancer": first.lesions}.items():
        for design, report in reports.items():
            pair = report.select(keep["image"]), first.select(keep["image"])
            found, _, gain, low, high, _ = compare(*pair, [FPI[name]]).iloc[0]
            row = {"cohort": name, "films": films, "design": design, "lesions": len(first.lesions)}
            rows.append(row | {"sensitivity": found, "gain": gain, "low": low, "high": high})
    return rows


def run(data: Path) -> None:
    sets = {kind: cadlib.load_dataset(data / DDSM / f"{kind}-cohort.csv") for kind in KINDS}
    cases = {case.name: case for films in sets.values() for case in films.cases}
    found = {name: propose(case.load()) for name, case in cases.items()}

    reports, names = lesion_types(list(found.values()))
    rows = against_first("mixed", reports)
    for kind, films in sets.items():
        cohort = Cohort([found[name] for name in films.names], kind)
        scores = features_and_classifiers(cohort)
        rows += against_first(kind, {name: cohort.report(s) for name, s in scores.items()})
        if kind == "mass":  # for the lesson's exercise on fusion
            kept = {name: scores[name] for name in ("FCM and KNN", "SVM", "extra trees")}
            table = cohort.table[["patient"]].assign(lesion=cohort.lesion_numbers(), **kept)
            packed = gzip.compress(to_csv(table.round(5)), mtime=0)
            (RESULTS / "open-ends-scores.csv.gz").write_bytes(packed)
    for name, table in {"open-ends": pd.DataFrame(rows), "open-ends-naming": names}.items():
        table.round(3).to_csv(RESULTS / f"{name}.csv", index=False, lineterminator="\n")
        print(table.round(3).to_string())
