"""Making the reduced cohorts from constructed downloads, and from three real Mini-DDSM cases."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cadlib
from cadlib.mammogram import InputError
from cadlib.women import woman_key
from experiments import CALCIFICATION_COHORT, CBIS, DDSM, MASS_COHORT, cohorts

SHAPE = (1200, 600)
BOX = np.s_[400:600, 100:300]
OVERLAY = """TOTAL_ABNORMALITIES 1
ABNORMALITY 1
LESION_TYPE CALCIFICATION TYPE PLEOMORPHIC
SUBTLETY 2
PATHOLOGY {}
TOTAL_OUTLINES 1
BOUNDARY
100 400 {} #
"""


def save(path, background, lesion):
    pixels = np.full(SHAPE, background, np.uint8)
    pixels[BOX] = lesion
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def ddsm_case(folder, pathology, rows=SHAPE[0]):
    save(folder / "B_3497_1.LEFT_CC.png", 20, 200)
    view = f"LEFT_CC LINES {rows} PIXELS_PER_LINE 600 BITS_PER_PIXEL 12 RESOLUTION 50 OVERLAY"
    (folder / "B-3497-1.ics").write_text(f"ics_version 1.0\nDIGITIZER LUMISYS LASER\n{view}\n")
    chain = " ".join("2" * 199 + "4" * 199 + "6" * 199 + "0" * 199)
    (folder / "B_3497_1.LEFT_CC.OVERLAY").write_text(OVERLAY.format(pathology, chain))


def assert_outline_fits_the_bright_box(image):
    bright = np.argwhere(image.pixels > 128)[:, ::-1]
    outline = image.lesions[0].outline
    np.testing.assert_allclose(outline.min(axis=0), bright.min(axis=0), atol=1)
    np.testing.assert_allclose(outline.max(axis=0), bright.max(axis=0), atol=1)


@pytest.mark.parametrize("benign_volume", ["a", "z"])
def test_a_ddsm_download_gives_the_cohort_tables(tmp_path, benign_volume):
    ddsm_case(tmp_path / "download" / "cancer", "MALIGNANT")
    ddsm_case(tmp_path / "download" / benign_volume, "BENIGN", rows=1201)
    cohorts.run(tmp_path, ddsm=tmp_path / "download", partial=True, jobs=1)
    (image,) = cadlib.load_dataset(tmp_path / CALCIFICATION_COHORT)
    assert (image.patient, image.side, image.pixels.shape) == ("B_3497", "left", (299, 299))
    assert (image.lesions[0].pathology, image.lesions[0].subtlety) == ("malignant", 2)
    assert image.pixel_size_mm == pytest.approx((60 / 299, 30 / 299), abs=1e-4)
    assert (image.pixels.min(), image.pixels.max()) == (0, 255)
    assert_outline_fits_the_bright_box(image)
    assert pd.read_csv(tmp_path / MASS_COHORT).empty


def test_a_cbis_download_gets_ddsm_keys_and_pixel_sizes(tmp_path):
    save(tmp_path / "download/1.1/1-1.png", 20, 200)
    save(tmp_path / "download/1.2/1-1.png", 0, 255)
    row = {"patient_id": "P_00004", "breast_density": 2, "left or right breast": "LEFT"}
    row |= {"image view": "CC", "abnormality id": 1, "abnormality type": "mass"}
    row |= {"pathology": "BENIGN", "subtlety": 3, "image file path": "a/b/1.1/0.dcm"}
    row |= dict.fromkeys(["cropped image file path", "ROI mask file path"], "a/b/1.2/0.dcm")
    table = tmp_path / "download/mass_case_description_train_set.csv"
    pd.DataFrame([row]).to_csv(table, index=False)
    cohorts.run(tmp_path, cbis=tmp_path / "download", partial=True, jobs=1)
    (image,) = cadlib.load_dataset(tmp_path / CBIS)
    assert (image.name, image.patient) == ("00004_LEFT_CC.jpg", "A_1436")
    assert image.pixel_size_mm == pytest.approx(np.multiply(SHAPE, 0.0435 / 800), abs=1e-4)
    assert_outline_fits_the_bright_box(image)


def test_missing_images_and_edited_tables_are_refused(tmp_path):
    ddsm_case(tmp_path / "download", "MALIGNANT")
    with pytest.raises(InputError, match="lacks 940 of the 941"):
        cohorts.run(tmp_path, ddsm=tmp_path / "download")
    (tmp_path / DDSM).mkdir()
    (tmp_path / MASS_COHORT).write_text("mine")
    with pytest.raises(InputError, match="mass-cohort.csv: exists"):
        cohorts.run(tmp_path, ddsm=tmp_path / "download", partial=True)
    assert [path.read_text() for path in (tmp_path / DDSM).iterdir()] == ["mine"]


def test_the_stored_ids_are_those_of_the_stored_reports():
    ids = pd.read_csv(cohorts.IDS / f"{DDSM}.csv")
    scored = cadlib.evaluation.stored_report("mass-ddsm").films["image"]
    assert set(scored) == set(ids["image"][ids["mass-cohort"] == 1])
    ids = pd.read_csv(cohorts.IDS / f"{CBIS}.csv")
    assert (("P_" + ids["image"].str[:5]).map(woman_key) == ids["patient"].map(woman_key)).all()


def test_real_cases_agree_with_the_copy_that_gave_the_results(shared_data, tmp_path):
    cohorts.run(tmp_path, ddsm=shared_data / "formats/ddsm/mini-ddsm", partial=True, jobs=1)
    made, copy = (cadlib.load_dataset(folder / MASS_COHORT) for folder in (tmp_path, shared_data))
    assert len(made) == 2
    for ours in made:
        theirs = copy[ours.name]
        assert ours.pixel_size_mm == theirs.pixel_size_mm
        np.testing.assert_allclose(ours.lesions[0].centre, theirs.lesions[0].centre, atol=0.3)
        assert np.corrcoef(ours.pixels.ravel(), theirs.pixels.ravel())[0, 1] > 0.98
