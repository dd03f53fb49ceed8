"""Which pages have changed since a cursor. Only a page's newest change is kept, which bounds the log."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import zstandard

from pagekin.indexer.catalog.database import Database, as_list
from pagekin.indexer.ragged import union


class ChangeLog:
    def __init__(self, db: Database) -> None:
        self.db = db

    @property
    def cursor(self) -> int:
        """The number of the newest change."""
        return self.db.get("cursor") or 0

    @property
    def labelled_version(self) -> int:
        """An index of this version or a later one has every labelled page as it stands."""
        return self.db.get("labelled_version") or 0

    def note(self, pages: Any, relabelled: bool = False) -> None:
        """Call it in the transaction that changes the pages, and before one that deletes them."""
        if not len(pages):
            return
        keys, cursor = as_list(pages), self.db.advance("cursor") + 1
        self.db.execute(
            "INSERT INTO change_log SELECT pages.key, pages.id, ?2,"
            " iif(?3 OR EXISTS (SELECT 1 FROM label_history WHERE page = pages.key), ?2, 0)"
            " FROM json_each(?1) JOIN pages ON pages.key = value WHERE true"
            " ON CONFLICT DO UPDATE SET cursor = ?2, relabelled = max(relabelled, excluded.relabelled)",
            *(keys, cursor, relabelled),
        )
        if self.db.value("SELECT 1 FROM json_each(?) CROSS JOIN label_history ON page = value", keys):
            self.db.set("labelled_version", self.db.get("version"))

    def note_run(self, pages: np.ndarray) -> None:
        """`note` for the pages that a run changes, which may be millions. They leave the earlier entries."""
        if not len(pages):
            return
        mask = np.zeros(pages.max() + 1, bool)
        mask[pages] = True
        bits = int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
        entries = {cursor: old & ~bits for cursor, old in self._run_changes(0) if old & bits}
        for cursor, own in (entries | {self.db.advance("cursor") + 1: bits}).items():
            self.db.execute(
                "REPLACE INTO run_changes VALUES (?, ?)", cursor, own and zstandard.compress(_bytes(own))
            )
        self.db.execute("DELETE FROM run_changes WHERE pages = 0")

    def _run_changes(self, since: int) -> Iterator[tuple[int, int]]:
        for cursor, data in self.db.execute("SELECT * FROM run_changes WHERE cursor > ?", since).fetchall():
            try:
                yield cursor, int.from_bytes(zstandard.decompress(data), "little")
            except (zstandard.ZstdError, TypeError) as error:
                raise self.db.damaged("the changes of a run cannot be read") from error

    def note_renamed(self, categories: list[int]) -> None:
        if categories:
            sql = "UPDATE categories SET renamed = ? WHERE key IN (SELECT value FROM json_each(?))"
            self.db.execute(sql, self.db.advance("cursor") + 1, as_list(categories))

    def changed(self, since: int) -> np.ndarray:
        bits = _bytes(reduce(or_, (own for _, own in self._run_changes(since)), 0))
        by_runs = np.flatnonzero(np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little"))
        return union(
            [by_runs, self._keys("SELECT group_concat(page) FROM change_log WHERE cursor > ?", since)]
        )

    def relabelled(self, since: int) -> np.ndarray:
        """The changed pages whose near-copies may have followed them."""
        return self._keys("SELECT group_concat(page) FROM change_log WHERE relabelled > ?", since)

    def renamed(self, since: int) -> np.ndarray:
        """The categories whose name has changed."""
        return self._keys("SELECT group_concat(key) FROM categories WHERE renamed > ?", since)

    def gone(self, since: int) -> list[str]:
        """The ids of the changed pages that are not there now."""
        rows = self.db.execute(
            "SELECT DISTINCT id FROM change_log WHERE cursor > ?"
            " AND NOT EXISTS (SELECT 1 FROM live_pages WHERE live_pages.id = change_log.id)",
            since,
        )
        return [page_id for (page_id,) in rows]

    def _keys(self, sql: str, since: int) -> np.ndarray:
        return np.fromstring(self.db.value(sql, since) or "", np.int64, sep=",")


def _bytes(bits: int) -> bytes:
    return bits.to_bytes((bits.bit_length() + 7) // 8, "little")
