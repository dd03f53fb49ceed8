"""Decides which pages a query lists, and scores them.

Where few pages hold every word, typos are corrected and the best partial matches are listed too.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from pagekin.indexer.analysis.terms import term_key
from pagekin.indexer.analysis.words import Words
from pagekin.indexer.ragged import union
from pagekin.indexer.search.anchors import Anchors
from pagekin.indexer.search.clauses import EVERYTHING, Or, sought
from pagekin.indexer.search.conjunction import rows_with_all
from pagekin.indexer.search.feedback import add_feedback
from pagekin.indexer.search.nearness import nearness, neighbours
from pagekin.indexer.search.query import WEIGHTS, Query
from pagekin.indexer.search.ranking import best_places
from pagekin.indexer.search.relevance import Evidence
from pagekin.indexer.search.scoring import BARE_MATCH, Evaluation
from pagekin.indexer.search.spelling import Speller

ENOUGH = 10  # full matches, from which nothing else is listed
WEAKEST_SHARE = 0.3  # of the best score, under which a partial match is not listed
MOST_PARTIAL, MOST_PARTIAL_SHARE = 100, 0.05  # the share is of the collection, and allows at least ENOUGH
# Full matches come first, except for a question: long pages often hold all its words by chance.
FULL_MATCH_BOOST = 1.1
_EXPECTED_FEW = 5  # full matches, if the words were independent
RERANKED = 30  # the best pages, which alone gain from nearness and anchor texts
_STRAYS_A_WORD = 4  # from so many stray characters for each word that is found, a query is nonsense
_AHEAD = 1.001  # so that rounding never ties a full match with a partial one


@dataclass
class Matches:
    query: Query  # as it was run
    rows: np.ndarray  # ascending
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
        found, full = None, self._few_full_matches(query, evidence)
        if full is None:
            found = self._strictly(query)
            if len(full := found.rows) >= ENOUGH and not query.match_any:
                return self._reranked(found)
        speller = Speller(self._evaluation, self._words)
        wider = speller.with_compounds(query)
        if correct and query.reread and not len(full) and (text := speller.corrected(wider, evidence)):
            return replace(self.matches(query.reread(text), correct=False), corrected=True)
        if wider is not query:
            query, found = wider, self._strictly(wider)
            full = found.rows
        if found and not (query.match_any or _may_go_on(query, len(full))):
            return self._reranked(found)
        return self._with_partial_matches(query, full, evidence)

    def _strictly(self, query: Query) -> Matches:
        scores = self._evaluation.live_scores(query.full_match)
        rows = (scores > 0).nonzero()[0]
        return Matches(query, rows, scores.take(rows))

    def _few_full_matches(self, query: Query, evidence: Evidence) -> np.ndarray | None:
        """A short cut for long queries. None if it does not apply, or if there are enough."""
        words, size = query.distinct_words, self._scorer.size
        if (
            len(words) + query.is_question < 3
            or not all(word.is_indexed and not word.alternatives for word in words)
            or size * math.prod(pages / size for pages in evidence.terms.sizes[: len(words)]) > _EXPECTED_FEW
        ):
            return None
        rows = rows_with_all(self._evaluation, words, evidence.terms, evidence.pairs)
        if len(rows) and query.required != EVERYTHING:
            rows = rows[self._evaluation.scores(query.required).take(rows) > 0]
        if len(self._scorer.deleted):
            rows = rows[self._scorer.is_live.take(rows)]
        return rows if len(rows) < ENOUGH else None

    def _with_partial_matches(self, query: Query, full: np.ndarray, evidence: Evidence) -> Matches:
        scores = self._partial_scores(query, evidence)
        if query.is_question and len(full):
            scores[full] *= FULL_MATCH_BOOST
        if query.match_any:
            rows = (scores > 0).nonzero()[0]
        elif self._makes_sense(query, evidence):
            rows = union([self._best(scores), full]) if len(full) else self._best(scores)
        else:
            rows = full
        is_partial = np.ones(len(rows), bool)
        if len(full):
            is_partial[rows.searchsorted(full)] = False
        found = self._reranked(Matches(query, rows, scores.take(rows), is_partial))
        add_feedback(self._scorer, self._words, query, rows, found.scores)
        if not query.is_question and 0 < len(full) < len(rows):
            best_partial = found.scores[is_partial].max()
            if found.scores[~is_partial].min() <= best_partial:
                found.scores[~is_partial] += best_partial * _AHEAD
        return found

    def _partial_scores(self, query: Query, evidence: Evidence) -> np.ndarray:
        evaluation, words = self._evaluation, query.distinct_words
        others = tuple(clause for word in words for clause in (word.symbol, *word.alternatives) if clause)
        scores = evaluation.scores(Or(others)) if others else np.zeros(self._scorer.size, np.float32)
        evidence.terms.add_scores(scores)
        evidence.pairs.add_scores(scores)
        if query.match_any:
            scores += BARE_MATCH
            scores *= evaluation.scores(Or(tuple(word.clause(WEIGHTS) for word in words))) > 0
        if query.required != EVERYTHING:
            required = evaluation.scores(query.required)
            # A phrase that is found makes a partial match by itself, but a filter does not.
            scores += required if any(sought(query.required)) else 0
            scores *= required > 0
        # Nor do stop words.
        for clause in (
            *(word.as_written() for word in words if not (word.term or word.symbol)),
            *query.verbatim,
        ):
            scores += evaluation.scores(clause) * (scores > 0)
        for word in words:
            if word.binds:
                scores *= evaluation.scores(word.clause(WEIGHTS)) > 0
        scores[self._scorer.deleted] = 0
        return scores

    def _best(self, scores: np.ndarray) -> np.ndarray:
        rows = (scores > scores.item(scores.argmax()) * WEAKEST_SHARE).nonzero()[0]
        most = max(min(int(self._scorer.size * MOST_PARTIAL_SHARE), MOST_PARTIAL), ENOUGH)
        return rows if len(rows) <= most else np.sort(rows.take(best_places(scores.take(rows), None, most)))

    def _makes_sense(self, query: Query, evidence: Evidence) -> bool:
        """Whether the collection holds more of the query than stray characters, which nonsense falls into."""
        words, pairs = query.distinct_words, evidence.pairs.sizes
        if 0 < len(pairs) <= 2 * (len(pairs) - pairs.count(0)) or any(sought(query.required)):
            return True
        edges = [edge for word in query.words for edge in (word.start, word.end)]
        solid = [
            n
            for n, word in enumerate(words)
            if not word.is_han or len(word.text) > 1 or edges.count(word.start) + edges.count(word.end) == 2
        ]
        if found := sum(evidence.terms.sizes[n] > 0 for n in solid):
            return len(words) - len(solid) < _STRAYS_A_WORD * found
        # Two characters that are no word of the collection still touch somewhere by chance.
        rest = [
            words[n] for n in solid if not words[n].is_han or len(words[n].text) != 2 or words[n].alternatives
        ]
        return bool(self._evaluation.scores(Or(tuple(word.clause(WEIGHTS) for word in rest))).any())

    def _reranked(self, found: Matches) -> Matches:
        """Adds the signals that are too slow to work out for every page."""
        scorer, pairs = self._scorer, neighbours(found.query)
        if len(found.rows) > 1 and (pairs or self._anchors):
            best = np.sort(best_places(found.scores, None, RERANKED))
            rows = found.rows.take(best)
            idfs = {
                w.term: scorer.idf(scorer.frequency(term_key(w.term)))
                for w in found.query.words
                if w.is_indexed
            }
            if pairs:
                found.scores[best] += nearness(scorer, pairs, idfs, rows)
            if self._anchors:
                found.scores[best] += self._anchors.scores(idfs, rows)
        return found


def _may_go_on(query: Query, full_matches: int) -> bool:
    """A part of a single word is offered only if no page has the whole."""
    is_one_word = len(query.words) == 1 and not any(sought(query.required))
    return full_matches < (1 if is_one_word else ENOUGH)
