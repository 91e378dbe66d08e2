"""Every browser test runs in Chromium and in Firefox, where each is installed."""

import shutil
import subprocess
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
CHROMIUM_MICROPHONE = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
FIREFOX_MICROPHONE = {"media.navigator.streams.fake": True, "media.navigator.permission.disabled": True}
LOCAL = ("file:", "data:", "blob:", "http://127.0.0.1:")


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def launch_chromium(playwright):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs chromium on PATH")
    return lambda *flags: playwright.chromium.launch(
        executable_path=path, args=[*QUIET, *CHROMIUM_MICROPHONE, *flags]
    )


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request, playwright):
    if request.param == "chromium":
        launched = request.getfixturevalue("launch_chromium")()
    elif Path(playwright.firefox.executable_path).exists():
        launched = playwright.firefox.launch(firefox_user_prefs=FIREFOX_MICROPHONE)
    else:
        pytest.skip("needs `playwright install firefox`")
    yield launched
    launched.close()


@pytest.fixture
def page(browser):
    """Fails the test if a script fails, or if anything is asked of the network."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(LOCAL) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def check_access(page):
    """Checks the page as it stands: wide and light, then narrow and dark."""

    def check():
        for width, scheme in [(1100, "light"), (360, "dark")]:
            page.set_viewport_size({"width": width, "height": 740})
            page.emulate_media(color_scheme=scheme)
            found = Axe().run(page).response["violations"]
            serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
            assert not [(rule["id"], rule["nodes"][0]["html"][:200]) for rule in serious]
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != "rgb(255, 255, 255)"

    return check


@pytest.fixture(scope="session")
def speak():
    if shutil.which("espeak-ng") is None:
        pytest.skip("needs espeak-ng on PATH")

    def speak(text, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", path, text], check=True)
        return path

    return speak
