"""Finishes a query's last word with the words of the collection."""

import numpy as np

from pagekin.indexer.analysis.terms import FIELD_SHIFT, term_key
from pagekin.indexer.search.clauses import EVERYTHING, Phrase
from pagekin.indexer.search.parsing import parse
from pagekin.indexer.search.phrases import count_phrase
from pagekin.indexer.search.results import Completion
from pagekin.indexer.search.typed import Splitter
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
    found: dict[str, int] = {}
    # An unfinished Chinese word may have been cut in pieces, so each piece near the end may start it.
    prefix, start = "", len(text)
    for word in reversed(typed):
        if prefix and not (
            word.is_han and typed[-1].is_han and word.end == start and len(prefix) < LONGEST_PREFIX
        ):
            break
        prefix, start = word.text + prefix, word.start
        context = parse(text[:start], words, match="auto", plain=True)
        allowed = view.evaluation().live_scores(context.full_match if context.words else EVERYTHING) > 0
        for candidate in _candidates(view, prefix, word.is_han, CANDIDATES if context.words else 3 * limit):
            if pages := np.count_nonzero(allowed.take(_rows(view, candidate, word.is_han))):
                found[text + candidate[len(prefix) :]] = int(pages)
    return [Completion(*item) for item in sorted(found.items(), key=lambda item: (-item[1], item[0]))[:limit]]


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


def _rows(view: View, word: str, is_han: bool) -> np.ndarray:
    scorer = view.index.scorer
    if is_han:
        return scorer.postings(term_key(word))[0]
    return scorer.joined([count_phrase(s, Phrase((word,)), lambda _: None) for s in scorer.segments])[0]
