"""List the experiments, or run one: python -m experiments [NAME --data DIR]"""

import argparse
import ast
import importlib
import inspect
import re
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from cadlib.mammogram import InputError


def experiments() -> dict[str, str]:
    """Each experiment's docstring. The source is only parsed, so listing needs no PyTorch."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):
        module = ast.parse(path.read_text(encoding="utf-8"))
        if any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in module.body):
            found[path.stem] = ast.get_docstring(module) or ""
    return found


def products(docstring: str) -> list[str]:
    """The files that an experiment writes, from the "Makes:" paragraph of its docstring."""
    paragraph = re.search(r"^Makes:(.*?)(\n\n|\Z)", docstring, re.MULTILINE | re.DOTALL)
    return re.split(r",\s+", paragraph[1].strip()) if paragraph else []


def listing() -> str:
    lines = ["usage: python -m experiments NAME [--data DIR] [--help]", ""]
    for name, docstring in experiments().items():
        lines.append(f"{name}: " + docstring.partition("\n")[0])
        lines.append(textwrap.indent("\n".join(products(docstring) or ["(prints only)"]), "    "))
    return "\n".join(lines)


def main(arguments: Sequence[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(listing())
        return
    name, known = arguments[0], experiments()
    if name not in known:
        sys.exit(f"no experiment is named {name!r}; choose from {', '.join(known)}")
    run = importlib.import_module(f"experiments.{name}").run
    parser = argparse.ArgumentParser(
        f"python -m experiments {name}",
        description=known[name],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parameters = inspect.signature(run, eval_str=True).parameters
    for parameter in parameters.values():
        option = "--" + parameter.name.replace("_", "-")
        kind = (*get_args(parameter.annotation), parameter.annotation)[0]  # int, of `int | None`
        if kind is bool:
            parser.add_argument(option, action="store_true")
        else:
            required = parameter.default is parameter.empty
            parser.add_argument(option, type=kind, default=parameter.default, required=required)
    if "data" not in parameters:
        parser.add_argument("--data", default=argparse.SUPPRESS, help="not needed here")
    options = vars(parser.parse_args(arguments[1:]))
    try:
        run(**{key: options[key] for key in parameters})
    except InputError as error:
        sys.exit(f"{name}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
