"""The methods of `Collection` that bring pages in and remove them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from pagekin.collection.base import Base, Names, as_list, read_inputs
from pagekin.core.errors import UsageError

if TYPE_CHECKING:
    from pagekin.corpora.options import Reading
    from pagekin.ingest.inputs import Inputs
    from pagekin.ingest.remove import Removed
    from pagekin.ingest.result import Added


class IngestMethods(Base):
    def add(
        self,
        inputs: Inputs,
        *,
        replace: bool = False,
        sync: bool = False,
        accept_changes: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        scheme: Names | None = None,
        **reading: Unpack[Reading],
    ) -> Added:
        """Stores and indexes pages. What cannot be read is in the result's `skips`.

        `sync` retires the pages that these files or folders no longer hold.
        """
        from pagekin.ingest.add import add
        from pagekin.ingest.sync import Sync, mirrors_of

        schemes = self._label_columns(scheme)
        items = read_inputs(inputs, reading, schemes=schemes)
        if accept_changes and not sync:
            raise UsageError("--accept-changes goes with --sync.")
        mirrors = mirrors_of(inputs) if sync else []
        self.store.create(self._analysis)
        syncing = Sync(mirrors, accept_changes, self.store.catalog.pages) if sync else None
        return add(
            self._store(schemes[0], create=True), items, replace, jobs, self.progress, scheduler, syncing
        )

    def remove(
        self,
        pages: Names = (),
        *,
        sites: Names = (),
        query: str | None = None,
        labelled: bool = False,
        dry_run: bool = False,
    ) -> Removed:
        """Deletes pages. If any has a label, nothing is deleted unless `labelled` is true."""
        from pagekin.ingest.remove import remove

        return remove(self.store, as_list(pages), as_list(sites), query, labelled, dry_run)
