"""Stores blocks of records. `add` and `crawl` share it."""

from collections.abc import Callable, Iterable
from itertools import count

import numpy as np

from pagekin.core.errors import BusyError
from pagekin.core.page import Page, Skip
from pagekin.indexer.catalog.pages import Change, Stored
from pagekin.ingest.blocks import Arrival, Block, block_of, complete
from pagekin.ingest.result import Added
from pagekin.labels.importing import by_scheme, sort_imports
from pagekin.parallel.workers import in_blocks
from pagekin.store.store import Store


class Ingest:
    """Takes the index lock a block at a time, so that other writers get their turn."""

    def __init__(self, store: Store, job: str, result: Added, replace: bool = False) -> None:
        self.store, self.job, self.result, self.replace = store, job, result, replace
        self._batches: dict[str, int] = {}  # by scheme

    def commit(
        self,
        block: Block,
        alongside: Callable[[set[str]], None] | None = None,
        screen: Callable[[Arrival, Page, Page], bool] | None = None,
        settle: bool = False,
    ) -> np.ndarray:
        """Stores a block, and gives the numbers in its segment of the pages that are new or changed.

        `alongside` gets those pages' ids, in the same transaction. `screen` gets each arrival that would
        replace another page, with the old and the new page, and says whether it must be left out for now.
        `settle` is for a job's last block. It does the work of `settle` in the same commit.
        """
        catalog = self.store.catalog
        for skip in block.skips:
            self.result.skip(skip)
        with self.store.index_writer(self.job) as writer:
            if writer.analysis != block.analysis:
                raise BusyError("The collection was rebuilt with other settings. Run the command again.")
            stored = catalog.pages.stored(arrival.packed.id for arrival in block.arrivals)
            complete(block, stored, catalog)
            held = self._screened(block, stored, screen) if screen else set()
            with catalog.db.large_cache(), catalog.db.write():
                keys, versions, replaced = self._write_pages(block.arrivals, stored, held)
                kept = [(k, a) for k, a in zip(keys.tolist(), block.arrivals, strict=True) if k]
                self._write_labels(kept)
                catalog.links.put({key: arrival.links for key, arrival in kept if arrival.links})
                self.store.note_followers(replaced)
                catalog.change_log.note(keys[versions > 0])
                if alongside:
                    alongside({block.arrivals[n].packed.id for n in np.flatnonzero(versions).tolist()})
            if writer.version != catalog.pages.version:
                writer.delete(np.array(replaced))
                writer.add(block.segment, keys, versions)
                writer.version = catalog.pages.version
                writer.merge(settle)
                writer.commit()
        return np.flatnonzero(versions)

    def release(self, arrivals: Iterable[Arrival]) -> None:
        """Stores arrivals that were left out before."""
        for some in in_blocks(arrivals, lambda arrival: len(arrival.packed.data)):
            self.commit(block_of(some, self.store.catalog))

    def settle(self) -> None:
        """Merges small segments, which keeps queries fast."""
        with self.store.index_writer(self.job) as writer:
            if writer.merge(settle=True):
                writer.commit()

    def _screened(
        self, block: Block, stored: dict[str, Stored], screen: Callable[[Arrival, Page, Page], bool]
    ) -> set[int]:
        pages, held = self.store.catalog.pages, set()
        for n, arrival in enumerate(block.arrivals):
            new, old = arrival.packed, stored.get(arrival.packed.id)
            if old and old.digest != new.digest:
                before = pages.get([old.key], retired=True)[old.key]
                held |= {n} if screen(arrival, before, pages.unpack(new.id, new.url, new.data)) else set()
        return held

    def _write_pages(
        self, arrivals: list[Arrival], stored: dict[str, Stored], held: set[int]
    ) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """Each arrival's key (0 if refused) and version (0 if not to be indexed), and the keys replaced."""
        pages, result = self.store.catalog.pages, self.result
        keys, versions = np.zeros((2, len(arrivals)), np.int64)
        written: dict[int, int] = {}
        reread: dict[int, int] = {}
        changes, replaced, first_version, new_keys = [], [], 0, count(pages.next_key)
        for n, (packed, input_hash, source, place, bare_id, _, _, links) in enumerate(arrivals):
            if n in held:
                continue
            old = stored.get(packed.id)
            if old and old.digest == packed.digest and not old.retired:
                keys[n] = old.key
                result.unchanged += 1
                if links and old.input_digest != input_hash:  # its links may differ
                    reread[old.key] = input_hash
                    stored[packed.id] = old._replace(input_digest=input_hash)
                continue
            if old and bare_id and old.source != source and not self.replace:
                reason = (
                    f"{old.source} gave the id {packed.id!r} to another page. "
                    "Give --ignore-ids to keep both, or --replace to keep this one."
                )
                result.skip(Skip(place, reason))
                continue
            first_version = first_version or pages.reserve_versions(len(arrivals))
            keys[n] = key = old.key if old else next(new_keys)
            versions[n] = first_version + n
            changes.append(Change(key, first_version + n, packed, source, input_hash))
            stored[packed.id] = Stored(key, source, input_hash, packed.digest, False)
            if key in written:
                versions[written[key]] = 0
            written[key] = n
            reread.pop(key, None)
            if old:
                replaced.append(key)
                result.replaced += 1
            else:
                result.added += 1
        pages.put(changes)
        pages.set_input_digests(reread)
        return keys, versions, replaced

    def _write_labels(self, arrivals: list[tuple[int, Arrival]]) -> None:
        places = {key: arrival.place for key, arrival in arrivals}
        for store, imports in by_scheme(self.store, ((key, arrival.labels) for key, arrival in arrivals)):
            news, protected, refused = sort_imports(store.catalog, imports)
            if news:
                batch = self._batches.get(store.scheme)
                self._batches[store.scheme] = store.catalog.labels.write(news, self.job, batch)
                self.result.count_labels(news, store.catalog)
            self.result.protected += len(protected)
            for key, reason in refused.items():
                self.result.skip(Skip(places[key], f"The page was stored without its label. {reason}"))
