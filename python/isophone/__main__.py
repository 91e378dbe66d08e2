"""The ``isophone`` command, which is the same code as the Rust binary."""

import signal
import sys

from isophone import _native


def main() -> None:
    # Python's own handler would hold Ctrl-C back until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["isophone", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
