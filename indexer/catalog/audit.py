"""A random sample of pages, with what the model said of them before they were labelled."""

from pagekin.indexer.catalog.categories import Categories
from pagekin.indexer.catalog.database import Database


class Audit:
    def __init__(self, db: Database, categories: Categories) -> None:
        self.db, self.categories = db, categories

    def start(self, model: int, answers: dict[int, tuple[str, ...]]) -> None:
        """Adds to this model's sample, and drops any other model's."""
        with self.db.write():
            sets = self.categories.set_keys(answers.values())
            self.db.execute("DELETE FROM audit WHERE model != ?", model)
            self.db.connection.executemany(
                "REPLACE INTO audit SELECT key, ?, ? FROM pages WHERE key = ?",
                [(model, sets[labels], page) for page, labels in answers.items()],
            )

    def sample(self) -> tuple[int | None, dict[int, tuple[str, ...]]]:
        """The model, and its answer for each page."""
        with self.db.read():
            rows = self.db.execute("SELECT page, model, label_set FROM audit").fetchall()
            sets = self.categories.label_sets() if rows else {}
        return rows[0][1] if rows else None, {page: sets[key] for page, _, key in rows}
