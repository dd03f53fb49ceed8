"""Transactions and settings, of a whole catalog and of one scheme."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import orjson

from pagekin.core.errors import BusyError, DamagedError, PagekinError
from pagekin.indexer.catalog.connections import Connection, Connections

FORMAT = 2
READ_ONLY = "The collection is open read-only, so it cannot be changed. Open it with write access."
_LARGE_CACHE_KILOBYTES = 300_000
_SIGNS_OF_DAMAGE = ("no such table", "Could not decode")  # these have no error code of their own


class Database:
    def __init__(self, path: Path, read_only: bool = False) -> None:
        self.path, self._connections = path, Connections(path, read_only)

    @property
    def connection(self) -> Connection:
        """This thread's connection. Ask for it anew each time: a fork closes it."""
        if connection := self._connections.current():
            return connection
        with self.explained():
            connection = self._connections.open()
            (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            self.close()
            raise PagekinError(
                f"{self.path.parent} has format {found}, and this pagekin reads format {FORMAT}. "
                "Upgrade pagekin. Nothing was changed."
            )
        return connection

    @property
    def format(self) -> int:
        return self.value("PRAGMA user_version")

    @property
    def stamp(self) -> object:
        """A value that differs after any write, by anyone. It also differs between threads.

        Take it before a transaction: inside one, which may yet be rolled back, no two stamps are equal.
        """
        return object() if self.connection.in_transaction else self._stamp()

    @contextmanager
    def stamped_read(self) -> Iterator[object]:
        """A `read` block, and the stamp of the state that it sees."""
        is_nested = self.connection.in_transaction
        with self.read():
            stamp = self._stamp()  # this first query also fixes the state
            yield object() if is_nested else stamp

    def _stamp(self) -> object:
        connection = self.connection
        return connection.serial, connection.total_changes, self.value("PRAGMA data_version")

    def close(self) -> None:
        self._connections.close()

    def create(self, settings: dict[str, Any]) -> None:
        """Makes the file under another name first, so that a catalog is never half there."""
        draft = _draft_of(self.path)
        with self.explained():
            # Large pages waste less room around compressed text.
            draft.connection.executescript(f"PRAGMA page_size = 16384; BEGIN; {schema()}")
            for name, value in settings.items():
                draft.set(name, value)
            draft.connection.executescript(f"PRAGMA user_version = {FORMAT}; PRAGMA journal_mode = WAL")
        draft.close()
        draft.path.replace(self.path)

    def copy_to(self, path: Path) -> None:
        """Inside `read`, it copies the state that the block sees."""
        draft = _draft_of(path)
        with closing(draft), draft.explained():
            self.connection.backup(draft.connection)
        draft.path.replace(path)

    def execute(self, sql: str, *values: Any) -> sqlite3.Cursor:
        with self.explained():
            return self.connection.execute(sql, values)

    def value(self, sql: str, *values: Any) -> Any:
        row = self.execute(sql, *values).fetchone()
        return row[0] if row else None

    def get(self, name: str, scheme: int = 0) -> Any:
        value = self.value("SELECT value FROM settings WHERE scheme = ? AND name = ?", scheme, name)
        try:
            return None if value is None else orjson.loads(value)
        except orjson.JSONDecodeError as error:
            raise self.damaged(f"the setting {name!r} cannot be read") from error

    def set(self, name: str, value: Any, scheme: int = 0) -> None:
        self.execute("REPLACE INTO settings VALUES (?, ?, ?)", scheme, name, orjson.dumps(value))

    def advance(self, name: str, steps: int = 1, scheme: int = 0) -> int:
        """Moves a counter on and gives its value before."""
        before = self.get(name, scheme) or 0
        self.set(name, before + steps, scheme)
        return before

    def read(self) -> Any:
        """A block whose queries all see one state."""
        return self._transaction("BEGIN")

    def write(self) -> Any:
        """A block that commits whole or not at all. Keep it short: other writers wait."""
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def large_cache(self) -> Iterator[None]:
        """Around a large write. With the usual cache, it would write the same index pages again and again."""
        usual = self.value("PRAGMA cache_size")
        self.execute(f"PRAGMA cache_size = -{_LARGE_CACHE_KILOBYTES}")
        try:
            yield
        finally:
            self.execute(f"PRAGMA cache_size = {usual}")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        connection = self.connection
        if connection.in_transaction:
            yield
            return
        with self.explained():
            try:
                connection.execute(begin)
                yield
                connection.commit()
            finally:
                connection.rollback()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith("SQLITE_BUSY"):
                raise BusyError(f"Another program is writing {self.path}. Try again when it ends.") from error
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or str(error).startswith(
                _SIGNS_OF_DAMAGE
            ):
                raise self.damaged(str(error)[:200]) from error
            if name == "SQLITE_READONLY" and self._connections.read_only:
                raise PagekinError(READ_ONLY) from error
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise PagekinError(
                    f"Cannot use {self.path}: {error}. Check its permissions and the free disk space, "
                    "then run the command again."
                ) from error
            raise

    def damaged(self, how: str) -> DamagedError:
        return DamagedError(f"{self.path} is damaged ({how}). Restore it from a backup.")


class Scheme:
    """The part of a catalog that belongs to one scheme of categories. In its SQL, `?1` is the scheme."""

    def __init__(self, db: Database, key: int) -> None:
        self.db, self.key = db, key

    def execute(self, sql: str, *values: Any) -> sqlite3.Cursor:
        return self.db.execute(sql, self.key, *values)

    def value(self, sql: str, *values: Any) -> Any:
        return self.db.value(sql, self.key, *values)

    def get(self, name: str) -> Any:
        return self.db.get(name, self.key)

    def set(self, name: str, value: Any) -> None:
        self.db.set(name, value, self.key)

    def advance(self, name: str) -> None:
        self.db.advance(name, 1, self.key)


def schema() -> str:
    return Path(__file__).with_name("schema.sql").read_text("utf-8")


def _draft_of(path: Path) -> Database:
    draft = path.with_suffix(".partial")
    for leftover in path.parent.glob(draft.name + "*"):
        leftover.unlink()
    return Database(draft)


def as_list(values: Any) -> str:
    """Many values as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return orjson.dumps(values.tolist() if hasattr(values, "tolist") else list(values)).decode()
