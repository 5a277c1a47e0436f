"""The manual agrees with the stored results and with the code."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cadlib
from cadlib.paths import SAMPLES
from experiments import results_page

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"```.*?```|`[^`]*`", "", read(page), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page).lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def test_tables_of_results_follow_the_stored_reports():
    for page in results_page.PAGES:
        assert "<!-- table headline -->" in read(page)
        assert results_page.with_tables(read(page)) == read(page), "rebuild the results page"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def examples(page):
    blocks = re.findall(r"(<!-- not run -->\s*)?^```python\n(.*?)^```", read(page), re.S | re.M)
    return "\n".join(code for not_run, code in blocks if not not_run)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run_in_a_fresh_interpreter(page, tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    script = f"import cadlib\n{examples(page)}"
    environment = os.environ | {"MPLBACKEND": "agg"}
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr


def test_every_public_name_documents_what_it_takes_and_gives():
    for name in cadlib.__all__:
        if inspect.isfunction(function := getattr(cadlib, name)):
            documented = " ".join(re.findall(r"^\S.*", inspect.getdoc(function), re.M))
            assert "Returns" in documented, name
            for parameter in inspect.signature(function).parameters:
                assert parameter in documented, f"{name}({parameter})"
