"""The clause that finds and scores the pages that hold only some of a query's words."""

from collections.abc import Iterable
from functools import cached_property

from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import LATIN_WORD
from pagekin.indexer.search.clauses import (
    EVERYTHING,
    And,
    Boost,
    Clause,
    Maybe,
    Or,
    Phrase,
    Term,
    Unscored,
    sought,
)
from pagekin.indexer.search.query import WEIGHTS, Query
from pagekin.indexer.search.scoring import Scorer

PAIR_WEIGHT = 0.5
# A commoner pair takes long to read, and ranked no better. The limit counts its occurrences.
RARE_PAIR_SHARE, RARE_PAIR_FLOOR = 0.02, 200


class Evidence:
    """How common a query's words and pairs are. Each is looked up when it is first needed."""

    def __init__(self, scorer: Scorer, query: Query) -> None:
        self._scorer, self._query = scorer, query

    @cached_property
    def terms(self) -> dict[str, int]:
        """How many pages hold the term of each word that a term stands for."""
        terms = [word.term for word in self._query.distinct_words if word.is_indexed]
        return dict(zip(terms, self._scorer.frequencies(terms), strict=True))

    @cached_property
    def pairs(self) -> dict[str, int]:
        """How often each pair of touching Han characters occurs."""
        runs = [piece for phrase in self._query.together for piece in phrase.pieces]
        pairs = _pairs_in([*runs, *(word.text for word in self._query.words)])
        return dict(zip(pairs, self._scorer.pair_frequencies(pairs), strict=True))

    @property
    def rare_pairs(self) -> list[str]:
        most = max(self._scorer.size * RARE_PAIR_SHARE, RARE_PAIR_FLOOR)
        return [pair for pair, size in self.pairs.items() if 0 < size <= most]


def partial_match(query: Query, evidence: Evidence) -> Clause:
    """Rare pairs score as words do. They find a name however it was segmented, and words in a row."""
    words = query.distinct_words
    parts: list[Clause] = [other for word in words for other in (word.symbol, *word.alternatives) if other]
    parts += [Term(Field.TEXT, term, WEIGHTS) for term in evidence.terms]
    parts.append(Boost(Or(tuple(Phrase((pair,)) for pair in evidence.rare_pairs)), PAIR_WEIGHT))
    clause: Clause = Or(tuple(parts))
    if query.match_any:
        clause = Maybe(Unscored(Or(tuple(word.clause(WEIGHTS) for word in words))), clause)
    # A phrase that is found makes a partial match by itself, but a filter does not.
    if sought(query.required):
        clause = Maybe(query.required, clause)
    elif query.required != EVERYTHING:
        clause = And((clause, Unscored(query.required)))
    # Nor do stop words.
    if bonus := (*(word.as_written() for word in words if not (word.term or word.symbol)), *query.verbatim):
        clause = Maybe(clause, Or(bonus))
    binding = [Unscored(word.clause(WEIGHTS)) for word in words if word.binds]
    return And((clause, *binding)) if binding else clause


def _pairs_in(texts: Iterable[str]) -> list[str]:
    runs = LATIN_WORD.sub(" ", " ".join(texts)).split()
    return list({run[n : n + 2]: None for run in runs for n in range(len(run) - 1)})
