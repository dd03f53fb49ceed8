"""Picks the best hits, folding near-copies."""

import heapq
from typing import NamedTuple

import numpy as np

from pagekin.indexer.ragged import union
from pagekin.indexer.search.loops import Array, Loop, empty, lean, zeros

_NO_VALUES = np.empty(0)


class Groups(NamedTuple):
    """For each row, a number that it shares with its near-copies, or 0 if it has none."""

    numbers: np.ndarray  # int32
    has_copies: np.ndarray  # a bit a row, which stays in the cache where `numbers` would not
    largest: int

    @classmethod
    def of(cls, stories: np.ndarray) -> "Groups":
        ordered = np.sort(stories)
        shared = union([ordered[1:][ordered[1:] == ordered[:-1]]])
        numbers, rows = np.zeros(len(stories), np.int32), np.flatnonzero(np.isin(stories, shared))
        numbers[rows] = shared.searchsorted(stories[rows]) + 1
        return cls(numbers, np.packbits(numbers > 0, bitorder="little"), len(shared))


NO_GROUPS = Groups.of(np.empty(0, np.int64))


class Ranked(NamedTuple):
    results: int  # hits after folding
    places: np.ndarray  # the best hits' places in the arrays given
    copies: np.ndarray


def rank(
    rows: np.ndarray,
    scores: np.ndarray,
    count: int,
    first_by: np.ndarray | None = None,
    groups: Groups = NO_GROUPS,
) -> Ranked:
    """The `count` best hits: by `first_by`, then by score, then the earliest row. A group counts as one."""
    values = _NO_VALUES if first_by is None else first_by.astype(np.float64)
    results, places, copies = _rank(len(rows), rows, scores, values, *groups, min(count, len(rows)))
    return Ranked(results.item(), places, copies)


@Loop
def _rank(
    rows: Array, scores: Array, first_by: Array, groups: Array, has_copies: Array, largest: int, count: int
) -> tuple[Array, Array, Array]:
    sizes, results = zeros(largest + 1, np.int32), zeros(1, np.int64)
    results[0] = _count_groups(rows, groups, has_copies, sizes) if largest else len(rows)
    # Hits with no copy among the rows go through a heap, whose weakest sets a bar for all the rest.
    best = [(-np.inf, -np.inf, 0, 0)] * max(count, 1)
    leaders, group_count = empty(min(largest, len(rows)), np.int64), 0
    slots = zeros(largest + 1, np.int32)  # of each group in `leaders`, plus 1
    bar = -np.inf
    for place in range(len(rows)):
        if (first_by[place] if len(first_by) else scores[place]) < bar:
            continue
        hit = _hit(rows, scores, first_by, place)
        if hit < best[0]:
            continue
        group = groups[rows[place]] if largest else 0
        if not group or sizes[group] == 1:
            heapq.heapreplace(best, hit)
            bar = best[0][0]
        elif not slots[group]:
            leaders[group_count] = place
            group_count += 1
            slots[group] = group_count
        elif hit > _hit(rows, scores, first_by, leaders[slots[group] - 1]):
            leaders[slots[group] - 1] = place
    for place in leaders[:group_count]:
        heapq.heappushpop(best, _hit(rows, scores, first_by, place))
    count = min(count, results[0])
    while len(best) > count:
        heapq.heappop(best)
    places, copies = empty(count, np.int64), zeros(count, np.int64)
    for n in range(count - 1, -1, -1):
        places[n] = heapq.heappop(best)[3]
        group = groups[rows[places[n]]] if largest else 0
        copies[n] = sizes[group] - 1 if group else 0
    return results, places, copies


@lean
def _hit(rows: Array, scores: Array, first_by: Array, place: int) -> tuple[float, float, int, int]:
    """The better hit is the greater."""
    score = scores[place] + 0.0
    return first_by[place] if len(first_by) else score, score, -rows[place], place


@lean
def _count_groups(rows: Array, groups: Array, has_copies: Array, sizes: Array) -> int:
    """Fills in how many of the rows each group has, and gives the number of hits after folding."""
    results = len(rows)
    for row in rows:
        if has_copies[row >> 3] >> (row & 7) & 1:
            results -= sizes[groups[row]] > 0
            sizes[groups[row]] += 1
    return results
