import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.pixels import apply_windowing
from pydicom.sr.codedict import codes
from readers.builders import dicom, film, lut

import cadlib
from cadlib import InputError
from cadlib.io.dicom import for_display

FILM = film()
SIGNED = (FILM.astype(int) - 2048).astype(np.int16)
STREAMS = {
    uid.ImplicitVRLittleEndian: None,
    uid.ExplicitVRBigEndian: None,
    uid.DeflatedExplicitVRLittleEndian: None,
    uid.RLELossless: None,
    uid.JPEGLosslessSV1: imagecodecs.jpeg8_encode(FILM, lossless=True, bitspersample=12),
    uid.JPEGLossless: imagecodecs.jpeg8_encode(FILM, lossless=True, predictor=7, bitspersample=12),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode(FILM),
    uid.JPEG2000Lossless: imagecodecs.jpeg2k_encode(FILM, 0, codecformat="j2k", bitspersample=12),
}


def item(**tags):
    data = pydicom.Dataset()
    data.update(tags)
    return [data]


@pytest.fixture
def read(tmp_path):
    return lambda *args, **tags: cadlib.load(dicom(tmp_path / "IM0001", *args, **tags))


@pytest.mark.parametrize("syntax", STREAMS, ids=lambda syntax: syntax.keyword)
def test_every_transfer_syntax_is_exact_and_notices_a_cut(tmp_path, syntax):
    path = dicom(tmp_path / "1.2.840.5", FILM, syntax, STREAMS[syntax])
    np.testing.assert_array_equal(cadlib.load(path).pixels, FILM)
    whole = path.read_bytes()
    for length in (140, 400, len(whole) - 200):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="1.2.840.5: .*cut off"):
            cadlib.load(path)


def test_a_file_without_a_preamble(tmp_path):
    data = pydicom.dcmread(dicom(tmp_path / "a", syntax=uid.ImplicitVRLittleEndian))
    data.preamble, data.file_meta = None, pydicom.dataset.FileMetaDataset()
    data.save_as(tmp_path / "a", implicit_vr=True)
    np.testing.assert_array_equal(cadlib.load(tmp_path / "a").pixels, FILM)


def test_signed_values_in_an_unsigned_codestream(read):
    stream = imagecodecs.jpeg8_encode(
        SIGNED.view(np.uint16) & 4095, lossless=True, bitspersample=12
    )
    np.testing.assert_array_equal(read(SIGNED, uid.JPEGLosslessSV1, stream).pixels, SIGNED)


@pytest.mark.parametrize("syntax", STREAMS, ids=lambda syntax: syntax.keyword)
def test_values_above_bits_stored_do_not_wrap(tmp_path, syntax):
    data = pydicom.dcmread(dicom(tmp_path / "a.dcm", FILM, syntax, STREAMS[syntax]))
    data.BitsStored, data.HighBit = 10, 9
    data.save_as(tmp_path / "a.dcm")
    np.testing.assert_array_equal(cadlib.load(tmp_path / "a.dcm").pixels, FILM)


def test_an_overlay_in_the_unused_bits_is_dropped(read):
    drawn = FILM.copy()
    drawn[8:20, 4:12] |= 1 << 14
    np.testing.assert_array_equal(read(PixelData=drawn.tobytes()).pixels, FILM)


def test_rgb_that_is_really_grey(read):
    grey = film(top=255)
    image = read(np.dstack([grey] * 3), PhotometricInterpretation="RGB")
    np.testing.assert_array_equal(image.pixels, grey)


@pytest.mark.parametrize("shape", [None, "INVERSE"])
def test_monochrome1_is_inverted_once_about_its_nominal_range(read, shape):
    dim = FILM // 2 + 100
    image = read(4095 - dim, PhotometricInterpretation="MONOCHROME1", PresentationLUTShape=shape)
    np.testing.assert_array_equal(image.pixels, dim)


def test_a_contradictory_presentation_shape_is_overruled(read):
    with pytest.warns(UserWarning, match="contradicts"):
        np.testing.assert_array_equal(read(PresentationLUTShape="INVERSE").pixels, FILM)


def test_modality_rescale_and_table(read):
    np.testing.assert_array_equal(read(SIGNED, RescaleSlope=1, RescaleIntercept=2048).pixels, FILM)
    np.testing.assert_array_equal(read(RescaleSlope=0.5, RescaleIntercept=-9).pixels, FILM / 2 - 9)
    doubled = read(ModalityLUTSequence=lut(100, 2 * np.arange(1000), 16))
    np.testing.assert_array_equal(doubled.pixels, 2 * (FILM.clip(100, 1099) - 100))


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
@pytest.mark.parametrize("inverted", [False, True])
def test_windows_are_for_display_only(tmp_path, function, inverted):
    path = dicom(
        tmp_path / "a.dcm",
        WindowCenter=[1500, 9],
        WindowWidth=[1000, 9],
        VOILUTFunction=function,
        PhotometricInterpretation="MONOCHROME1" if inverted else "MONOCHROME2",
    )
    shown = apply_windowing(FILM, pydicom.dcmread(path)) / 4095
    np.testing.assert_allclose(for_display(path), 1 - shown if inverted else shown, atol=1e-6)
    image = cadlib.load(path)
    np.testing.assert_array_equal(image.pixels, 4095 - FILM if inverted else FILM)
    assert image.window == pytest.approx((2095, 3095) if inverted else (1000, 2000), abs=1)


def test_a_voi_table_beats_the_window_and_is_scaled_by_its_own_depth(tmp_path):
    table = lut(1000, np.arange(1024) // 4, 8)
    path = dicom(tmp_path / "a.dcm", VOILUTSequence=table, WindowCenter=5, WindowWidth=5)
    expected = (FILM.clip(1000, 2023) - 1000) // 4 / 255
    np.testing.assert_allclose(for_display(path), expected, atol=1e-6)
    assert cadlib.load(path).window == pytest.approx((1000, 2023), abs=15)


def test_a_broken_voi_table_does_not_block_sound_pixels(read, tmp_path):
    table = lut(0, np.arange(4096), 12)
    table[0].LUTData = table[0].LUTData[:-2]
    np.testing.assert_array_equal(read(VOILUTSequence=table).pixels, FILM)
    np.testing.assert_allclose(
        for_display(tmp_path / "IM0001"), FILM.clip(0, 4094) / 4095, atol=1e-6
    )
    del table[0].LUTData
    assert read(VOILUTSequence=table).window is None


def test_padding_becomes_black(read):
    padded = FILM // 2 + 10
    padded[:, -2:] = 4000, 4095
    image = read(padded, PixelPaddingValue=4095, PixelPaddingRangeLimit=4000)
    np.testing.assert_array_equal(image.pixels[:, :-2], padded[:, :-2])
    assert (image.pixels[:, -2:] == padded[:, :-2].min()).all()


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("relationship, sign", [("LIN", 1), ("LIN", -1), ("LOG", 1), (None, None)])
def test_raw_signal_becomes_attenuation(read, photometric, relationship, sign):
    attenuation = FILM / 2000
    signal = 16383 - FILM if relationship == "LOG" else np.rint(16383 * np.exp(-attenuation))
    image = read(
        (16383 - signal if sign == -1 else signal).astype(np.uint16),
        BitsStored=14,
        PresentationIntentType="FOR PROCESSING",
        PhotometricInterpretation=photometric,
        PixelIntensityRelationship=relationship,
        PixelIntensityRelationshipSign=sign,
    )
    expected = FILM if relationship == "LOG" else attenuation
    np.testing.assert_allclose(image.pixels, expected, atol=1e-3)


FACTOR = "EstimatedRadiographicMagnificationFactor"
DISTANCES = {"DistanceSourceToDetector": 648, "DistanceSourceToPatient": 360}
MEASURES = item(PixelMeasuresSequence=item(PixelSpacing=[0.09, 0.08]))


@pytest.mark.parametrize(
    "tags, expected",
    [
        ({"ImagerPixelSpacing": [0.1, 0.07]}, (0.1, 0.07)),
        ({FACTOR: 2}, (0.05, 0.05)),
        (DISTANCES, (0.1 / 1.8, 0.1 / 1.8)),
        (DISTANCES | {FACTOR: 2}, (0.05, 0.05)),
        (DISTANCES | {"DistanceSourceToPatient": 0}, (0.1, 0.1)),
        ({FACTOR: 0}, (0.1, 0.1)),
        ({FACTOR: 2, "PixelSpacing": [0.1, 0.1]}, (0.05, 0.05)),
        ({FACTOR: 2, "PixelSpacing": [0.06, 0.06]}, (0.06, 0.06)),
        ({"PixelSpacing": [0, 0]}, (0.1, 0.1)),
        ({"ImagerPixelSpacing": None, "SharedFunctionalGroupsSequence": MEASURES}, (0.09, 0.08)),
    ],
)
def test_pixel_size(read, tags, expected):
    assert read(**tags).pixel_size_mm == pytest.approx(expected)


def test_side_and_view_but_never_the_patient(read):
    image = read(ImageLaterality="R", Laterality="L", ViewPosition="CC", PatientID="Ann-1234")
    assert (image.side, image.view) == ("right", "CC") and "1234" not in repr(image)
    image = read(Laterality="L", ViewCodeSequence=item(CodeValue="399368009"))
    assert (image.side, image.view) == ("left", "MLO")


@pytest.mark.parametrize(
    "code, view",
    [
        (codes.cid4014.MedioLateralProjection, "ML"),
        (codes.cid4014.LateroMedial, "LM"),
        (codes.cid4014.CranioCaudalExaggeratedLaterally, "XCCL"),
        (codes.cid4014.MedioLateralObliqueProjection, "MLO"),
    ],
)
def test_the_view_code_wins_over_free_text(read, code, view):
    assert read(ViewCodeSequence=item(CodeValue=code.value), ViewPosition="RCC").view == view


@pytest.mark.parametrize(
    "text, side, view",
    [
        ("RMLO", "right", "MLO"),
        ("L CC", "left", "CC"),
        ("LEFT CC", "left", "CC"),
        ("LM", "", "LM"),
        ("LMO", "", "LMO"),
    ],
)
def test_a_side_before_the_view(read, text, side, view):
    image = read(ViewPosition=text)
    assert (image.side, image.view) == (side, view)


@pytest.mark.parametrize(
    "side, right, bottom", [("L", "A", "FR"), ("L", "A", "R"), ("R", "P", "L")]
)
@pytest.mark.parametrize("mirrored", [False, True])
def test_patient_orientation_stands_each_form_upright(read, side, right, bottom, mirrored):
    opposite = str.maketrans("APHFLR", "PAFHRL")
    upright = FILM[:, ::-1] if mirrored else FILM
    pixels, right = upright, right.translate(opposite) if mirrored else right
    for _ in range(4):
        image = read(pixels.copy(), PatientOrientation=[right, bottom], ImageLaterality=side)
        np.testing.assert_array_equal(image.pixels, pixels)
        np.testing.assert_array_equal(np.rot90(image.pixels, image.quarter_turns), upright)
        pixels, right, bottom = np.rot90(pixels), bottom, right.translate(opposite)


@pytest.mark.parametrize(
    "tags",
    [
        {"Modality": "OT", "PatientOrientation": "MLO"},
        {"Modality": "CR", "BodyPartExamined": "BREAST"},
        {"Modality": "OT", "BodyPartExamined": "OTHER"},
        {"SOPClassUID": uid.SecondaryCaptureImageStorage, "BodyPartExamined": "LEFT BREAST"},
        {"ImageType": ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "GENERATED_2D"]},
    ],
)
def test_scanned_and_synthesised_mammograms_open(read, tags):
    image = read(**tags)
    assert np.array_equal(image.pixels, FILM) and image.quarter_turns == 0


def test_a_full_size_cbis_film_has_an_assumed_pixel_size(read):
    tags = {"ImagerPixelSpacing": None, "PatientID": "Mass-Test_P_00173_RIGHT_MLO"}
    with pytest.warns(UserWarning, match="assumed"):
        image = read(film(3000, 8), **tags)
    assert (image.pixel_size_mm, image.side, image.patient) == ((0.05, 0.05), "right", "")
    with pytest.raises(InputError, match="pixel size is unknown"):
        read(**tags)


@pytest.mark.filterwarnings("error")
def test_nothing_is_assumed_of_a_cbis_film_whose_pixel_size_is_given(tmp_path):
    tags = {"ImagerPixelSpacing": None, "PatientID": "Mass-Test_P_00173_RIGHT_MLO"}
    path = dicom(tmp_path / "1-1.dcm", film(3000, 8), **tags)
    assert cadlib.load(path, 0.0435).pixel_size_mm == (0.0435, 0.0435)


@pytest.mark.parametrize(
    "tags, cause",
    [
        ({"pixels": np.stack([FILM] * 2)}, "tomosynthesis"),
        ({"SOPClassUID": uid.BreastTomosynthesisImageStorage}, "tomosynthesis"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "TOMO_PROJ"]}, "tomosynthesis"),
        ({"SOPClassUID": uid.BreastProjectionXRayImageStorageForProcessing}, "tomosynthesis"),
        ({"Modality": "US", "BodyPartExamined": "BREAST"}, "modality is US"),
        ({"Modality": "CR", "BodyPartExamined": "CHEST"}, "body part is CHEST"),
        ({"AnatomicRegionSequence": item(CodeMeaning="Hand")}, "body part is HAND"),
        ({"Rows": 60_000, "Columns": 60_000}, "200 megapixels"),
        ({"Columns": 30}, "wrong size"),
        ({"Rows": 9, "syntax": uid.JPEGLossless, "stream": STREAMS[uid.JPEGLossless]}, "one size"),
        ({"syntax": uid.MPEG2MPML, "stream": b"video "}, "MPEG2.*no codec"),
        ({"ImagerPixelSpacing": None, "PixelSpacing": [1, 1]}, "pixel size is unknown"),
    ],
)
def test_refusals(read, tags, cause):
    with pytest.raises(InputError, match=f"IM0001: .*{cause}"):
        read(**tags)


def test_a_missing_codec_is_named_with_its_install_command(read, monkeypatch):
    def absent(stream):
        raise imagecodecs.DelayedImportError("jpegls_decode")

    monkeypatch.setattr(imagecodecs, "jpegls_decode", absent)
    with pytest.raises(InputError, match="JPEG-LS.*pip install .*imagecodecs"):
        read(FILM, uid.JPEGLSLossless, STREAMS[uid.JPEGLSLossless])
