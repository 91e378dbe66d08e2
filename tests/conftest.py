"""Tests of the built command that need Python: a browser, other libraries as oracles, and real speech."""

import os
import shutil
import subprocess

import pytest

from benchmarks import harness


@pytest.fixture(scope="session")
def isophone():
    return str(harness.ISOPHONE)


@pytest.fixture(scope="session")
def data():
    folder = harness.REPOSITORY.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("needs real speech")
    return folder


@pytest.fixture(scope="session")
def shell():
    """Runs commands as a user would, with the built isophone on PATH."""
    path = os.pathsep.join([str(harness.ISOPHONE.parent), os.environ["PATH"]])

    def run(commands, folder):
        done = subprocess.run(
            ["sh", "-ec", commands],
            cwd=folder,
            env=os.environ | {"PATH": path},
            capture_output=True,
            check=False,
            text=True,
        )
        assert done.returncode == 0, commands + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def examples(shell, tmp_path_factory):
    if shutil.which("espeak-ng") is None:
        pytest.skip("needs espeak-ng on PATH")
    folder = tmp_path_factory.mktemp("examples")
    shell(f"'{harness.REPOSITORY}/scripts/make-examples'", folder)
    return folder
