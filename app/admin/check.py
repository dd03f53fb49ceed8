"""`check`: reads every byte that matters, and says what is wrong. It needs no lock."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import zstandard

from pagekin.admin.rebuild import retraining_notes
from pagekin.core.errors import DamagedError
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.database import Database
from pagekin.indexer.catalog.pages import digest
from pagekin.indexer.index.segment import REBUILD
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.parallel.workers import Progress, no_progress
from pagekin.store.store import Store

_PAGES_NAMED = 20


@dataclass
class Checked:
    ok: bool = True
    pages: int = 0
    segments: int = 0
    models: int = 0
    faults: list[str] = field(default_factory=list)  # each ends with its remedy
    notes: list[str] = field(default_factory=list)


def check(store: Store, progress: Progress = no_progress) -> Checked:
    result = Checked()
    # An open store would trust what it has verified before.
    with closing(Store(store.path)) as fresh:
        catalog = fresh.catalog
        with _noting(result.faults):
            with catalog.db.read():
                _check_tables(catalog.db)
                for scheme in catalog.schemes().values():
                    _check_scheme(scheme)
                result.pages = catalog.pages.count()
                result.faults += islice(_damaged_pages(catalog, progress), _PAGES_NAMED)
            with _noting(result.faults):
                _check_index(fresh, result)
            _check_models(fresh, result)
            result.notes += fresh.library_changes()
            result.notes += [note for note in retraining_notes(fresh) if note not in result.faults]
    result.ok = not result.faults
    return result


@contextmanager
def _noting(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except DamagedError as error:
        faults.append(str(error))


def _check_tables(db: Database) -> None:
    if (verdict := db.value("PRAGMA integrity_check(1)")) != "ok":
        raise db.damaged(" ".join(verdict.split()))
    if table := db.value("PRAGMA foreign_key_check"):
        raise db.damaged(f"a row of {table} refers to one that is missing")


def _check_scheme(catalog: Catalog) -> None:
    db = catalog.db
    try:
        sets, runs = list(catalog.categories.label_sets()), catalog.runs.all()
        for model in catalog.models.files():
            catalog.models.get(model)
    except (ValueError, KeyError, TypeError) as error:
        raise db.damaged("a category, run or model cannot be read") from error
    if not np.isin(catalog.labels.given().label_sets, sets).all():
        raise db.damaged("a label has no category")
    if catalog.predictions.current_run not in (None, *runs):
        raise db.damaged("the current run is missing")
    if catalog.models.current_key not in (None, *catalog.models.files()):
        raise db.damaged("the current model is missing")
    for run in runs:
        predictions = catalog.predictions.read(run, inherited=False)
        if not np.isin(predictions["label_set"], sets).all():
            raise db.damaged(f"a prediction of run {run} has no category")


def _damaged_pages(catalog: Catalog, progress: Progress) -> Iterator[str]:
    decompress, total = zstandard.ZstdDecompressor().decompress, catalog.pages.count()
    rows = catalog.db.execute("SELECT id, url, digest, data FROM pages LEFT JOIN contents ON page = key")
    for done, (page_id, url, expected, data) in enumerate(rows):
        try:
            sound = digest(url.encode() + decompress(data)) == expected
        except (zstandard.ZstdError, TypeError, MemoryError):
            sound = False
        if not sound:
            yield f"The page {page_id!r} is damaged. Remove it and add it again, or restore a backup."
        if done % 1024 == 0:
            progress(done, total)


def _check_index(store: Store, result: Checked) -> None:
    snapshot = store.snapshot()
    result.segments, faults = len(snapshot.segments), len(result.faults)
    for segment in snapshot.segments:
        with _noting(result.faults):
            segment.verify()
    if len(result.faults) == faults and (count := _disagreements(store.catalog, snapshot)):
        raise DamagedError(f"The index and the catalog disagree on {count:,} of the pages. {REBUILD}")


def _disagreements(catalog: Catalog, snapshot: Snapshot) -> int:
    """Pages that a writer has changed since the snapshot are left out."""
    with catalog.db.read():
        rows = catalog.db.execute("SELECT key, version FROM live_pages")
        stored: np.ndarray = np.fromiter(rows, np.dtype((np.int64, 2)))
        changed = np.r_[
            stored[stored[:, 1] > snapshot.version, 0], catalog.pages.removed_since(snapshot.version)
        ]
    indexed = np.c_[snapshot.keys, snapshot.column("versions")][snapshot.live_rows]
    both = np.concatenate([stored, indexed])
    pairs, counts = np.unique(both[~np.isin(both[:, 0], changed)], axis=0, return_counts=True)
    return len(np.unique(pairs[counts != 2, 0]))


def _check_models(store: Store, result: Checked) -> None:
    """Damage to an earlier model only rules out rolling back to it, and no command can mend it."""
    models = store.catalog.models
    for key, file in models.files().items():
        from pagekin.classifier.model import Model  # slow to import

        try:
            Model.load(store.models_folder / file)
            result.models += 1
        except DamagedError as error:
            if key == models.current_key:
                result.faults.append(str(error))
            elif key in models.files():
                result.notes.append(f"The earlier model {key} is damaged, so nothing can roll back to it.")
