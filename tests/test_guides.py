"""The commands in the guides run as they are written."""

import re
import shutil

import pytest

from benchmarks import harness


@pytest.mark.parametrize(
    "guide", ["comparing", "accents", "vowels", "assessing", "aligning", "features", "commands"]
)
def test_every_command_succeeds(guide, examples, shell, tmp_path):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    page = (harness.REPOSITORY / f"docs/{guide}.md").read_text("utf-8")
    lines = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL)).splitlines()
    # The server runs until it is stopped; the browser tests cover it.
    commands = [line for line in lines if not line.startswith("isophone serve")]
    assert commands
    for command in commands:
        assert shell(command, tmp_path), f"{command} printed no result"
