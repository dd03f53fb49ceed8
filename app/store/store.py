"""A collection's folder: its catalog, and the index that follows it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.core.errors import BusyError, NotFoundError, UsageError
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.index.snapshot import Snapshot, SnapshotReader
from pagekin.store.locks import locked

if TYPE_CHECKING:
    from pagekin.indexer.index.writer import IndexWriter

CATALOG = "catalog.sqlite"
_OWN_NAMES = re.compile(r"(index|models)(\.lock|\.holder)?|catalog\.(sqlite|partial).*")


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.index_folder, self.models_folder = path / "index", path / "models"
        self._catalog = Catalog(path / CATALOG)
        self._snapshots = SnapshotReader(self.index_folder)
        self._remembered: dict[str, tuple[Any, Any]] = {}

    @property
    def exists(self) -> bool:
        return self._catalog.db.path.is_file()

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
        return self._catalog

    def close(self) -> None:
        self._catalog.db.close()
        self._snapshots = SnapshotReader(self.index_folder)
        self._remembered.clear()

    def create(self, analysis: Analysis) -> None:
        """Makes the collection, unless it is there."""
        if self.exists:
            return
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
        return locked(self.path / "index.lock", job, wait)

    def model_lock(self, job: str) -> Any:
        """Held while a job changes the current model or run."""
        return locked(self.path / "models.lock", job)

    def writer_over(self, base: Snapshot) -> "IndexWriter":
        from pagekin.indexer.index.writer import IndexWriter

        return IndexWriter(self.index_folder, base)

    @contextmanager
    def index_writer(self, job: str, wait: float | None = None) -> Iterator["IndexWriter"]:
        """A writer on an index that has caught up with the catalog."""
        with self.index_lock(job, wait):
            writer = self.writer_over(self._snapshots.read())
            if self._is_behind(writer):
                from pagekin.store.recovery import catch_up

                catch_up(self.catalog, writer)
            yield writer

    def snapshot(self) -> Snapshot:
        """The index as it stands. Pages that the catalog has since removed are masked."""
        catalog = self.catalog
        snapshot = self._snapshots.read()
        if self._is_behind(snapshot) and not catalog.db.connection.in_transaction:
            # Either a writer is at work, or one was killed and its work is now finished here.
            # On a full or read-only disk, readers make do with the index as it is.
            with suppress(BusyError, OSError), self.index_writer("catch up", wait=0):
                snapshot = self._snapshots.read()
        if removed := catalog.pages.removed_since(snapshot.version):
            pairs = zip(snapshot.segments, snapshot.live, strict=True)
            return replace(snapshot, live=[live & ~np.isin(s.columns.keys, removed) for s, live in pairs])
        return snapshot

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

    def _is_behind(self, index: "Snapshot | IndexWriter") -> bool:
        return index.version != self.catalog.pages.version or index.analysis != self.catalog.analysis.digest
