"""The kNN query against Seismic (Bruch and others, 2024) at equal recall, on sogou and one core.

Both search the class-weighted vectors of knn.py for the 15 neighbours of the first 1,000 test pages, as one
batch. pagekin runs `RangeKNN.kneighbors` with the budget that `fit` chose, and recall is as in knn.py.
Seismic's time is the best over BUILDS and a grid of query settings, among those that reach pagekin's recall.

Two things favour Seismic. It is tuned on the very queries that are timed. And its index holds only the terms
that those queries have, which changes no similarity but makes its vectors shorter and its build far quicker.
It takes about three minutes.
"""

import os
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import seismic
from scipy import sparse

from benchmarks import datasets, peers
from benchmarks.knn import class_weighted
from benchmarks.report import Row, seconds
from pagekin import RangeKNN

QUERIES = 1000
BUILDS = (
    {"n_postings": 100},
    {"n_postings": 70, "centroid_fraction": 0.3, "summary_energy": 0.25},
    {"n_postings": 20, "max_fraction": 3.0},
    {"n_postings": 30, "max_fraction": 2.0, "centroid_fraction": 0.4, "summary_energy": 0.6},
)
QUERY_CUTS, HEAP_FACTORS = (6, 7, 8, 9, 10, 11, 12, 14, 16, 20), (0.8, 1.0, 1.2)


class Trial(NamedTuple):
    seconds: float
    recall: float
    settings: str


def run(data: Path) -> Iterator[Row]:
    yield from compare(class_weighted(peers.vectors(data, "sogou")))


def compare(found: peers.Vectors) -> Iterator[Row]:
    os.environ["RAYON_NUM_THREADS"] = "1"
    train, queries = found.train, found.test[:QUERIES]
    similarities = (queries @ train.T).toarray()
    is_neighbour = similarities >= np.sort(similarities)[:, [-peers.K]] - 1e-6

    def recall(neighbours: list[list[int]]) -> float:
        return (
            np.mean([near[rows].sum() for near, rows in zip(is_neighbour, neighbours, strict=True)]) / peers.K
        )

    model = RangeKNN(peers.K).fit(train, found.train_labels)
    needed, terms = recall(model.kneighbors(queries)[1].tolist()), np.unique(queries.indices)
    train_file, query_file = _written(train[:, terms]), _written(queries[:, terms])
    trials = []
    for build in BUILDS:
        index = _built(train_file, build)
        for factor in HEAP_FACTORS:
            for cut in QUERY_CUTS:  # the first that reaches the recall is the quickest
                search = partial(index.batch_search, query_file, peers.K, cut, factor, 0, True, 1)
                if (own := recall([[row for _, row in hits] for hits in search()])) >= needed:
                    settings = build | {"query_cut": cut, "heap_factor": factor}
                    trials.append(
                        Trial(seconds(search, 3), own, ", ".join(f"{k}={v}" for k, v in settings.items()))
                    )
                    break
    peer, ours, each = min(trials), seconds(partial(model.kneighbors, queries), 5), 1e6 / QUERIES
    yield Row(
        "`RangeKNN.kneighbors` against Seismic, sogou",
        f"{peer.seconds / ours:.1f}x ({ours * each:.0f} against {peer.seconds * each:.0f} µs); "
        f"recall {needed:.3f} against {peer.recall:.3f}",
        "10x",
    )
    yield Row("Seismic's best settings", peer.settings)


def _written(vectors: sparse.csr_matrix) -> str:
    """In Seismic's own format: the number of vectors, then each one's length, terms and weights."""
    path, vectors = datasets.scratch(), vectors.sorted_indices()
    terms, weights = vectors.indices.astype("<u4"), vectors.data.astype("<f4")
    with path.open("wb") as file:
        file.write(vectors.shape[0].to_bytes(4, "little"))
        for start, end in pairwise(vectors.indptr.tolist()):
            file.writelines([(end - start).to_bytes(4, "little"), terms[start:end], weights[start:end]])
    return str(path)


def _built(path: str, settings: dict) -> seismic.SeismicIndexRawLV:
    """Seismic reports its progress on the standard output, which is where the table goes."""
    table = os.dup(1)
    os.dup2(2, 1)
    try:
        return seismic.SeismicIndexRawLV.build(path, **settings)
    finally:
        os.dup2(table, 1)
        os.close(table)
