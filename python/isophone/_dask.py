"""Speakers as Dask tasks. A task is a few paths and settings going out, and a summary coming back."""

from __future__ import annotations

import queue
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from isophone import _native

if TYPE_CHECKING:
    from distributed import Client

_POLL_SECONDS = 0.05


def isophone_task(request: bytes, seed: int, threads: int) -> bytes:
    return _native.serve_task(request, seed, threads)


def replies(
    client: Client, seed: int, threads: int, requests: list[bytes]
) -> Generator[tuple[int, bytes] | None, None, None]:
    """Yield each reply with its request's index as it arrives, and ``None`` while waiting.

    The scheduler runs a task again if its worker dies, and the reply does not depend on where it ran.
    """
    # Not pure: the same request has another answer once the files have changed.
    submitted = client.map(isophone_task, requests, seed=seed, threads=threads, pure=False)
    pending: dict[int, Any] = dict(enumerate(submitted))
    del submitted
    finished: queue.SimpleQueue[int] = queue.SimpleQueue()
    for index, future in pending.items():
        future.add_done_callback(lambda _, index=index: finished.put(index))
    try:
        while pending:
            try:
                index = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                yield None
            else:
                # Dropping the future frees the reply on its worker.
                yield index, pending.pop(index).result()
    finally:
        if pending and client.status == "running":
            client.cancel(list(pending.values()))  # type: ignore[no-untyped-call]
