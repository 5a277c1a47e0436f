import numpy as np
import pytest

from cadlib.frame import Frame


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3, -1])
def test_each_working_pixel_maps_to_the_centre_of_the_block_that_made_it(turns, mirrored):
    def working(image):
        blocks = image[3:15, 5:25].reshape(4, 3, 10, 2).mean(axis=(1, 3))
        return np.rot90(blocks, turns)[:, :: -1 if mirrored else 1]

    y, x = map(working, np.indices((20, 30)))
    frame = Frame(5, 3, 20, 12, x.shape, mirrored, turns)
    points, in_file = np.dstack(np.indices(x.shape)[::-1]), np.dstack([x, y])
    assert np.allclose(frame.to_file(points), in_file)
    assert np.allclose(frame.from_file(in_file), points)
    assert np.all(np.diff(frame.as_in_file(x), axis=1) == 2)
    assert np.all(np.diff(frame.as_in_file(y), axis=0) == 3)


def test_the_whole_frame_changes_no_point():
    points = np.random.default_rng(0).uniform(0, 90, (20, 2))
    assert np.array_equal(Frame.whole(np.empty((97, 131))).to_file(points), points)
