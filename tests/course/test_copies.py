import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, build_opener

import nbformat
import pytest
from jupyter_server.serverapp import aliases
from traitlets.config.loader import KVArgParseConfigLoader

from cadlib.course import copies, write_course
from cadlib.course.server import lab_options
from cadlib.paths import NOTEBOOKS

FIRST = "00_overview.ipynb"


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A course of one lesson, which a test may change."""
    folder = tmp_path / "source"
    folder.mkdir()
    shutil.copy(NOTEBOOKS / FIRST, folder)
    monkeypatch.setattr(copies, "NOTEBOOKS", folder)
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def edit(file):
    notebook = nbformat.read(file, 4)
    notebook.cells[0].source += "\nA note."
    nbformat.write(notebook, file)


def get(url):
    """Jupyter prints its address a moment before it listens there."""
    for _ in range(300):
        try:
            return build_opener(ProxyHandler({})).open(url)
        except URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError):
                raise
            time.sleep(0.1)
    raise TimeoutError(url)


def test_student_copies_keep_the_pictures_and_give_nothing_away(tmp_path):
    assert write_course(tmp_path / "my cours é") == []
    for lesson in NOTEBOOKS.glob("*.ipynb"):
        solved = lesson.read_text("utf-8")
        notebook = nbformat.read(tmp_path / "my cours é" / lesson.name, 4)
        nbformat.validate(notebook)
        text = nbformat.writes(notebook)
        assert not re.search(
            "SOLUTION|wrong_answer|model answer|: correct|agrees with cadlib|widget-view", text
        )
        for cell, original in zip(notebook.cells, nbformat.reads(solved, 4).cells, strict=True):
            is_kept = "once_solved()" not in cell.source
            assert str(cell).count("'image/") == str(original).count("'image/") * is_kept
        assert len(re.findall("YOUR (CODE|ANSWER) HERE", text)) == solved.count("BEGIN SOLUTION")


def test_untouched_copies_follow_the_source_and_the_solutions_option(source, tmp_path):
    copy = tmp_path / "course" / FIRST
    write_course(copy.parent)
    edit(source / FIRST)
    assert write_course(copy.parent, solutions=True) == []
    assert b"A note." in copy.read_bytes() and b"BEGIN SOLUTION" in copy.read_bytes()
    write_course(copy.parent)
    assert b"BEGIN SOLUTION" not in copy.read_bytes()


@pytest.mark.parametrize("solutions", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        edit,
        lambda file: file.write_bytes(file.read_bytes().replace(b"YOUR ANSWER", b"My answer")),
        lambda file: file.write_bytes(file.read_bytes()[:-20]),
        lambda file: file.write_bytes(b"\xff not a notebook"),
        lambda file: file.write_bytes(b""),
    ],
)
def test_changed_work_is_never_overwritten(source, tmp_path, change, solutions):
    copy = tmp_path / "course" / FIRST
    write_course(copy.parent)
    change(copy)
    work = copy.read_bytes()
    assert write_course(copy.parent, solutions) == [copy]
    assert copy.read_bytes() == work


def test_solutions_go_beside_edited_work_and_are_then_safe_too(source, tmp_path):
    course = tmp_path / "course"
    write_course(course)
    edit(course / FIRST)
    write_course(course, solutions=True)
    assert b"BEGIN SOLUTION" in (course / "00_overview_solved.ipynb").read_bytes()
    edit(course / "00_overview_solved.ipynb")
    before = contents(course)
    write_course(course, solutions=True)
    assert contents(course) == before


@pytest.mark.parametrize("solutions", [False, True])
def test_the_source_folder_is_left_alone(source, solutions):
    before = contents(source)
    write_course(source, solutions)
    assert contents(source) == before


def test_a_read_only_copy_or_a_folder_in_the_way_does_not_stop_the_course(source, tmp_path):
    locked, blocked = tmp_path / "locked" / FIRST, tmp_path / "blocked" / FIRST
    write_course(locked.parent)
    locked.chmod(0o444)
    blocked.mkdir(parents=True)
    for target in (locked, blocked):
        assert write_course(target.parent, solutions=True) == [target]
    assert b"BEGIN SOLUTION" not in locked.read_bytes()


def test_lessons_can_be_chosen_by_number(tmp_path):
    with pytest.raises(ValueError, match="got 99"):
        write_course(tmp_path, lessons=[1, 99])
    write_course(tmp_path, lessons=[3, "02"])
    assert sorted(contents(tmp_path)) == ["02_breast.ipynb", "03_preprocessing.ipynb"]


@pytest.mark.parametrize(
    ("options", "setting"),
    [
        (["--ip=127.0.0.1"], "ServerApp.ip"),
        (["--ip", "localhost"], "ServerApp.ip"),
        (["--ServerApp.ip=localhost"], "ServerApp.ip"),
        (["--notebook-dir=work"], "ServerApp.root_dir"),
        (["--ServerApp.root_dir=work"], "ServerApp.root_dir"),
        (["--LabApp.default_url=/lab"], "LabApp.default_url"),
    ],
)
def test_an_option_of_the_users_replaces_ours(tmp_path, options, setting):
    loader = KVArgParseConfigLoader(lab_options(tmp_path, options), aliases=aliases)
    config = loader.load_config()
    section, name = setting.split(".")
    assert config[section][name] == options[-1].rpartition("=")[2]
    assert len(config.ServerApp) + len(config.LabApp) == 5


def test_a_file_is_not_a_folder(source):
    with pytest.raises(NotADirectoryError, match="needs a folder"):
        write_course(source / FIRST)


def test_lab_has_a_token_and_this_python_whatever_the_user_configured(tmp_path):
    config, kernel = tmp_path / "config", tmp_path / "data" / "kernels" / "python3"
    config.mkdir()
    kernel.mkdir(parents=True)
    careless = {
        "ServerApp": {"ip": "127.0.0.2", "token": "", "root_dir": str(config)},
        "IdentityProvider": {"token": ""},
    }
    (config / "jupyter_server_config.json").write_text(json.dumps(careless))
    other_python = {"argv": ["another-python"], "display_name": "Other", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(other_python))
    folders = {"JUPYTER_CONFIG_DIR": str(config), "JUPYTER_DATA_DIR": str(tmp_path / "data")}
    with socket.create_server(("127.0.0.1", 0)) as unused:
        options = ["--no-browser", "--allow-root", f"--port={unused.getsockname()[1]}"]
    with subprocess.Popen(
        [sys.executable, "-c", f"import cadlib.course as c; c.start_lab(lab_args={options})"],
        cwd=tmp_path,
        env=os.environ | folders,
        stderr=subprocess.PIPE,
        text=True,
    ) as lab:
        try:
            links = (re.search(r"(http://[\d.]+:\d+)(/\S*)\?token=(\S+)", x) for x in lab.stderr)
            address, page, token = next(filter(None, links)).groups()
            assert address.startswith("http://127.0.0.1:") and page.endswith(FIRST)
            with pytest.raises(HTTPError, match="403"):
                get(f"{address}/api/contents")
            files = json.load(get(f"{address}/api/contents?token={token}"))["content"]
            assert FIRST in [file["name"] for file in files]
            kernels = json.load(get(f"{address}/api/kernelspecs?token={token}"))["kernelspecs"]
            assert [k["spec"]["argv"][0] for k in kernels.values()] == [sys.executable]
        finally:
            lab.terminate()
    assert (tmp_path / "cadlib-course" / FIRST).is_file()
