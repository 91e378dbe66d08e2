"""Notes and progress on standard error, which a notebook shows under the cell."""

import sys
import time
from collections.abc import Callable

_QUIET_START_SECONDS = 1.0
_LOG_INTERVAL_SECONDS = 15.0
_BAR_WIDTH = 30


class Reporter:
    """Redraws one line on a terminal or in a notebook, and adds a line now and then to a log."""

    def __init__(self, quiet: bool, reword: Callable[[str], str]) -> None:
        self._reword = reword
        self._quiet = quiet or sys.stderr is None
        self._redraws = not self._quiet and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._next_draw = time.monotonic() + (
            _QUIET_START_SECONDS if self._redraws else _LOG_INTERVAL_SECONDS
        )
        self._line = ""

    def __call__(self, notes: list[str], stage: str, done: int, steps: int) -> None:
        if self._quiet:
            return
        for note in notes:
            self.clear()
            print(printable(self._reword(note)), file=sys.stderr)
        if steps == 0 or time.monotonic() < self._next_draw:
            return
        if self._redraws:
            filled = _BAR_WIDTH * min(done, steps) // steps
            self._draw(f"{stage} [{'#' * filled:<{_BAR_WIDTH}}] {done}/{steps}")
        else:
            print(f"{stage}: {done}/{steps}", file=sys.stderr)
            self._next_draw = time.monotonic() + _LOG_INTERVAL_SECONDS

    def clear(self) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if line != self._line:
            print(f"\r{line:<{len(self._line)}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self._line = line


def printable(text: str) -> str:
    """Users' labels are quoted in messages, and must not steer the terminal."""
    return "".join(
        "\ufffd" if character < " " or "\x7f" <= character <= "\x9f" else character for character in text
    )
