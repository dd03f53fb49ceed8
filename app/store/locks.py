"""File locks that say who holds them. The system frees one when its process dies."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pagekin.core.errors import BusyError

if TYPE_CHECKING:
    from filelock import BaseFileLock

WAIT_SECONDS = 120
_SILENT_SECONDS, _REPORT_SECONDS = 2, 0.2


class Holder(NamedTuple):
    job: str  # empty if it is not known
    description: str


Report = Callable[[Holder | None], None]
_report: ContextVar[Report | None] = ContextVar("report", default=None)


@contextmanager
def waits_reported(report: Report) -> Iterator[None]:
    """In this block, a wait for a lock has no time limit, unless `locked` is given one.

    `report` gets the holder several times a second, and None when the wait is over. It may raise to give up.
    """
    before = _report.set(report)
    try:
        yield
    finally:
        _report.reset(before)


@contextmanager
def locked(path: Path, job: str, wait: float | None = None) -> Iterator[None]:
    from filelock import FileLock

    lock, holder = FileLock(path), path.with_suffix(".holder")
    if wait is None and (report := _report.get()):
        while not _acquired(lock, _REPORT_SECONDS):
            report(_named_in(holder))
        report(None)
    else:
        wait = WAIT_SECONDS if wait is None else wait
        if not _acquired(lock, min(wait, _SILENT_SECONDS)) and wait > _SILENT_SECONDS:
            logging.getLogger("pagekin").info(
                "Waiting up to %d seconds for %s.", wait, _named_in(holder).description
            )
            _acquired(lock, wait - _SILENT_SECONDS)
    if not lock.is_locked:
        raise BusyError(f"{path} is held by {_named_in(holder).description}. Try again when that ends.")
    try:
        holder.unlink(missing_ok=True)  # never write through a link that came with the collection
        holder.write_text(f"`{job}` (process {os.getpid()}, since {time.strftime('%H:%M:%S')})", "utf-8")
        yield
    finally:
        lock.release()


def _acquired(lock: "BaseFileLock", seconds: float) -> bool:
    with suppress(TimeoutError):
        lock.acquire(seconds, poll_interval=0.01)
    return lock.is_locked


def _named_in(holder: Path) -> Holder:
    with suppress(OSError):
        if found := re.match(r"`(.+?)`.*", holder.read_text("utf-8", "replace")[:200]):
            return Holder(found[1], found[0])
    return Holder("", "another job")
