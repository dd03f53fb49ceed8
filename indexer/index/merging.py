"""Joins segments and drops their deleted pages."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from pagekin.indexer.copies import Bands
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.index.segment import MAX_PAGES, STRETCH_BITS, Columns, Postings, Segment
from pagekin.indexer.ragged import offsets_of, owners, spans, union

MAX_STRETCHES = 1 << 20  # 134 million positions: bounds a merge's memory
_MOSTLY_DELETED = 0.6  # live share under which a segment is rewritten
_THREADS = 4


def choose_merge(segments: Sequence[Segment], live: Sequence[np.ndarray], settle: bool) -> list[int]:
    """The segments to merge next, or none.

    A segment merges only with others that together reach half its size, so a page is rewritten a
    logarithmic number of times. Until `settle`, merges wait for enough pages to fill a segment.
    """
    sizes = [
        max(int(mask.sum()) / MAX_PAGES, int(segment.columns.stretches[mask].sum()) / MAX_STRETCHES)
        for segment, mask in zip(segments, live, strict=True)
    ]
    small = sorted((n for n, size in enumerate(sizes) if size <= 0.5), key=sizes.__getitem__)
    totals = np.cumsum([sizes[n] for n in small])
    if len(small) and (settle or totals[-1] > 1):
        for last in range(len(small) - 1, 0, -1):
            if totals[last] <= 1 and sizes[small[last]] <= 2 * totals[last - 1]:
                return sorted(small[: last + 1])
    return [n for n, mask in enumerate(live) if settle and mask.mean() < _MOSTLY_DELETED][:1]


def merge_segments(segments: Sequence[Segment], live: Sequence[np.ndarray]) -> Segment:
    for segment in segments:
        segment.verify()
    segments = [s if mask.all() else _compact(s, mask) for s, mask in zip(segments, live, strict=True)]
    columns = Columns(
        **{
            name: np.concatenate([getattr(segment.columns, name) for segment in segments])
            for name in vars(segments[0].columns)
        }
    )
    first_pages = offsets_of(np.array([len(segment) for segment in segments]))
    first_positions = offsets_of(np.array([len(s.stretch_pages) for s in segments])) << STRETCH_BITS
    with ThreadPoolExecutor(_THREADS) as threads:
        bands = threads.submit(Bands.of, columns.sketches)
        counted = threads.submit(_join, [s.counted for s in segments], first_pages, map)
        latin = threads.submit(_join, [s.latin for s in segments], first_positions, map)
        han = _join([s.han for s in segments], first_positions, threads.map)
    stretch_pages = owners(columns.stretches).astype(np.uint16)
    return Segment(columns, counted.result(), han, latin.result(), stretch_pages, bands.result())


def _join(tables: list[Postings], firsts: np.ndarray, each: Callable) -> Postings:
    keys = union([table.keys for table in tables])
    numbers = list(each(lambda table: keys.searchsorted(table.keys).astype(np.int32), tables))
    sizes = np.zeros(len(keys), np.uint32)
    before = []  # for each table and key, how many places earlier tables have
    for table, own in zip(tables, numbers, strict=True):
        before.append(sizes[own])
        sizes[own] = before[-1] + np.diff(table.offsets)
    offsets = offsets_of(sizes)
    places = np.empty(offsets[-1], tables[0].places.dtype)
    counts = None if tables[0].counts is None else np.empty(offsets[-1], np.uint8)

    def copy(n: int) -> None:
        table = tables[n]
        targets = spans(offsets[numbers[n]] + before[n], np.diff(table.offsets))
        places[targets] = table.places + places.dtype.type(firsts[n])
        if counts is not None:
            counts[targets] = table.counts

    list(each(copy, range(len(tables))))
    lexicons = [table.lexicon for table in tables if table.lexicon]
    lexicon = Lexicon.gather(keys, lexicons) if lexicons else None
    return Postings(keys, offsets.astype(np.uint32), places, counts, lexicon)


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
