"""Decides which pages a query lists, and scores them.

Where few pages hold every word, typos are corrected and the best partial matches are listed too.
"""

from dataclasses import dataclass, replace

import numpy as np

from pagekin.indexer.analysis.words import Words
from pagekin.indexer.ragged import union
from pagekin.indexer.search.anchors import Anchors
from pagekin.indexer.search.clauses import Or, sought
from pagekin.indexer.search.evaluation import Evaluation
from pagekin.indexer.search.feedback import add_feedback
from pagekin.indexer.search.nearness import nearness, neighbours
from pagekin.indexer.search.query import WEIGHTS, Query
from pagekin.indexer.search.ranking import rank
from pagekin.indexer.search.relevance import Evidence, partial_match
from pagekin.indexer.search.scoring import Scored
from pagekin.indexer.search.spelling import Speller

ENOUGH = 10  # full matches, from which nothing else is listed
WEAKEST_SHARE = 0.3  # of the best score, under which a partial match is not listed
MOST_PARTIAL, MOST_PARTIAL_SHARE = 100, 0.05  # the share is of the collection, and allows at least ENOUGH
# Full matches come first, except for a question: long pages often hold all its words by chance.
FULL_MATCH_BOOST = 1.1
RERANKED = 30  # the best pages, which alone gain from nearness and anchor texts
_STRAYS_A_WORD = 4  # from so many stray characters for each word that is found, a query is nonsense
_AHEAD = 1.001  # so that rounding never ties a full match with a partial one


@dataclass
class Matches:
    query: Query  # as it was run
    rows: np.ndarray  # in the order of a `Scored`
    scores: np.ndarray
    is_partial: np.ndarray | None = None
    corrected: bool = False


class Matcher:
    def __init__(self, evaluation: Evaluation, words: Words, anchors: Anchors | None) -> None:
        self._anchors = anchors
        self._evaluation, self._scorer, self._words = evaluation, evaluation.scorer, words

    def matches(self, query: Query, correct: bool = True) -> Matches:
        if not query.words or not self._scorer.size:
            return self._strictly(query)
        evidence = Evidence(self._scorer, query)
        found = self._strictly(query)
        if len(found.rows) >= ENOUGH and not query.match_any:
            return self._reranked(found, evidence)
        speller = Speller(self._evaluation, self._words)
        wider = speller.with_compounds(query)
        if correct and query.reread and not len(found.rows) and (text := speller.corrected(wider, evidence)):
            return replace(self.matches(query.reread(text), correct=False), corrected=True)
        if wider is not query:
            query, found = wider, self._strictly(wider)
        if not (query.match_any or _may_go_on(query, len(found.rows))):
            return self._reranked(found, evidence)
        return self._with_partial_matches(query, found.rows, evidence)

    def _strictly(self, query: Query) -> Matches:
        return Matches(query, *self._evaluation.matches(query.full_match))

    def _with_partial_matches(self, query: Query, full: np.ndarray, evidence: Evidence) -> Matches:
        partial = self._evaluation.matches(partial_match(query, evidence))
        is_full = np.isin(partial.rows, full, kind="sort")  # its quickest way for a few
        if query.is_question and len(full):
            partial.scores[is_full] *= FULL_MATCH_BOOST
        (rows, scores), is_partial = partial, ~is_full
        if not query.match_any:
            is_listed = is_full
            if len(rows) and self._makes_sense(query, evidence):
                is_listed[self._best(partial)] = True
            rows, scores = listed = partial.kept(is_listed)
            is_partial = is_partial[is_listed]
            if len(rows) - np.count_nonzero(is_partial) < len(
                full
            ):  # some have no term or rare pair to score
                rows = union([rows, full])
                scores, is_partial = listed.at(rows), ~np.isin(rows, full)
        found = self._reranked(Matches(query, rows, scores, is_partial), evidence)
        add_feedback(self._evaluation, self._words, query, rows, found.scores)
        if not query.is_question and 0 < len(full) < len(rows):
            best_partial = found.scores[is_partial].max()
            if found.scores[~is_partial].min() <= best_partial:
                found.scores[~is_partial] += best_partial * _AHEAD
        return found

    def _best(self, partial: Scored) -> np.ndarray:
        """Their places."""
        places = (partial.scores > partial.scores.item(partial.scores.argmax()) * WEAKEST_SHARE).nonzero()[0]
        most = max(min(int(self._scorer.size * MOST_PARTIAL_SHARE), MOST_PARTIAL), ENOUGH)
        if len(places) <= most:
            return places
        return places.take(rank(partial.rows.take(places), partial.scores.take(places), most).places)

    def _makes_sense(self, query: Query, evidence: Evidence) -> bool:
        """Whether the collection holds more of the query than stray characters, which nonsense falls into."""
        words, pairs = query.distinct_words, list(evidence.pairs.values())
        if 0 < len(pairs) <= 2 * (len(pairs) - pairs.count(0)) or sought(query.required):
            return True
        edges = [edge for word in query.words for edge in (word.start, word.end)]
        solid = [
            word
            for word in words
            if not word.is_han or len(word.text) > 1 or edges.count(word.start) + edges.count(word.end) == 2
        ]
        if found := sum(word.is_indexed and evidence.terms[word.term] > 0 for word in solid):
            return len(words) - len(solid) < _STRAYS_A_WORD * found
        # Two characters that are no word of the collection still touch somewhere by chance.
        rest = [word for word in solid if not word.is_han or len(word.text) != 2 or word.alternatives]
        return len(self._evaluation.node(Or(tuple(w.clause(WEIGHTS) for w in rest))).matches().rows) > 0

    def _reranked(self, found: Matches, evidence: Evidence) -> Matches:
        """Adds the signals that are too slow to work out for every page."""
        scorer, pairs = self._scorer, neighbours(found.query)
        if len(found.rows) > 1 and (pairs or self._anchors):
            best = np.sort(rank(found.rows, found.scores, RERANKED).places)
            rows = found.rows.take(best)
            idfs = {term: scorer.idf(pages) for term, pages in evidence.terms.items()}
            if pairs:
                found.scores[best] += nearness(scorer, pairs, idfs, rows)
            if self._anchors:
                found.scores[best] += self._anchors.scores(idfs, rows)
        return found


def _may_go_on(query: Query, full_matches: int) -> bool:
    """A part of a single word is offered only if no page has the whole."""
    is_one_word = len(query.words) == 1 and not sought(query.required)
    return full_matches < (1 if is_one_word else ENOUGH)
