"""Categories and sets of them. Labels, predictions and models hold keys, so a rename touches none."""

from collections.abc import Iterable

import orjson

from pagekin.indexer.catalog.database import Database

NO_LABELS = 0  # the key of the empty set


class Categories:
    def __init__(self, db: Database) -> None:
        self.db = db

    def names(self) -> dict[int, str]:
        """Each category's current name, used or not."""
        return dict(self.db.execute("SELECT key, name FROM category_names"))

    def label_sets(self) -> dict[int, tuple[str, ...]]:
        """Each set's current names."""
        with self.db.read():
            names = self.names()
            rows = self.db.execute("SELECT key, categories FROM label_sets").fetchall()
        sets = {key: tuple(dict.fromkeys(names[k] for k in orjson.loads(keys))) for key, keys in rows}
        return {NO_LABELS: ()} | sets

    def keys_of(self, names: Iterable[str]) -> dict[str, int]:
        """Each name's key, making the categories that are new. Letter case makes no new category."""
        oldest_last = sorted(self.names().items(), reverse=True)
        exact = {name: key for key, name in oldest_last}
        folded = {name.casefold(): key for key, name in oldest_last}
        keys = {}
        for name in names:
            if name.casefold() not in folded:
                sql = "INSERT INTO categories (name) VALUES (?) RETURNING key"
                folded[name.casefold()] = self.db.value(sql, name)
            keys[name] = exact.get(name) or folded[name.casefold()]
        return keys

    def set_keys(self, label_sets: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
        """Each set's key, making what is new. Call it inside a write."""
        distinct = list(dict.fromkeys(label_sets))
        keys = self.keys_of(name for labels in distinct for name in labels)
        return {
            labels: self._set_key(list(dict.fromkeys(map(keys.__getitem__, labels)))) for labels in distinct
        }

    def _set_key(self, categories: list[int]) -> int:
        if not categories:
            return NO_LABELS
        packed = orjson.dumps(categories)
        return self.db.value("SELECT key FROM label_sets WHERE categories = ?", packed) or self.db.value(
            "INSERT INTO label_sets (categories) VALUES (?) RETURNING key", packed
        )
