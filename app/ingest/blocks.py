"""Makes records ready to store: parsed, indexed, and completed from the pages that they replace."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import orjson

from pagekin.core.page import Page, Record, RecordLabels, Skip
from pagekin.crawler.html import EXTRACTOR
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.links import PackedLinks
from pagekin.indexer.catalog.pages import Packed, Stored, digest
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.merging import join_segments
from pagekin.indexer.index.segment import Segment
from pagekin.ingest.parsing import parse_with_links
from pagekin.parallel.workers import in_blocks


class Arrival(NamedTuple):
    """What storing needs of a record besides its page."""

    packed: Packed
    input_digest: int
    source: str
    place: str
    bare_id: bool
    labels: dict[str, RecordLabels]
    is_html: bool
    links: PackedLinks | None  # None says nothing: a stored page keeps its links


@dataclass
class Block:
    analysis: str
    arrivals: list[Arrival]  # one for each page of the segment
    segment: Segment
    skips: list[Skip]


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
                record.labels_by_scheme,
                record.is_html,
                None if links is None else PackedLinks.of(page, links),
            )
        )
    return Block(analysis.digest, arrivals, build_segment(pages, analysis), skips)


def complete(block: Block, stored: dict[str, Stored], catalog: Catalog) -> None:
    """Gives each page that replaces another the fields that it lacks. The caller holds the index lock."""
    ids = Counter(arrival.packed.id for arrival in block.arrivals)
    differing = [
        old.key for a in block.arrivals if (old := stored.get(a.packed.id)) and old.digest != a.packed.digest
    ]
    before = {page.id: page for page in catalog.pages.get(differing, retired=True).values()}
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
            changed = not old or old.retired > 0 or old.digest != arrival.packed.digest or ids[page_id] > 1
            stale |= changed and replace(page, meta=whole.meta, description=whole.description) != whole
    if stale:
        block.segment = block_of(block.arrivals, catalog).segment


def block_of(arrivals: list[Arrival], catalog: Catalog) -> Block:
    pages = (catalog.pages.unpack(a.packed.id, a.packed.url, a.packed.data) for a in arrivals)
    analysis = catalog.analysis
    segments = [build_segment(some, analysis) for some in in_blocks(pages, lambda page: len(page.text))]
    return Block(analysis.digest, arrivals, join_segments(segments), [])


def join_blocks(blocks: list[Block]) -> Block:
    """Pure, so it runs in any worker."""
    return Block(
        blocks[0].analysis,
        [arrival for block in blocks for arrival in block.arrivals],
        join_segments([block.segment for block in blocks]),
        [skip for block in blocks for skip in block.skips],
    )


def _merged(new: Page, old: Page, is_html: bool) -> Page:
    """HTML speaks for its text and headings even where it has none."""
    names = ("url", "title", "description", "date", *(() if is_html else ("text", "headings")))
    meta = old.meta | {k: v for k, v in new.meta.items() if v not in (None, "") or k not in old.meta}
    return replace(new, meta=meta, **{name: getattr(new, name) or getattr(old, name) for name in names})
