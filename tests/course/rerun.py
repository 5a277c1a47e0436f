"""Run lessons from top to bottom, and store their outputs in place.

    python tests/course/rerun.py          # every lesson
    python tests/course/rerun.py 03 04    # those whose names start so

No downloaded database is visible. A lesson that raises, or prints on standard error, is left as
it was.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

ROOT = Path(__file__).resolve().parents[2]
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def rerun(path):
    """Store a lesson's outputs, or return what went wrong."""
    notebook = nbformat.read(path, 4)
    with TemporaryDirectory() as empty:
        client = NotebookClient(
            notebook,
            timeout=900,
            coalesce_streams=True,
            record_timing=False,
            store_widget_state=False,
            resources={"metadata": {"path": empty}},
        )
        try:
            settings = {"CADLIB_CACHE_DIR": empty, "PYTHONPATH": str(ROOT), "TQDM_DISABLE": "1"}
            client.execute(env=os.environ | settings)
        except CellExecutionError as error:
            return str(error)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                return f"{cell.source}\n\nprinted on standard error:\n{output.text}"
        # JupyterLab folds a cell by this key and the site by the tag, so the tag decides both.
        cell.metadata.pop("jupyter", None)
        if "hide-input" in cell.metadata.get("tags", []):
            cell.metadata.jupyter = {"source_hidden": True}
    notebook.metadata = nbformat.from_dict(METADATA)
    nbformat.write(notebook, path)
    return None


def main(starts):
    lessons = sorted((ROOT / "notebooks").glob("*.ipynb"))
    if unknown := [x for x in starts if not any(path.name.startswith(x) for path in lessons)]:
        return f"no lesson's name starts with {unknown[0]}"
    failed = []
    for path in (path for path in lessons if path.name.startswith(tuple(starts) or "")):
        if problem := rerun(path):
            failed.append(path.name)
        print(f"{path.name}: {problem or f'{path.stat().st_size // 1000} kB'}", flush=True)
    return f"not stored: {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
