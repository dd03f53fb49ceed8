"""A bonus for pages in which neighbouring words of the query stand close together."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from pagekin.indexer.analysis.terms import Field, han_key, term_key
from pagekin.indexer.analysis.words import LATIN_WORD
from pagekin.indexer.index.segment import STRETCH_BITS, Segment
from pagekin.indexer.search.phrases import places_within
from pagekin.indexer.search.query import Query
from pagekin.indexer.search.scoring import Scorer
from pagekin.indexer.search.typed import Word

REACH = 8  # Han characters and Latin words
NEAR_WEIGHT = 0.5
_BEFORE_AND_AFTER = np.array([[1], [0]])


def neighbours(query: Query) -> list[tuple[Word, Word]]:
    """Chinese words that were typed in one run are left to the phrase and the pairs of characters."""
    if len(query.words) < 2:
        return []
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


def nearness(
    scorer: Scorer, pairs: Sequence[tuple[Word, Word]], idfs: Mapping[str, float], rows: np.ndarray
) -> np.ndarray:
    """The bonus of each ascending row.

    An occurrence of a pair's first word counts 1/d, where d is 1 if the second word touches it. The sum is
    then scored as the count of the commoner word would be. A stop word's idf is 1.
    """
    cuts = pairwise(rows.searchsorted(scorer.first_rows).tolist())
    parts = [
        (segment, rows[start:end] - first)
        for segment, first, (start, end) in zip(scorer.segments, scorer.first_rows, cuts, strict=False)
        if end > start
    ]
    bonus = np.zeros(len(rows), np.float32)
    for a, b in pairs:
        counts = np.concatenate([_closeness(segment, a, b, pages) for segment, pages in parts])
        bonus += scorer.bm25(
            rows, counts, Field.TEXT, min(idfs.get(a.term, 1), idfs.get(b.term, 1)) * NEAR_WEIGHT
        )
    return bonus


def _closeness(segment: Segment, a: Word, b: Word, pages: np.ndarray) -> np.ndarray:
    own, others = _places(segment, a), _places(segment, b)
    if not (len(own) and len(others)):
        return np.zeros(len(pages))
    own, sizes = places_within(own, segment.position_bounds(pages))
    near = others.take(others.searchsorted(own) - _BEFORE_AND_AFTER, mode="clip")
    on_page = segment.stretch_pages.take(near >> STRETCH_BITS) == pages.repeat(sizes)
    # Where one side has no occurrence, the unsigned difference wraps round and is out of reach.
    before = _worth(_width(b)).take(own - near[0], mode="clip") * on_page[0]
    after = _worth(_width(a)).take(near[1] - own, mode="clip") * on_page[1]
    return np.bincount(np.arange(len(pages)).repeat(sizes), np.maximum(before, after), len(pages))


@cache
def _worth(width: int) -> np.ndarray:
    """By the distance from the start of a word this wide to the start of the next. The last entry is 0."""
    return np.r_[np.zeros(width), 1 / np.arange(1, REACH + 1), 0]


def _places(segment: Segment, word: Word) -> np.ndarray:
    """A Latin word counts as it was typed, and a Chinese one wherever its first two characters stand."""
    table, key = (
        (segment.han, han_key(*word.text[:2])) if word.is_han else (segment.latin, term_key(word.text))
    )
    return table.places[table.run(key)]


def _width(word: Word) -> int:
    return len(word.text) if word.is_han else 1
