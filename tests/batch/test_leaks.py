"""No score comes from a model that saw the woman, under any key or in any copy of her image."""

import io
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from toy import Dots, Memoriser, mass_at, toy_women

import cadlib
from cadlib import Candidates, Detector, InputError, Mammogram
from cadlib.batch.leaks import seen_women
from cadlib.batch.likeness import likeness, same_pictures
from cadlib.batch.training import sightings_of
from cadlib.cli import main
from cadlib.datasets import Dataset
from cadlib.women import woman_key

ROOT = Path(__file__).parents[2]
RELEASED, SHARED = ROOT / "tests" / "released", ROOT.parent / "shared" / "data"


def breast(seed, patient, view="CC", name=None):
    """Random tissue, with a mass at a random place that nothing in the pixels shows."""
    rng = np.random.default_rng(seed)
    pixels = ndimage.gaussian_filter(rng.normal(size=(120, 100)), 2) + 1
    lesion = mass_at(*PLACES[rng.integers(len(PLACES))])
    return Mammogram(pixels, (1, 1), name or f"{seed}", patient, "left", view, lesions=(lesion,))


PLACES = [(x, y) for x in (15, 50, 85) for y in (15, 45, 75, 105)]


class Rote(Detector):
    """Learns each mass's grey level by heart, so it finds a mass only in an image it has seen."""

    def propose(self, image, steps):
        x, y = np.transpose(PLACES)
        table = {"x": x, "y": y, "radius_mm": 3.0, "grey": image.pixels[y, x].round(9)}
        return Candidates(pd.DataFrame(table))

    def learn(self, table):
        return {"greys": table["grey"][table["target"]].to_numpy()}

    def score(self, table):
        return np.isin(table["grey"], self.model_["greys"]).astype(float)


class RoteWithItsOwnFit(Detector):
    def fit(self, cases):
        self.known_ = {image.pixels.tobytes(): image.lesions[0].centre for image in cases}
        return self

    def propose(self, image, steps):
        x, y = self.known_.get(image.pixels.tobytes(), (0, 0))
        return Candidates(pd.DataFrame({"x": [x], "y": [y], "radius_mm": 3.0, "score": 1.0}))


def hospital(first_seed, key="{}".format, view="CC", women=6):
    return [breast(first_seed + n, key(n + 1), view) for n in range(women)]


@pytest.mark.parametrize(
    "spellings",
    [
        ("0003", "3", "3.0", " 3 "),
        ("p3", "P3", "P-03"),
        ("Zoë", unicodedata.normalize("NFD", "ZOË")),
        ("P_00001", "B_3085", "b-3085"),
    ],
)
def test_spellings_of_one_key(spellings):
    assert len(set(map(woman_key, spellings))) == 1


def test_different_keys_stay_different():
    keys = ["1-23", "12-3", "123", "30", "3", "3.5", "P1", "P_00001", "C3", "C_0003", "-", ""]
    assert len(set(map(woman_key, keys))) == len(keys)


@settings(derandomize=True, max_examples=50)
@given(st.integers(0, 10**9), st.integers(0, 10**9), st.integers(0, 12))
def test_numbers_are_one_key_only_when_equal(a, b, width):
    assert (woman_key(f"{a:0{width}}") == woman_key(f"{b}.0")) == (a == b)


def test_a_picture_is_recognised_in_any_copy_and_no_other_is():
    def copy(image):
        grey = (255 * (image.pixels / image.pixels.max()) ** 0.7).astype(np.uint8)[:, ::-1]
        Image.fromarray(grey).resize((299, 299), Image.NEAREST).save(file := io.BytesIO(), "JPEG")
        return replace(image, pixels=np.array(Image.open(file)))

    images = list(cadlib.samples())
    pairs = same_pictures([likeness(copy(x)) for x in images], [likeness(x) for x in images])
    assert pairs == [(n, n) for n in range(8)]


def test_the_default_follows_what_the_model_has_seen():
    cases = toy_women()
    assert cadlib.evaluate(cases, Memoriser()).about["folds"] == 10
    few, most = Memoriser().fit(cases[:4]), Memoriser().fit(cases[:14])
    unseen, partly, mostly = (
        cadlib.evaluate(*pair) for pair in [(cases[4:], few), (cases, few), (cases, most)]
    )
    assert (unseen.about["folds"], unseen.about["left_out_as_seen"]) == (None, [])
    assert (partly.about["folds"], partly.about["left_out_as_seen"]) == (None, ["w0", "w1"])
    assert partly.films["image"].tolist() == unseen.films["image"].tolist()
    assert (mostly.about["folds"], len(mostly.films)) == (10, 24)
    assert unseen.about["training"].startswith("Scored as it stands")
    assert mostly.about["training"].startswith("Cross-validated")
    assert cadlib.evaluate(cases[4:], few, refit=True).about["folds"] == 10
    assert cadlib.evaluate(cases[4:], few, also_train_on=cases).about["folds"] == 10


def test_one_picture_under_two_keys_stays_in_one_fold():
    images = hospital(0)
    copies = [replace(x, name=f"copy of {x.name}", patient=f"other {x.name}") for x in images]
    report = cadlib.evaluate(images + copies, Rote())
    assert report.sensitivity(0) == 0
    assert report.about["folds"] == 6
    assert cadlib.evaluate(images, Rote(), also_train_on=copies).sensitivity(0) == 0


def test_extra_training_drops_her_other_view_under_another_spelling():
    class Watchful(Memoriser):
        def score(self, table):
            assert not {*map(int, table["patient"])} & {*map(int, self.model_["women"])}
            return table["score"]

    images = [replace(x, patient=x.patient[1:]) for x in toy_women(4)]
    extra = [replace(x, patient=f"000{x.patient}", pixels=x.pixels * 0.9) for x in images]
    assert cadlib.evaluate(images, Watchful(), also_train_on=extra).about["folds"] == 4


def test_a_saved_model_knows_its_pictures_and_its_keys(tmp_path):
    Rote().fit(hospital(0)).save(tmp_path / "model.npz")
    model = Rote.load(tmp_path / "model.npz")
    renamed = hospital(0, key="new {}".format)
    other_view = hospital(100, key="{:04}".format, view="MLO")
    for same_women in renamed, other_view:
        assert model.has_seen(same_women[0])
        with pytest.raises(InputError, match="trained on 6 of these 6 women"):
            cadlib.evaluate(same_women, model, refit=False)
    assert cadlib.evaluate(other_view, model, shared_keys="different").about["folds"] is None


def test_two_hospitals_may_both_number_from_one():
    model, second = Rote().fit(hospital(0)), hospital(100)
    report = cadlib.evaluate(second, model, refit=False)
    assert len(report.films) == 6
    assert "taken to name other women" in report.about["training"]
    assert cadlib.evaluate(second, model, shared_keys="same").about["folds"] == 6
    # One shared picture under a shared key shows that there is only one numbering.
    assert cadlib.evaluate([hospital(0)[0], *second[1:]], model).about["folds"] == 6


def test_a_released_model_knows_its_women_under_cbis_keys():
    model = cadlib.load_model(RELEASED / "mass.npz")
    assert "B_3085" in model.women_
    assert model.has_seen(breast(0, "P_00001"))
    assert not model.has_seen(breast(0, "P1"))


def test_images_of_unknown_women_are_not_split_into_folds_unasked():
    cases = Dataset(replace(case, patient="") for case in Dataset.of(hospital(0)).cases)
    with pytest.raises(InputError, match="--one-image-per-woman"):
        cadlib.evaluate(cases, Rote())
    assert cadlib.evaluate(cases, Rote(), one_image_per_woman=True).about["folds"] == 6
    assert len(cadlib.evaluate(cases, Rote().fit(hospital(100))).films) == 6


def test_a_detector_with_its_own_fit_is_cross_validated():
    images = hospital(0)
    trained = RoteWithItsOwnFit().fit(images)
    assert cadlib.detect(images[0], trained).marks[0].x == pytest.approx(
        images[0].lesions[0].centre[0]
    )
    for detector in RoteWithItsOwnFit(), trained:
        report = cadlib.evaluate(images, detector, also_train_on=images)
        assert (report.about["folds"], report.sensitivity(9)) == (6, 0)
    assert cadlib.evaluate(images, trained).about["folds"] == 6
    assert cadlib.evaluate(hospital(100, "x{}".format), trained).about["folds"] is None


def test_a_frozen_part_is_never_scored_on_its_women():
    class Frozen(Memoriser):
        frozen_images = [(f"w{n}",) for n in range(3)]

    with pytest.raises(InputError, match="score it on other women"):
        cadlib.evaluate(toy_women(4), Frozen(), refit=True)
    assert cadlib.evaluate(toy_women(), Frozen()).about["left_out_as_seen"] == ["w0", "w1", "w2"]


def test_teaching_without_labels_is_not_seeing():
    calc = cadlib.load_model(RELEASED / "calc.npz")
    assert not calc.has_seen(cadlib.samples()[0])


def test_a_model_file_is_never_refitted_unasked(tmp_path, capsys):
    samples = cadlib.paths.SAMPLES
    model = RELEASED / "gcd-refitted.npz"
    assert main(["evaluate", str(samples), "--model", str(model), "--out", str(tmp_path)]) == 2
    assert "--refit" in capsys.readouterr().err


def test_a_candidate_with_no_position_is_an_error():
    class Lost(Dots):
        def propose(self, image, steps):
            return Candidates(super().propose(image, steps).table.assign(x=np.nan))

    with pytest.raises(ValueError, match="NaN"):
        cadlib.evaluate(toy_women(2), Lost())


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the copies of DDSM and CBIS-DDSM")
def test_real_copies_from_two_sources_are_recognised_by_pixels_alone():
    # The model knows DDSM's films at 299 x 299 as PNG; CBIS's are 800 x 800 and JPEG.
    model, cbis = cadlib.get_detector("gcd"), cadlib.load_dataset(SHARED / "cbis-mass-train")
    images = sightings_of(cbis.select(lambda case: case.view == "CC")[:120])
    views = {tuple(image[:3]) for image in model.images_}
    expected = {f"new {image.patient}" for image in images if image[:3] in views}
    renamed = [image._replace(patient=f"new {image.patient}") for image in images]
    assert len(expected) > 20
    assert set(seen_women(model.training_record(), renamed)[0]) == expected
