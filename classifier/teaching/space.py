"""Describes pages by the pool's own statistics, with no label: tf-idf, and its leading directions."""

import numpy as np
from scipy import sparse

from pagekin.classifier.features.vectoriser import Vectoriser
from pagekin.classifier.features.vectors import strongest_terms, unit_length
from pagekin.classifier.features.weighting import ONE_PLUS_LOG
from pagekin.indexer.analysis.terms import Field, fields_of
from pagekin.indexer.index.counts import TermCounts
from pagekin.indexer.ragged import union

# In the order of `Field`. URLs are left out, since labels often come from them.
_FIELD_WEIGHTS, _SHORT_FIELD_WEIGHTS = (1.0, 0.3, 0.3, 0.0, 0.3, 0.3), (1.0, 0.3, 0.3, 0.0, 1.2, 0.8)
_SHORT_PAGE_TERMS = 25
_PAGE_TERMS = 160
_DIRECTIONS, _SPARE_DIRECTIONS, _POWER_STEPS = 112, 16, 2
_STRENGTH_POWER = 1.5  # above 1, the broad topics count for more than the narrow ones


def has_short_pages(counts: TermCounts) -> bool:
    text_columns = np.count_nonzero(fields_of(counts.keys) == Field.TEXT)  # they come first
    return bool(np.count_nonzero(counts.matrix.indices < text_columns) < _SHORT_PAGE_TERMS * len(counts))


def pool_vectoriser(counts: TermCounts, most_terms: int, wanted_keys: np.ndarray) -> Vectoriser:
    """Tf-idf over the wanted terms and the commonest of those that two pages share."""
    frequencies, fields = (
        np.bincount(counts.matrix.indices, minlength=len(counts.keys)),
        fields_of(counts.keys),
    )
    field_weights = np.array(_SHORT_FIELD_WEIGHTS if has_short_pages(counts) else _FIELD_WEIGHTS, np.float32)
    frequencies[field_weights[fields] == 0] = 0
    shared = np.flatnonzero(frequencies > 1)
    commonest = shared[np.argsort(-frequencies[shared], kind="stable")[:most_terms]]
    kept = union([commonest, np.flatnonzero(np.isin(counts.keys, wanted_keys) & (frequencies > 0))])
    idf = np.log((len(counts) + 2) / (frequencies[kept] + 1))
    weights = np.r_[idf, np.log((len(counts) + 2) / 2)].astype(np.float32)
    return Vectoriser(counts.keys[kept], weights, ONE_PLUS_LOG.astype(np.float32), field_weights)


def shortened(vectors: sparse.csr_array) -> sparse.csr_array:
    """Each page's strongest terms, which tell its topic at a fraction of the cost."""
    return unit_length(strongest_terms(vectors, _PAGE_TERMS))


def leading_directions(vectors: sparse.csr_array) -> np.ndarray:
    """Each page as a dense unit vector, in which pages on one topic are near though they share no word.

    This is a randomised SVD (Halko et al., 2011). It orthonormalises only on the side of the pages, which
    are far fewer than the terms, and so takes a fraction of scikit-learn's time.
    """
    shared = np.bincount(vectors.indices, minlength=vectors.shape[1]) > 2
    vectors = vectors[:, np.flatnonzero(shared)]
    size = min(_DIRECTIONS + _SPARE_DIRECTIONS, vectors.shape[0])
    image = np.random.default_rng(0).standard_normal((vectors.shape[0], size), np.float32)
    for _ in range(_POWER_STEPS + 1):
        basis = _orthonormal(image)
        image = vectors @ (vectors.T @ basis)
    squares, turns = _leading_eigenvectors(basis.T @ image, _DIRECTIONS)
    directions = unit_rows(image @ (turns * squares ** (_STRENGTH_POWER / 2 - 1)).astype(np.float32))
    return unit_rows(directions - directions.mean(axis=0))


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    return matrix / (np.linalg.norm(matrix, axis=1, keepdims=True) + np.float32(1e-9))


def _orthonormal(matrix: np.ndarray) -> np.ndarray:
    wide = matrix.astype(float)
    squares, turns = _leading_eigenvectors(wide.T @ wide, matrix.shape[1])
    return (wide @ (turns / np.sqrt(squares))).astype(np.float32)


def _leading_eigenvectors(matrix: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of a symmetric matrix, and their vectors. Rounding errors are left out."""
    values, vectors = np.linalg.eigh(matrix.astype(float))
    kept = np.flatnonzero(values > 1e-10 * values.max(initial=0))[::-1][:most]
    return values[kept], vectors[:, kept]
