"""The segments as the loops see them, and how they find keys in all of them at once."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.search.loops import Array, Loop, Records, lean, zeros

COUNTED, HAN, LATIN, GATHERED = range(4)  # a segment's tables, and positions that a query gathers itself
TABLE, START, END, IS_ASCENDING, DISTANCE = range(5)  # what is known of a run of places
_STEPS_A_SEARCH = 20

# A table, a key and the key after the last one that is wanted, and the distance from the start of a phrase.
Probe = tuple[int, int, int, int]


class SegmentArrays(NamedTuple):
    first_row: int
    size: int
    term_keys: Array
    term_offsets: Array
    term_pages: Array
    term_counts: Array
    han_keys: Array
    han_offsets: Array
    han_positions: Array
    latin_keys: Array
    latin_offsets: Array
    latin_positions: Array
    stretch_pages: Array
    first_positions: Array
    title_units: Array


_TYPES = "i8", "u4", "u2", "u1", "i8", "u4", "u4", "i8", "u4", "u4", "u2", "u4", "u4"  # of those arrays


def segment_arrays(snapshot: Snapshot) -> Records:
    records = []
    for segment, first_row in zip(snapshot.segments, snapshot.first_rows.tolist(), strict=False):
        terms, han, latin = segment.counted, segment.han, segment.latin
        # No key uses its highest bit, and Numba would compare unsigned with signed numbers as floats.
        arrays: Any = (
            *(terms.keys.view(np.int64), terms.offsets, terms.places, terms.counts),
            *(han.keys.view(np.int64), han.offsets, han.places),
            *(latin.keys.view(np.int64), latin.offsets, latin.places),
            *(segment.stretch_pages, segment.first_positions, segment.columns.title_units),
        )
        records.append(SegmentArrays(first_row, len(segment), *map(read_only, arrays, _TYPES)))
    return Records(records)


def read_only(array: np.ndarray, dtype: str) -> np.ndarray:
    """Mapped and fresh arrays then have one type."""
    view = array.astype(dtype, copy=False).view()
    view.flags.writeable = False
    return view


def one_key(table: int, key: int, distance: int = 0) -> Probe:
    return table, key, key + 1, distance


def table_of(rows: Iterable[tuple[int, int, int, int]]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 4)  # twice as quick as `np.array`


def look_up(segments: Records, probes: Sequence[Probe]) -> tuple[np.ndarray, list[int]]:
    """The run of each segment and probe, and each probe's number of places in all segments."""
    if not (probes and len(segments)):
        return np.zeros((len(segments), len(probes), 5), np.int64), [0] * len(probes)
    runs, sizes = _look_up(_STEPS_A_SEARCH * len(segments) * len(probes), segments, table_of(probes))
    return runs, sizes.tolist()


@Loop
def _look_up(segments: Any, probes: Array) -> tuple[Array, Array]:
    runs, sizes = zeros((len(segments), len(probes), 5), np.int64), zeros(len(probes), np.int64)
    for number, segment in enumerate(segments):
        for n in range(len(probes)):
            table, low, high = probes[n, 0], probes[n, 1], probes[n, 2]
            if table == COUNTED:
                keys, offsets, size = segment.term_keys, segment.term_offsets, len(segment.term_pages)
            elif table == HAN:
                keys, offsets, size = segment.han_keys, segment.han_offsets, len(segment.han_positions)
            else:
                keys, offsets, size = segment.latin_keys, segment.latin_offsets, len(segment.latin_positions)
            first = end = place_of(keys, low)
            if high > low + 1:
                end = place_of(keys, high)
            elif high > low and first < len(keys) and keys[first] == low:
                end += 1
            if not offsets[first] <= offsets[end] <= size:
                raise IndexError("a run lies outside its table")
            runs[number, n, TABLE], runs[number, n, DISTANCE] = table, probes[n, 3]
            runs[number, n, START], runs[number, n, END] = offsets[first], offsets[end]
            runs[number, n, IS_ASCENDING] = end - first <= 1 and table != GATHERED
            sizes[n] += runs[number, n, END] - runs[number, n, START]
    return runs, sizes


@lean
def place_of(ordered: Array, value: int) -> int:
    """How many items are smaller than the value. Those that are must come first."""
    below, left = 0, len(ordered)
    while left > 1:
        half = left >> 1
        below += half * (ordered[below + half - 1] < value)  # no branch, since it could not be predicted
        left -= half
    return below + (left > 0 and ordered[below] < value)
