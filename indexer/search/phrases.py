"""Finds phrases in the positional tables. Each unit, or pair of Han characters, is a probe of its own."""

from collections.abc import Sequence

import numpy as np

from pagekin.indexer.analysis.terms import HAN_BITS, han_key, term_key
from pagekin.indexer.analysis.words import has_han
from pagekin.indexer.index.segment import STRETCH_BITS, Segment
from pagekin.indexer.ragged import spans
from pagekin.indexer.search.clauses import Phrase
from pagekin.indexer.search.lookup import (
    DISTANCE,
    END,
    GATHERED,
    HAN,
    IS_ASCENDING,
    LATIN,
    START,
    TABLE,
    Probe,
    SegmentArrays,
    one_key,
    place_of,
)
from pagekin.indexer.search.loops import Array, empty, helper, lean, zeros

WORTH_SEARCHING = 16  # places for each one that is sought, from which searching beats reading them all
_SLOTS_A_POSITION = 8


def probes_of(phrase: Phrase) -> list[Probe]:
    """A prefix is the last probe, and its positions are left to `positions_starting_with`."""
    probes: list[Probe] = []
    distance = 0
    for piece in phrase.pieces:
        if not has_han(piece):
            probes.append(one_key(LATIN, term_key(piece), distance))
            distance += 1
            continue
        if len(piece) == 1:
            probes.append((HAN, han_key(piece), han_key(piece) + (1 << HAN_BITS), distance))
        # Every pair, not every other one: only a pair's key says that its characters touch.
        for n in range(len(piece) - 1):
            probes.append(one_key(HAN, han_key(piece[n], piece[n + 1]), distance + n))
        distance += len(piece)
    if phrase.prefix and probes[-1][0] == LATIN:
        probes[-1] = GATHERED, 0, 0, distance - 1
    return probes


def positions_starting_with(segments: Sequence[Segment], prefix: str) -> list[np.ndarray]:
    """In each segment, where the Latin words with this prefix stand."""
    found = []
    for segment in segments:
        segment.verify("latin.offsets")  # they decide how much memory is taken
        table = segment.latin
        assert table.lexicon is not None
        numbers = table.lexicon.starting_with(prefix)
        starts = table.offsets.take(numbers)
        found.append(table.places.take(spans(starts, table.offsets.take(numbers + 1) - starts)))
    return found


@helper
def occurrences(
    segment: SegmentArrays,
    runs: Array,
    number: int,
    first: int,
    end: int,
    in_title: int,
    gathered: Array,
    rows: Array,
) -> Array:
    """One position within each occurrence, in any order, of the phrase with the probes `first` to `end`.

    `number` is the segment's. If there are `rows`, occurrences in other rows may be left out.
    """
    rarest, least = first, runs[number, first, END] - runs[number, first, START]
    for n in range(first + 1, end):
        if runs[number, n, END] - runs[number, n, START] < least:
            rarest, least = n, runs[number, n, END] - runs[number, n, START]
    found, distance = positions_of(segment, runs, number, rarest, gathered), runs[number, rarest, DISTANCE]
    if runs[number, rarest, IS_ASCENDING] and 0 < 2 * WORTH_SEARCHING * len(rows) < len(found):
        found = _on_pages(segment, found, rows)
    for ascending in (1, 0):  # those that can be searched go first, and may leave nothing to read for
        for n in range(first, end):
            if n != rarest and runs[number, n, IS_ASCENDING] == ascending and len(found):
                places = positions_of(segment, runs, number, n, gathered)
                shift = runs[number, n, DISTANCE] - distance
                if ascending and len(places) > WORTH_SEARCHING * len(found):
                    found = _searched(places, found, shift)
                else:
                    found = _sifted(places, found, shift)
                distance += shift
    return _in_titles(segment, found) if in_title else found


@helper
def positions_of(segment: SegmentArrays, runs: Array, number: int, n: int, gathered: Array) -> Array:
    start, end = runs[number, n, START], runs[number, n, END]
    if runs[number, n, TABLE] == GATHERED:
        return gathered[start:end]
    return (segment.han_positions if runs[number, n, TABLE] == HAN else segment.latin_positions)[start:end]


@helper
def positions_on(segment: SegmentArrays, ascending: Array, page: int) -> Array:
    start = end = place_of(ascending, segment.first_positions[page])
    while end < len(ascending) and ascending[end] < segment.first_positions[page + 1]:
        end += 1
    return ascending[start:end]


@helper
def _on_pages(segment: SegmentArrays, ascending: Array, rows: Array) -> Array:
    kept, count = empty(len(ascending), np.uint32), 0
    for row in rows:
        for position in positions_on(segment, ascending, row - segment.first_row):
            kept[count] = position
            count += 1
    return kept[:count]


@helper
def _searched(ascending: Array, found: Array, shift: int) -> Array:
    """The places that lie `shift` after one of those found."""
    kept, count = empty(len(found), np.uint32), 0
    for position in found:
        place = ascending[min(place_of(ascending, position + shift), len(ascending) - 1)]
        kept[count] = place
        count += place == position + shift
    return kept[:count]


@helper
def _sifted(places: Array, found: Array, shift: int) -> Array:
    """The same for places in any order, through a hash table that is mostly empty."""
    mask = 1023
    while mask < _SLOTS_A_POSITION * len(found):
        mask = 2 * mask + 1
    slots = zeros(mask + 1, np.uint32)  # each holds a position plus 1
    for position in found:
        slot = _hash(position + shift) & mask
        while slots[slot] and slots[slot] != position + 1:  # only damage repeats a position
            slot = slot + 1 & mask
        slots[slot] = position + 1
    kept, count = empty(len(found), np.uint32), 0
    for place in places:
        slot = _hash(place) & mask
        while slots[slot]:
            if slots[slot] - 1 + shift == place:
                kept[count] = place
                count += 1
                break
            slot = slot + 1 & mask
    return kept[:count]


@lean
def _hash(position: int) -> int:
    return position * 0x61C88647 >> 8


@helper
def _in_titles(segment: SegmentArrays, found: Array) -> Array:
    kept, count = empty(len(found), np.uint32), 0
    for position in found:
        page = segment.stretch_pages[position >> STRETCH_BITS]
        kept[count] = position
        count += position - segment.first_positions[page] < segment.title_units[page]
    return kept[:count]
