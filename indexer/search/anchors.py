"""A bonus for pages that other pages link to with the query's words."""

import heapq
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pagekin.indexer.analysis.words import Words

ANCHOR_WEIGHT = 1.5
MAX_TEXTS = 100  # of one page: those that most pages use
_REMEMBERED_PAGES = 20_000

ReadAnchors = Callable[[Sequence[int]], dict[int, dict[str, int]]]  # each page key's texts, and their uses


class Anchors:
    """Links change without their target changing, so their texts are read from the catalog."""

    def __init__(self, read: ReadAnchors, keys: np.ndarray, words: Words) -> None:
        self._read, self._keys, self._words = read, keys, words
        self._known: dict[int, list[frozenset[str]]] = {}

    def scores(self, idfs: Mapping[str, float], rows: np.ndarray) -> list[float]:
        """Each row's best text: the idf of the terms in it, times the share of it that they make up."""
        terms = frozenset(idfs)
        return [
            ANCHOR_WEIGHT
            * max(
                (
                    sum(map(idfs.__getitem__, shared)) * len(shared) / len(text)
                    for text in texts
                    if (shared := text & terms)
                ),
                default=0,
            )
            for texts in self._texts(self._keys.take(rows).tolist())
        ]

    def _texts(self, keys: list[int]) -> list[list[frozenset[str]]]:
        if len(self._known) > _REMEMBERED_PAGES:
            self._known = {}
        known = self._known  # another thread may replace it meanwhile
        if missing := [key for key in keys if key not in known]:
            found = self._read(missing)
            for key in missing:
                uses = found.get(key, {})
                texts = heapq.nlargest(MAX_TEXTS, uses, uses.__getitem__)
                known[key] = list({frozenset(self._words.terms(text)) for text in texts})
        return [known[key] for key in keys]
