"""Gives the pool soft labels, from the labelled pages and the categories' names."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.blend import probabilities
from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.teaching.names import matches
from pagekin.classifier.teaching.pool import Pool
from pagekin.classifier.teaching.space import leading_directions, pool_vectoriser, shortened
from pagekin.classifier.teaching.spreading import term_votes
from pagekin.classifier.training.examples import Examples

LABEL_WEIGHT = 10.0  # in unlabelled pages
_NAME_WORTH = 5.0  # in labelled pages
_MOST_TERMS, _MOST_CELLS = 250_000, 10_000_000  # the second is terms times classes
_ROUNDS = 6
_START_SHARE = 0.15  # of the first scores in each round's, which keeps a class from drifting off
_TEMPERATURE = 0.4
_SIZE_POWER = 0.5  # how far a class's size in one round draws pages to it in the next
_DENSE_RIDGE = 2.0
_TERMS_SHARE = 0.4  # in the first scores, beside 1 for each dense view


@dataclass
class Teacher:
    """Holds no label, so that one teacher serves every fold. Its pages are the examples, then the pool."""

    vectoriser: Vectoriser
    vectors: sparse.csr_array
    views: list[np.ndarray]  # dense unit vectors of the pages
    name_seeds: np.ndarray  # a column a class, which sums to 1 if its name found pages

    @classmethod
    def of(cls, examples: Examples, pool: Pool) -> "Teacher":
        room = min(_MOST_TERMS, _MOST_CELLS // len(examples.classes))
        vectoriser = pool_vectoriser(pool.counts, room, pool.query_keys())
        whole = sparse.vstack([vectoriser.transform(part.counts) for part in (examples, pool)], format="csr")
        seeds = (
            matches(whole, vectoriser.keys, [pool.queries.get(name, {}) for name in examples.classes]) ** 2
        )
        seeds[: len(examples)] = 0
        vectors = shortened(whole)
        seeds /= np.maximum(seeds.sum(axis=0), 1e-30)
        return cls(vectoriser, vectors, [leading_directions(vectors)], seeds)

    def soft_labels(self, targets: np.ndarray) -> np.ndarray:
        """A row for each of the teacher's pages. A held-out example has no target, and gets an empty row."""
        given = np.zeros_like(self.name_seeds)
        given[: len(targets)] = targets / np.maximum(targets.sum(axis=1, keepdims=True), 1)
        seeds = given + np.float32(_NAME_WORTH) * self.name_seeds
        # A class with no seed at all, as in the fold that holds its only page, takes no part.
        closed = np.where(seeds.any(axis=0), 0, -1e9).astype(np.float32)
        dense = sum(_standard(_dense_scores(view, seeds)) for view in self.views)
        start = _standard(_TERMS_SHARE * _standard(term_votes(self.vectors, seeds)) + dense)
        soft = probabilities(start / _TEMPERATURE + closed, False)
        for _ in range(_ROUNDS):
            soft[: len(targets)] = 0
            votes = _standard(term_votes(self.vectors, soft + np.float32(LABEL_WEIGHT) * seeds))
            scores = _standard((1 - _START_SHARE) * votes + _START_SHARE * start)
            sizes = np.log(soft.sum(axis=0) + 1)
            soft = probabilities(scores / _TEMPERATURE + _SIZE_POWER * sizes + closed, False)
        soft[: len(targets)] = given[: len(targets)]
        return soft


def _dense_scores(view: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """A ridge regression on the seeds, in which every class weighs the same."""
    rows, sizes = np.flatnonzero(seeds.any(axis=1)), seeds.sum(axis=0)
    balanced = seeds[rows] * (np.median(sizes[sizes > 0]) / np.maximum(sizes, 1e-9))
    gram = (view[rows].T * balanced.sum(axis=1)) @ view[rows] + _DENSE_RIDGE * np.eye(view.shape[1])
    return view @ np.linalg.solve(gram, view[rows].T @ balanced).astype(np.float32)


def _standard(scores: np.ndarray) -> np.ndarray:
    """Centred on each page, and scaled to unit spread, so that scores of any kind can be added."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    return scores / (scores.std() + np.float32(1e-9))
