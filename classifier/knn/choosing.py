"""Picks the best few of many scores by counting, which is vectorised, where a heap would branch.

Scores are float32 and not negative, so they are handled as the int32 that has the same bits and order.
A list of scores has room to spare after its `size`.
"""

import numpy as np

from pagekin.indexer.compiled import Number, inlined, lean

LANES = 256
_VECTOR = 32  # scores that a vectorised loop takes at once; it takes a remainder one by one


@inlined
def _padded(scores: np.ndarray, size: int) -> Number:
    """Adds zeros up to a whole number of vectors, and gives the new size."""
    for i in range(np.uint64(size), np.uint64(size + _VECTOR)):
        scores[i] = 0
    return -(-np.int64(size) // _VECTOR) * _VECTOR


@inlined
def _count_from(scores: np.ndarray, size: int, least: int) -> Number:
    count, bar = np.int32(0), np.int32(least)
    for i in range(np.uint64(size)):
        count = np.int32(count + np.int32(scores[i] >= bar))
    return count


@lean
def bar_for(scores: np.ndarray, size: int, wanted: int, spare: int) -> Number:
    """A positive score that `wanted` to `wanted + spare` reach: more if they tie, fewer if there are none."""
    top, bottom = np.int32(0), np.uint32(0xFFFFFFFF)
    for i in range(np.uint64(size)):
        top, bottom = max(top, scores[i]), min(bottom, np.uint32(scores[i] - 1))  # 0 wraps round
    low, high = np.int64(bottom) + 1 if top else 1, np.int64(top) + 1
    count = _count_from(scores, size, low)
    while count > wanted + spare and high - low > 1:
        middle = (low + high) >> 1
        reached = _count_from(scores, size, middle)
        enough = reached >= wanted
        low, high, count = middle if enough else low, high if enough else middle, reached if enough else count
    return low


@lean
def keep_best(scores: np.ndarray, items: np.ndarray, size: int, wanted: int, spare: int) -> Number:
    """Moves the best positive scores and their items to the front, in order. Gives how many there are."""
    padded = _padded(scores, size)
    bar = bar_for(scores, padded, wanted, spare)
    excess, last, kept = _count_from(scores, padded, bar) - wanted - spare, size - 1, np.uint64(0)
    while excess > 0:  # the last of those that tie drop out
        if scores[last] == bar:
            scores[last], excess = 0, excess - 1
        last -= 1
    for i in range(np.uint64(size)):
        score = scores[i]
        scores[kept], items[kept] = score, items[i]  # written always and kept if good: no branch
        kept += np.uint64(score >= bar)
    return np.int64(kept)


@lean
def shortlist(sums: np.ndarray, size: int, wanted: int, scores: np.ndarray, items: np.ndarray) -> Number:
    """Lists a few places of `sums` among which are its `wanted` best, and zeroes it. Gives how many.

    `sums` has room, and zeros, up to the next multiple of LANES; the lists have 3 * LANES to spare.
    """
    end, lanes = np.uint64(-(-size // LANES) * LANES), np.uint64(LANES)
    tops = scores[len(scores) - LANES :]
    tops[:] = 0
    for base in range(np.uint64(0), end, lanes):
        for lane in range(np.uint64(len(tops))):
            tops[lane] = max(tops[lane], sums[base + lane])
    # The n-th best of the lanes' best is no better than the n-th best of all.
    bar, count = bar_for(tops, LANES, wanted, 2) if _count_from(tops, LANES, 1) >= wanted else 1, np.uint64(0)
    good, good_count = items[len(items) - LANES - 1 :], np.uint64(0)
    for lane in range(lanes):
        good[good_count] = lane
        good_count += np.uint64(tops[lane] >= bar)
    for lane in good[:good_count]:
        for place in range(np.uint64(lane), end, lanes):
            items[count] = place
            count += np.uint64(sums[place] >= bar)
    for n in range(count):
        scores[n] = sums[items[n]]
    for place in range(end):
        sums[place] = 0
    return np.int64(count)


@lean
def write_ranked(
    scores: np.ndarray, items: np.ndarray, size: int, best: np.ndarray, best_items: np.ndarray
) -> None:
    """Writes the best in order, the lower item winning a tie. Meant for short lists."""
    padded = _padded(scores, size)
    for i in range(np.uint64(size)):
        score, item, rank = scores[i], items[i], np.int32(0)
        for j in range(np.uint64(padded)):
            rank = np.int32(rank + np.int32((scores[j] > score) | ((scores[j] == score) & (items[j] < item))))
        if rank < len(best) and score > 0:
            best[rank], best_items[rank] = score, item
