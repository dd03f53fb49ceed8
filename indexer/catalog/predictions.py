"""Predictions, by run. They never mix with given labels."""

from collections.abc import Sequence

import numpy as np

from pagekin.indexer.catalog.categories import Categories
from pagekin.indexer.catalog.change_log import ChangeLog
from pagekin.indexer.catalog.database import Scheme
from pagekin.indexer.ragged import locate, run_offsets

# A prediction holds for one version of a page. NO_LABELS as its set means unknown.
PREDICTION = np.dtype(
    [("page", "<i8"), ("version", "<i8"), ("model", "<i4"), ("label_set", "<i4"), ("confidence", "<f4")]
)
_MOST_IN_A_BLOCK = 1 << 16


def places_of(predictions: np.ndarray, pages: np.ndarray, versions: np.ndarray) -> np.ndarray:
    """Where each page stands among predictions by ascending page, or -1 if none was made for this version."""
    places = locate(np.ascontiguousarray(predictions["page"]), pages)
    return np.where(np.r_[predictions["version"], -1][places] == versions, places, -1)


class Predictions:
    def __init__(self, scheme: Scheme, categories: Categories) -> None:
        self.scheme, self.db, self.categories = scheme, scheme.db, categories

    @property
    def current_run(self) -> int | None:
        return self.scheme.get("run")

    @property
    def changes(self) -> tuple[int | None, int | None]:
        """Differs whenever the current predictions do."""
        run = self.current_run
        return run, self.db.value("SELECT max(key) FROM predictions WHERE run = ?", run)

    @property
    def last_block(self) -> int:
        """Blocks are numbered through all runs, in the order written."""
        return self.db.value("SELECT max(key) FROM predictions") or 0

    def write(
        self,
        run: int | None,
        model: int,
        pages: np.ndarray,
        versions: np.ndarray,
        label_sets: Sequence[tuple[str, ...]],
        numbers: np.ndarray,
        confidences: np.ndarray,
    ) -> None:
        """Adds a block to a run. None means the current run, which is started if there is none.

        `numbers` says which of `label_sets` each page has.
        """
        block = np.empty(len(pages), PREDICTION)
        block["page"], block["version"], block["model"] = pages, versions, model
        block["confidence"] = confidences
        with self.db.write():
            sets = self.categories.set_keys(label_sets)
            block["label_set"] = np.take([sets[names] for names in label_sets], numbers)
            self.append(run or self.current_run or self._start_first_run(model), block)
            if run is None:
                ChangeLog(self.db).note(pages)

    def append(self, run: int, predictions: np.ndarray) -> None:
        for start in range(0, len(predictions), _MOST_IN_A_BLOCK):
            data = predictions[start : start + _MOST_IN_A_BLOCK].tobytes()
            self.db.execute("INSERT INTO predictions (run, data) VALUES (?, ?)", run, data)

    def _start_first_run(self, model: int) -> int:
        run = self.scheme.value(
            "INSERT INTO runs (scheme, model, whole, finished, settings) VALUES (?1, ?2, 1, 1, '{}')"
            " RETURNING key",
            model,
        )
        self.scheme.set("run", run)
        return run

    def read(self, run: int | None, inherited: bool = True, after: int = 0) -> np.ndarray:
        """Each page's newest prediction in a run, or else in its ancestors, by ascending page key."""
        blocks, cut_short = bytearray(), False
        seen = {run}
        with self.db.read():
            while row := self.db.execute("SELECT parent, whole FROM runs WHERE key = ?", run).fetchone():
                sql = "SELECT data FROM predictions WHERE run = ? AND key > ? ORDER BY key DESC"
                for (data,) in self.db.execute(sql, run, after):
                    blocks += data
                    cut_short |= len(data) % PREDICTION.itemsize > 0
                run = row[0] if inherited and not row[1] and row[0] not in seen else None
                seen.add(run)
        if cut_short:
            raise self.db.damaged("a block of predictions is cut short")
        found = np.frombuffer(blocks, PREDICTION)
        order = np.argsort(found["page"], kind="stable")
        return found.take(order[run_offsets(found["page"][order])[:-1]])
