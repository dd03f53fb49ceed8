"""The list of trained models, and the pointer to the current one."""

from pathlib import Path
from typing import Any, NamedTuple

import orjson

from pagekin.core.errors import NotFoundError
from pagekin.indexer.catalog.database import Scheme


class StoredModel(NamedTuple):
    key: int
    file: str
    report: dict[str, Any]
    created: str


class Models:
    def __init__(self, scheme: Scheme) -> None:
        self.scheme, self.db = scheme, scheme.db

    @property
    def current_key(self) -> int | None:
        return self.scheme.get("model")

    @property
    def candidate_key(self) -> int | None:
        """A model that is newer than the current one, and waits to be applied."""
        return self.scheme.get("candidate")

    @property
    def newest_key(self) -> int | None:
        return self.candidate_key or self.current_key

    @property
    def previous_key(self) -> int | None:
        """The model that the current one replaced."""
        return next(reversed(self._history()[:-1]), None)

    def get(self, key: int | None = None) -> StoredModel:
        """A model, by default the current one."""
        sql = "SELECT key, file, report, created FROM models WHERE key = ?"
        if row := self.db.execute(sql, key or self.current_key).fetchone():
            return StoredModel(row[0], Path(row[1]).name, orjson.loads(row[2]), row[3])
        raise NotFoundError(
            f"{self.db.path.parent} has no model. Name categories or label pages, then run `pagekin train`."
        )

    def add(self, file: str, report: Any, candidate: bool = False) -> int:
        """Records a model and makes it the current one, or the candidate."""
        with self.db.write():
            sql = "INSERT INTO models (scheme, file, report) VALUES (?1, ?2, ?3) RETURNING key"
            key = self.scheme.value(sql, file, orjson.dumps(report))
            if candidate:
                self.scheme.set("candidate", key)
            else:
                self.use(key)
        return key

    def use(self, key: int) -> None:
        """Makes a model the current one. Going back to an earlier one forgets the steps since."""
        history = self._history()
        self.scheme.set("model_history", history[: history.index(key)] if key in history else history)
        self.scheme.set("model", key)
        self.scheme.set("candidate", None)

    def _history(self) -> list[int]:
        """The kept models that led up to the current one, which is last."""
        kept = self.files()
        return [key for key in [*(self.scheme.get("model_history") or ()), self.current_key] if key in kept]

    def files(self) -> dict[int, str]:
        """Those of every scheme."""
        return {key: Path(file).name for key, file in self.db.execute("SELECT key, file FROM models")}

    def prune(self) -> set[str]:
        """Keeps the current model, the one before, the candidate and the runs' models. Gives their files."""
        with self.db.write():
            self.scheme.execute(
                "DELETE FROM models WHERE scheme = ?1 AND key IS NOT ?2 AND key IS NOT ?3"
                " AND key IS NOT ?4 AND key NOT IN (SELECT coalesce(model, 0) FROM runs)",
                self.current_key,
                self.previous_key,
                self.candidate_key,
            )
            return set(self.files().values())
