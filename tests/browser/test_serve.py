"""The page of `serve`, as a learner uses it."""

import contextlib
import csv
import subprocess
import wave

import pytest
from playwright.sync_api import expect

LESSON = ["Kate loves China.", "We visited a very quiet village last winter.", "Please sit in this seat."]
VOICES = """
speechSynthesis.getVoices = () => [
  { name: "Remote", lang: "en-US", localService: false, default: true },
  { name: "Local", lang: "en-GB", localService: true, default: false },
];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.speak = (said) => { window.said = [said.voice.name, said.text]; };
"""


@pytest.fixture(scope="module")
def lesson(speak, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lesson")
    (folder / "lesson.txt").write_text("".join(f"{n}.\t{text}\n" for n, text in enumerate(LESSON, 1)))
    speak(LESSON[1], folder / "02.wav")
    speak("This is quite another sentence, about nothing at all.", folder / "03.wav")
    return folder


@pytest.fixture
def serving(isophone, lesson, tmp_path):
    @contextlib.contextmanager
    def serving(port=0):
        flags = [f"--port={port}", "--sentences", lesson / "lesson.txt", "--progress", tmp_path / "kept"]
        with subprocess.Popen([isophone, "serve", "-q", *flags], stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()

    return serving


@pytest.fixture
def practice(page, serving):
    page.add_init_script(VOICES)
    with serving() as address:
        page.goto(address)
        yield page


def upload(page, *files):
    before = page.locator("#attempts tr").count()
    page.set_input_files("#file", files)
    expect(page.locator("#attempts tr")).to_have_count(before + len(files))


def played_seconds(page, button):
    page.evaluate("sounding = undefined")
    page.get_by_role("button", name=button).first.click()
    for _ in range(100):
        if seconds := page.evaluate("sounding?.buffer.duration"):
            return seconds
        page.wait_for_timeout(50)
    return 0


def test_a_model_is_the_teacher_or_a_local_voice(practice, lesson):
    expect(practice.locator("#position")).to_have_text("1 of 3")
    practice.get_by_role("button", name="Hear the computer's voice").click()
    assert practice.evaluate("said") == ["Local", LESSON[0]]
    practice.click("#next")
    assert played_seconds(practice, "Hear your teacher") > 2
    upload(practice, lesson / "02.wav")
    assert practice.locator(".pitch .own").count() and practice.locator(".pitch .teacher").count()
    practice.click("#next")
    expect(practice.locator("#result")).to_be_empty()
    expect(practice.locator("#hear")).to_contain_text("computer")
    practice.reload()
    expect(practice.locator("#position")).to_have_text("3 of 3")


def test_a_weak_vowel_leads_to_advice_a_chart_and_a_drill(practice, speak, check_access, tmp_path):
    practice.fill(
        "#text", "The sheep will leave the green field, and sleep on the beach near my father's house."
    )
    said = "The shap will lav the gran field, and slap on the batch near my father's house."
    upload(practice, *[speak(said, tmp_path / name) for name in ["a.wav", "b.wav"]])
    expect(practice.locator("#result .sentence")).to_have_count(2)
    expect(practice.locator("#attempts tr").first).to_contain_text("+0.0")
    advice = practice.locator(".advice > li", has_text="/i/ as in “see”. ").first
    expect(advice).to_contain_text("spread your lips")
    target, own = (advice.locator(part).bounding_box() for part in [".target", "circle:not(.token)"])
    assert own["y"] > target["y"] + 50
    assert played_seconds(practice, "synthetic voice") == pytest.approx(0.6, abs=0.01)
    check_access()
    assert practice.evaluate(
        "(box = byId('text')).scrollHeight <= box.clientHeight && box.clientHeight > 100"
    )
    advice.get_by_role("button", name="Drill").click()
    assert practice.input_value("#text").count(",") >= 3
    expect(practice.locator("#record")).to_be_focused()


def test_a_sound_that_is_wrong_once_gets_its_instructions(practice, speak, tmp_path):
    practice.fill("#text", "My father has a green house.")
    upload(practice, speak("My father has a gran house.", tmp_path / "a.wav"))
    expect(practice.locator("#tips")).to_contain_text("spread your lips")


def test_progress_outlasts_the_server_for_each_learner(page, serving, lesson, tmp_path):
    with serving() as address:
        page.goto(f"{address}#sentence=2")
        for name, attempts in [("Ann <b>", 2), ("Bo", 1)]:
            page.fill("#new-name", name)
            page.keyboard.press("Enter")
            expect(page.locator("#learner")).to_have_value(name)
            expect(page.locator("#attempts tr")).to_have_count(0)
            upload(page, *attempts * [lesson / "02.wav"])
    with serving() as address:
        page.goto(f"{address}#sentence=2")
        page.select_option("#learner", "Ann <b>")
        expect(page.locator("#attempts tr")).to_have_count(2)
        expect(page.locator("#comparison .sentence")).to_have_count(2)
        with page.expect_download() as download:
            page.click("#export")
        rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
        assert [(row["learner"], row["sentence"]) for row in rows] == 2 * [("Ann <b>", LESSON[1])]
        page.on("dialog", lambda dialog: dialog.accept())
        page.click("#erase")
        expect(page.locator("#learner option")).to_have_text(["Bo"])
    [kept] = (tmp_path / "kept").iterdir()
    assert (
        kept.read_text().startswith('{"isophone_progress":1,"learner":"Bo"}') and kept.stat().st_size < 20_000
    )


def test_a_recording_outlasts_a_stopped_server(page, serving, lesson):
    with serving() as address:
        page.goto(f"{address}#sentence=2")
        expect(page.locator("#trend")).to_have_text("0 attempts.")
    page.set_input_files("#file", lesson / "02.wav")
    expect(page.locator("#problem")).to_contain_text("Your recording is still here")
    page.click("#next")
    with serving(address.rstrip("/").rpartition(":")[2]):
        page.get_by_role("button", name="Send it again").click()
        expect(page.locator("#attempts")).to_contain_text(LESSON[1])


def test_space_starts_and_stops_and_the_limit_is_announced(practice):
    practice.clock.install()
    practice.focus("#record")
    for stop in [lambda: practice.keyboard.press("Space"), lambda: practice.clock.fast_forward(61_000)]:
        practice.keyboard.press("Space")
        expect(practice.locator("#record")).to_have_text("Stop")
        expect(practice.locator("#clock")).to_contain_text("of 60 s")
        stop()
        expect(practice.locator("#record")).to_have_text("Record")
    expect(practice.locator("#problem")).to_contain_text("limit of 60 seconds")


def test_what_is_not_a_recording_is_named(practice):
    practice.set_input_files("#file", {"name": "notes.wav", "mimeType": "audio/wav", "buffer": b"some notes"})
    expect(practice.locator("#problem")).to_contain_text("“notes.wav” was not assessed")
    practice.evaluate("""() => {
      const folder = { kind: "file", webkitGetAsEntry: () => ({ isDirectory: true }), getAsFile: () => new File([], "class") };
      dispatchEvent(Object.assign(new Event("drop"), { dataTransfer: { items: [folder] } }));
    }""")
    expect(practice.locator("#problem")).to_contain_text("“class” is a folder")


def test_a_format_that_the_browser_lacks_is_played(practice, lesson, tmp_path):
    soundfile = pytest.importorskip("soundfile")
    soundfile.write(tmp_path / "a.caf", *soundfile.read(lesson / "02.wav"), subtype="PCM_16")
    practice.click("#next")
    upload(practice, tmp_path / "a.caf")
    assert played_seconds(practice, "Hear yourself") > 2


@pytest.fixture
def read_aloud(launch_chromium, serving):
    """Records a WAV file, played once into Chromium's microphone, as a reading of a text."""
    with contextlib.ExitStack() as stack:

        def read_aloud(sound, text, seconds, container="audio/webm;codecs=opus"):
            browser = stack.enter_context(
                contextlib.closing(launch_chromium(f"--use-file-for-fake-audio-capture={sound}%noloop"))
            )
            page = browser.new_page()
            page.goto(stack.enter_context(serving()))
            page.evaluate(
                """(mimeType) => {
                  window.MediaRecorder = class extends MediaRecorder { constructor(stream) { super(stream, { mimeType }); } };
                  window.loudest = -60;
                  setInterval(() => { loudest = Math.max(loudest, byId("level").value); }, 20);
                }""",
                container,
            )
            page.fill("#text", text)
            page.click("#record")
            expect(page.locator("#record")).to_have_text("Stop")
            page.wait_for_timeout(1000 * seconds)
            page.click("#record")
            return page

        yield read_aloud


@pytest.mark.parametrize("container", ["audio/webm;codecs=opus", "audio/mp4;codecs=opus"])
def test_a_sentence_read_into_the_microphone_is_scored(isophone, data, read_aloud, tmp_path, container):
    # `assess --with-audio` decodes the recording, so that no other tool is needed.
    command = [
        isophone,
        "assess",
        data / "learners/0001/000010035.ogg",
        "--with-audio",
        "-o",
        tmp_path / "out",
    ]
    subprocess.run(command, check=True, capture_output=True)
    page = read_aloud(tmp_path / "out/audio/000010035.wav", "Zero, three, five, one.", 4.5, container)
    expect(page.locator("#result .word > button")).to_have_text(["zero", "three", "five", "one"])
    assert float(page.inner_text("#result .total").split()[0]) > 6
    assert page.evaluate("loudest") > -30
    assert played_seconds(page, "Hear yourself") > 3


def test_a_silent_microphone_gets_a_reason_and_no_score(read_aloud, tmp_path):
    with wave.open(str(tmp_path / "silence.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(bytes(64000))
    page = read_aloud(tmp_path / "silence.wav", "Hello <img src=x>", 1)
    expect(page.locator("#result")).to_contain_text("no speech was heard")
    expect(page.locator("#result")).to_contain_text("Hello <img src=x>")
    expect(page.locator("#history")).to_be_hidden()
