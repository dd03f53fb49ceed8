"""Given labels, kept as a history of batches so that any batch can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from pagekin.core.errors import NotFoundError
from pagekin.indexer.catalog.categories import NO_LABELS, Categories
from pagekin.indexer.catalog.database import Database, as_list
from pagekin.indexer.catalog.pages import digest


class Origin(IntEnum):
    """How a label was given. The numbers are part of the stored format."""

    PAGE = 0  # one page, by hand
    FILE = 1  # a row of a file of labels
    RECORD = 2  # with the page, when it was added
    FOLDER = 3
    PREFIX = 4
    QUERY = 5  # also a named cluster

    @property
    def is_bulk(self) -> bool:
        return self >= Origin.FOLDER


class Labelling(NamedTuple):
    page: int
    labels: tuple[str, ...]
    origin: Origin
    group: str = ""  # names the folder or rule, for labels given in bulk


class GivenLabels(NamedTuple):
    """The labelled pages, by ascending key."""

    pages: np.ndarray
    label_sets: np.ndarray
    origins: np.ndarray
    bulk: np.ndarray
    batches: np.ndarray


@dataclass(frozen=True)
class Batch:
    batch: int
    note: str
    created: str
    pages: int


def spelling_digest(names: Sequence[str]) -> int:
    return digest("\n".join(sorted(names)).encode(errors="replace"))


class Labels:
    def __init__(self, db: Database, categories: Categories) -> None:
        self.db, self.categories = db, categories

    @property
    def changes(self) -> int:
        """Grows whenever a label or a category's name changes."""
        return self.db.get("label_changes") or 0

    def given(self) -> GivenLabels:
        columns = self._columns("page", "label_set", "origin", "bulk", "batch")
        return GivenLabels(*columns)

    def sets_by_page(self) -> list[np.ndarray]:
        """The labelled pages' keys, and their sets' keys."""
        return self._columns("page", "label_set")

    def _columns(self, *names: str) -> list[np.ndarray]:
        # One string a column is several times faster than a tuple a row.
        joined = ", ".join(f"group_concat({name})" for name in names)
        row = self.db.execute(f"SELECT {joined} FROM labels WHERE label_set != ?", NO_LABELS).fetchone()
        columns = [np.fromstring(text or "", np.int64, sep=",") for text in row]
        order = np.argsort(columns[0], kind="stable")
        return [column[order] for column in columns]

    def of(self, pages: Any) -> dict[int, Labelling]:
        """The newest labelling of the pages that have one. It is empty where labels were removed."""
        with self.db.read():
            rows = self._newest(pages, "label_set, origin")
            sets = self.categories.label_sets() if rows else {}
        return {page: Labelling(page, sets[key], Origin(origin)) for page, _, key, origin in rows}

    def imported(self, pages: Any) -> dict[int, int]:
        """The spelling digest of the labels that last came with each page."""
        rows = self._newest(pages, "spelling", f"AND origin IN ({Origin.RECORD:d}, {Origin.FOLDER:d})")
        return {page: spelling for page, _, spelling in rows}

    def _newest(self, pages: Any, columns: str, condition: str = "") -> list[tuple]:
        return self.db.execute(
            f"SELECT page, max(batch), {columns} FROM label_history"
            f" WHERE page IN (SELECT value FROM json_each(?)) {condition} GROUP BY page",
            as_list(pages),
        ).fetchall()

    def write(self, labellings: Sequence[Labelling], note: str, batch: int | None = None) -> int:
        """Records a new batch, or continues `batch` if it is still the newest. Gives its number."""
        with self.db.write():
            if batch is None or batch != self.db.value("SELECT max(key) FROM batches"):
                batch = self.db.value("INSERT INTO batches (note) VALUES (?) RETURNING key", note)
            sets = self.categories.set_keys(labelling.labels for labelling in labellings)
            rows = [
                (
                    page,
                    batch,
                    sets[labels],
                    origin,
                    spelling_digest([group]) if group else 0,
                    spelling_digest(labels),
                )
                for page, labels, origin, group in labellings
            ]
            self.db.connection.executemany("REPLACE INTO label_history VALUES (?, ?, ?, ?, ?, ?)", rows)
            self.db.advance("label_changes")
        assert batch is not None
        return batch

    def rename(self, names: dict[int, str], note: str) -> int:
        with self.db.write():
            batch = self.write([], note)
            rows = [(batch, category, name) for category, name in names.items()]
            self.db.connection.executemany("INSERT INTO renames VALUES (?, ?, ?)", rows)
        return batch

    def batches(self, limit: int, only: int | None = None) -> list[Batch]:
        """The newest first."""
        rows = self.db.execute(
            "SELECT key, note, created, (SELECT count(*) FROM label_history WHERE batch = key) FROM batches"
            " WHERE ?1 IS NULL OR key = ?1 ORDER BY key DESC LIMIT ?2",
            only,
            limit,
        )
        return [Batch(*row) for row in rows]

    def undo(self, batch: int | None, dry_run: bool = False) -> Batch:
        """Takes back a batch, by default the newest. What later batches decided stays."""
        with self.db.write():
            found = self.batches(1, batch)
            if not found:
                which = "is no labelling" if batch is None else f"is no batch {batch}"
                raise NotFoundError(f"There {which} to undo. `pagekin label --history` lists the batches.")
            if not dry_run:
                self.db.execute("DELETE FROM batches WHERE key = ?", found[0].batch)
                self.db.advance("label_changes")
        return found[0]
