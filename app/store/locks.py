"""File locks that say who holds them. The system frees one when its process dies."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pagekin.core.errors import BusyError

WAIT_SECONDS = 120
_SILENT_SECONDS = 2


@contextmanager
def locked(path: Path, job: str, wait: float | None = None) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock, holder = FileLock(path), path.with_suffix(".holder")
    wait = WAIT_SECONDS if wait is None else wait
    with suppress(Timeout):
        lock.acquire(min(wait, _SILENT_SECONDS), poll_interval=0.01)
    if not lock.is_locked and wait > _SILENT_SECONDS:
        logging.getLogger("pagekin").info("Waiting up to %d seconds for %s.", wait, _named_in(holder))
        with suppress(Timeout):
            lock.acquire(wait - _SILENT_SECONDS, poll_interval=0.01)
    if not lock.is_locked:
        raise BusyError(f"{path} is held by {_named_in(holder)}. Try again when that ends.")
    try:
        holder.unlink(missing_ok=True)  # never write through a link that came with the collection
        holder.write_text(f"`{job}` (process {os.getpid()}, since {time.strftime('%H:%M:%S')})", "utf-8")
        yield
    finally:
        lock.release()


def _named_in(holder: Path) -> str:
    with suppress(OSError):
        return holder.read_text("utf-8", "replace")[:200] or "another job"
    return "another job"
