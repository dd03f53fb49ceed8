"""A linear score over terms, learned from the teacher's soft labels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.teaching.pool import Pool
from pagekin.classifier.teaching.ridge import fit_ridge
from pagekin.classifier.teaching.teacher import LABEL_WEIGHT, Teacher
from pagekin.classifier.training.examples import Examples
from pagekin.indexer.analysis.terms import fields_of
from pagekin.indexer.index.counts import TermCounts
from pagekin.indexer.ragged import locate, union

_PAGES_FOR_LIKENESS = 400


@dataclass
class Student:
    vectoriser: Vectoriser  # the labelled pages' own, with the pool's terms added
    weights: np.ndarray  # a row a term, a column a class
    soft_labels: np.ndarray  # of the pool's pages
    pool_likeness: float  # how near a page of the pool usually comes to one of a few hundred others

    @classmethod
    def of(
        cls, teacher: Teacher, soft: np.ndarray, examples: Examples, pool: Pool, own: Vectoriser
    ) -> "Student":
        """`own` is the labelled pages' vectoriser. A held-out example has no target, and is left out."""
        vectoriser = _widened(own, teacher.vectoriser.keys)
        vectors = sparse.vstack(
            [vectoriser.transform(part.counts) for part in (examples, pool)], format="csr"
        )
        likeness = _usual_likeness(vectors[len(examples) : len(examples) + _PAGES_FOR_LIKENESS])
        # The labelled pages are too few to say how rare a term is, so the fit weighs terms as the pool does.
        scales = _term_weights(teacher.vectoriser, vectoriser.keys) / _term_weights(
            vectoriser, vectoriser.keys
        )
        vectors.data *= scales[vectors.indices]
        length = np.sqrt(vectors.data @ vectors.data / vectors.shape[0]) + np.float32(1e-9)
        importance = np.r_[LABEL_WEIGHT * examples.targets.any(axis=1), np.ones(len(pool))]
        weights = fit_ridge(vectors, soft - 1 / soft.shape[1], importance / length**2)
        return cls(vectoriser, weights * scales[:, None], soft[len(examples) :], likeness)

    def scores(self, counts: TermCounts) -> np.ndarray:
        return self.vectoriser.transform(counts) @ self.weights


def _widened(own: Vectoriser, keys: np.ndarray) -> Vectoriser:
    """Each new term keeps the weight that it had as an unseen one, so no vector changes in its old terms."""
    keys = union([own.keys, keys[own.field_weights[fields_of(keys)] > 0]])
    return replace(own, keys=keys, term_weights=own.term_weights[np.r_[locate(own.keys, keys), -1]])


def _usual_likeness(vectors: sparse.csr_array) -> float:
    similarities = (vectors @ vectors.T).toarray()
    np.fill_diagonal(similarities, 0)
    return max(float(np.median(similarities.max(axis=1))), 0.01)


def _term_weights(vectoriser: Vectoriser, keys: np.ndarray) -> np.ndarray:
    return vectoriser.term_weights[locate(vectoriser.keys, keys)] * vectoriser.field_weights[fields_of(keys)]
