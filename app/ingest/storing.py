"""Stores blocks of records. `add` and `crawl` share it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import orjson

from pagekin.core.errors import BusyError
from pagekin.core.page import Page, Record, Skip
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.labels import Labelling, Origin, spelling_digest
from pagekin.indexer.catalog.pages import Packed, Stored, digest
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.segment import Segment
from pagekin.ingest.parsing import parse_record
from pagekin.store.store import Store

_SKIPS_KEPT = 1000


class Arrival(NamedTuple):
    """What storing needs of a record besides its page."""

    packed: Packed
    input_digest: int
    source: str
    place: str
    bare_id: bool
    labels: tuple[str, ...]
    label_group: str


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
    categories: dict[str, int] = field(default_factory=dict)  # among the labels given now
    skips: list[Skip] = field(default_factory=list)  # the first thousand

    def skip(self, skip: Skip) -> None:
        self.skipped += 1
        self.failed += skip.failed
        if (self.failed if skip.failed else self.skipped) <= _SKIPS_KEPT:
            self.skips.append(skip)


def input_digest(record: Record) -> int:
    page, html = record.page, record.html or b""
    small = [page.url, page.title, page.headings, page.description, page.date, page.meta]
    body = html if isinstance(html, bytes) else html.encode(errors="replace")
    return digest(orjson.dumps([small, record.content_type]) + page.text.encode() + body)


def prepare_block(analysis: Analysis, records: Sequence[Record]) -> Block:
    """Parses, compresses and indexes. Pure, so it runs in any worker."""
    pages: list[Page] = []
    arrivals, skips = [], []
    for record in records:
        page = parse_record(record)
        if isinstance(page, Skip):
            skips.append(page)
            continue
        try:
            packed = Packed.of(page), input_digest(record)
        except (orjson.JSONEncodeError, UnicodeEncodeError) as error:
            skips.append(Skip(record.place, f"It cannot be stored as JSON ({error}). Mend its fields."))
            continue
        pages.append(page)
        arrivals.append(
            Arrival(*packed, record.source, record.place, record.bare_id, record.labels, record.label_group)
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
            with catalog.db.write():
                keys, versions, replaced = self._write_pages(block.arrivals)
                self._write_labels([(k, a) for k, a in zip(keys.tolist(), block.arrivals, strict=True) if k])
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

    def _write_pages(self, arrivals: list[Arrival]) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """Each arrival's key (0 if refused) and version (0 if not to be indexed), and the keys replaced."""
        pages, result = self.store.catalog.pages, self.result
        stored = pages.stored(arrival.packed.id for arrival in arrivals)
        keys, versions = np.zeros((2, len(arrivals)), np.int64)
        written: dict[int, int] = {}
        replaced, first_version = [], 0
        for n, (packed, input_hash, source, place, bare_id, _, _) in enumerate(arrivals):
            old = stored.get(packed.id)
            if old and old.digest == packed.digest and not old.retired:
                keys[n] = old.key
                result.unchanged += 1
                continue
            if old and bare_id and old.source != source and not self.replace:
                reason = (
                    f"{old.source} gave the id {packed.id!r} to another page. Give --replace to replace it."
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
        """Labels that were imported before are not given again, so a correction made since then stays."""
        labels = self.store.catalog.labels
        wanted = {
            key: Labelling(key, a.labels, Origin.FOLDER if a.label_group else Origin.RECORD, a.label_group)
            for key, a in arrivals
            if a.labels
        }
        imported, current = labels.imported(wanted), labels.of(wanted)
        news = [
            new
            for key, new in wanted.items()
            if imported.get(key) != spelling_digest(new.labels)
            and not (new.origin.is_bulk and key in current and not current[key].origin.is_bulk)
        ]
        if news:
            self._batch = labels.write(news, self.job, self._batch)
        self.result.labelled += len(news)
        for new in news:
            for name in new.labels:
                self.result.categories[name] = self.result.categories.get(name, 0) + 1
