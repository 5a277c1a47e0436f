"""The course as a static site: `python -m sphinx -b html -c docs . site`, from the top folder."""

import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from jupyter_server_mathjax.app import STATIC_ASSETS_PATH as MATHJAX
from sphinx.application import Sphinx

sys.path.insert(0, str(Path(__file__).with_name("_site")))

project = html_title = "cadlib"
extensions = ["myst_nb", "sphinx.ext.apidoc", "sphinx.ext.napoleon", "lessons"]
root_doc = "docs/index"
include_patterns = ["*.md", "*/README.md", "docs/*.md", "docs/api/*", "notebooks/*.ipynb"]
exclude_patterns = [".*", "site", "build", "cadlib-course", "docs/api/modules.rst"]
suppress_warnings = [
    "toc.not_included",  # a folder's README is reached by links alone
    "ref.python",  # two classes may give an attribute the same name
]

nb_execution_mode = "off"  # outputs are stored; _site/lessons.py runs a lesson only for its widgets
nb_merge_streams = True
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"
# A widget that could not be recorded leaves its still.
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]
myst_enable_extensions = ["dollarmath", "amsmath", "html_image"]
myst_dmath_double_inline = True
myst_update_mathjax = False  # its settings are for MathJax 3, and would hide the maths from ours
myst_heading_anchors = 3

apidoc_modules = [{"path": "../cadlib", "destination": "docs/api", "module_first": True}]
# List each name once, where it is defined. Sphinx ignores apidoc_automodule_options for packages.
os.environ["SPHINX_APIDOC_OPTIONS"] = "members,ignore-module-all"
apidoc_max_depth = 1
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_show_copyright = html_copy_source = False
html_static_path = ["_site/static"]
html_css_files = ["course.css"]
html_extra_path = ["_site/index.html"]
mathjax_path = "mathjax/MathJax.js?config=TeX-AMS-MML_HTMLorMML-full"
mathjax2_config = {  # this copy of MathJax has one renderer and one font
    "HTML-CSS": {
        "availableFonts": [],
        "preferredFont": None,
        "webFont": "STIX-Web",
        "imageFont": None,
    },
    "messageStyle": "none",
}


def copy_mathjax(app: Sphinx) -> None:
    """The site carries its own MathJax, so equations need no network."""
    shutil.copytree(MATHJAX, Path(app.outdir, "_static", "mathjax"), dirs_exist_ok=True)


def escape_markup(app: Sphinx, *event: Any) -> None:
    """Docstrings are written for `help`, so keep reStructuredText from misreading them."""
    lines = event[-1]
    text = re.sub(r"\|(\S[^|\n]*)\|", r"\\|\1\\|", "\n".join(lines))  # |x| is a magnitude
    lines[:] = re.sub(r"(?<=\w`)(?=\w)", r"\\ ", text).split("\n")  # as in `Picture`s


def skip_foreign(app: Sphinx, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """Leave out the methods that scikit-learn and Matplotlib add to their subclasses."""
    return str(getattr(member, "__module__", "")).startswith(("sklearn", "matplotlib")) or None


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", escape_markup, priority=100)
    app.connect("autodoc-skip-member", skip_foreign)
    app.connect("builder-inited", copy_mathjax)
