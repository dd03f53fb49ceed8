"""`add`: from inputs to stored, indexed pages."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

import orjson

from pagekin.core.page import Record, Skip
from pagekin.indexer.index.segment import MAX_PAGES
from pagekin.ingest.blocks import input_digest, join_blocks, prepare_block
from pagekin.ingest.clashes import without_clashes
from pagekin.ingest.new_pages import new_pages_classified
from pagekin.ingest.parsing import record_size
from pagekin.ingest.result import Added
from pagekin.ingest.storing import Ingest
from pagekin.ingest.sync import Sync
from pagekin.labels.importing import by_scheme, sort_imports
from pagekin.parallel.workers import BLOCK_PAGES, Progress, Workers, in_blocks, no_progress
from pagekin.store.store import Store

_GROUP_CHARACTERS = 64_000_000  # on a cluster; a quarter of that here, to bound the memory
_GROUP_SHARE = 16  # a group may be the collection's size divided by this


def add(
    store: Store,
    items: Iterable[Record | Skip],
    replace: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
    scheduler: str | None = None,
    sync: Sync | None = None,
) -> Added:
    result = Added()
    ingest = Ingest(store, "add", result, replace)
    under_way: Counter[str] = Counter()  # ids sent to a worker and not yet stored
    all_read = settled = False

    def report() -> None:
        progress(result.added + result.replaced + result.unchanged + result.skipped, None)

    def read() -> Iterator[Record | Skip]:
        nonlocal all_read
        yield from items
        all_read = True

    def records_to_prepare() -> Iterator[list[Record]]:
        blocks = in_blocks(read(), record_size)
        for block in blocks if replace else without_clashes(blocks):
            records = [item for item in block if isinstance(item, Record)]
            for item in block:
                if isinstance(item, Skip):
                    result.skip(item)
            if sync:
                sync.see(records)
            changed = _changed(store, records, under_way, result)
            report()
            if changed:
                yield changed

    task = partial(prepare_block, store.catalog.analysis)
    with new_pages_classified(store, result):
        blocks = _grouped(records_to_prepare(), None if scheduler else store.catalog.pages.next_key)
        for block in Workers(jobs, scheduler).map_joined(task, blocks, join_blocks):
            under_way -= Counter(arrival.packed.id for arrival in block.arrivals)
            settled = all_read and not under_way and not sync
            ingest.commit(block, screen=sync.screen if sync else None, settle=settled)
            del block  # before the next one is made
            report()
        if sync:
            sync.finish(ingest)
        if not settled:
            ingest.settle()
    result.notes += store.library_changes()
    return result


def _grouped(blocks: Iterable[list[Record]], stored: int | None) -> Iterator[tuple[list[Record], bool]]:
    """Each block, and whether it ends a group. A group is stored in one transaction, as one segment.

    A transaction rewrites much of the catalog's indexes, so groups grow with the pages `stored`. On a
    cluster, where that is None, each group fills a segment, so that no merging is left for this process.
    """
    pages = characters = 0
    for records in blocks:
        pages, characters = pages + len(records), characters + sum(map(record_size, records))
        is_last = pages + BLOCK_PAGES > MAX_PAGES or characters >= _GROUP_CHARACTERS
        if stored is not None:
            stored += len(records)
            is_last |= (pages + len(records)) * _GROUP_SHARE > stored or characters * 4 >= _GROUP_CHARACTERS
        yield records, is_last
        if is_last:
            pages = characters = 0


def _changed(store: Store, records: list[Record], under_way: Counter[str], result: Added) -> list[Record]:
    """Leaves out the records that were read exactly so before: they need no parsing."""
    stored = store.catalog.pages.stored(record.page.id for record in records)
    pending: set[int] = set()
    known = (
        (stored[record.page.id].key, record.labels_by_scheme)
        for record in records
        if record.page.id in stored
    )
    for scheme, imports in by_scheme(store, known):
        news, protected, refused = sort_imports(scheme.catalog, imports)
        pending |= {*(new.page for new in news), *protected, *refused}
    changed = []
    for record in records:
        old = stored.get(record.page.id)
        if old and not old.retired and record.page.id not in under_way:
            with suppress(orjson.JSONEncodeError, UnicodeEncodeError):
                if old.key not in pending and old.input_digest == input_digest(record):
                    result.unchanged += 1
                    continue
        if record.only_amends and not old and record.page.id not in under_way:
            reason = f"It has no text, and no page has the id {record.page.id!r}. Add a column of text."
            result.skip(Skip(record.place, reason))
            continue
        changed.append(record)
        under_way[record.page.id] += 1
    return changed
