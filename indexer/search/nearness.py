"""A bonus for pages in which neighbouring words of the query stand close together."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from pagekin.indexer.analysis.terms import han_key, term_key
from pagekin.indexer.analysis.words import LATIN_WORD
from pagekin.indexer.search.lookup import HAN, LATIN, Probe, look_up, one_key, place_of
from pagekin.indexer.search.loops import Array, Loop, lean, zeros
from pagekin.indexer.search.phrases import positions_of, positions_on
from pagekin.indexer.search.query import Query
from pagekin.indexer.search.scoring import Scorer
from pagekin.indexer.search.typed import Word

REACH = 8  # Han characters and Latin words
NEAR_WEIGHT = 0.5
_STEPS_A_ROW = 50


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
    """The bonus of each row. They come segment by segment.

    An occurrence of a pair's first word counts 1/d, where d is 1 if the second word touches it. The sum is
    then scored as the count of the commoner word would be. A stop word's idf is 1.
    """
    bonus = np.zeros(len(rows), np.float32)
    for a, b in pairs:
        runs, _ = look_up(scorer.arrays, [_probe(a), _probe(b)])
        (counts,) = _closeness(_STEPS_A_ROW * len(rows), scorer.arrays, runs, _width(a), _width(b), rows)
        bonus += scorer.text_scores(rows, counts, min(idfs.get(a.term, 1), idfs.get(b.term, 1)) * NEAR_WEIGHT)
    return bonus


@Loop
def _closeness(segments: Any, runs: Array, own_width: int, other_width: int, rows: Array) -> tuple[Array]:
    counts, n = zeros(len(rows), np.float64), 0
    for number, segment in enumerate(segments):
        while n < len(rows) and rows[n] < segment.first_row + segment.size:
            page, none = rows[n] - segment.first_row, segment.han_positions[:0]
            others = positions_on(segment, positions_of(segment, runs, number, 1, none), page)
            for position in positions_on(segment, positions_of(segment, runs, number, 0, none), page):
                after = place_of(others, position)
                before_gap = 1 - other_width + position - others[after - 1] if after else 0
                after_gap = 1 - own_width + others[after] - position if after < len(others) else 0
                counts[n] += max(_worth(before_gap), _worth(after_gap))
            n += 1
    return (counts,)


@lean
def _worth(gap: int) -> float:
    return 1 / gap if 1 <= gap <= REACH else 0.0


def _probe(word: Word) -> Probe:
    """A Latin word counts as it was typed, and a Chinese one wherever its first two characters stand."""
    return one_key(HAN, han_key(*word.text[:2])) if word.is_han else one_key(LATIN, term_key(word.text))


def _width(word: Word) -> int:
    return len(word.text) if word.is_han else 1
