"""Prefixes and queries that also label the pages that arrive later. A rule lives as long as its batch."""

from dataclasses import dataclass

from pagekin.core.errors import NotFoundError
from pagekin.indexer.catalog.database import Scheme
from pagekin.indexer.catalog.labels import Edit, Labelling, Labels, Origin


@dataclass
class Rule:
    rule: int  # the number of its batch
    labels: tuple[str, ...]  # empty if it says that its pages fit no category
    url_prefix: str | None
    query: str | None
    add: bool  # pages keep their other labels
    pages: int  # that it has labelled


class Rules:
    def __init__(self, scheme: Scheme, labels: Labels) -> None:
        self.scheme, self.db, self.labels = scheme, scheme.db, labels

    def keep(self, batch: int, pattern: str, labelling: Labelling) -> None:
        """Call it in the transaction that writes the batch. It replaces a rule that says the same."""
        categories = self.labels.categories
        keys = categories.keys_for_labels(labelling.labels)
        rule = labelling.origin, pattern, labelling.edit, categories.set_key(keys.values())
        self.scheme.execute(
            "DELETE FROM rules WHERE (origin, pattern, edit, stated) = (?2, ?3, ?4, ?5)"
            " AND batch IN (SELECT key FROM batches WHERE scheme = ?1)",
            *rule,
        )
        self.db.execute("INSERT INTO rules VALUES (?, ?, ?, ?, ?)", batch, *rule)
        self.db.connection.executemany(
            "REPLACE INTO category_uses VALUES (?, ?)", [(k, batch) for k in keys.values()]
        )

    def all(self) -> list[Rule]:
        """The oldest first."""
        with self.db.read():
            rows = self.scheme.execute(
                "SELECT batch, origin, pattern, edit, stated,"
                " (SELECT count(*) FROM label_history WHERE batch = key)"
                " FROM rules JOIN batches ON key = batch WHERE scheme = ?1 ORDER BY batch"
            ).fetchall()
            sets = self.labels.categories.label_sets() if rows else {}
        return [
            Rule(
                batch,
                sets[stated],
                text if origin == Origin.PREFIX else None,
                text if origin == Origin.QUERY else None,
                edit == Edit.ADD,
                pages,
            )
            for batch, origin, text, edit, stated, pages in rows
        ]

    def remove(self, number: int) -> Rule:
        with self.db.write():
            for rule in self.all():
                if rule.rule == number:
                    self.db.execute("DELETE FROM rules WHERE batch = ?", number)
                    return rule
        raise NotFoundError(f"There is no rule {number}. `pagekin rules` lists them.")

    def apply(self, number: int, pages: list[int]) -> list[int]:
        """Adds pages to the rule's own batch, so later batches still win and one undo takes all back."""
        with self.db.write():
            sql = "SELECT origin, edit, stated, note FROM rules JOIN batches ON key = batch WHERE batch = ?"
            rule = self.db.execute(sql, number).fetchone()
            return self.labels.extend(number, pages, *rule) if pages and rule else []
