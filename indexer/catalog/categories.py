"""Categories and sets of them. Labels, predictions and models hold keys, so a rename touches none.

Several keys may bear one name. That is how categories merge, and how they part again when it is undone.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import orjson

from pagekin.core.labels import folded, respeller
from pagekin.indexer.catalog.change_log import ChangeLog
from pagekin.indexer.catalog.database import Scheme

NO_LABELS = 0  # the key of the empty set

# A name is spelled as its oldest surviving rename, declaration or label has it.
_NAMES = """
    SELECT key, coalesce(renames.name, categories.name) FROM categories LEFT JOIN renames ON category = key
    AND batch = (SELECT max(batch) FROM renames WHERE category = key) WHERE scheme = ?1 ORDER BY coalesce(
        batch, iif(about NOT NULL, 0, NULL), (SELECT min(batch) FROM category_uses WHERE category = key)
    ) NULLS LAST, key
"""


@lru_cache(maxsize=8)  # one labelling asks for the names several times
def _respelled(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(respeller(names), names))


class Categories:
    def __init__(self, scheme: Scheme) -> None:
        self.scheme, self.db = scheme, scheme.db

    def names(self) -> dict[int, str]:
        """Each category's current name, used or not. Names that differ only in case are spelled alike."""
        names = dict(self.scheme.execute(_NAMES))
        return dict(zip(names, _respelled(tuple(names.values())), strict=True))

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A write that changes labels or categories, and so perhaps what some of them are called."""
        with self.db.write():
            before = self.names()
            yield
            after = self.names()
            ChangeLog(self.db).note_renamed([key for key, name in before.items() if after[key] != name])
            self.scheme.advance("label_changes")

    def all_names(self) -> dict[int, set[str]]:
        """Every name that each category has had, folded."""
        names: dict[int, set[str]] = {}
        for key, name in self.scheme.execute(
            "SELECT key, name FROM categories WHERE scheme = ?1 UNION ALL"
            " SELECT key, renames.name FROM categories JOIN renames ON category = key WHERE scheme = ?1"
        ):
            names.setdefault(key, set()).add(folded(name))
        return names

    def declared(self) -> dict[str, str]:
        """The categories that were named on purpose, by name, each with what was said about it."""
        with self.db.read():
            rows = self.scheme.execute(
                "SELECT key, about FROM categories WHERE scheme = ?1 AND about NOT NULL"
            )
            abouts, names = dict(rows), self.names()
        found: dict[str, str] = {}
        for key, about in abouts.items():
            found[names[key]] = f"{found.get(names[key], '')} {about}".strip()
        return dict(sorted(found.items()))

    def declare(self, abouts: dict[str, str | None]) -> None:
        """Sets what is said about each category. None takes its declaration back."""
        with self.changing():
            for key, name in self.names().items():
                if name in abouts:
                    self.db.execute("UPDATE categories SET about = NULL WHERE key = ?", key)
            for name, key in self.keys_of(abouts).items():
                self.db.execute("UPDATE categories SET about = ? WHERE key = ?", abouts[name], key)

    def members(self) -> dict[int, tuple[int, ...]]:
        """Each set's categories."""
        rows = self.scheme.execute("SELECT key, categories FROM label_sets WHERE scheme = ?1")
        return {NO_LABELS: ()} | {key: tuple(orjson.loads(keys)) for key, keys in rows}

    def label_sets(self) -> dict[int, tuple[str, ...]]:
        """Each set's current names."""
        with self.db.read():
            names, members = self.names(), self.members()
        return {key: tuple(dict.fromkeys(names[k] for k in keys)) for key, keys in members.items()}

    def keys_of(self, names: Iterable[str]) -> dict[str, int]:
        """A key that now bears each name, for a model or a prediction. It follows the category's renames."""
        known = {name: key for key, name in reversed(self.names().items())}
        return {name: known.get(name) or self._new(known, name) for name in names}

    def keys_for_labels(self, names: Iterable[str]) -> dict[str, int]:
        """A key that was never called anything else, so a label keeps its name if a rename is undone."""
        known = dict(
            self.scheme.execute(
                "SELECT name, key FROM categories WHERE scheme = ?1"
                " AND key NOT IN (SELECT category FROM renames) ORDER BY key DESC"
            )
        )
        return {name: known.get(name) or self._new(known, name) for name in names}

    def set_keys(self, label_sets: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
        """The key of each set of predicted names, making what is new. Call it inside a write."""
        distinct = list(dict.fromkeys(label_sets))
        keys = self.keys_of(name for labels in distinct for name in labels)
        return {labels: self.set_key(map(keys.__getitem__, labels)) for labels in distinct}

    def set_key(self, categories: Iterable[int]) -> int:
        if not (distinct := list(dict.fromkeys(categories))):
            return NO_LABELS
        packed = orjson.dumps(distinct)
        return self.db.value("SELECT key FROM label_sets WHERE categories = ?", packed) or self.scheme.value(
            "INSERT INTO label_sets (scheme, categories) VALUES (?1, ?2) RETURNING key", packed
        )

    def _new(self, known: dict[str, int], name: str) -> int:
        sql = "INSERT INTO categories (scheme, name) VALUES (?1, ?2) RETURNING key"
        return known.setdefault(name, self.scheme.value(sql, name))
