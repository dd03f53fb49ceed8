"""The list of runs, and the pointer to the current one."""

from typing import Any, NamedTuple

import numpy as np
import orjson

from pagekin.core.errors import NotFoundError
from pagekin.indexer.catalog.change_log import ChangeLog
from pagekin.indexer.catalog.database import Scheme, as_list
from pagekin.indexer.catalog.predictions import Predictions, places_of
from pagekin.indexer.ragged import locate

RUNS_KEPT = 5  # the current run and those before it; and as many that were rolled back


class StoredRun(NamedTuple):
    key: int
    parent: int | None
    model: int
    finished: bool
    created: str
    settings: dict[str, Any]
    report: dict[str, Any]  # empty if unfinished, or if a crawl started the run


class Runs:
    def __init__(self, scheme: Scheme, predictions: Predictions) -> None:
        self.scheme, self.db, self.predictions = scheme, scheme.db, predictions

    def all(self) -> dict[int, StoredRun]:
        """The newest first."""
        rows = self.scheme.execute(
            "SELECT key, parent, model, finished, created, settings, report FROM runs"
            " WHERE scheme = ?1 ORDER BY key DESC"
        )
        return {
            key: StoredRun(key, parent, model, bool(done), created, *(orjson.loads(t or "{}") for t in texts))
            for key, parent, model, done, created, *texts in rows
        }

    def get(self, key: int) -> StoredRun:
        run = self.all().get(key)
        if run is None or not run.finished:
            raise NotFoundError(f"There is no finished run {key}. `pagekin runs` lists those that are kept.")
        return run

    def start(self, model: int, whole: bool, settings: dict[str, Any]) -> int:
        """The unfinished run with this model and these settings, or else a new one in its place."""
        packed = orjson.dumps(settings)
        with self.db.write():
            unfinished = "FROM runs WHERE scheme = ?1 AND NOT finished"
            self.scheme.execute(f"DELETE {unfinished} AND (model, settings) != (?2, ?3)", model, packed)
            return self.scheme.value(f"SELECT key {unfinished}") or self.scheme.value(
                "INSERT INTO runs (scheme, model, whole, finished, settings) VALUES (?1, ?2, ?3, 0, ?4)"
                " RETURNING key",
                model,
                whole,
                packed,
            )

    def finish(self, run: int, own: np.ndarray, last_block: int, report: Any) -> None:
        """Makes a run current. What a crawl has predicted since `last_block` comes along, if it is newer."""
        with self.db.write():
            parent = self.predictions.current_run
            late = self.predictions.read(parent, inherited=False, after=last_block)
            own_versions = np.r_[own["version"], 0][locate(own["page"], late["page"])]
            self.predictions.append(run, late[late["version"] > own_versions])
            sql = "UPDATE runs SET finished = 1, parent = ?, report = ? WHERE key = ?"
            self.db.execute(sql, parent, orjson.dumps(report), run)
            self.use(run)

    def use(self, run: int | None) -> None:
        """Makes a run the current one. Call it inside a write."""
        before, after = map(self.predictions.read, (self.predictions.current_run, run))
        places = places_of(before, after["page"], after["version"])
        same = places >= 0
        for field in ("label_set", "confidence"):
            same &= np.r_[before[field], 0].take(places) == after[field]
        lost = np.ones(len(before), bool)
        lost[places[same]] = False
        ChangeLog(self.db).note_run(np.r_[before["page"][lost], after["page"][~same]])
        self.scheme.set("run", run)

    def prune(self) -> None:
        """Deletes the old runs. A run that rests on a deleted one first takes over its predictions."""
        with self.db.write():
            runs, line, key = self.all(), [], self.predictions.current_run
            while key in runs and key not in line:
                line.append(key)
                key = runs[key].parent
            kept = line[:RUNS_KEPT] + [key for key in runs if key not in line][:RUNS_KEPT]
            for (key,) in self.db.execute("SELECT key FROM runs WHERE finished AND NOT whole").fetchall():
                if key in kept and runs[key].parent not in kept:
                    inherited = self.predictions.read(key)
                    self.db.execute("DELETE FROM predictions WHERE run = ?", key)
                    self.predictions.append(key, inherited)
                    self.db.execute("UPDATE runs SET whole = 1 WHERE key = ?", key)
            self.scheme.execute(
                "DELETE FROM runs WHERE scheme = ?1 AND key NOT IN (SELECT value FROM json_each(?2))",
                as_list(kept),
            )
