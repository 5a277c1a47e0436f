"""Real JupyterLab on loopback, serving the student copy, and a Chromium to look at it."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time

import pytest
from browser.driving import PATIENCE_SECONDS
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=PATIENCE_SECONDS * 1000)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},  # every cell stays in the page
}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def page(browser):
    """A laptop's window."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    return page


@pytest.fixture(scope="module")
def lab(page, tmp_path_factory):
    """The address of `cadlib lab`, and its token. It sees no user settings and no downloads."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex(24)
    for plugin, values in SETTINGS.items():
        path = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    folders = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "IPYTHONDIR": "ipython",
        "CADLIB_CACHE_DIR": "cache",
    }
    env = os.environ | {name: str(home / x) for name, x in folders.items()}
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "cadlib", "lab", home / "course"]
    command += ["--no-browser", "--allow-root", f"--port={port}", "--ServerApp.port_retries=0"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--LabApp.extension_manager=readonly"]
    log = home / "log.txt"
    with log.open("w") as output:
        server = subprocess.Popen(
            command, env=env | {"JUPYTER_TOKEN": token}, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "is running at" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}", token
    finally:
        server.terminate()
        server.wait(PATIENCE_SECONDS)


@pytest.fixture(scope="module")
def run_all(page, lab):
    """A function that opens a lesson (or a new notebook of these cells), and chooses Run All."""

    def run(notebook, cells=None):
        address, token = lab
        if cells:
            kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
            content = new_notebook(cells=list(map(new_code_cell, cells)), metadata=kernel)
            upload = {"type": "notebook", "content": content}
            url = f"{address}/api/contents/{notebook}?token={token}"
            assert page.request.put(url, data=upload).ok
        page.goto(f"{address}/lab/tree/{notebook}?token={token}&reset")
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.get_by_role("menuitem", name="View", exact=True).click()  # folded cells have no number
        page.locator('.lm-Menu-item[data-command="notebook:show-all-cell-code"]').click()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu-item[data-command="runmenu:run-all"]').click()
        prompts = page.locator(".jp-CodeCell .jp-InputPrompt")
        expect(prompts.last).to_have_text(f"[{prompts.count()}]:")
        drawn = page.locator(".jp-OutputArea :is(img.widget-image, .cx-explorer)")
        expect(drawn.first).to_be_attached()

    return run
