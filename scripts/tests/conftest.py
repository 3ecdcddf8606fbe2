"""Fixtures: the executable, the command line, and pages in headless Chromium."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import browser
import sweeps
from ssdtlm.__main__ import main
from ssdtlm.executable import find_executable

SCRIPTS = Path(__file__).resolve().parent.parent

# In the background of a script SIGINT is ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def executable():
    """The simulator under test: SSDTLM_EXECUTABLE, which scripts/test sets."""
    return find_executable()


@pytest.fixture(scope="session")
def command(executable):
    """command("report", folder, cwd=...) runs a command of the package, and returns the process."""

    def run(*words, **options):
        environment = {"SSDTLM_EXECUTABLE": str(executable), "PYTHONPATH": str(SCRIPTS)}
        return subprocess.run(
            [sys.executable, "-m", "ssdtlm", *words],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,
            **options,
        )

    return run


@pytest.fixture(scope="session")
def chromium():
    """A browser context without a network."""
    found = browser.find_chromium()
    if not found:
        pytest.fail("Chromium is not on PATH: install it, or name it in SSDTLM_CHROMIUM")
    with sync_playwright() as playwright:
        instance = browser.launch(playwright, found)
        context = instance.new_context(offline=True, viewport={"width": 1280, "height": 900})
        context.set_default_timeout(120_000)
        yield context
        instance.close()


@pytest.fixture(scope="module")
def open_page(chromium):
    """open_page(path) returns a browser.OpenPage.

    It fails on a console error, a request or an empty chart: at once, and for what the tests did
    to the page, when their module ends.
    """
    pages = []

    def open_checked(path, window=None):
        page = browser.load(chromium, path, window)
        assert page.problems == []
        pages.append(page)
        return page

    yield open_checked
    for page in pages:
        page.tab.close()
    assert [problem for page in pages for problem in page.problems] == []


@pytest.fixture
def sweep(executable, capfd, tmp_path, monkeypatch):
    """sweep(*words) runs `ssdtlm sweep` in this process, from tmp_path and into its `out`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSDTLM_EXECUTABLE", str(executable))

    def run(*words, out="out", status=0):
        returned = main(["sweep", *map(str, words), "--out", out])
        said = capfd.readouterr()
        assert returned == status, said.err
        return said

    return run


@pytest.fixture
def probe(tmp_path):
    return sweeps.Probe(tmp_path / "probe")
