"""One SQLite connection a thread, which never crosses a fork and also works in a read-only folder."""

import gc
import os
import sqlite3
import threading
from itertools import count
from pathlib import Path
from weakref import WeakSet

from pagekin.core.errors import PagekinError

_WAIT_SECONDS = 60
_serials = count()


class Connection(sqlite3.Connection):
    path: Path
    serial: int
    frozen_at: tuple | None = None  # the file's state, if SQLite was told that it cannot change


class Connections:
    def __init__(self, path: Path, read_only: bool = False) -> None:
        self.path, self.read_only, self._local = path, read_only, threading.local()
        _pools.add(self)

    def current(self) -> Connection | None:
        """This thread's connection, if it has one that is still good."""
        connection = getattr(self._local, "connection", None)
        frozen_at = connection and not connection.in_transaction and connection.frozen_at
        if frozen_at and frozen_at != _state_of(self.path):  # another user has written
            del self._local.connection
            return None
        return connection

    def open(self) -> Connection:
        if any(connection.path == self.path.resolve() for connection in _inherited):
            raise PagekinError(
                f"This process was forked while another thread or a transaction had {self.path.parent} open, "
                "so SQLite cannot lock it here. Start processes with multiprocessing.get_context('spawn')."
            )
        # A write-ahead log cannot be made in a read-only folder, and without one there is no writer.
        state = None if not self.read_only and is_writable(self.path) else _state_of(self.path)
        frozen = state is not None and not state[0]
        # Without `mode=ro`, the last connection to close would move the log into the file.
        mode = "?immutable=1" if frozen else "?mode=ro" if self.read_only else ""
        name = self.path.absolute().as_uri() + mode if mode else str(self.path)
        connection = sqlite3.connect(
            name, timeout=_WAIT_SECONDS, isolation_level=None, factory=Connection, uri=bool(mode)
        )
        connection.path, connection.frozen_at = self.path.resolve(), state if frozen else None
        connection.serial = next(_serials)
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA synchronous = FULL;"
            f"PRAGMA journal_size_limit = 16000000; PRAGMA query_only = {self.read_only:d}"
        )
        _open.add(connection)
        self._local.connection = connection
        return connection

    def close(self) -> None:
        if connection := vars(self._local).pop("connection", None):
            _open.discard(connection)
            connection.close()


def is_writable(path: Path) -> bool:
    return os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())


def _state_of(path: Path) -> tuple:
    status = path.stat()
    return Path(f"{path}-wal").exists(), status.st_mtime_ns, status.st_size


# A child inherits SQLite's record of its parent's file locks but not the locks, so its writes could be lost.
_pools: WeakSet[Connections] = WeakSet()
_open: WeakSet[Connection] = WeakSet()
_crossing: list[Connection] = []
_inherited: list[Connection] = []  # kept for good, since closing one here could delete the parent's log


def _before_fork() -> None:
    for pool in list(_pools):
        if (connection := pool.current()) and not connection.in_transaction:
            pool.close()
    if _open:  # a connection refers to itself, so that of a finished thread is closed only when collected
        gc.collect()
    _crossing[:] = _open


def _in_child() -> None:
    _inherited.extend(_crossing)
    for pool in _pools:
        pool._local = threading.local()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_crossing.clear, after_in_child=_in_child)
