"""Pseudo-relevance feedback: where no page stands out, the best pages' own words help to order the rest."""

import heapq
import math
from collections import Counter

import numpy as np

from pagekin.core.page import Page
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import LATIN_WORD, Words, stem
from pagekin.indexer.search.clauses import Boost, Or, Term
from pagekin.indexer.search.evaluation import Evaluation
from pagekin.indexer.search.query import Query
from pagekin.indexer.search.ranking import rank

FEEDBACK_PAGES, FEEDBACK_TERMS, FEEDBACK_WEIGHT = 5, 20, 1.0
MIN_WORDS = 4  # a shorter query names a page more often than it describes a topic
CLOSE_SECOND = 0.8  # of the best score
_CHARS = 2000  # of a page's text that are read


def add_feedback(
    evaluation: Evaluation, words: Words, query: Query, rows: np.ndarray, scores: np.ndarray
) -> None:
    """Raises the rows' scores. Chinese queries get none: segmenting five pages would outlast the search."""
    if (
        len(query.words) < MIN_WORDS
        or len(rows) <= FEEDBACK_PAGES
        or any(word.is_han for word in query.words)
    ):
        return
    best = rank(rows, scores, FEEDBACK_PAGES).places
    shares = (scores.take(best) / scores[best[0]]).tolist()
    if shares[1] < CLOSE_SECOND:
        return
    scorer = evaluation.scorer
    counts = [_term_counts(words, page) for page in scorer.pages(rows.take(best).tolist())]
    terms = list({term: None for own in counts for term in own})
    idfs = dict(zip(terms, map(scorer.idf, scorer.frequencies(terms)), strict=True))
    topic = dict.fromkeys(terms, 0.0)
    for own, share in zip(counts, shares, strict=True):
        weights = {term: (1 + math.log(count)) * idfs[term] for term, count in own.items()}
        length = math.hypot(*weights.values())
        for term, weight in weights.items():
            topic[term] += share**2 * weight / length
    chosen = heapq.nlargest(FEEDBACK_TERMS, topic, topic.__getitem__)
    bonus = evaluation.node(Or(tuple(Boost(Term(Field.TEXT, t), topic[t]) for t in chosen))).scores_at(rows)
    scores += bonus * (FEEDBACK_WEIGHT * scores[best[0]] / (bonus.max() or 1))


def _term_counts(words: Words, page: Page) -> Counter[str]:
    latin = LATIN_WORD.findall(fold(f"{page.title} {page.text[:_CHARS]}"))
    return Counter(filter(None, words.latin_terms(latin, stem(latin))))
