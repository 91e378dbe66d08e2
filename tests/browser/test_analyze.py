import shutil

import pytest

from benchmarks import harness

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return harness.run("demo", output=tmp_path_factory.mktemp("report") / "demo")


@pytest.fixture
def open_report(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url)
    )

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    page.close()
    assert not faults


def test_the_report_opens_on_the_merger_and_its_controls_work(demo, open_report):
    page = open_report(demo)
    assert "o–ɑ" in page.inner_text("#findings + ul")
    assert page.inner_text("#differences tr:nth-child(2) td") == "o–ɑ"
    assert page.locator("#contrast-table td:nth-child(2)").all_inner_texts() == 9 * ["merged"] + 9 * [
        "distinct"
    ]

    page.select_option("#grouping", label="size")
    assert "woman" in page.inner_text("#contrast-table td:nth-child(2) >> text=woman >> nth=0")
    page.locator("#speaker-map [data-item='7']").dispatch_event("click")
    assert page.get_attribute("#phone-tree svg", "aria-label") == "Phone tree of man2"
    assert "Intrinsic spectrogram" in page.text_content("#recording-figures")


def test_the_page_shows_the_numbers_of_the_table(demo, open_report):
    page = open_report(demo)
    table = (
        harness.table(demo / "contrasts.csv").query("phone_a == 'o' and phone_b == 'ɑ'").set_index("speaker")
    )
    for row in page.locator("#contrast-table tr:has(td)").all():
        speaker, _, _, distance = row.locator("td").all_inner_texts()[:4]
        assert float(distance) == pytest.approx(table.distance[speaker], abs=0.006)


def test_a_click_plays_the_token_and_stops(demo, open_report):
    page = open_report(demo)
    phone = page.inner_text("#closest button.listen").removeprefix("▶ ")
    page.evaluate("player.onplaying = () => { window.began ??= player.currentTime; }; null")
    page.click("#closest button.listen")
    page.wait_for_function("window.began !== undefined && player.paused")
    began, stopped, length = page.evaluate("[began, player.currentTime, player.duration]")
    tokens = harness.table(demo / "tokens.csv").query("speaker == 'child1'")
    assert ((tokens.phone == phone) & (began < tokens.end) & (tokens.end < stopped)).any()
    assert began > 0 and stopped < length


def test_labels_stay_text(demo, open_report, tmp_path):
    corpus = shutil.copytree(demo / "corpus", tmp_path / "corpus")
    for grid in corpus.glob("*/*.TextGrid"):
        text = grid.read_text().replace('"ɑ"', f'"{MARKUP}"').replace('"o"', '"</script><!--"')
        grid.write_text(text)
    page = open_report(harness.run("analyze", corpus, output=tmp_path / "out"))
    assert page.locator("img").count() == 0
    assert MARKUP in page.text_content("#phone-tree")
    assert MARKUP in page.inner_text("#closest")
