import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import isophone

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return isophone.demo(tmp_path_factory.mktemp("demo"), quiet=True)


@pytest.fixture(scope="session")
def corpus(demo):
    return demo.output / "corpus"


@pytest.fixture(scope="session")
def sentences(tmp_path_factory):
    """Three learners' real sentences with transcripts, if the corpora are beside the checkout."""
    learners = REPOSITORY.parent / "shared/data/learners"
    if not learners.exists():
        pytest.skip("needs real speech")
    folder = tmp_path_factory.mktemp("sentences")
    for speaker in sorted(learners.iterdir())[:3]:
        (folder / speaker.name).mkdir()
        for audio in sorted(speaker.glob("*.ogg"))[:4]:
            for path in (audio, audio.with_suffix(".lab")):
                shutil.copy(path, folder / speaker.name)
    return folder


@pytest.fixture
def command(tmp_path):
    """Runs the command line, and returns its output folder."""

    def run(*arguments):
        output = tmp_path / "command"
        subprocess.run(
            [sys.executable, "-m", "isophone", *map(str, arguments), "-q", "-o", output], check=True
        )
        return output

    return run


@pytest.fixture
def assert_matches_csv():
    def check(table, path):
        text = {name: str for name in table.select_dtypes(exclude="number")}
        written = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
        # The file has nine significant digits.
        pd.testing.assert_frame_equal(table, written, check_dtype=False, rtol=1e-8, atol=0)

    return check
