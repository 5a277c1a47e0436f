"""JupyterLab, set up for the course whatever the user's own Jupyter configuration says."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.auth.identity import PasswordIdentityProvider
from jupyter_server.serverapp import aliases
from jupyterlab.labapp import LabApp
from traitlets import Bunch, validate

from cadlib.course.copies import keep_stills


class ThisPythonOnly(KernelSpecManager):
    """With no folders to search, the only kernel is the Python that has cadlib installed."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class TokenAlways(PasswordIdentityProvider):
    """Makes a token even where the configuration turns it off."""

    @validate("token")
    def _never_empty(self, proposal: Bunch) -> str:
        if not proposal["value"]:
            self.token_generated = True  # Jupyter prints only a token that it believes it made
        return proposal["value"] or secrets.token_hex(24)


def serve(folder: Path, lab_args: Sequence[str]) -> None:
    """Run JupyterLab on `folder`, at the first lesson, until the user stops it."""
    server = LabApp.initialize_server(lab_options(folder, lab_args))
    server.contents_manager.register_pre_save_hook(_save_stills)
    server.start()


def lab_options(folder: Path, lab_args: Sequence[str]) -> list[str]:
    """The user's options, and ours for what they leave unset: Jupyter refuses a repeated one."""
    ours = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.root_dir": folder.resolve(),
        "ServerApp.identity_provider_class": f"{__name__}.{TokenAlways.__name__}",
        "ServerApp.kernel_spec_manager_class": f"{__name__}.{ThisPythonOnly.__name__}",
        "LabApp.default_url": "/lab/tree/00_overview.ipynb",
    }
    names = (option.lstrip("-").partition("=")[0] for option in lab_args if option.startswith("-"))
    theirs = {aliases.get(name.replace("_", "-"), name) for name in names}
    return [*(f"--{key}={value}" for key, value in ours.items() if key not in theirs), *lab_args]


def _save_stills(model: dict[str, Any], **_: Any) -> None:
    if model.get("type") == "notebook":
        keep_stills(model.get("content") or {})
