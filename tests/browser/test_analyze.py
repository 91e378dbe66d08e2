import itertools
import shutil
from xml.etree import ElementTree

import pytest

from benchmarks import harness

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return harness.run("demo", output=tmp_path_factory.mktemp("report") / "demo")


@pytest.fixture
def open_report(page):
    page.on("dialog", lambda dialog: pytest.fail(dialog.message))

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    return open_report


def test_the_report_opens_on_the_merger_and_its_controls_work(demo, open_report):
    page = open_report(demo)
    assert "o–ɑ" in page.inner_text("#findings + ul")
    assert "o–ɑ" in page.locator("#differences td:first-child").all_inner_texts()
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
        speaker, _, _, distance, _, _, p = row.locator("td").all_inner_texts()[:7]
        assert p == "<0.001" or float(p) == float(f"{table.p_value[speaker]:.2g}")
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


def test_choices_outlast_back_and_reload(demo, open_report):
    page = open_report(demo)
    page.get_by_role("link", name="One contrast").click()
    page.select_option("#phone-a", label="i")
    page.select_option("#speaker-choice", label="man2")
    table = page.inner_text("#contrast-table")
    for leave in [page.reload, lambda: (page.goto("data:text/html,elsewhere"), page.go_back())]:
        leave()
        page.wait_for_selector("body[data-ready]")
        assert page.inner_text("#phone-a option:checked") == "i"
        assert page.inner_text("#contrast-table") == table
        assert page.get_attribute("#phone-tree svg", "aria-label") == "Phone tree of man2"


def test_colouring_sets_the_comparison_and_its_trees_share_a_scale(demo, open_report):
    page = open_report(demo)
    page.select_option("#grouping", label="size")
    assert {page.inner_text(f"#{side}-name").split()[-1] for side in ["first", "second"]} < {
        "child",
        "man",
        "woman",
    }
    axes = [page.get_attribute(f"#{side}-tree path", "d") for side in ["first", "second"]]
    assert axes[0] == axes[1]


def test_names_on_maps_do_not_overlap(demo, open_report):
    page = open_report(demo)
    for name in ["speaker-map", "phone-map"]:
        boxes = page.eval_on_selector_all(
            f"#{name} text", "all => all.map((text) => text.getBoundingClientRect())"
        )
        for a, b in itertools.combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            assert across <= 0 or min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) < 2


def test_a_contrast_is_saved_as_it_is_shown(demo, open_report):
    page = open_report(demo)
    page.click("#contrast-table-plot summary")
    saved = []
    for kind in ["SVG", "PNG"]:
        with page.expect_download() as download:
            page.locator("#contrast").get_by_role("button", name=f"Save {kind}").click()
        saved.append(download.value.path().read_bytes())
    texts = " ".join(ElementTree.fromstring(saved[0]).itertext())
    assert texts.count("distinct (") == 9 and "Distance" in texts and b'class="threshold"' in saved[0]
    assert saved[1].startswith(b"\x89PNG")


def test_the_report_prints_whole_and_is_accessible(demo, open_report, check_access):
    page = open_report(demo)
    check_access()
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert page.locator("#contrast-table .bar").first.is_visible()
    assert page.locator("#contrast-table th", has_text="Pillai").is_visible()
