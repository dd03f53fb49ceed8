"""Which pages have changed since a cursor. A page has one entry, so the log never outgrows the collection."""

from typing import Any

import numpy as np

from pagekin.indexer.catalog.database import Database, as_list


class ChangeLog:
    def __init__(self, db: Database) -> None:
        self.db = db

    @property
    def cursor(self) -> int:
        """The number of the newest change."""
        return self.db.get("cursor") or 0

    def note(self, pages: Any, relabelled: bool = False) -> None:
        """Call it in the transaction that changes the pages, and before one that deletes them."""
        if len(pages):
            self.db.execute(
                "INSERT INTO change_log SELECT pages.key, pages.id, ?2,"
                " iif(?3 OR EXISTS (SELECT 1 FROM label_history WHERE page = pages.key), ?2, 0)"
                " FROM json_each(?1) JOIN pages ON pages.key = value WHERE true"
                " ON CONFLICT DO UPDATE SET cursor = ?2, relabelled = max(relabelled, excluded.relabelled)",
                *(as_list(pages), self.db.advance("cursor") + 1, relabelled),
            )

    def note_renamed(self, categories: list[int]) -> None:
        if categories:
            sql = "UPDATE categories SET renamed = ? WHERE key IN (SELECT value FROM json_each(?))"
            self.db.execute(sql, self.db.advance("cursor") + 1, as_list(categories))

    def changed(self, since: int) -> np.ndarray:
        return self._keys("SELECT group_concat(page) FROM change_log WHERE cursor > ?", since)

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
