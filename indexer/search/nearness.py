"""A bonus for pages in which neighbouring words of the query stand close together."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pagekin.indexer.analysis.terms import Field, han_key, term_key
from pagekin.indexer.analysis.words import LATIN_WORD
from pagekin.indexer.index.segment import STRETCH_BITS, Segment
from pagekin.indexer.search.phrases import places_within
from pagekin.indexer.search.query import Query
from pagekin.indexer.search.scoring import Scorer
from pagekin.indexer.search.typed import Word

NEAR_PAGES = 30  # the best pages, which alone get the bonus
REACH = 8  # Han characters and Latin words
NEAR_WEIGHT = 0.5


def neighbours(query: Query) -> list[tuple[Word, Word]]:
    """Chinese words that were typed in one run are left to the phrase and the pairs of characters."""
    placed = [
        word
        for word in query.words
        if not word.is_han or not (len(word.text) == 1 or LATIN_WORD.search(word.text))
    ]
    return [
        (a, b)
        for a, b in pairwise(placed)
        if a.text != b.text
        and (not (a.is_han or b.is_han) or any(map(str.isspace, query.text[a.end : b.start])))
    ]


def nearness(scorer: Scorer, pairs: Sequence[tuple[Word, Word]], rows: np.ndarray) -> np.ndarray:
    """The bonus of each ascending row.

    An occurrence of a pair's first word counts 1/d, where d is 1 if the second word touches it. The sum is
    then scored as the count of the commoner word would be.
    """
    bonus = np.zeros(len(rows), np.float32)
    cuts = rows.searchsorted(scorer.first_rows).tolist()
    parts = [
        (segment, first, start, rows[start:end] - first)
        for segment, first, (start, end) in zip(
            scorer.segments, scorer.first_rows, pairwise(cuts), strict=False
        )
        if end > start
    ]
    for a, b in pairs:
        counts = np.concatenate([_closeness(segment, a, b, pages) for segment, _, _, pages in parts])
        if counts.any():
            pages = max(
                scorer.frequency(term_key(word.term)) if word.term else scorer.size for word in (a, b)
            )
            bonus += scorer.bm25(rows, counts, Field.TEXT, scorer.idf(pages) * NEAR_WEIGHT)
    return bonus


def _closeness(segment: Segment, a: Word, b: Word, pages: np.ndarray) -> np.ndarray:
    own, others = _places(segment, a), _places(segment, b)
    if not (len(own) and len(others)):
        return np.zeros(len(pages))
    own, sizes = places_within(own, segment.position_bounds(pages))
    owners, after = np.arange(len(pages)).repeat(sizes), others.searchsorted(own)
    # The nearest occurrence on each side. Unsigned differences wrap round, out of reach, where there is none.
    near = others.take(after - _BEFORE_AND_AFTER, mode="clip")
    distances = np.array([own - near[0], near[1] - own], np.int64)
    distances -= np.array([[_width(b) - 1], [_width(a) - 1]])
    reached = (distances >= 1) & (distances <= REACH)
    reached &= segment.stretch_pages.take(near >> STRETCH_BITS) == pages.take(owners)
    return np.bincount(owners, (reached / np.maximum(distances, 1)).max(axis=0), len(pages))


_BEFORE_AND_AFTER = np.array([[1], [0]])


def _places(segment: Segment, word: Word) -> np.ndarray:
    """A Latin word counts as it was typed, and a Chinese one wherever its first two characters stand."""
    table, key = (
        (segment.han, han_key(*word.text[:2])) if word.is_han else (segment.latin, term_key(word.text))
    )
    return table.places[table.run(key)]


def _width(word: Word) -> int:
    return len(word.text) if word.is_han else 1
