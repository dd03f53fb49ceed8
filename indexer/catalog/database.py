"""Connections, transactions and settings."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import orjson

from pagekin.core.errors import BusyError, DamagedError, PagekinError

FORMAT = 1
_WAIT_SECONDS = 60
_SIGNS_OF_DAMAGE = ("no such table", "Could not decode")  # these have no error code of their own


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

    @property
    def connection(self) -> sqlite3.Connection:
        """This thread's connection."""
        if not hasattr(self._local, "connection"):
            with self.explained():
                connection = sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None)
                (found,) = connection.execute("PRAGMA user_version").fetchone()
                if found > FORMAT:
                    connection.close()
                    raise PagekinError(
                        f"{self.path.parent} has format {found}, and this pagekin reads format {FORMAT}. "
                        "Upgrade pagekin. Nothing was changed."
                    )
                connection.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA synchronous = FULL;"
                    "PRAGMA journal_size_limit = 16000000"
                )
            self._local.connection = connection
        return self._local.connection

    def close(self) -> None:
        if connection := vars(self._local).pop("connection", None):
            connection.close()

    def create(self, settings: dict[str, Any]) -> None:
        """Makes the file under another name first, so that a catalog is never half there."""
        draft = _draft_of(self.path)
        schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
        with self.explained():
            # Large pages waste less room around compressed text.
            draft.connection.executescript(f"PRAGMA page_size = 16384; BEGIN; {schema}")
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

    def get(self, name: str) -> Any:
        value = self.value("SELECT value FROM settings WHERE name = ?", name)
        try:
            return None if value is None else orjson.loads(value)
        except orjson.JSONDecodeError as error:
            raise self.damaged(f"the setting {name!r} cannot be read") from error

    def set(self, name: str, value: Any) -> None:
        self.execute("REPLACE INTO settings VALUES (?, ?)", name, orjson.dumps(value))

    def advance(self, name: str, steps: int = 1) -> int:
        """Moves a counter on and gives its value before."""
        before = self.get(name) or 0
        self.set(name, before + steps)
        return before

    def read(self) -> Any:
        """A block whose queries all see one state."""
        return self._transaction("BEGIN")

    def write(self) -> Any:
        """A block that commits whole or not at all. Keep it short: other writers wait."""
        return self._transaction("BEGIN IMMEDIATE")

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
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise PagekinError(
                    f"Cannot use {self.path}: {error}. Check its permissions and the free disk space, "
                    "then run the command again."
                ) from error
            raise

    def damaged(self, how: str) -> DamagedError:
        return DamagedError(f"{self.path} is damaged ({how}). Restore it from a backup.")


def _draft_of(path: Path) -> Database:
    draft = path.with_suffix(".partial")
    for leftover in path.parent.glob(draft.name + "*"):
        leftover.unlink()
    return Database(draft)


def as_list(values: Any) -> str:
    """Many values as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return orjson.dumps(values.tolist() if hasattr(values, "tolist") else list(values)).decode()
