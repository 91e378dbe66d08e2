"""The speed of `align`, `assess` and `serve` on one core, with pocketsphinx on the same files."""

import statistics
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import soundfile

from benchmarks import harness
from benchmarks.accuracy.align import pocketsphinx_decoder, pocketsphinx_phones
from benchmarks.accuracy.folds import transcript
from benchmarks.harness import ISOPHONE, WORK, Row


def duration(files: list[Path]) -> float:
    return sum(soundfile.info(audio).duration for audio in files)


def pocketsphinx_seconds(files: list[Path]) -> float:
    """CPU seconds to decode the files and align their phones, scaled up from a sample. Loading is not counted."""
    decoder, sample = pocketsphinx_decoder(), files[:: max(1, len(files) // 100)]
    start = time.process_time()
    for audio in sample:
        pocketsphinx_phones(decoder, audio)
    return (time.process_time() - start) * duration(files) / duration(sample)


def page_latency(audio: Path) -> float:
    """Seconds from sending a browser's kind of recording to the answer."""
    encode = ["ffmpeg", "-v", "error", "-i", str(audio), "-ar", "48000", "-c:a", "libopus", "-f", "webm", "-"]
    upload = subprocess.run(encode, capture_output=True, check=True).stdout
    with subprocess.Popen(
        [ISOPHONE, "serve", "--port", "0", "--threads", "1", "-q"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout is not None
            address = f"{server.stdout.readline().strip()}assess?{urllib.parse.urlencode({'text': transcript(audio)})}"
            opener, times = urllib.request.build_opener(urllib.request.ProxyHandler({})), []
            for _ in range(9):
                start = time.perf_counter()
                opener.open(address, upload).read()
                times.append(time.perf_counter() - start)
            return statistics.median(times)
        finally:
            server.terminate()


def an_hour(natives: Path) -> Path:
    def join(folder: Path) -> None:
        files = list(harness.recordings(natives).values())
        subprocess.run(["sox", *files, folder / "all.wav"], check=True)
        (folder / "all.lab").write_text(" ".join(map(transcript, files)))

    return harness.built_once(WORK / "transcribed-hour", join) / "all.wav"


def timed(command: str, name: str, source: Path, *, repeats: int = 1) -> Row:
    one, two = (
        harness.measure(
            ISOPHONE, command, source, "--threads", threads, "-o", WORK / command, repeats=repeats
        )
        for threads in "12"
    )
    return Row(f"`{command}`, {name}", one.seconds, megabytes=one.megabytes, two_core_seconds=two.seconds)


def rows(data: Path) -> Iterator[Row]:
    for kind, corpus in (("WAV", harness.wav_copy(data / "learners")), ("Vorbis", data / "learners")):
        files = list(harness.recordings(corpus).values())
        name = f"{duration(files) / 60:.0f} min of learners, {kind}"
        yield replace(
            timed("align", name, corpus), peer="pocketsphinx", peer_seconds=pocketsphinx_seconds(files)
        )
        yield timed("assess", name, corpus)
    for command in ("align", "assess"):
        yield timed(command, "one sentence, with start-up", files[0], repeats=9)
    hour = an_hour(data / "natives")
    yield timed("align", f"{duration([hour]) / 60:.0f} min with one transcript", hour)
    for audio in (files[0], max(files, key=lambda audio: duration([audio]))):
        yield Row(f"`serve`, answer to {duration([audio]):.0f} s of WebM", page_latency(audio))


if __name__ == "__main__":
    harness.main(rows)
