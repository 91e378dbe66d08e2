import pytest

from benchmarks import harness

CHART = "#vowel-chart"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return harness.run("demo", output=tmp_path_factory.mktemp("chart") / "demo")


@pytest.fixture
def page(browser, demo):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.goto((demo / "report.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    yield page
    page.close()
    assert not faults


def test_a_token_names_itself_and_plays(page, demo):
    token = page.locator(f"{CHART} .token").first
    token.dispatch_event("pointerenter")
    first = float(page.inner_text(f"{CHART} .pointed").split("F1 ")[1].split(",")[0])
    page.evaluate("player.onplaying = () => { window.began ??= player.currentTime; }; null")
    page.click("h1")
    token.dispatch_event("click")
    page.wait_for_function("window.began !== undefined && player.paused")
    began, stopped = page.evaluate("[began, player.currentTime]")
    vowels = harness.table(demo / "vowels.csv").query("speaker == 'child1'")
    assert (((vowels.F1 - first).abs() < 1) & (began < vowels.end) & (vowels.end < stopped)).any()


def test_a_pair_is_picked_out_in_any_units_and_groups_are_overlaid(page):
    page.select_option(f"{CHART} [name=first]", "o")
    page.select_option(f"{CHART} [name=second]", "ɑ")
    page.select_option(f"{CHART} [name=scale]", "nearey")
    assert page.locator(f"{CHART} .ellipse").count() == 2
    assert "F1 (Nearey)" in page.text_content(f"{CHART} svg")
    assert page.locator("#vowel-overlay .ellipse.dashed").count() == 7
    assert page.locator("#vowel-overlay .glide").count() == 2
