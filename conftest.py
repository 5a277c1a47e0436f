"""Set-up shared by tests, doctests and notebooks."""

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CADLIB_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CADLIB_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        # A progress bar starts after a delay, so only a slow machine would print one in a lesson.
        patch.setenv("TQDM_DISABLE", "1")
        # Each core already has a test, so threads in the kernels would only wait for each other.
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # A notebook's cells share a kernel, so they must all go to the same worker, in order.
    for item in items:
        if item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
