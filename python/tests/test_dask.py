"""A cluster gives exactly the numbers that one process gives."""

import os
import signal

import numpy as np
import pandas as pd
import pytest

import isophone

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def assert_same_tables(first, second):
    for name, table in vars(first).items():
        if isinstance(table, pd.DataFrame):
            pd.testing.assert_frame_equal(table, getattr(second, name), check_exact=True)


def test_spectrogram_with_a_relative_path(client, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    isophone.fit(corpus, speakers="man1,man2", method="paper", output="my.basis")
    options = {"speakers": ["child1", "woman1"], "basis": "my.basis"}
    here, there = (
        isophone.spectrogram(corpus, **options),
        isophone.spectrogram(corpus, client=client, **options),
    )
    assert list(here) == list(there)
    for recording in here:
        np.testing.assert_array_equal(here[recording], there[recording])


@pytest.mark.parametrize("job", [isophone.align, isophone.assess, isophone.analyze])
def test_real_speech(client, sentences, job):
    assert_same_tables(job(sentences), job(sentences, client=client))


def test_analyze_survives_the_death_of_a_worker(client, corpus, demo, tmp_path):
    killed = tmp_path / "killed"

    class DieOnThirdTask(distributed.WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **details):
            self.started += finish == "executing"
            if self.started == 3 and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    client.register_plugin(DieOnThirdTask())
    assert_same_tables(isophone.analyze(corpus, client=client), demo)
    assert killed.exists()
