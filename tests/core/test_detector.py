import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from toy import Dots, Memoriser, mass_at, toy_film, toy_women

import cadlib
from cadlib import InputError
from cadlib.files import write_whole
from cadlib.frame import Frame
from cadlib.steps import Steps


@given(st.integers(1, 9), st.integers(1, 9), st.booleans())
def test_a_frame_maps_each_block_to_its_centre_and_back(down, across, mirrored):
    y, x = np.mgrid[:100, :100][:, 7 : 7 + 3 * down, 5 : 5 + 4 * across]
    centres = np.stack([a.reshape(3, down, 4, across).mean(axis=(1, 3)) for a in (x, y)], axis=-1)
    frame = Frame(5, 7, 4 * across, 3 * down, (3, 4), mirrored)
    working = np.stack(np.meshgrid(range(4), range(3)), axis=-1)
    np.testing.assert_allclose(frame.to_file(working), centres[:, ::-1] if mirrored else centres)
    np.testing.assert_allclose(frame.from_file(frame.to_file(working)), working, atol=1e-9)


def test_only_steps_downstream_of_a_change_run_again():
    ran, film = [], np.ones(3)

    def scale(values, factor):
        ran.append(factor)
        return values * factor

    def chain(steps, *factors):
        values = film
        for name, factor in zip("abc", factors, strict=True):
            values = steps.run(name, scale, values, factor=factor)
        steps.defer("unseen", scale, values, 99)
        return steps

    second = chain(Steps(chain(Steps(), 2, 3, 4)), 2, 5, 4)
    assert ran == [2, 3, 4, 5, 4]
    assert second["c"].tolist() == [40, 40, 40]


def test_a_detector_never_sees_the_truth():
    class Peeper(Dots):
        def propose(self, image, steps):
            steps.run("seen", tuple, (image.lesions, image.patient))
            return super().propose(image, steps)

    found = cadlib.detect(toy_film("a", "w", lesions=[mass_at(20, 20)]), Peeper())
    assert found.steps["seen"] == ((), "")


def test_marks_are_the_best_candidates_above_the_threshold():
    film = toy_film("a", "a", [(1, 2, 0.5), (3, 4, 0.7), (5, 6, 0.9), (7, 8, 0.6)])
    detector = Dots()
    assert [m.score for m in cadlib.detect(film, detector).marks] == [0.9, 0.7, 0.6]
    found = cadlib.detect(film, detector, max_marks=2)
    assert [(m.x, m.y) for m in found.marks] == [(5, 6), (3, 4)]
    assert (len(found.candidates), detector.max_marks) == (4, None)
    assert pickle.loads(pickle.dumps(found)).marks == found.marks


def test_a_training_parameter_cannot_be_changed_without_training():
    class Tuned(Memoriser):
        training_params = ("floor",)

    cases = toy_women(2)
    with pytest.raises(NotFittedError, match="not trained"):
        cadlib.detect(cases[0], Tuned())
    with pytest.raises(NotFittedError, match="trained with floor=0.0"):
        cadlib.detect(cases[0], Tuned().fit(cases), floor=0.2)


def test_a_saved_model_keeps_its_parameters_arrays_and_women(tmp_path):
    trained = Memoriser(threshold=np.float32(0.25)).fit(toy_women(3))
    trained.save(tmp_path / "model")
    loaded = Memoriser.load(tmp_path / "model")
    assert loaded.get_params() == trained.get_params()
    assert loaded.women_ == {"w0", "w1", "w2"}
    np.testing.assert_array_equal(loaded.model_["women"], trained.model_["women"])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"cadlib_header": np.array([{}], object)}, "not a readable cadlib model"),
        ({"other": 1}, "not a readable cadlib model"),
        ({"cadlib_header": json.dumps({"format_version": 99})}, "needs a newer cadlib"),
    ],
)
def test_pickles_strangers_and_later_formats_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(InputError, match=message):
        cadlib.load_model(tmp_path / "model.npz")


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def lines():
        yield b"new"
        raise KeyboardInterrupt

    write_whole(tmp_path / "marks.csv", b"old")
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "marks.csv", lines())
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
