"""Groups pages by topic, with no labels: spherical k-means over the leading directions of tf-idf."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pagekin.classifier.features.vectors import strongest_terms, unit_length
from pagekin.classifier.knn.ranges import spherical_k_means
from pagekin.indexer.analysis.terms import Field, fields_of
from pagekin.indexer.index.counts import TermCounts
from pagekin.indexer.ragged import locate

_VOCABULARY = 30_000
_PAGE_TERMS = 100
_SEEDS, _ROUNDS = 8, 12


@dataclass
class TopicCentroids:
    keys: np.ndarray  # of the terms, ascending
    weights: np.ndarray  # of the terms
    centroids: np.ndarray  # a row a term, a column a cluster

    @classmethod
    def fit(cls, counts: TermCounts, wanted: int) -> "TopicCentroids | None":
        """At most `wanted` clusters, or None if no page has a word."""
        clusters = cls(*_vocabulary(counts), np.empty(0))
        vectors = clusters._vectors(counts)
        vectors = vectors[np.flatnonzero(np.diff(vectors.indptr))]
        if not vectors.nnz:
            return None
        wanted = min(wanted, vectors.shape[0])
        topics = _topic_space(vectors, wanted)
        trials = (spherical_k_means(topics, wanted, _ROUNDS, seed) for seed in range(_SEEDS))
        best = max(trials, key=lambda members: np.linalg.norm(_sums(topics, members), axis=0).sum())
        sums = _sums(vectors, best)
        clusters.centroids = sums / np.linalg.norm(sums, axis=0)
        return clusters

    def assign(self, counts: TermCounts) -> tuple[np.ndarray, np.ndarray]:
        """Each page's cluster, and its cosine to it. A page that is like none is in cluster -1."""
        cosines = self._vectors(counts) @ self.centroids
        best = cosines.max(axis=1)
        return np.where(best > 0, cosines.argmax(axis=1), -1), best

    def telling_terms(self, cluster: int, limit: int) -> np.ndarray:
        """The numbers of the terms that weigh most here and least in the other clusters."""
        own = self.centroids[:, cluster]
        lead = own - (self.centroids.sum(axis=1) - own) / max(self.centroids.shape[1] - 1, 1)
        order = np.argsort(-lead, kind="stable")[:limit]
        return order[own[order] > 0]

    def _vectors(self, counts: TermCounts) -> sparse.csr_array:
        places = locate(counts.keys, self.keys)
        known = np.flatnonzero(places >= 0)
        part = counts.matrix[:, places[known]]
        terms = known.astype(np.int32)[part.indices]
        values = (1 + np.log(part.data, dtype=np.float32)) * self.weights[terms]
        vectors = sparse.csr_array((values, terms, part.indptr), shape=(len(counts), len(self.keys)))
        return unit_length(strongest_terms(vectors, _PAGE_TERMS))


def _vocabulary(counts: TermCounts) -> tuple[np.ndarray, np.ndarray]:
    """The commonest words of the text, and their idf. Words of one page count only if none is shared."""
    pages = np.bincount(counts.matrix.indices, minlength=len(counts.keys))
    pages[fields_of(counts.keys) != Field.TEXT] = 0
    commonest = np.argsort(-pages, kind="stable")[:_VOCABULARY]
    kept = np.sort(commonest[pages[commonest] >= (2 if pages.max(initial=0) > 1 else 1)])
    return counts.keys[kept], np.log((len(counts) + 1) / pages[kept]).astype(np.float32)


def _topic_space(vectors: sparse.csr_array, clusters: int) -> sparse.csr_array:
    """Two pages on one topic may share no word, which strands k-means. Here they lie together."""
    from sklearn.utils.extmath import randomized_svd

    directions, strengths, _ = randomized_svd(vectors, min(2 * clusters, *vectors.shape), random_state=0)
    return unit_length(sparse.csr_array((directions * strengths).astype(np.float32)))


def _sums(vectors: sparse.csr_array, members: np.ndarray) -> np.ndarray:
    """A column for each cluster that has a member."""
    return vectors.T @ (members[:, None] == np.unique(members)).astype(np.float32)
