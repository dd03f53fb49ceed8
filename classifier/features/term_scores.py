"""How telling a term is. Higher is better, and logarithms are natural."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import entr, rel_entr

from pagekin.classifier.features.term_table import TermTable
from pagekin.classifier.features.vectors import strongest_terms, unit_length
from pagekin.classifier.knn.neighbours import ReferenceSet
from pagekin.classifier.knn.range_index import Budget
from pagekin.classifier.settings import Settings

_HALF = np.float32(0.5)  # added to each count that could be zero under a logarithm
_RELATED = 3
_MOST_PAGES_PAIRED = 10_000


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)


def _entropy(counts: np.ndarray) -> np.ndarray:
    return entr(_shares(counts)).sum(axis=-1)


def _information_gain(table: TermTable) -> np.ndarray:
    held = table.frequencies / table.pages
    with_term, without = _entropy(table.by_class), _entropy(table.class_sizes - table.by_class)
    return _entropy(table.class_sizes) - held * with_term - (1 - held) * without


def _cross_entropy(table: TermTable) -> np.ndarray:
    return rel_entr(_shares(table.by_class), _shares(table.class_sizes)).sum(axis=1)


def _rates(table: TermTable) -> tuple[np.ndarray, np.ndarray]:
    """P(t given c) and P(t given not c)."""
    sizes, outside = table.class_sizes.astype(np.float32), table.frequencies[:, None] - table.by_class
    return (table.by_class + _HALF) / (sizes + 1), (outside + _HALF) / (table.pages - sizes + 1)


def _mutual_information(table: TermTable) -> np.ndarray:
    return np.log(_rates(table)[0] * table.pages / table.frequencies[:, None])


def _rsj(table: TermTable) -> np.ndarray:
    inside, outside = _rates(table)
    return np.log(inside / outside)


def _odds(table: TermTable) -> np.ndarray:
    inside, outside = _rates(table)
    return np.log(inside * (1 - outside) / ((1 - inside) * outside))


def _variance(vectors: sparse.csr_array) -> np.ndarray:
    return vectors.power(2).mean(axis=0, dtype=float) - vectors.mean(axis=0, dtype=float) ** 2


def _strength(vectors: sparse.csr_array) -> np.ndarray:
    pages, related = related_pages(vectors, _RELATED, _MOST_PAGES_PAIRED)
    rows, places = np.nonzero(related >= 0)
    held = vectors > 0
    first, second = held[pages[rows]], held[related[rows, places]]
    return 2 * (first * second).sum(axis=0) / (first.sum(axis=0) + second.sum(axis=0) + 2)


def related_pages(vectors: sparse.csr_array, count: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """A sample of rows, and for each about `count` nearest other rows by cosine. -1 is an empty place."""
    pages = np.sort(np.random.default_rng(0).permutation(vectors.shape[0])[:most])
    index = ReferenceSet.build(
        strongest_terms(unit := unit_length(vectors), Settings.page_terms),
        np.ones((vectors.shape[0], 1), bool),
    ).index
    found = index.search(unit[pages], count + 1, Budget(48, 0, 2)).pages
    rows = np.where(found >= 0, index.rows[found], -1)
    return pages, np.where(rows == pages[:, None], -1, rows)


BY_CLASS: dict[str, Callable[[TermTable], np.ndarray]] = {
    "chi2": TermTable.chi_square,
    "mi": _mutual_information,
    "rsj": _rsj,
    "tsv": lambda table: table.by_class * _rsj(table),
    "odds": _odds,
}
OVERALL: dict[str, Callable[[TermTable], np.ndarray]] = {
    "df": lambda table: table.frequencies.astype(float),
    "idf": lambda table: np.log(table.pages / table.frequencies),
    "ig": _information_gain,
    "term-entropy": lambda table: -_entropy(table.by_class),
    "cross-entropy": _cross_entropy,
    "expected-cross-entropy": lambda table: table.frequencies / table.pages * _cross_entropy(table),
}
OF_VECTORS: dict[str, Callable[[sparse.csr_array], np.ndarray]] = {
    "variance": _variance,
    "strength": _strength,
}
SCORES = (*BY_CLASS, *OVERALL, *OF_VECTORS)
FAVOUR_RARE_TERMS = ("idf", "mi", "term-entropy", "cross-entropy")
