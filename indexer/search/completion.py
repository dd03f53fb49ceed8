"""Finishes a query's last word with the words of the collection."""

from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np

from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.terms import FIELD_SHIFT, Field
from pagekin.indexer.search.clauses import Clause, Phrase, Term
from pagekin.indexer.search.parsing import parse
from pagekin.indexer.search.results import Completion
from pagekin.indexer.search.typed import Splitter, Word, pieces_of
from pagekin.indexer.search.view import View

CANDIDATES = 200  # the commonest words with the prefix, of which those that go with the rest are offered
LONGEST_PREFIX = 6  # Han characters


def completions(view: View, text: str, limit: int) -> list[Completion]:
    """Those on most pages first. Each is on some page together with the words before it."""
    words, text = view.index.words, text.lstrip()
    parse(text, words, plain=True)  # applies the limits of a query
    typed = Splitter(words, text, plain=True).split(text)
    if not typed or typed[-1].end < len(text):
        return []
    anywhere: dict[str, int] = {}
    in_a_row: dict[str, int] = {}
    for start in _starts(typed):
        prefix, is_han = fold(text[start:]), typed[-1].is_han
        context = parse(text[:start], words, match="auto", plain=True)
        allowed = view.index.scorer.is_live
        if context.words:
            allowed = np.zeros(len(allowed), bool)
            allowed[view.evaluation().matches(context.full_match).rows] = True
        # What was typed with no space before the prefix, such as pg_ or 中华人民, should stand before it.
        head = next((text[w.start : start] for w in context.words[-1:] if " " not in text[w.end : start]), "")
        for word in _candidates(view, prefix, is_han, CANDIDATES if context.words else 3 * limit):
            if pages := _pages_with(view, Term(Field.TEXT, word) if is_han else Phrase((word,)), allowed):
                whole = text + word[len(prefix) :]
                anywhere.setdefault(whole, pages)
                if head:
                    pages = _pages_with(view, Phrase(pieces_of(fold(head) + word)), allowed)
                if pages:
                    in_a_row[whole] = max(pages, in_a_row.get(whole, 0))
    found = in_a_row or anywhere
    ranked = sorted(found, key=lambda whole: (-found[whole], whole))
    finished = (whole for whole in ranked if not (typed[-1].is_han and _nearly_always_goes_on(whole, found)))
    return [Completion(whole, found[whole]) for whole in islice(finished, limit)]


def _nearly_always_goes_on(text: str, found: dict[str, int]) -> bool:
    """As 中华人民共和 does. Nothing marks where a Chinese word ends."""
    return any(
        pages >= 0.9 * found[text] and other != text and other.startswith(text)
        for other, pages in found.items()
    )


def _starts(typed: list[Word]) -> Iterator[int]:
    """An unfinished Chinese word may have been cut in pieces, so each piece near the end may start it."""
    yield typed[-1].start
    for word, before in pairwise(reversed(typed)):
        if not (word.is_han and before.is_han and before.end == word.start > typed[-1].end - LONGEST_PREFIX):
            return
        yield before.start


def _candidates(view: View, prefix: str, is_han: bool, count: int) -> list[str]:
    sizes: dict[str, int] = {}
    for segment in view.index.scorer.segments:
        table = segment.counted if is_han else segment.latin
        assert table.lexicon is not None
        # The text field's terms come first.
        numbers = table.lexicon.starting_with(
            prefix, int(table.keys.searchsorted(np.uint64(1 << FIELD_SHIFT)))
        )
        own = table.offsets.take(numbers + 1) - table.offsets.take(numbers)
        for n in np.argsort(own, kind="stable")[::-1][: 2 * count].tolist():
            term = table.lexicon.term(numbers[n])
            sizes[term] = sizes.get(term, 0) + int(own[n])
    words = view.index.words
    common = sorted(sizes, key=lambda term: (-sizes[term], term))
    return [term for term, kept in zip(common, words.latin_terms(common, common), strict=True) if kept][
        :count
    ]


def _pages_with(view: View, clause: Clause, allowed: np.ndarray) -> int:
    return int(np.count_nonzero(allowed.take(view.evaluation().node(clause).matches().rows)))
