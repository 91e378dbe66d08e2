"""An Ogg file that has lost a page says so, whether it is a short clip or not."""

import re
import subprocess

import numpy as np
import pytest
import soundfile


@pytest.mark.parametrize("seconds", [3, 60])
def test_only_a_file_with_a_lost_page_is_called_damaged(isophone, tmp_path, seconds):
    noise = np.random.default_rng(0).uniform(-0.3, 0.3, seconds * 16_000)
    soundfile.write(tmp_path / "whole.ogg", noise, 16_000)
    whole = (tmp_path / "whole.ogg").read_bytes()
    *_, lost, last = (found.start() for found in re.finditer(b"OggS", whole))
    (tmp_path / "lost.ogg").write_bytes(whole[:lost] + whole[last:])

    command = [isophone, "spectrogram", "whole.ogg", "lost.ogg", "--kind", "mfcc", "-o", "out"]
    notes = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert re.search(f"lost: .* of the {seconds}.00 s that it states", notes)
    assert "whole:" not in notes
    assert len(np.load(tmp_path / "out/whole.npy")) == 100 * seconds
