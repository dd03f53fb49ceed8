"""The pages drawn at random for an audit, and those that `review` chose, which are no random sample."""

from pagekin.indexer.catalog.categories import Categories
from pagekin.indexer.catalog.database import Scheme, as_list


class Audit:
    def __init__(self, scheme: Scheme, categories: Categories) -> None:
        self.scheme, self.db, self.categories = scheme, scheme.db, categories

    def start(self, model: int, answers: dict[int, tuple[str, ...]]) -> None:
        """Adds to this model's sample, and drops any other model's."""
        with self.db.write():
            sets = self.categories.set_keys(answers.values())
            self.scheme.execute("DELETE FROM audit WHERE scheme = ?1 AND model != ?2", model)
            self.db.connection.executemany(
                "REPLACE INTO audit SELECT ?, key, ?, ? FROM pages WHERE key = ?",
                [(self.scheme.key, model, sets[labels], page) for page, labels in answers.items()],
            )

    def sample(self) -> tuple[int | None, dict[int, tuple[str, ...]]]:
        """The model, and its answer for each page."""
        with self.db.read():
            rows = self.scheme.execute(
                "SELECT page, model, label_set FROM audit JOIN live_pages ON key = page WHERE scheme = ?1"
            ).fetchall()
            sets = self.categories.label_sets() if rows else {}
        return rows[0][1] if rows else None, {page: sets[key] for page, _, key in rows}

    def offer(self, ids: list[str]) -> None:
        """Records that `review` chose these pages for labelling."""
        with self.db.write():
            self.scheme.execute(
                "INSERT OR IGNORE INTO offered SELECT ?1, pages.key"
                " FROM json_each(?2) JOIN pages ON pages.id = value",
                as_list(ids),
            )

    def offered(self) -> list[int]:
        return [page for (page,) in self.scheme.execute("SELECT page FROM offered WHERE scheme = ?1")]
