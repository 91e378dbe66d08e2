"""The report of `assess`, as a teacher uses it."""

import functools
import http.server
import re
import shutil
import threading
import wave

import pytest
from playwright.sync_api import expect

from benchmarks import harness

MARKUP = "<img src=x onerror=alert(1)>"
SENTENCES = ["The sheep will leave the green field.", "Please sleep on the beach near my father's house."]
MISREAD = ["The shap will lav the gran field.", "Plaz slap on the batch near my father's house."]


@pytest.fixture(scope="module")
def report(speak, tmp_path_factory):
    """A good reader, two with one fault, and one whose files are silent or empty."""
    folder = tmp_path_factory.mktemp("class")
    for name, said in [("Ann", SENTENCES), ("Bo", MISREAD), ("Cy", MISREAD)]:
        for number, text in enumerate(said, 1):
            speak(text, folder / "class" / name / f"{number}.wav")
    (folder / "class/Cy/3.wav").touch()
    (folder / "class" / MARKUP).mkdir()
    with wave.open(str(folder / "class" / MARKUP / "3.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(bytes(32000))
    (folder / "prompts.txt").write_text(
        "".join(f"{n} {text}\n" for n, text in enumerate([*SENTENCES, "hello </script>"], 1))
    )
    return (
        harness.run("assess", folder / "class", "--prompts", folder / "prompts.txt", output=folder / "out")
        / "report.html"
    )


def open_learner(page, name):
    page.locator("#learners").get_by_role("link", name=name).click()
    expect(page.locator("#learner h2")).to_contain_text(name)


def test_the_class_page_says_what_to_teach(page, report, check_access):
    page.goto(report.as_uri())
    lesson = page.locator("#lessons li", has_text="/i/ as in “see”")
    expect(lesson).to_contain_text("2 of 4 learners")
    expect(lesson).to_contain_text("For Bo, Cy.")
    check_access()
    open_learner(page, "Bo")
    expect(page.locator(".next-step")).to_contain_text("Work on /i/")
    page.locator("summary").first.click()
    expect(page.locator(".pitch")).to_be_visible()
    check_access()


def test_a_confusion_gives_its_evidence(page, speak, tmp_path):
    said = "I sink sree sin sings are both sick. Six sad sisters sat on the sand. Sank you for sinking."
    text = (
        "I think three thin things are both thick. Six sad sisters sat on the sand. Thank you for thinking."
    )
    output = harness.run("assess", speak(said, tmp_path / "a.wav"), "--text", text, output=tmp_path / "out")
    page.goto((output / "report.html").as_uri())
    evidence = re.compile(r"/s/ and /θ/ (are said|differ only|show no).*/θ/ was heard as /s/ \d times in 8")
    expect(page.locator("#learner")).to_contain_text(evidence)


def test_names_stay_text_and_every_recording_is_accounted_for(page, report):
    page.goto(report.as_uri())
    expect(page.locator("#findings")).to_contain_text("2 sentences could not be assessed")
    expect(page.locator("#learners tr", has_text="Cy")).to_contain_text("2 of 3")
    open_learner(page, MARKUP)
    expect(page.locator("#learner")).to_contain_text("hello </script>")
    expect(page.locator("#learner")).to_contain_text("no speech was heard")
    assert page.locator("img").count() == 0
    page.go_back()
    open_learner(page, "Cy")
    expect(page.locator("#learner .notice").first).to_contain_text(re.compile("Cy/3: .*empty"))


def test_the_sort_and_the_place_are_kept(page, report):
    page.set_viewport_size({"width": 800, "height": 300})
    page.goto(report.as_uri())
    page.get_by_role("button", name="Score").click()
    page.reload()
    expect(page.locator("#learners a")).to_have_text(["Bo", "Cy", "Ann", MARKUP])
    page.locator("#learners a", has_text="Cy").focus()
    place = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#learner h2")).to_contain_text("Ann")
    page.go_back()
    page.go_back()
    expect(page.locator("#learners a", has_text="Cy")).to_be_focused()
    assert page.evaluate("scrollY") == place > 0


def test_a_sheet_prints_with_its_words_and_sounds(page, report):
    page.goto(report.as_uri())
    page.emulate_media(media="print")
    assert page.inner_text("#headings").split()[:2] == ["Learner", "Score"]
    page.goto(f"{report.as_uri()}#sheets=all")
    expect(page.locator(".learner")).to_have_count(4)
    for part in [".word > button", ".phones button", ".advice"]:
        expect(page.locator(f"#learner {part}").first).to_be_visible()


def test_a_word_plays_by_keyboard_from_a_server_with_no_ranges(page, report):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=report.parents[1])
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/out/report.html#learner=Ann")
        page.evaluate("player.onplaying = () => { window.began ??= player.currentTime; }; null")
        page.get_by_role("button", name="green", exact=True).last.focus()
        page.keyboard.press("ArrowRight")
        page.keyboard.press("ArrowLeft")
        page.keyboard.press("Enter")
        page.wait_for_function("window.began !== undefined && player.paused")
        server.shutdown()
    green = page.evaluate("readData('learner-1').sentences[0].words[5]")
    assert page.evaluate("[began, player.currentTime]") == pytest.approx(
        [green["start"], green["end"]], abs=0.3
    )


@pytest.mark.parametrize("flags", [[], ["--with-audio"]])
def test_a_report_of_one_learner_opens_on_them_and_plays(page, data, tmp_path, flags):
    shutil.copytree(data / "learners/0001", tmp_path / "class/0001")
    page.goto(
        (harness.run("assess", tmp_path / "class", *flags, output=tmp_path / "out") / "report.html").as_uri()
    )
    expect(page.locator(".sentence")).to_have_count(20)
    expect(page.locator(".trees > svg")).to_contain_text("Reference")
    expect(page.locator(".trees > svg")).to_contain_text("ɪ")
    assert page.locator(".phones .good").count() > 100
    bear = page.evaluate("readData('learner-0').sentences[0].words[3]")
    page.locator(".words").get_by_role("button", name="bear", exact=True).first.click()
    page.wait_for_function("(start) => player.paused && player.currentTime > start + 0.1", arg=bear["start"])
    assert page.evaluate("player.currentTime") == pytest.approx(bear["end"], abs=0.3)
    if page.context.browser.browser_type.name == "chromium":
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
