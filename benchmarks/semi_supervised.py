"""scikit-learn's semi-supervised learners, on the features of pagekin's teacher.

SelfTrainingClassifier wraps complement naive Bayes on the tf-idf vectors, or a logistic regression on their
dense directions, and labels the surest tenth of the pages in each round. LabelSpreading joins each page to
its 15 nearest in those directions, and has two values of alpha. Each peer takes its better setting on the
test pages, and the directions and the graph include the test pages' text, which both flatter it. Names reach
the peers as labels on the 20 pages that match each name best.
"""

import warnings

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB
from sklearn.neighbors import kneighbors_graph
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from pagekin.classifier.teaching.names import matches, query_of
from pagekin.classifier.teaching.space import leading_directions, pool_vectoriser, shortened
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.words import words_for
from pagekin.indexer.index.counts import TermCounts

NEIGHBOURS, NAME_PAGES, ROUNDS = 15, 20, 10


class SemiSupervisedPeers:
    def __init__(self, pool: TermCounts, test: TermCounts, names: list[str]) -> None:
        queries = [query_of(name, "", words_for(Analysis())) for name in names]
        wanted = np.array([key for query in queries for key in query], np.uint64)
        vectoriser, self.size = pool_vectoriser(pool, 250_000, wanted), len(pool)
        whole = sparse.vstack([vectoriser.transform(pool), vectoriser.transform(test)], format="csr")
        self.matches = matches(whole[: self.size], vectoriser.keys, queries)
        self.vectors = shortened(whole)
        self.directions = leading_directions(self.vectors)
        graph = kneighbors_graph(self.directions, NEIGHBOURS)
        self.graph = graph + graph.T

    def accuracies(self, given: np.ndarray, truth: np.ndarray, by_name: bool = False) -> tuple[float, float]:
        """Of self-training and of label spreading. `given` has each pool page's class number, or -1."""
        given = given.copy()
        for number, scores in enumerate(self.matches.T if by_name else ()):
            best = np.argsort(-scores, kind="stable")[:NAME_PAGES]
            given[best[(scores[best] > 0) & (given[best] < 0)]] = number
        with warnings.catch_warnings(action="ignore"):
            bases = (ComplementNB(alpha=0.3), self.vectors), (LogisticRegression(C=10), self.directions)
            trained = [self._self_train(base, features, given) for base, features in bases]
            spread = [self._spread(alpha, given) for alpha in (0.6, 0.9)]
        return max(np.mean(own == truth) for own in trained), max(np.mean(own == truth) for own in spread)

    def _self_train(self, base: object, features: np.ndarray, given: np.ndarray) -> np.ndarray:
        learner = SelfTrainingClassifier(
            base, criterion="k_best", k_best=self.size // ROUNDS, max_iter=ROUNDS
        )
        return learner.fit(features[: self.size], given).predict(features[self.size :])

    def _spread(self, alpha: float, given: np.ndarray) -> np.ndarray:
        learner = LabelSpreading(kernel=lambda *_: self.graph.copy(), alpha=alpha)
        everyone = np.r_[given, np.full(len(self.directions) - self.size, -1)]
        return learner.fit(self.directions, everyone).transduction_[self.size :]
