"""Stores blocks of records. `add` and `crawl` share it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import orjson

from pagekin.core.errors import BusyError
from pagekin.core.labels import respeller
from pagekin.core.page import Page, Record, RecordLabels, Skip
from pagekin.crawler.html import EXTRACTOR
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.labels import Labelling
from pagekin.indexer.catalog.links import PackedLinks
from pagekin.indexer.catalog.pages import Packed, Stored, digest
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.segment import Segment
from pagekin.ingest.parsing import parse_with_links
from pagekin.labels.importing import sort_imports
from pagekin.store.store import Store

_SKIPS_KEPT = 1000


class Arrival(NamedTuple):
    """What storing needs of a record besides its page."""

    packed: Packed
    input_digest: int
    source: str
    place: str
    bare_id: bool
    labels: RecordLabels | None
    is_html: bool
    links: PackedLinks | None  # None says nothing: a stored page keeps its links


@dataclass
class Block:
    analysis: str
    arrivals: list[Arrival]  # one for each page of the segment
    segment: Segment
    skips: list[Skip]


@dataclass
class Added:
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    skipped: int = 0
    failed: int = 0  # the skipped records that could not be read or stored
    labelled: int = 0
    protected: int = 0  # pages that keep labels given since, in place of those that they came with
    categories: dict[str, int] = field(default_factory=dict)  # among the labels given now
    skips: list[Skip] = field(default_factory=list)  # the first thousand
    notes: list[str] = field(default_factory=list)

    def count_labels(self, labellings: Sequence[Labelling], catalog: Catalog) -> None:
        self.labelled += len(labellings)
        respell = respeller(catalog.categories.names().values())
        for name, count in Counter(name for labelling in labellings for name in labelling.labels).items():
            self.categories[respell(name)] = self.categories.get(respell(name), 0) + count

    def skip(self, skip: Skip) -> None:
        self.skipped += 1
        self.failed += skip.failed
        if (self.failed if skip.failed else self.skipped) <= _SKIPS_KEPT:
            self.skips.append(skip)


def input_digest(record: Record) -> int:
    page, html = record.page, record.html or b""
    small = [page.url, page.title, page.headings, page.description, page.date, page.meta]
    body = html if isinstance(html, bytes) else html.encode(errors="replace")
    return digest(
        orjson.dumps([small, record.content_type, *([EXTRACTOR] if html else [])]) + page.text.encode() + body
    )


def prepare_block(analysis: Analysis, records: Sequence[Record]) -> Block:
    """Parses, compresses and indexes. Pure, so it runs in any worker."""
    pages: list[Page] = []
    arrivals, skips = [], []
    for record in records:
        page, parsed = parse_with_links(record, links=True)
        if isinstance(page, Skip):
            skips.append(page)
            continue
        try:
            packed = Packed.of(page), input_digest(record)
        except (orjson.JSONEncodeError, UnicodeEncodeError) as error:
            skips.append(Skip(record.place, f"It cannot be stored as JSON ({error}). Mend its fields."))
            continue
        pages.append(page)
        links = record.links
        if parsed:
            links = [] if parsed.robots & {"nofollow", "none"} else parsed.anchors
        arrivals.append(
            Arrival(
                *packed,
                record.source,
                record.place,
                record.bare_id,
                record.record_labels,
                record.is_html,
                None if links is None else PackedLinks.of(page, links),
            )
        )
    return Block(analysis.digest, arrivals, build_segment(pages, analysis), skips)


class Ingest:
    """Takes the index lock a block at a time, so that other writers get their turn."""

    def __init__(self, store: Store, job: str, result: Added, replace: bool = False) -> None:
        self.store, self.job, self.result, self.replace = store, job, result, replace
        self._batch: int | None = None

    def commit(self, block: Block, alongside: Callable[[], None] | None = None) -> np.ndarray:
        """Stores a block, and gives the numbers in its segment of the pages that are new or changed.

        `alongside` runs in the same transaction, after the pages are written.
        """
        catalog = self.store.catalog
        for skip in block.skips:
            self.result.skip(skip)
        with self.store.index_writer(self.job) as writer:
            if writer.analysis != block.analysis:
                raise BusyError("The collection was rebuilt with other settings. Run the command again.")
            stored = catalog.pages.stored(arrival.packed.id for arrival in block.arrivals)
            _complete(block, stored, catalog)
            with catalog.db.write():
                keys, versions, replaced = self._write_pages(block.arrivals, stored)
                kept = [(k, a) for k, a in zip(keys.tolist(), block.arrivals, strict=True) if k]
                self._write_labels(kept)
                catalog.links.put({key: arrival.links for key, arrival in kept if arrival.links})
                if alongside:
                    alongside()
            if writer.version != catalog.pages.version:
                writer.delete(np.array(replaced))
                writer.add(block.segment, keys, versions)
                writer.version = catalog.pages.version
                writer.merge(settle=False)
                writer.commit()
        return np.flatnonzero(versions)

    def settle(self) -> None:
        """Merges small segments, which keeps queries fast."""
        with self.store.index_writer(self.job) as writer:
            if writer.merge(settle=True):
                writer.commit()

    def _write_pages(
        self, arrivals: list[Arrival], stored: dict[str, Stored]
    ) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """Each arrival's key (0 if refused) and version (0 if not to be indexed), and the keys replaced."""
        pages, result = self.store.catalog.pages, self.result
        keys, versions = np.zeros((2, len(arrivals)), np.int64)
        written: dict[int, int] = {}
        replaced, first_version = [], 0
        for n, (packed, input_hash, source, place, bare_id, _, _, links) in enumerate(arrivals):
            old = stored.get(packed.id)
            if old and old.digest == packed.digest and not old.retired:
                keys[n] = old.key
                result.unchanged += 1
                if links and old.input_digest != input_hash:  # its links may differ
                    pages.set_input_digest(old.key, input_hash)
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
            versions[n] = first_version + n
            keys[n] = key = pages.put(packed, source, input_hash, first_version + n)
            stored[packed.id] = Stored(key, source, input_hash, packed.digest, False)
            if key in written:
                versions[written[key]] = 0
            written[key] = n
            if old:
                replaced.append(key)
                result.replaced += 1
            else:
                result.added += 1
        return keys, versions, replaced

    def _write_labels(self, arrivals: list[tuple[int, Arrival]]) -> None:
        catalog, places = self.store.catalog, {key: arrival.place for key, arrival in arrivals}
        news, protected, refused = sort_imports(catalog, {key: a.labels for key, a in arrivals if a.labels})
        if news:
            self._batch = catalog.labels.write(news, self.job, self._batch)
            self.result.count_labels(news, catalog)
        self.result.protected += len(protected)
        for key, reason in refused.items():
            self.result.skip(Skip(places[key], f"The page was stored without its label. {reason}"))


def _complete(block: Block, stored: dict[str, Stored], catalog: Catalog) -> None:
    """Gives each page that replaces another the fields that it lacks. The caller holds the index lock."""
    ids = Counter(arrival.packed.id for arrival in block.arrivals)
    differing = [
        old.key for a in block.arrivals if (old := stored.get(a.packed.id)) and old.digest != a.packed.digest
    ]
    before = {page.id: page for page in catalog.pages.get(differing).values()}
    stale = False
    for n, arrival in enumerate(block.arrivals):
        page_id, old = arrival.packed.id, stored.get(arrival.packed.id)
        if page_id not in before and ids[page_id] == 1:
            continue
        page = catalog.pages.unpack(page_id, arrival.packed.url, arrival.packed.data)
        whole = before[page_id] = _merged(page, before.get(page_id, page), arrival.is_html)
        if whole != page:
            # A row that only amends a page does not make its file the page's source.
            source = (
                old.source if old and not (page.text or page.title or arrival.is_html) else arrival.source
            )
            block.arrivals[n] = arrival = arrival._replace(packed=Packed.of(whole), source=source)
            changed = not old or old.retired or old.digest != arrival.packed.digest or ids[page_id] > 1
            stale |= changed and replace(page, meta=whole.meta, description=whole.description) != whole
    if stale:
        block.segment = build_segment(
            [catalog.pages.unpack(a.packed.id, a.packed.url, a.packed.data) for a in block.arrivals],
            catalog.analysis,
        )


def _merged(new: Page, old: Page, is_html: bool) -> Page:
    """HTML speaks for its text and headings even where it has none."""
    names = ("url", "title", "description", "date", *(() if is_html else ("text", "headings")))
    meta = old.meta | {k: v for k, v in new.meta.items() if v not in (None, "") or k not in old.meta}
    return replace(new, meta=meta, **{name: getattr(new, name) or getattr(old, name) for name in names})
