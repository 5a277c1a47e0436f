"""The steps of the combined detector, chained."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from cadlib.breast import resample
from cadlib.calc.detector import COARSEST_PIXEL_MM
from cadlib.cnn.head import fit_head
from cadlib.combined import fusion, parts
from cadlib.detection import Candidates, Detection, Gate, Mark
from cadlib.detector import Detector
from cadlib.mammogram import KINDS, InputError, Mammogram
from cadlib.parameters import check_choice, check_range
from cadlib.steps import Steps

SHARES = [f"from {part}" for part in fusion.PARTS]
_NUMBERS = ["x_mm", "y_mm", *fusion.INPUTS["mass"], *fusion.INPUTS["calcification"]]


@dataclass(eq=False, repr=False)
class CombinedDetector(Detector):
    """Mark masses and microcalcification clusters on one scale. See docs/combined.md.

    It is an ensemble of three trained detectors: the network, `mass` and `calc`. A higher score is
    more suspicious of cancer, but it is not a probability. It works as it stands; `fit` learns new
    weights for the three, and leaves them as they are.

    Parameters
    ----------
    kind : {"any", "mass", "calcification"}
        The kind of lesion to search for.
    calcification_bias : float
        Log-odds that are added to every cluster, to move clusters up or down among the masses.
    rivalry : float
        How strongly a mass is marked down for good masses elsewhere on its image.
    models : str, optional
        A folder with another mass.npz, cnn.npz and cnn.onnx to use.
    threshold : float
        A mark scores above this.
    max_marks : int or None
        The most marks on one image.
    """

    kind: str = "any"
    calcification_bias: float = 0.0
    rivalry: float = 1.0
    models: str | None = None
    threshold: float = 0.25
    max_marks: int | None = None

    method: ClassVar[str] = "combined"
    scoring_params: ClassVar = ("calcification_bias", "rivalry")
    controls: ClassVar[dict[str, Any]] = {
        "kind": ["any", *KINDS],
        "calcification_bias": (-3.0, 3.0, 0.25),
        "rivalry": (0.0, 2.0, 0.25),
    }
    model_ = fusion.WEIGHTS  # until `fit` gives this detector its own

    def propose(self, image: Mammogram, steps: Steps) -> Candidates:
        check_choice("kind", self.kind, ("any", *KINDS))
        trained, found = parts.load_parts(self.models), []
        if self.kind != "calcification":
            found.append(parts.mass_candidates(trained, image, steps))
        if self.kind == "any" and max(image.pixel_size_mm) > COARSEST_PIXEL_MM:
            cause = f"pixels larger than {COARSEST_PIXEL_MM} mm are too coarse to show them"
            warnings.warn(f"not searched for calcifications: {cause}", stacklevel=2)
        elif self.kind != "mass":
            frame = found[0].frame if found else None
            found.append(parts.calcification_candidates(trained, image, steps, frame))
        table = pd.concat([x.table for x in found if len(x.table)] or [found[0].table])
        numbers = table.reindex(columns=_NUMBERS).fillna(0.0)
        table = pd.concat([table.drop(columns=_NUMBERS, errors="ignore"), numbers], axis=1)
        pixel_mm = steps["calc/breast" if self.kind == "calcification" else "mass/breast"].pixel_mm
        table = table.assign(row_mm=pixel_mm * table["y"], column_mm=pixel_mm * table["x"])
        return Candidates(table, found[0].frame, found[-1].spots)

    def learn(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """Fit each kind's weights by logistic regression. A kind with no target keeps its own."""
        learnt = {}
        for kind, inputs in fusion.INPUTS.items():
            rows = table[table["kind"] == kind]
            rows = rows.assign(target=rows["target"] & rows["lesion_kind"].str.contains(kind))
            if rows["target"].any():
                learnt[kind] = fit_head(rows, inputs, regularisation=1)
        if not learnt:
            raise InputError("training needs candidates on masses or on calcifications")
        return fusion.WEIGHTS | learnt

    def score(self, table: pd.DataFrame) -> np.ndarray:
        return expit(self._judge(table)[0])

    def rank(self, table: pd.DataFrame, others: Sequence[pd.DataFrame] = ()) -> pd.DataFrame:
        """As for any detector, with the columns "from mass", "from cnn" and "from calc" added."""
        shares = dict(zip(SHARES, self._judge(table)[1].T, strict=True))
        return super().rank(table.assign(**shares), others)

    def compare_views(self, table: pd.DataFrame, others: Sequence[pd.DataFrame]) -> np.ndarray:
        """Masses are compared with those of her other images, as in `mass`."""
        scores, is_mass = table["score"].to_numpy(copy=True), table["kind"] == "mass"
        masses = [other[other["kind"] == "mass"] for other in others]
        scores[is_mass] = parts.load_parts(self.models).mass.compare_views(table[is_mass], masses)
        return scores

    def reasons(self, mark: Mark) -> dict[str, float]:
        """The mark's log-odds, split among the three parts and the other candidates."""
        shares = {part: mark.features[f"from {part}"] for part in fusion.PARTS}
        return shares | {"other candidates": float(logit(mark.score)) - sum(shares.values())}

    def gates(self, found: Detection, region: np.ndarray) -> list[Gate]:
        """Those of `calc` for a labelled calcification, and otherwise those of `mass`."""
        centres = [
            x.centre
            for x in found.image.lesions
            if x.kind == "calcification" and x.outline is not None
        ]
        places = np.rint(found.frame.from_file(np.reshape(centres, (-1, 2))))[:, None, ::-1]
        on_calcium = (places == np.argwhere(region)).all(axis=2).any()
        use_calc = "calc/breast" in found.steps and (on_calcium or self.kind == "calcification")
        name = "calc" if use_calc else "mass"
        steps = parts.PartSteps(found.steps, name)
        region = resample(region, steps["breast"].mask.shape) > 0.1
        part = getattr(parts.load_parts(self.models), name)
        gates = part.gates(replace(found, steps=steps), region)
        return [replace(gate, step=f"{name}/{gate.step}") for gate in gates]

    @property
    def is_trained(self) -> bool:
        return True

    @property
    def frozen_images(self) -> Sequence[Sequence[str]]:
        mass, cnn, _ = parts.load_parts(self.models)
        return list(dict.fromkeys(mass.training_record() + cnn.training_record()))

    def candidate_settings(self) -> dict[str, Any]:
        return super().candidate_settings() | {"changed": parts.models_changed_at(self.models)}

    def _judge(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's log-odds, and the (n, 3) shares that the parts have in them."""
        check_range("rivalry", self.rivalry, 0)
        check_range("calcification_bias", self.calcification_bias, -20, 20)
        is_mass = (table["kind"] == "mass").to_numpy()
        shares = fusion.part_shares(table, self.model_)
        shares[~is_mass, 2] += self.calcification_bias
        place = table[["row_mm", "column_mm"]].to_numpy(float), table["radius_mm"].to_numpy(float)
        log_odds, gained = fusion.one_mark_each(shares.sum(axis=1), is_mass, *place, self.rivalry)
        return log_odds, shares + gained[:, None] * np.where(
            is_mass[:, None], [0, 0, 1], [0.5, 0.5, 0]
        )
