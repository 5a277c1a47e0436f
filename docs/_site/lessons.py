"""A Sphinx extension: lessons whose widgets work with no kernel, and whose folded cells fold."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from sphinx.application import Sphinx

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
CONTROL_TAG = "main-control:"
RECORD = "__import__('runpy').run_path({script!r})['record_last']({folder!r}, {stem!r}, {name!r})"


def prepare_lesson(app: Sphinx, page: str, source: list[str]) -> None:
    """Change a notebook as Sphinx reads it. The file itself stays as it is."""
    if not str(app.env.doc2path(page)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], 4)
    for cell in notebook.cells:
        if cell.metadata.get("jupyter", {}).get("source_hidden"):
            cell.metadata["tags"] = sorted({*cell.metadata.get("tags", []), "hide-input"})
    record_widgets(notebook, Path(app.outdir, page))
    source[0] = nbformat.writes(notebook)


def record_widgets(notebook: NotebookNode, page: Path) -> None:
    """Run the lesson as far as its last widget, and put HTML in the place of each one."""
    widgets = {
        number: output
        for number, cell in enumerate(notebook.cells)
        for output in cell.get("outputs", [])
        if WIDGET_VIEW in output.get("data", {})
    }
    if not widgets:
        return
    shutil.rmtree(page.parent / "frames" / page.name, ignore_errors=True)
    with TemporaryDirectory() as empty:
        scratch = nbformat.v4.new_notebook(metadata=notebook.metadata.copy())
        client = NotebookClient(scratch, timeout=900, resources={"metadata": {"path": empty}})

        def run(code: str) -> str:
            scratch.cells.append(nbformat.v4.new_code_cell(code))
            outputs = client.execute_cell(scratch.cells[-1], len(scratch.cells) - 1).outputs
            return "".join(x.text for x in outputs if x.get("name") == "stdout")

        # An empty cache hides fetched databases, whose pictures may not be published.
        private = dict.fromkeys(["CADLIB_CACHE_DIR", "CADLIB_STATE_DIR"], empty)
        with client.setup_kernel(env=os.environ | private):
            for number, cell in enumerate(notebook.cells[: max(widgets) + 1]):
                if cell.cell_type == "code":
                    run(cell.source)
                if number in widgets and (html := run(_recording(cell, number, page))):
                    widgets[number].data = {"text/html": html}


def _recording(cell: NotebookNode, number: int, page: Path) -> str:
    tags = [tag for tag in cell.metadata.get("tags", []) if tag.startswith(CONTROL_TAG)]
    return RECORD.format(
        script=str(Path(__file__).with_name("frames.py")),
        folder=str(page.parent),
        stem=f"frames/{page.name}/{number}",
        name=tags[0].removeprefix(CONTROL_TAG) if tags else "",
    )


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", prepare_lesson)
    app.add_js_file("player.js", loading_method="defer")
    return {"parallel_read_safe": True}
