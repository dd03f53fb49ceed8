"""Given labels, kept as a history of edits in batches, so that any batch can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pagekin.core.errors import NotFoundError
from pagekin.core.labels import folded
from pagekin.indexer.catalog.categories import NO_LABELS, Categories
from pagekin.indexer.catalog.change_log import ChangeLog
from pagekin.indexer.catalog.database import Scheme, as_list
from pagekin.indexer.catalog.pages import digest

Label = TypeVar("Label", int, str)
_THESE_PAGES = "scheme = ?1 AND page IN (SELECT value FROM json_each(?2))"


class Origin(IntEnum):
    """How a label was given. The numbers are part of the stored format."""

    PAGE = 0  # one page, by hand
    FILE = 1  # a row of a file of labels
    RECORD = 2  # with the page, when it was added
    FOLDER = 3
    PREFIX = 4
    QUERY = 5  # also a named group
    MODEL = 6  # a language model's answer, which teaches but is never taken for the truth

    @property
    def is_bulk(self) -> bool:
        return self >= Origin.FOLDER


class Edit(IntEnum):
    """What a labelling does to a page's labels. The numbers are part of the stored format."""

    REPLACE = 0
    ADD = 1
    REMOVE = 2
    NONE = 3  # the page belongs in no category

    def applied(self, old: tuple[Label, ...], stated: tuple[Label, ...]) -> tuple[Label, ...]:
        if self is Edit.REMOVE:
            return tuple(label for label in old if label not in stated)
        return tuple(dict.fromkeys(old + stated)) if self is Edit.ADD else stated


class Labelling(NamedTuple):
    page: int
    labels: tuple[str, ...]
    origin: Origin
    group: str = ""  # names the folder or rule, for labels given in bulk
    edit: Edit = Edit.REPLACE
    imported: bool = False  # it came with the page, so a later import may replace it

    @property
    def none(self) -> bool:
        return self.edit is Edit.NONE

    @property
    def is_decided(self) -> bool:
        return bool(self.labels) or self.none


class GivenLabels(NamedTuple):
    """Pages with what was decided about them, by ascending key."""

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


def _bulk(group: str) -> int:
    return digest(group.encode(errors="replace")) if group else 0


class Labels:
    def __init__(self, scheme: Scheme, categories: Categories) -> None:
        self.scheme, self.db, self.categories = scheme, scheme.db, categories

    @property
    def changes(self) -> int:
        """Grows whenever a label, or a category's name or description, changes."""
        return self.scheme.get("label_changes") or 0

    def given(self) -> GivenLabels:
        """The pages that have a label."""
        return GivenLabels(*self._columns(f"label_set != {NO_LABELS}", "label_set, origin, bulk, batch"))

    def outside(self) -> GivenLabels:
        """The pages that were said to belong in no category."""
        return GivenLabels(*self._columns(f"edit = {Edit.NONE:d}", "label_set, origin, bulk, batch"))

    def decided(self) -> GivenLabels:
        """Both of those."""
        condition = f"label_set != {NO_LABELS} OR edit = {Edit.NONE:d}"
        return GivenLabels(*self._columns(condition, "label_set, origin, bulk, batch"))

    def are_decided(self, pages: np.ndarray) -> np.ndarray:
        """Whether `decided` has each of these pages."""
        rows = self._newest(pages, "label_set, edit")
        return np.isin(pages, [page for page, _, key, edit in rows if key != NO_LABELS or edit == Edit.NONE])

    def confirmed(self) -> np.ndarray:
        """The pages whose labels a person has looked at again and kept."""
        return self._columns("confirmed", "label_set")[0]

    def _columns(self, condition: str, names: str) -> list[np.ndarray]:
        # One string a column is several times faster than a tuple a row.
        joined = ", ".join(f"group_concat({name})" for name in ["page", *names.split(", ")])
        row = self.scheme.execute(
            f"SELECT {joined} FROM (SELECT page, max(batch) AS batch, edit, label_set, origin, bulk,"
            f" confirmed FROM label_history WHERE scheme = ?1 GROUP BY page) WHERE {condition}"
        ).fetchone()
        columns = [np.fromstring(text or "", np.int64, sep=",") for text in row]
        order = np.argsort(columns[0], kind="stable")
        return [column[order] for column in columns]

    def of(self, pages: Any) -> dict[int, Labelling]:
        """The present labels of each page that ever had any. They are empty where they were removed."""
        with self.db.read():
            rows = self._newest(pages, "label_set, origin, edit, imported")
            sets = self.categories.label_sets() if rows else {}
        return {
            page: Labelling(
                page,
                sets[key],
                Origin(origin),
                "",
                Edit.NONE if edit == Edit.NONE else Edit.REPLACE,
                bool(imported),
            )
            for page, _, key, origin, edit, imported in rows
        }

    def history(self, pages: Any) -> dict[int, list[list[set[str]]]]:
        """Each state that each page has been in, oldest first. A label is all the names that it has had."""
        with self.db.read():
            sql = f"SELECT page, label_set FROM label_history WHERE {_THESE_PAGES} ORDER BY batch"
            rows = self.scheme.execute(sql, as_list(pages)).fetchall()
            names, members = (self.categories.all_names(), self.categories.members()) if rows else ({}, {})
        states: dict[int, list[list[set[str]]]] = {}
        for page, key in rows:
            states.setdefault(page, []).append([names[category] for category in members[key]])
        return states

    def _newest(self, pages: Any, columns: str) -> list[tuple]:
        sql = f"SELECT page, max(batch), {columns} FROM label_history WHERE {_THESE_PAGES} GROUP BY page"
        return self.scheme.execute(sql, as_list(pages)).fetchall()

    def write(self, labellings: Sequence[Labelling], note: str, batch: int | None = None) -> int:
        """Records a new batch, or continues `batch` if it is still the newest. Gives its number."""
        with self.categories.changing():
            if batch is None or batch != self.scheme.value("SELECT max(key) FROM batches WHERE scheme = ?1"):
                batch = self.scheme.value(
                    "INSERT INTO batches (scheme, note) VALUES (?1, ?2) RETURNING key", note
                )
            given = self.categories.keys_for_labels(
                dict.fromkeys(
                    name for own in labellings if own.edit is not Edit.REMOVE for name in own.labels
                )
            )
            names, members = self.categories.names(), self.categories.members()
            building = [own.page for own in labellings if own.edit in (Edit.ADD, Edit.REMOVE)]
            before = {page: key for page, _, key in self._newest(building, "label_set")}

            @cache
            def sets(old: int, edit: Edit, labels: tuple[str, ...]) -> tuple[int, int]:
                if edit is Edit.REMOVE:
                    unwanted = set(map(folded, labels))
                    stated = tuple(key for key, name in names.items() if folded(name) in unwanted)
                else:
                    stated = tuple(given[name] for name in labels)
                return self.categories.set_key(stated), self.categories.set_key(
                    edit.applied(members[old], stated)
                )

            rows = [
                (
                    self.scheme.key,
                    page,
                    batch,
                    edit,
                    *sets(before.get(page, NO_LABELS), edit, labels),
                    origin,
                    _bulk(group),
                    imported,
                )
                for page, labels, origin, group, edit, imported in labellings
            ]
            many = self.db.connection.executemany
            many(
                "INSERT INTO label_history VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 0)"
                " ON CONFLICT DO UPDATE SET edit = ?4, stated = ?5, label_set = ?6, origin = ?7, bulk = ?8,"
                " imported = ?9, confirmed = 0",
                rows,
            )
            many("REPLACE INTO category_uses VALUES (?, ?)", [(key, batch) for key in given.values()])
            ChangeLog(self.db).note([own.page for own in labellings], relabelled=True)
        assert batch is not None
        return batch

    def extend(
        self, batch: int, pages: list[int], origin: int, edit: int, stated: int, group: str
    ) -> list[int]:
        """Makes an earlier batch's edit to those of these pages that it lacks, and gives them."""
        with self.categories.changing():
            rows = self.scheme.execute(
                "INSERT OR IGNORE INTO label_history SELECT ?1, key, ?3, ?4, ?5, ?5, ?6, ?7, 0, 0"
                " FROM live_pages WHERE key IN (SELECT value FROM json_each(?2)) RETURNING page",
                *(as_list(pages), batch, edit, stated, origin, _bulk(group)),
            )
            self._replay(pages := [page for (page,) in rows])
            ChangeLog(self.db).note(pages, relabelled=True)
        return pages

    def confirm(self, pages: Any) -> None:
        with self.db.write():
            self.db.connection.executemany(
                "UPDATE label_history SET confirmed = 1 WHERE scheme = ? AND page = ? AND batch = ?",
                [(self.scheme.key, page, batch) for page, batch, _ in self._newest(pages, "label_set")],
            )

    def rename(self, names: dict[int, str], note: str) -> int:
        with self.categories.changing():
            batch = self.write([], note)
            rows = [(category, batch, name) for category, name in names.items()]
            self.db.connection.executemany("INSERT INTO renames VALUES (?, ?, ?)", rows)
        return batch

    def batches(self, limit: int, only: int | None = None) -> list[Batch]:
        """The newest first."""
        rows = self.scheme.execute(
            "SELECT key, note, created, (SELECT count(*) FROM label_history WHERE batch = key) FROM batches"
            " WHERE scheme = ?1 AND (?2 IS NULL OR key = ?2) ORDER BY key DESC LIMIT ?3",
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
                self._delete(found[0].batch)
        return found[0]

    def _delete(self, batch: int) -> None:
        with self.categories.changing():
            pages = [
                page for (page,) in self.db.execute("SELECT page FROM label_history WHERE batch = ?", batch)
            ]
            self.db.execute("DELETE FROM batches WHERE key = ?", batch)
            sql = f"SELECT DISTINCT page FROM label_history WHERE {_THESE_PAGES} AND edit IN (?3, ?4)"
            self._replay(
                [page for (page,) in self.scheme.execute(sql, as_list(pages), Edit.ADD, Edit.REMOVE)]
            )
            ChangeLog(self.db).note(pages, relabelled=True)

    def _replay(self, pages: list[int]) -> None:
        """Works out each row's labels again from the edits that are left."""
        members, set_key = self.categories.members(), cache(self.categories.set_key)
        sql = f"SELECT page, batch, edit, stated FROM label_history WHERE {_THESE_PAGES} ORDER BY batch"
        states: dict[int, tuple[int, ...]] = {}
        for page, batch, edit, stated in self.scheme.execute(sql, as_list(pages)).fetchall():
            states[page] = Edit(edit).applied(states.get(page, ()), members[stated])
            self.scheme.execute(
                "UPDATE label_history SET label_set = ?2 WHERE scheme = ?1 AND page = ?3 AND batch = ?4",
                *(set_key(states[page]), page, batch),
            )
