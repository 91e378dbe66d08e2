"""How long the page of `serve` takes to answer, on one thread."""

import statistics
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import soundfile

from benchmarks import harness
from benchmarks.accuracy.folds import transcript
from benchmarks.harness import ISOPHONE, Row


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


def rows(data: Path) -> Iterator[Row]:
    lengths = {
        audio: soundfile.info(audio).duration for audio in harness.recordings(data / "learners").values()
    }
    for audio in (next(iter(lengths)), max(lengths, key=lengths.get)):
        yield Row(f"`serve`, answer to {lengths[audio]:.0f} s of WebM", page_latency(audio))


if __name__ == "__main__":
    harness.main(rows)
