"""Predictions, by run. They never mix with given labels."""

from collections.abc import Sequence

import numpy as np

from pagekin.indexer.catalog.categories import Categories
from pagekin.indexer.catalog.database import Database
from pagekin.indexer.ragged import run_offsets

# A prediction holds for one version of a page. NO_LABELS as its set means unknown.
PREDICTION = np.dtype(
    [("page", "<i8"), ("version", "<i8"), ("model", "<i4"), ("label_set", "<i4"), ("confidence", "<f4")]
)


class Predictions:
    def __init__(self, db: Database, categories: Categories) -> None:
        self.db, self.categories = db, categories

    @property
    def current_run(self) -> int | None:
        return self.db.get("run")

    @property
    def changes(self) -> tuple[int | None, int | None]:
        """Differs whenever the current predictions do."""
        run = self.current_run
        return run, self.db.value("SELECT max(key) FROM predictions WHERE run = ?", run)

    def write(
        self,
        run: int | None,
        model: int,
        pages: np.ndarray,
        versions: np.ndarray,
        labels: Sequence[tuple[str, ...]],
        confidences: np.ndarray,
    ) -> None:
        """Adds a block to a run. None means the current run, which is started if there is none."""
        block = np.empty(len(pages), PREDICTION)
        block["page"], block["version"], block["model"] = pages, versions, model
        block["confidence"] = confidences
        with self.db.write():
            sets = self.categories.set_keys(labels)
            block["label_set"] = [sets[names] for names in labels]
            run = run or self.current_run or self._start_first_run(model)
            self.db.execute("INSERT INTO predictions (run, data) VALUES (?, ?)", run, block.tobytes())

    def _start_first_run(self, model: int) -> int:
        sql = "INSERT INTO runs (model, whole, finished, settings) VALUES (?, 1, 1, '{}') RETURNING key"
        run = self.db.value(sql, model)
        self.db.set("run", run)
        return run

    def read(self, run: int | None, inherited: bool = True) -> np.ndarray:
        """Each page's newest prediction in a run, or else in its ancestors, by ascending page key."""
        blocks: list[bytes] = []
        with self.db.read():
            while row := self.db.execute("SELECT parent, whole FROM runs WHERE key = ?", run).fetchone():
                sql = "SELECT data FROM predictions WHERE run = ? ORDER BY key DESC"
                blocks += [data for (data,) in self.db.execute(sql, run)]
                run = row[0] if inherited and not row[1] and (row[0] or 0) < (run or 0) else None
        found = np.frombuffer(b"".join(blocks), PREDICTION)
        order = np.argsort(found["page"], kind="stable")
        return found.take(order[run_offsets(found["page"][order])[:-1]])
