"""The page of `serve`, from the microphone to the coloured sentence."""

import shutil
import subprocess
import wave

import pytest
from playwright.sync_api import expect

SENTENCE = "learners/0001/000010035.ogg"


@pytest.fixture(scope="module")
def address(isophone):
    with subprocess.Popen(
        [isophone, "serve", "--port", "0", "-q"], stdout=subprocess.PIPE, text=True
    ) as server:
        yield server.stdout.readline().strip()
        server.terminate()


@pytest.fixture
def open_with_microphone(browser, address):
    """Opens the page in a browser whose microphone plays a WAV file once."""
    launched = []

    def open_page(sound):
        flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
        flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        flags.append(f"--use-file-for-fake-audio-capture={sound}%noloop")
        launched.append(browser.browser_type.launch(executable_path=shutil.which("chromium"), args=flags))
        page = launched[-1].new_page()
        page.goto(address)
        return page

    yield open_page
    for each in launched:
        each.close()


def record(page, seconds):
    page.click("#record")
    expect(page.locator("#record")).to_have_text("Stop")
    page.wait_for_timeout(1000 * seconds)
    page.click("#record")


def as_wav(isophone, data, folder):
    """`assess --with-audio` decodes the recording, so that no other tool is needed."""
    command = [isophone, "assess", data / SENTENCE, "--with-audio", "-q", "-o", folder]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "audio/000010035.wav"


@pytest.mark.parametrize("container", ["audio/webm;codecs=opus", "audio/mp4;codecs=opus"])
def test_a_sentence_read_into_the_microphone_is_scored(
    isophone, data, open_with_microphone, tmp_path, container
):
    page = open_with_microphone(as_wav(isophone, data, tmp_path))
    page.evaluate(
        """(mimeType) => {
          window.MediaRecorder = class extends MediaRecorder { constructor(stream) { super(stream, { mimeType }); } };
        }""",
        container,
    )
    page.fill("#text", "Zero, three, five, one.")
    record(page, 4.5)
    expect(page.locator("#result .word > button")).to_have_text(["zero", "three", "five", "one"])
    assert float(page.inner_text("#result .total").split()[0]) > 6
    page.click("#result .word > button")
    for _ in range(50):
        if page.evaluate("sounding !== undefined"):
            break
        page.wait_for_timeout(100)
    assert page.evaluate("sounding.buffer.duration") > 3


def test_a_silent_microphone_gets_a_reason_and_no_score(open_with_microphone, tmp_path):
    with wave.open(str(tmp_path / "silence.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(bytes(64000))
    page = open_with_microphone(tmp_path / "silence.wav")
    page.fill("#text", "Hello <img src=x>")
    record(page, 1)
    expect(page.locator("#result")).to_contain_text("no speech was heard")
    expect(page.locator("#result")).to_contain_text("Hello <img src=x>")
    expect(page.locator("#history")).to_be_hidden()


def test_attempts_build_up_progress_and_advice(browser, address, data):
    page = browser.new_page()
    page.goto(address)
    for attempt, first in enumerate(["M", "M", "M", "F"], 1):
        page.fill("#text", f"zero three five{{{first} AY1 V}} one")
        page.set_input_files("#file", data / SENTENCE)
        expect(page.locator("#attempts tr")).to_have_count(attempt)
    expect(page.locator("#advice")).to_contain_text("/m/ as in “man”: weak 3 times in 3, often heard as /f/")
    expect(page.locator("#attempts tr").nth(1)).to_contain_text("+0.0")


def test_a_file_that_is_not_audio_is_explained(browser, address):
    page = browser.new_page()
    page.goto(address)
    page.click("#next")
    assert page.input_value("#text") == page.locator("#choices option").nth(1).inner_text()
    page.set_input_files("#file", {"name": "notes.wav", "mimeType": "audio/wav", "buffer": b"some notes"})
    expect(page.locator("#problem")).to_contain_text("Not assessed")
