"""The report of `assess`."""

import shutil
import subprocess
import wave

import pytest
from playwright.sync_api import expect


def open_report(isophone, browser, folder, *flags):
    command = [isophone, "assess", folder / "class", *flags, "-q", "-o", folder / "out"]
    subprocess.run(command, check=True, capture_output=True)
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.goto((folder / "out/report.html").as_uri())
    return page, errors


def test_names_stay_text_and_an_unscored_sentence_is_explained(isophone, browser, tmp_path):
    for name in ["<img src=x onerror=alert(1)>", "Bo"]:
        (tmp_path / "class" / name).mkdir(parents=True)
        with wave.open(str(tmp_path / "class" / name / "1.wav"), "wb") as sound:
            sound.setparams((1, 2, 16000, 0, "NONE", ""))
            sound.writeframes(bytes(32000))
    page, errors = open_report(isophone, browser, tmp_path, "--text", "hello </script>")
    expect(page.locator("#findings")).to_contain_text("2 sentences could not be assessed")
    page.get_by_role("link", name="<img src=x onerror=alert(1)>").click()
    expect(page.locator("#learner")).to_contain_text("hello </script>")
    expect(page.locator("#learner")).to_contain_text("no speech was heard")
    assert page.locator("img").count() == 0 and not errors


@pytest.mark.parametrize("flags", [[], ["--with-audio"]])
def test_a_teacher_opens_a_learner_and_listens_to_a_word(isophone, browser, data, tmp_path, flags):
    for name in ["0001", "0005"]:
        shutil.copytree(data / "learners" / name, tmp_path / "class" / name)
    page, errors = open_report(isophone, browser, tmp_path, *flags)
    expect(page.locator("#learners tr")).to_have_count(2)
    page.get_by_role("link", name="0001").click()
    expect(page.locator(".sentence")).to_have_count(20)
    expect(page.locator("#learner figure > svg")).to_contain_text("Reference")
    assert page.locator(".phones .good").count() > 100
    bear = page.evaluate("readData('learner-0').sentences[0].words[3]")
    page.get_by_role("button", name="bear", exact=True).last.click()
    page.wait_for_function("(start) => player.paused && player.currentTime > start + 0.1", arg=bear["start"])
    assert page.evaluate("player.currentTime") == pytest.approx(bear["end"], abs=0.3)
    assert not errors
