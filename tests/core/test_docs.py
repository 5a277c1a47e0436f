"""The manual agrees with the stored results and with the code."""

import re
from pathlib import Path

import pytest

from experiments import results_page

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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


def test_the_readme_example_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", read(PAGES[0]), re.DOTALL)[1], names)
    assert names["found"].marks
