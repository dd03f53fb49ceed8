"""A collection's folder: its catalog, and the index that follows it."""

import copy
import logging
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.core.errors import BusyError, DamagedError, NotFoundError, PagekinError, UsageError
from pagekin.core.schemes import DEFAULT_SCHEME, scheme_name
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.connections import is_writable
from pagekin.indexer.catalog.database import FORMAT, READ_ONLY, Database
from pagekin.indexer.catalog.pages import Retired
from pagekin.indexer.index.snapshot import Snapshot, SnapshotReader
from pagekin.indexer.row_labels import RowLabels, RowPredictions, copies_of
from pagekin.store.gone_pages import gone_segments
from pagekin.store.locks import locked
from pagekin.store.outputs import CATALOG

if TYPE_CHECKING:
    from pagekin.indexer.index.writer import IndexWriter

_OWN_NAMES = re.compile(r"(index|models)(\.lock|\.holder)?|catalog\.(sqlite|partial).*")


class Store:
    """The pages, and one scheme's labels, models and runs."""

    def __init__(self, path: Path, read_only: bool = False) -> None:
        self.path, self.read_only = path, read_only
        self.index_folder, self.models_folder = path / "index", path / "models"
        self._catalog = Catalog(Database(path / CATALOG, read_only))
        self._catalog_file = path / CATALOG  # every call looks for it, and joining paths is slow
        self.scheme = DEFAULT_SCHEME
        self._views: dict[str, Store] = {self.scheme: self}  # shared by the stores of all schemes
        self._is_current, self._upgrading = False, threading.Lock()
        self._snapshots = SnapshotReader(self.index_folder)
        self._remembered: dict[str, tuple[Any, Any]] = {}

    @property
    def exists(self) -> bool:
        return self._catalog_file.is_file()

    @property
    def is_writable(self) -> bool:
        return not self.read_only and is_writable(self.path / CATALOG)

    @property
    def is_vacant(self) -> bool:
        """Whether the path is free, apart from what an interrupted attempt to make a collection left."""
        return not self.path.is_file() and all(
            path.name.startswith(".") or _OWN_NAMES.fullmatch(path.name) for path in self.path.glob("*")
        )

    @property
    def catalog(self) -> Catalog:
        if not self.exists:
            raise NotFoundError(
                f"{self.path} is not a collection. `pagekin add` or `pagekin crawl` makes one."
            )
        self._make_current()
        return self._catalog

    def _make_current(self) -> None:
        if not self._is_current:
            with self._upgrading:
                if 0 < self._catalog.db.format < FORMAT:
                    self._upgrade()
                self._is_current = True

    def _upgrade(self) -> None:
        from pagekin.store.migration import migrate

        db, models, say = self._catalog.db, self.models_folder, logging.getLogger("pagekin").warning
        if self.is_writable:
            say("Upgrading %s from format %d to format %d. This happens once.", self.path, db.format, FORMAT)
            with locked(self.path / "models.lock", "upgrade"), locked(self.path / "index.lock", "upgrade"):
                return migrate(db, models, models)
        say(
            "%s is read-only, so a temporary copy is upgraded to format %d. "
            "Open it once with write access to spare this.",
            self.path,
            FORMAT,
        )
        self._copy = tempfile.TemporaryDirectory(prefix="pagekin-", ignore_cleanup_errors=True)
        folder = Path(self._copy.name)
        with closing(db), closing(Database(folder / CATALOG)) as own:
            db.copy_to(own.path)
            migrate(own, models, folder)
        self._catalog, self.models_folder = Catalog(Database(own.path, read_only=True)), folder
        return None

    def in_scheme(self, name: str, create: bool = False) -> "Store":
        """The same folder as another scheme sees it."""
        if (name := scheme_name(name)) == DEFAULT_SCHEME:
            return self._views[name]
        known = self.catalog.scheme_keys()
        if name not in known and not create:
            raise NotFoundError(f"{self.path} has no scheme {name!r}, only: {', '.join(known)}.")
        return self._view(name, known.get(name) or self.catalog.add_scheme(name))

    def schemes(self) -> "dict[str, Store]":
        return {name: self._view(name, key) for name, key in self.catalog.scheme_keys().items()}

    def _view(self, name: str, key: int) -> "Store":
        if name not in self._views:
            view = copy.copy(self)
            view.scheme, view._catalog, view._remembered = name, Catalog(self._catalog.db, key), {}
            self._views.setdefault(name, view)
        return self._views[name]

    def close(self) -> None:
        self._catalog.db.close()
        snapshots = SnapshotReader(self.index_folder)
        for view in self._views.values():
            view._snapshots, view._remembered = snapshots, {}

    def create(self, analysis: Analysis) -> None:
        """Makes the collection, unless it is there."""
        if self.exists:
            return
        self._check_may_write()
        if not self.is_vacant:
            raise UsageError(
                f"{self.path} holds other files and is not a collection. Name a new or empty folder first, "
                "then the input."
            )
        for folder in (self.index_folder, self.models_folder):
            folder.mkdir(parents=True, exist_ok=True)
        with self.index_lock("create"):
            if not self.exists:
                self.writer_over(Snapshot(analysis.digest)).commit()
                settings = {"analysis": analysis.as_dict(), "libraries": analysis.library_versions()}
                self._catalog.db.create(settings)

    def index_lock(self, job: str, wait: float | None = None) -> Any:
        return self._lock("index.lock", job, wait)

    def model_lock(self, job: str) -> Any:
        """Held while a job changes the current model or run."""
        return self._lock("models.lock", job)

    def _lock(self, name: str, job: str, wait: float | None = None) -> Any:
        self._check_may_write()
        if self.exists:
            self._make_current()  # first, since an upgrade takes the locks too
        return locked(self.path / name, job, wait)

    def _check_may_write(self) -> None:
        if self.read_only:
            raise PagekinError(READ_ONLY)

    def writer_over(self, base: Snapshot) -> "IndexWriter":
        from pagekin.indexer.index.writer import IndexWriter

        return IndexWriter(self.index_folder, base)

    @contextmanager
    def index_writer(self, job: str, wait: float | None = None) -> Iterator["IndexWriter"]:
        """A writer on an index that has caught up with the catalog."""
        with self.index_lock(job, wait):
            writer = self.writer_over(self._snapshots.read())
            if self.is_behind(writer):
                from pagekin.store.recovery import catch_up

                catch_up(self.catalog, writer)
            yield writer

    def snapshot(self) -> Snapshot:
        """The index as it stands. Pages that the catalog has since removed are masked."""
        catalog = self.catalog
        snapshot = self._snapshots.read()
        if self.is_behind(snapshot) and not self.read_only and not catalog.db.connection.in_transaction:
            # Either a writer is at work, or one was killed and its work is now finished here.
            # On a full or read-only disk, readers make do with the index as it is.
            with suppress(BusyError, OSError), self.index_writer("catch up", wait=0):
                snapshot = self._snapshots.read()
        if removed := catalog.pages.removed_since(snapshot.version):
            pairs = zip(snapshot.segments, snapshot.live, strict=True)
            return replace(snapshot, live=[live & ~np.isin(s.columns.keys, removed) for s, live in pairs])
        return snapshot

    def is_newest(self, snapshot: Snapshot) -> bool:
        """Whether this is the index's newest commit, with nothing masked on top."""
        return snapshot is self._snapshots.read()

    def with_gone_pages(self, snapshot: Snapshot) -> Snapshot:
        """The index, and after its rows the labelled pages that have gone from their sites."""
        if not (versions := self.catalog.pages.gone_with_labels()):
            return snapshot
        state = versions, snapshot.analysis
        gone = self.remember(
            "gone", state, lambda: gone_segments(self.catalog, versions, self.index_folder, self.read_only)
        )
        live = [np.ones(len(segment), bool) for segment in gone]
        return replace(snapshot, segments=snapshot.segments + gone, live=snapshot.live + live)

    def states(self, snapshot: Snapshot) -> tuple[tuple, tuple]:
        """A value that differs whenever the pages do, and one that also follows labels and predictions."""
        catalog = self.catalog
        pages = snapshot.generation, tuple(snapshot.files), catalog.pages.version
        return pages, (pages, catalog.labels.changes, catalog.predictions.changes)

    def row_labels(self, snapshot: Snapshot) -> RowLabels:
        catalog = self.catalog
        with catalog.db.read():
            pages, state = self.states(snapshot)
            predicted = self.remember(
                "row predictions",
                (pages, catalog.predictions.changes),
                lambda: RowPredictions.of(snapshot, catalog),
            )
            return self.remember("row labels", state, lambda: RowLabels.of(snapshot, catalog, predicted))

    def remove_pages(self, keys: list[int], retired: Retired | None = None) -> None:
        """Deletes or retires pages. The caller holds the index lock."""
        with self.catalog.db.write():
            self.note_followers(keys)
            self.catalog.pages.remove(keys, retired)

    def note_followers(self, keys: list[int]) -> None:
        """Before labelled pages change or go: the near-copies that follow their labels may change too."""
        catalog = self.catalog
        if labelled := [key for scheme in catalog.schemes().values() for key in scheme.labels.of(keys)]:
            with suppress(DamagedError):  # `rebuild` then notes them
                catalog.change_log.note(copies_of(self._snapshots.read(), np.array(labelled)))

    def library_changes(self) -> list[str]:
        """A note for each dictionary that is not the one that the index was built with."""
        built, installed = self.catalog.db.get("libraries"), self.catalog.analysis.library_versions()
        return [
            f"The index was built with {name} {built.get(name)}, and {version} is installed. Words may "
            "now be cut differently. Run `pagekin rebuild`, then `pagekin train`."
            for name, version in installed.items()
            if built.get(name) != version
        ]

    def remember(self, name: str, state: Any, make: Any) -> Any:
        """`make()`, worked out again only when `state` differs from the last call's."""
        known = self._remembered.get(name)
        if known is None or known[0] != state:
            known = self._remembered[name] = state, make()
        return known[1]

    def recall(self, name: str) -> Any:
        """What `remember` last made under this name, or None. It may be out of date."""
        return self._remembered.get(name, (None, None))[1]

    def is_behind(self, index: "Snapshot | IndexWriter") -> bool:
        return index.version != self.catalog.pages.version or index.analysis != self.catalog.analysis.digest
