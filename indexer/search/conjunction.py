"""Finds the few pages that hold all of many words, without scoring each word over the whole index."""

from collections.abc import Sequence

import numpy as np

from pagekin.indexer.index.segment import STRETCH_BITS
from pagekin.indexer.ragged import union
from pagekin.indexer.search.clauses import Substring
from pagekin.indexer.search.phrases import phrase_pages
from pagekin.indexer.search.relevance import Pairs, Terms
from pagekin.indexer.search.scoring import Evaluation
from pagekin.indexer.search.typed import Word, pieces_of


def rows_with_all(evaluation: Evaluation, words: Sequence[Word], terms: Terms, pairs: Pairs) -> np.ndarray:
    """The rows that each word's clause matches. The words must be indexed ones, with no alternatives.

    The rarest word names the candidates, and most segments have none left after a word or two.
    """
    scorer = evaluation.scorer
    # A single character is slowest to find inside other words, so it comes last.
    order = sorted(range(len(words)), key=lambda n: (len(words[n].text) == 1, terms.sizes[n]))
    # The candidates for a Chinese word of three characters or more may hold only a part of it.
    is_long = words[order[0]].is_han and len(words[order[0]].text) > 2
    to_check = order[1:] + order[:1] if is_long else order[1:]
    found = [np.empty(0, np.intp)]
    for number, first_row in enumerate(scorer.first_rows[:-1]):
        search = _SegmentSearch(evaluation, number, words, terms, pairs)
        pages = search.candidates(order[0])
        for n in to_check:
            if not len(pages):
                break
            pages = search.holding(n, pages)
        if len(pages):
            found.append(pages.astype(np.intp) + first_row)
    return found[-1] if len(found) <= 2 else np.concatenate(found)


class _SegmentSearch:
    """A page holds a word as a term of some field or, if it is Chinese, inside other words."""

    def __init__(
        self, evaluation: Evaluation, number: int, words: Sequence[Word], terms: Terms, pairs: Pairs
    ) -> None:
        self._segment, self._spend = evaluation.scorer.segments[number], evaluation.spend
        self._number, self._words, self._terms, self._pairs = number, words, terms, pairs

    def candidates(self, n: int) -> np.ndarray:
        """Ascending pages, among which are all that hold word n."""
        found = self._term_pages(n)
        if pairs := self._pair_places(n):
            found.append(self._segment.stretch_pages.take(min(pairs, key=len) >> STRETCH_BITS))
        elif self._words[n].is_han:
            found.append(self._inside(n, None))
        return union(found)

    def holding(self, n: int, pages: np.ndarray) -> np.ndarray:
        held = None
        for own in self._term_pages(n):
            if len(own):
                here = own.take(own.searchsorted(pages), mode="clip") == pages
                held = here if held is None else held | here
                if np.count_nonzero(held) == len(pages):
                    return pages
        kept, lacking = (pages[:0], pages) if held is None else (pages[held], pages[~held])
        if not self._words[n].is_han:
            return kept
        for places in (pairs := self._pair_places(n)):
            starts, ends = places.searchsorted(self._segment.position_bounds(lacking))
            if not len(lacking := lacking[ends > starts]):
                return kept
        if len(self._words[n].text) != 2 or not pairs:
            inside = np.zeros(len(self._segment), bool)
            inside.put(self._inside(n, lacking), True)
            lacking = lacking[inside.take(lacking)]
        return pages if len(kept) + len(lacking) == len(pages) else union([kept, lacking])

    def _term_pages(self, n: int) -> list[np.ndarray]:
        terms = self._terms
        return [terms.places(self._number, key) for key in range(n, len(terms.sizes), terms.count)]

    def _pair_places(self, n: int) -> list[np.ndarray]:
        return [self._pairs.places(self._number, key) for key in self._pairs.numbers_in(self._words[n].text)]

    def _inside(self, n: int, among: np.ndarray | None) -> np.ndarray:
        return phrase_pages(self._segment, Substring(pieces_of(self._words[n].text)), self._spend, among)
