"""Tests of the built command that need Python: a browser, other libraries as oracles, and real speech."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from benchmarks import harness

QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="session")
def isophone():
    return str(harness.ISOPHONE)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)


@pytest.fixture(scope="session")
def data():
    folder = harness.REPOSITORY.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("needs real speech")
    return folder
