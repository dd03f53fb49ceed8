"""The list of trained models, and the pointer to the current one."""

from pathlib import Path
from typing import Any, NamedTuple

import orjson

from pagekin.core.errors import NotFoundError
from pagekin.indexer.catalog.database import Database

MODELS_KEPT = 2  # the newest, besides the current one and those of the runs that are kept


class StoredModel(NamedTuple):
    key: int
    file: str
    report: dict[str, Any]
    created: str


class Models:
    def __init__(self, db: Database) -> None:
        self.db = db

    @property
    def current_key(self) -> int | None:
        return self.db.get("model")

    def get(self, key: int | None = None) -> StoredModel:
        """A model, by default the current one."""
        sql = "SELECT key, file, report, created FROM models WHERE key = ?"
        if row := self.db.execute(sql, key or self.current_key).fetchone():
            return StoredModel(row[0], Path(row[1]).name, orjson.loads(row[2]), row[3])
        raise NotFoundError(
            f"{self.db.path.parent} has no model. Label some pages, then run `pagekin train`."
        )

    def add(self, file: str, report: Any) -> int:
        """Records a model and makes it the current one."""
        with self.db.write():
            sql = "INSERT INTO models (file, report) VALUES (?, ?) RETURNING key"
            key = self.db.value(sql, file, orjson.dumps(report))
            self.db.set("model", key)
        return key

    def prune(self) -> set[str]:
        """Forgets the old models, and gives the files of the others."""
        with self.db.write():
            self.db.execute(
                "DELETE FROM models WHERE key IS NOT ? AND key NOT IN (SELECT coalesce(model, 0) FROM runs)"
                " AND key NOT IN (SELECT key FROM models ORDER BY key DESC LIMIT ?)",
                self.current_key,
                MODELS_KEPT,
            )
            return {file for (file,) in self.db.execute("SELECT file FROM models")}
