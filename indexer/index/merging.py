"""Joins segments and drops their deleted pages."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from pagekin.indexer.copies import Bands
from pagekin.indexer.index.segment import MAX_PAGES, STRETCH_BITS, Columns, Postings, Segment
from pagekin.indexer.ragged import offsets_of, owners, run_offsets, spans

MAX_STRETCHES = 1 << 20  # 134 million positions: bounds a merge's memory
_MOSTLY_DELETED = 0.6  # live share under which a segment is rewritten
_LARGER_BY = 1.25  # at 2, a page that comes in a small batch is rewritten a third more often
_THREADS = 4
_SPAN_PLACES = 400_000


def choose_merge(segments: Sequence[Segment], live: Sequence[np.ndarray], settle: bool) -> list[int]:
    """The segments to merge next, or none.

    A segment merges only with others that together come near its size, so a page is rewritten a
    logarithmic number of times. Until `settle`, merges wait for enough pages to fill a segment.
    """
    sizes = list(map(_size, segments, live))
    small = sorted((n for n, size in enumerate(sizes) if size <= 0.5), key=sizes.__getitem__)
    totals = np.cumsum([sizes[n] for n in small])
    if len(small) and (settle or totals[-1] > 1):
        for last in range(len(small) - 1, 0, -1):
            if totals[last] <= 1 and sizes[small[last]] <= _LARGER_BY * totals[last - 1]:
                return sorted(small[: last + 1])
    return [
        n for n, mask in enumerate(live) if settle and np.count_nonzero(mask) < _MOSTLY_DELETED * len(mask)
    ][:1]


def is_full(segment: Segment) -> bool:
    """Such a segment is never merged, unless it loses pages."""
    return len(segment) > MAX_PAGES / 2 or len(segment.stretch_pages) > MAX_STRETCHES / 2


def _size(segment: Segment, live: np.ndarray) -> float:
    """The share of a segment's room that the live pages take."""
    pages = int(np.count_nonzero(live))
    stretches = len(segment.stretch_pages) if pages == len(live) else int(segment.columns.stretches @ live)
    return max(pages / MAX_PAGES, stretches / MAX_STRETCHES)


def merge_segments(segments: Sequence[Segment], live: Sequence[np.ndarray]) -> Segment:
    for segment in segments:
        segment.verify()
    segments = [s if mask.all() else _compact(s, mask) for s, mask in zip(segments, live, strict=True)]
    return join_segments(segments)


def join_segments(segments: Sequence[Segment]) -> Segment:
    columns = Columns(
        **{
            name: np.concatenate([getattr(segment.columns, name) for segment in segments])
            for name in vars(segments[0].columns)
        }
    )
    first_pages = offsets_of(np.array([len(segment) for segment in segments]))
    first_positions = offsets_of(np.array([len(s.stretch_pages) for s in segments])) << STRETCH_BITS
    counted = _join([s.counted for s in segments], first_pages)
    han = _join([s.han for s in segments], first_positions)
    latin = _join([s.latin for s in segments], first_positions)
    stretch_pages = owners(columns.stretches).astype(np.uint16)
    return Segment(columns, counted, han, latin, stretch_pages, Bands.of(columns.sketches))


def _join(tables: list[Postings], firsts: np.ndarray) -> Postings:
    """A span of keys at a time, small enough to be sorted within the cache."""
    largest = max(tables, key=lambda table: len(table.places))
    places = np.empty(sum(len(table.places) for table in tables), largest.places.dtype)
    count = len(places) // _SPAN_PLACES + 1
    bounds = largest.keys[
        largest.offsets[1:].searchsorted(np.arange(1, count) * len(largest.places) // count)
    ]
    cuts = [[0, *table.keys.searchsorted(bounds).tolist(), len(table.keys)] for table in tables]

    def span(n: int) -> Postings:
        parts = (
            _part(t, own[n], own[n + 1], first) for t, own, first in zip(tables, cuts, firsts, strict=False)
        )
        joined = _sorted(Postings.chain(list(parts)))
        start = sum(int(table.offsets[own[n]]) for table, own in zip(tables, cuts, strict=True))
        places[start : start + len(joined.places)] = joined.places  # the bulk, so it is copied only once
        return replace(joined, places=places[:0])

    with ThreadPoolExecutor(_THREADS) as threads:
        parts = list((threads.map if count > _THREADS else map)(span, range(count)))
    return replace(Postings.chain(parts), places=places)


def _part(table: Postings, start: int, stop: int, shift: int) -> Postings:
    """The keys from `start` to `stop`, their places moved by `shift`."""
    offsets = table.offsets[start : stop + 1]
    own = slice(offsets[0], offsets[-1])
    return Postings(
        table.keys[start:stop],
        offsets - offsets[0],
        table.places[own] + table.places.dtype.type(shift),
        None if table.counts is None else table.counts[own],
        table.lexicon and table.lexicon.part(start, stop),
    )


def _sorted(table: Postings) -> Postings:
    """With each key once, ascending, and its runs joined in their order."""
    order = np.argsort(table.keys, kind="stable")
    sizes, runs = np.diff(table.offsets)[order], run_offsets(table.keys[order])
    sources, distinct = spans(table.offsets[order], sizes), order[runs[:-1]]
    return Postings(
        table.keys[distinct],
        offsets_of(sizes)[runs].astype(np.uint32),
        table.places.take(sources),
        None if table.counts is None else table.counts.take(sources),
        table.lexicon and table.lexicon.take(distinct),
    )


def _compact(segment: Segment, live: np.ndarray) -> Segment:
    """The segment without its deleted pages. Its bands are not brought up to date."""
    live_stretches = live[segment.stretch_pages]
    stretch_shifts = (np.cumsum(~live_stretches) << STRETCH_BITS).astype(np.uint32)

    def keep(table: Postings, bits: int, alive: np.ndarray, shifts: np.ndarray) -> Postings:
        kept = alive[table.places >> bits]
        places = table.places[kept]
        places -= shifts[places >> bits]
        sizes = np.add.reduceat(kept, table.offsets[:-1], dtype=np.uint32)
        keys = table.keys[sizes > 0]
        return Postings(
            keys,
            offsets_of(sizes[sizes > 0]).astype(np.uint32),
            places,
            None if table.counts is None else table.counts[kept],
            table.lexicon and table.lexicon.take(np.flatnonzero(sizes)),
        )

    columns = Columns(**{name: column[live] for name, column in vars(segment.columns).items()})
    return replace(
        segment,
        columns=columns,
        counted=keep(segment.counted, 0, live, np.cumsum(~live).astype(np.uint16)),
        han=keep(segment.han, STRETCH_BITS, live_stretches, stretch_shifts),
        latin=keep(segment.latin, STRETCH_BITS, live_stretches, stretch_shifts),
        stretch_pages=owners(columns.stretches),
    )
