import io
import pickle
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from readers.builders import box_mask, dicom, film, picture

import cadlib
from cadlib import InputError
from cadlib.cli import main
from cadlib.datasets import archives, find_films
from cadlib.paths import SAMPLES

pytestmark = pytest.mark.filterwarnings("ignore:.*skipped files")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CADLIB_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def study(tmp_path):
    folder = tmp_path / "study"
    for name in ["a.png", "deep/er/B.TIF", "roi.png", ".old/a.png"]:
        picture(folder / name)
    for name in ["a_mask.png", "masks/a.jpg"]:
        picture(folder / name, box_mask((48, 32), 5, 10, 12, 20))
    dicom(folder / "deep" / "IM0001")
    for name in ["README", "notes.txt", "a.OVERLAY", "._a.png", "broken.jpg"]:
        (folder / name).write_text("words")
    (folder / "marks.csv").write_text("image,method,x,y,radius,score,kind\na.png,gcd,1,1,1,1,mass")
    (folder / "my.csv").write_text("image,patient,pixel_size_mm,kind,mask\na.png,P,0.3,,\n")
    (folder / "deep" / "more.csv").write_text(
        "image,pixel_size_mm,kind,mask\ner/B.TIF,0.4,mass,../roi.png\n"
    )
    return folder


def test_a_folder_yields_its_films_with_the_sizes_that_its_tables_give(study):
    films = pickle.loads(pickle.dumps(find_films([study])))
    assert sorted(films.names) == ["a.png", "broken.jpg", "deep/IM0001", "deep/er/B.TIF"]
    sizes = [films[name].pixel_size_mm[0] for name in ("a.png", "deep/IM0001", "deep/er/B.TIF")]
    assert sizes == [0.3, 0.1, 0.4]
    with pytest.raises(InputError, match="^broken.jpg: is not a"):
        films["broken.jpg"]


def test_files_tables_and_bad_paths(study, tmp_path):
    (tmp_path / "empty").mkdir()
    paths = [study / "a.png", study / "my.csv", study / "roi.png", "gone.png", tmp_path / "empty"]
    films = find_films(paths)
    assert films.names == ["a.png", "roi.png", "gone.png", "empty"]
    assert films[0].pixel_size_mm == (0.3, 0.3)
    assert find_films(paths, 0.5)[0].pixel_size_mm == (0.5, 0.5)
    for name, cause in [("roi.png", "its pixel"), ("gone.png", "no such"), ("empty", "holds no")]:
        with pytest.raises(InputError, match=f"^{name}: {cause}"):
            films[name]


def test_nothing_is_skipped_in_silence(tmp_path):
    for name in ("a.pgm", "b.webp"):
        picture(tmp_path / name, film(top=255))
    picture(tmp_path / "a_mask.pgm", box_mask((48, 32), 5, 10, 12, 20))
    (tmp_path / "c.xcf").write_text("layers")
    with pytest.warns(UserWarning) as said:
        films = find_films(tmp_path, 0.2)
    assert [str(x.message).rsplit(": ", 1)[1] for x in said] == ["a_mask.pgm", "c.xcf"]
    with pytest.raises(InputError, match="b.webp: is not a DICOM"):
        films["b.webp"]
    assert find_films(tmp_path / "a_mask.pgm", 0.2)[0].pixels.shape == (48, 32)


def test_a_mammogram_is_found_whatever_its_name(tmp_path):
    names = ["IM0001", "Mask_Jane_LCC.pgm", "masks/a.pgm"]
    for name in names:
        picture(tmp_path / name, film(top=255), format="PPM")
    (tmp_path / "torn_mask.png").write_text("damaged")
    assert find_films(tmp_path).names == [*names, "torn_mask.png"]


def test_a_pattern_that_the_shell_did_not_expand(tmp_path):
    for name in ("b.pgm", "a.pgm", "c.png", "[c].png"):
        picture(tmp_path / name, film(top=255))
    assert find_films(tmp_path / "*.pgm").names == ["a.pgm", "b.pgm"]
    assert find_films(tmp_path / "[c].png").names == ["[c].png"]
    with pytest.raises(InputError, match="no such file"):
        find_films(tmp_path / "*.tif")[0]


@pytest.mark.filterwarnings("error:.*skipped files")
@pytest.mark.parametrize("out", [".", "results"])
def test_cadlibs_own_output_is_not_read_as_data(tmp_path, out):
    folder = tmp_path / "study"
    folder.mkdir()
    header, *rows = (SAMPLES / "cases.csv").read_text().splitlines()
    (folder / "mine.csv").write_text("\n".join([header, rows[0], rows[-1]]))
    names = [shutil.copy(SAMPLES / row.split(",")[0], folder) for row in (rows[0], rows[-1])]
    into = folder / out
    evaluate = ["evaluate", folder, "--method", "gcd", "--out", into]
    detect = ["detect", names[0], "--method", "gcd", "--out", into / "m.csv", "--figures", into]
    for command in (evaluate, detect):
        assert main(list(map(str, command))) == 0
    assert len(list(into.glob("*.png"))) >= 2
    assert len(cadlib.load_dataset(folder)) == len(find_films(folder)) == 2


def test_names_that_clash_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("one/a.png", "one/b.png", "two/a.png"):
        picture(tmp_path / name)
    films = find_films(["one", "two/a.png", "one/../one/b.png"], 0.2)
    assert films.names == ["one/a.png", "b.png", "two/a.png"]
    assert {case.patient for case in films.cases} == {""}


def test_load_dataset_chooses_a_table_only_when_it_is_plain_which(study):
    assert cadlib.load_dataset(study).names == ["a.png"]
    shutil.copy(study / "my.csv", study / "other.csv")
    with pytest.raises(InputError, match="several case tables"):
        cadlib.load_dataset(study)
    with pytest.warns(UserWarning, match="without truth"):
        assert cadlib.load_dataset(study / "deep" / "er", 0.2).names == ["B.TIF"]


@pytest.mark.parametrize(
    "name, cause",
    [("a.png", "one image"), ("gone", "no such file"), ("t.xls", "CSV"), ("t.zip", "not a zip")],
)
def test_what_is_not_a_data_set(study, name, cause):
    for junk in ("t.zip", "t.xls"):
        (study / junk).write_text("<html>")
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        cadlib.load_dataset(study / name)


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_an_archive_is_unpacked_once(study, tmp_path, monkeypatch, form):
    archive = shutil.make_archive(tmp_path / "packed", form, tmp_path, "study")
    assert cadlib.load_dataset(archive)["a.png"].patient == "P"
    monkeypatch.delattr(archives, "unpack")
    assert "deep/IM0001" in find_films(archive).names


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "C:out.txt"])
def test_an_archive_never_writes_outside_its_folder(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(name, "x")
    with pytest.raises(InputError, match="outside its folder"):
        cadlib.load_dataset(tmp_path / "bad.zip")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["bad.zip"]


def test_links_in_an_archive_are_not_made(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    with tarfile.open(tmp_path / "links.tar", "w") as archive:
        link = tarfile.TarInfo("door")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "elsewhere")
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("door/file"), io.BytesIO())
    archives.unpacked(tmp_path / "links.tar")
    assert not any((tmp_path / "elsewhere").iterdir())


def test_an_archive_past_the_size_limit_is_refused(study, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpack it yourself"):
        cadlib.load_dataset(shutil.make_archive(tmp_path / "big", "zip", study))


def test_reading_pictures_imports_nothing_heavy():
    script = (
        "import sys; from cadlib.datasets import find_films; find_films(sys.argv[1])[0]; "
        "print(*{'pydicom', 'scipy', 'skimage', 'pooch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, SAMPLES]).strip() == b""
