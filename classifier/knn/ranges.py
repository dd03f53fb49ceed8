"""Splits each class into ranges of like pages, by spherical k-means."""

import numpy as np
from scipy import sparse

from pagekin.classifier.features.vectors import strongest_terms, without_empty_columns

RANGE_PAGES = 500
_MOST_RANGES = 8192
_BRANCHES = 12  # larger classes split in steps, which keeps the time near linear
_ROUNDS = 5
_TERMS = 48


def split_into_ranges(
    vectors: sparse.csr_array, classes: np.ndarray, size: int = RANGE_PAGES
) -> list[np.ndarray]:
    """The rows of each range, class by class."""
    size = max(size, 4 * len(classes) // _MOST_RANGES)
    classes = classes % (_MOST_RANGES // 2)  # past that many, classes share ranges
    order = np.argsort(classes, kind="stable")
    pending = np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)[::-1]
    if max(map(len, pending)) >= 1.5 * size:
        vectors = strongest_terms(vectors, _TERMS)
    ranges = []
    while pending:
        rows = pending.pop()
        if len(rows) < 1.5 * size:
            ranges.append(rows)
            continue
        count = min(round(len(rows) / size), _BRANCHES)
        clusters = spherical_k_means(vectors[rows], count)
        parts = [part for cluster in range(count) if len(part := rows[clusters == cluster])]
        if max(map(len, parts)) > 0.9 * len(rows):  # pages too alike, or too unlike, to cluster
            parts = np.array_split(rows[np.argsort(clusters, kind="stable")], count)
        pending += parts
    return ranges


def spherical_k_means(
    vectors: sparse.csr_array, count: int, rounds: int = _ROUNDS, seed: int = 0
) -> np.ndarray:
    """Each row's cluster."""
    vectors, _ = without_empty_columns(vectors)
    random = np.random.default_rng(seed)
    seeds = random.choice(vectors.shape[0], count, replace=False)
    centroids = vectors[seeds].toarray().T
    # Noise far below any real similarity spreads the pages that share no term with a centroid.
    noise = random.random((vectors.shape[0], count), np.float32) * 1e-7
    for _ in range(rounds - 1):
        clusters = (vectors @ centroids + noise).argmax(axis=1)
        centroids = vectors.T @ np.eye(count, dtype=np.float32)[clusters]
        centroids /= np.sqrt(np.einsum("tc,tc->c", centroids, centroids)) + 1e-9
    return (vectors @ centroids + noise).argmax(axis=1)
