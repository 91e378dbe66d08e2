"""Compressed audio and containers, as ffmpeg writes them and against what it decodes."""

import re
import shutil
import struct
import subprocess

import numpy as np
import pytest
import soundfile

import isophone as package

RATE = 16_000
pytestmark = pytest.mark.skipif(shutil.which("ffmpeg") is None, reason="needs ffmpeg on PATH")


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def read(path):
    return package.read_audio(path)


def error(found, expected):
    """Relative to the signal's size, over the length of `expected`."""
    return np.linalg.norm(found[: len(expected)] - expected) / np.linalg.norm(expected)


@pytest.fixture(scope="module")
def voice(tmp_path_factory):
    """Six seconds of a gliding buzz, which matches itself at no other delay."""
    time = np.arange(6 * RATE) / RATE
    phase = 2 * np.pi * (110 * time + 12 * time**2)
    samples = sum(np.sin(n * phase) / n for n in range(1, 9)) * (0.15 + 0.05 * np.sin(9 * time))
    path = tmp_path_factory.mktemp("voice") / "voice.wav"
    soundfile.write(path, samples, RATE)
    return path


LOSSLESS = [
    *(f"mov pcm_{kind}{order}" for kind in ["s16", "s24", "s32", "f32", "f64"] for order in ["le", "be"]),
    *["caf pcm_s24le", "aiff pcm_s24be", "mka pcm_s24be", "flac flac", "oga flac", "m4a alac"],
]
LOSSY = [
    "mp3 libmp3lame",
    "m4a aac",
    "mov aac",
    "ogg libvorbis",
    "opus libopus",
    "webm libopus",
    "mp4 libopus",
]


@pytest.mark.parametrize("form", LOSSLESS + LOSSY)
def test_every_codec_gives_the_sound_in_time(voice, tmp_path, form):
    suffix, codec = form.split()
    ffmpeg("-i", voice, "-c:a", codec, tmp_path / f"a.{suffix}")
    found, expected = read(tmp_path / f"a.{suffix}"), read(voice)
    assert 0 <= len(found) - len(expected) <= 0.02 * RATE
    assert error(found, expected) < (1e-6 if form in LOSSLESS else 0.2)


@pytest.mark.parametrize(
    ("mode", "bits", "limit"), [("voip", "10k", 1e-3), ("voip", "24k", 0.02), ("lowdelay", "64k", 1e-3)]
)
def test_opus_decodes_as_libopus_does(voice, tmp_path, mode, bits, limit):
    """From narrow speech to music. libsndfile has libopus decode straight to the rate that the file states."""
    path = tmp_path / "a.opus"
    ffmpeg("-i", voice, "-c:a", "libopus", "-application", mode, "-b:a", bits, path)
    expected, rate = soundfile.read(path, dtype="float32")
    assert rate == RATE
    assert error(read(path), expected) < limit


@pytest.mark.filterwarnings("error")
def test_a_movie_plays_only_what_its_edit_list_keeps(voice, tmp_path):
    ffmpeg("-i", voice, "-c:a", "pcm_s16le", tmp_path / "whole.mov")
    whole, samples = (tmp_path / "whole.mov").read_bytes(), read(voice)
    for parts in [[(0, 2)], [(1, 3)], [(0.5, 1), (4, 5.5)]]:
        edits = b"".join(struct.pack(">III", int(1000 * (b - a)), int(RATE * a), 1 << 16) for a, b in parts)
        start = whole.rindex(b"elst") + 8
        movie = bytearray(whole[:start] + struct.pack(">I", len(parts)) + edits + whole[start + 16 :])
        for box in [b"moov", b"trak", b"edts", b"elst"]:
            at = whole.rindex(box) - 4
            movie[at : at + 4] = struct.pack(
                ">I", int.from_bytes(whole[at : at + 4], "big") + len(edits) - 12
            )
        (tmp_path / "cut.mov").write_bytes(movie)
        expected = np.concatenate([samples[int(RATE * a) : int(RATE * b)] for a, b in parts])
        np.testing.assert_array_equal(read(tmp_path / "cut.mov"), expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("codec", ["libvorbis", "libopus", "flac"])
@pytest.mark.parametrize(("page", "harm"), [(2, "lost"), (2, "erased"), (4, "lost"), (4, "damaged")])
def test_a_bad_ogg_page_becomes_silence(voice, tmp_path, codec, page, harm):
    ffmpeg("-i", voice, "-c:a", codec, tmp_path / "whole.ogg")
    whole = (tmp_path / "whole.ogg").read_bytes()
    start, end = [found.start() for found in re.finditer(b"OggS", whole)][page : page + 2]
    middle = {"lost": b"", "erased": bytes(end - start), "damaged": whole[start : end - 9] + 9 * b"U"}[harm]
    (tmp_path / "bad.ogg").write_bytes(whole[:start] + middle + whole[end:])
    last = slice(9 * RATE // 2, 11 * RATE // 2)
    assert error(read(tmp_path / "bad.ogg")[last], read(tmp_path / "whole.ogg")[last]) < 0.02


@pytest.mark.filterwarnings("ignore")
def test_an_ogg_stream_that_only_starts_late_has_lost_nothing(voice, tmp_path):
    ffmpeg("-i", voice, "-output_ts_offset", 2, tmp_path / "late.ogg")
    assert error(read(tmp_path / "late.ogg"), read(voice)) < 0.2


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
