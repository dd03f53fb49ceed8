"""File locks that say who holds them. The system frees one when its process dies."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pagekin.core.errors import BusyError

WAIT_SECONDS = 120


@contextmanager
def locked(path: Path, job: str, wait: float | None = None) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock, holder = FileLock(path), path.with_suffix(".holder")
    try:
        lock.acquire(WAIT_SECONDS if wait is None else wait, poll_interval=0.01)
    except Timeout:
        who = "another job"
        with suppress(OSError):
            who = holder.read_text("utf-8", "replace")[:200]
        raise BusyError(f"{path} is held by {who}. Try again when that ends.") from None
    try:
        holder.unlink(missing_ok=True)  # never write through a link that came with the collection
        holder.write_text(f"`{job}` (process {os.getpid()}, since {time.strftime('%H:%M:%S')})", "utf-8")
        yield
    finally:
        lock.release()
