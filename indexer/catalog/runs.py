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

    def finish(self, run: int, before: np.ndarray, own: np.ndarray, last_block: int, report: Any) -> None:
        """Makes a run current. What a crawl has predicted since `last_block` comes along, if it is newer.

        `before` has the predictions that were current at that block.
        """
        whole = self.db.value("SELECT whole FROM runs WHERE key = ?", run)
        changed = _changed(before, own) if whole else own["page"][_kept_places(before, own) < 0]
        with self.db.write():
            parent = self.predictions.current_run
            late = self.predictions.read(parent, inherited=False, after=last_block)
            own_versions = np.r_[own["version"], 0][locate(own["page"], late["page"])] if len(late) else 0
            self.predictions.append(run, late[late["version"] > own_versions])
            sql = "UPDATE runs SET finished = 1, parent = ?, report = ? WHERE key = ?"
            self.db.execute(sql, parent, orjson.dumps(report), run)
            ChangeLog(self.db).note_run(np.r_[changed, late["page"]])
            self.scheme.set("run", run)

    def use(self, run: int | None) -> None:
        """Makes a finished run the current one. Call it inside a write."""
        ChangeLog(self.db).note_run(
            _changed(*map(self.predictions.read, (self.predictions.current_run, run)))
        )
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


def _kept_places(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each prediction in `after`, its place in `before` if it is the same there, or else -1."""
    places = places_of(before, after["page"], after["version"])
    for field in ("label_set", "confidence"):
        places[np.append(before[field], np.zeros(1, before[field].dtype)).take(places) != after[field]] = -1
    return places


def _changed(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The pages whose prediction comes, goes or differs. One may be named twice."""
    places, lost = _kept_places(before, after), np.ones(len(before) + 1, bool)
    lost[places] = False
    return np.r_[before["page"][lost[:-1]], after["page"][places < 0]]
