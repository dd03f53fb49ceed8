"""Picks the best hits, folding near-copies."""

from typing import NamedTuple

import numpy as np


class Ranked(NamedTuple):
    results: int  # hits after folding
    places: list[int]  # the best hits' places in the arrays given
    copies: list[int]


def copy_groups(stories: np.ndarray) -> np.ndarray:
    """For each row, a small number that it shares with its near-copies, or 0 if it has none."""
    _, numbers, sizes = np.unique(stories, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes > 1) * (sizes > 1)).astype(np.int32)[numbers]


def rank(scores: np.ndarray, first_by: np.ndarray | None, groups: np.ndarray | None, count: int) -> Ranked:
    """The `count` hits highest in `first_by`, then in score, then earliest. One stands for each group."""
    shared = np.empty(0, np.intp) if groups is None else groups.compress(groups > 0)
    if groups is None or not len(shared):
        places = best_places(scores, first_by, count).tolist()
        return Ranked(len(scores), places, [0] * len(places))
    sizes = np.bincount(shared, minlength=1)
    results = len(scores) - len(shared) + int(np.count_nonzero(sizes))
    wanted = 2 * count
    while True:
        best = best_places(scores, first_by, wanted)
        firsts: dict[int, int] = {}
        for place, group in zip(best.tolist(), groups.take(best).tolist(), strict=True):
            firsts.setdefault(group or ~place, place)
            if len(firsts) == count:
                break
        if len(firsts) >= min(count, results):
            copies = [int(sizes[group]) - 1 if group > 0 else 0 for group in list(firsts)[:count]]
            return Ranked(results, list(firsts.values())[:count], copies)
        wanted *= 8


def best_places(scores: np.ndarray, first_by: np.ndarray | None, count: int) -> np.ndarray:
    values = scores if first_by is None else first_by
    if 0 < count < len(values):
        partly_sorted = values.copy()
        partly_sorted.partition(-count)
        places = (values >= partly_sorted[-count]).nonzero()[0]
    else:
        places = np.arange(min(count, len(values)))
    if first_by is None:
        return places.take((-scores.take(places)).argsort(kind="stable")[:count])
    return places.take(np.lexsort([-scores.take(places), -first_by.take(places)])[:count])
