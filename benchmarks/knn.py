"""The kNN query, on one core.

Both sides get the same vectors and the whole test half as one warm batch; `RangeKNN.predict` includes
preparing the queries and voting. The peer is the faster of scikit-learn's brute force (`predict`) and
sparse_dot_topn (its product alone). Vectors are class-weighted unless called plain. The peers are exact, and
`predict` is not. Recall is that of `kneighbors`, which `predict` runs only for close votes. It is the share
of the exact 15 neighbours' places that are filled by a page at least as near as the exact 15th.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn
from whoosh import query as whoosh_query

from benchmarks import peers
from benchmarks.report import Row, seconds
from benchmarks.search import stock_index
from pagekin import RangeKNN
from pagekin.classifier.features.term_table import TermTable
from pagekin.classifier.knn.range_index import Budget
from pagekin.classifier.settings import Settings
from pagekin.indexer.index.counts import TermCounts

CASES = (  # set, class-weighted, targets for pruned and exact
    ("sogou", True, "80x, 0.3 points", "6x"),
    ("sogou", False, "20x", "4x"),
    ("20ng", True, "20x", ""),
    ("headlines", True, "10x", "3x"),
)


def class_weighted(plain: peers.Vectors) -> peers.Vectors:
    targets = plain.train_labels[:, None] == np.unique(plain.train_labels)
    keys = np.arange(plain.train.shape[1])
    table = TermTable.of(TermCounts(keys, sparse.csr_array(plain.train), keys), targets)
    concentration = table.concentration(Settings().smoothing)
    weights = np.full(len(keys), np.median(concentration[table.frequencies == table.frequencies.min()]))
    weights[table.columns] = concentration
    scale = sparse.diags(np.sqrt(weights).astype(np.float32))
    train, test = (normalize(part @ scale).sorted_indices() for part in (plain.train, plain.test))
    return plain._replace(train=train, test=test)


def run(data: Path) -> Iterator[Row]:
    for name, weighted, pruned_target, exact_target in CASES:
        found = class_weighted(peers.vectors(data, name)) if weighted else peers.vectors(data, name)
        yield from _against_peer(
            name + ("" if weighted else ", plain tf-idf"), found, pruned_target, exact_target
        )
    yield from _parts(data, class_weighted(peers.vectors(data, "sogou")))


def _against_peer(name: str, found: peers.Vectors, pruned_target: str, exact_target: str) -> Iterator[Row]:
    train, labels, test, truth = found
    brute, inverted, count = peers.brute_force_knn(train, labels), train.T.tocsr(), test.shape[0]
    repeats = 1 if train.nnz > 5e6 else 3
    peer, peer_name = min(
        (seconds(lambda: brute.predict(test), repeats), "scikit-learn"),
        (seconds(lambda: sp_matmul_topn(test, inverted, peers.K), repeats), "sparse_dot_topn"),
    )
    pruned, exact = RangeKNN().fit(train, labels), RangeKNN(exact=True).fit(train, labels)
    loss = 100 * (exact.score(test, truth) - pruned.score(test, truth))
    recall = np.mean(pruned.kneighbors(test)[0] <= exact.kneighbors(test)[0][:, -1:] + 1e-6)
    ours, listing = (seconds(partial(work, test), 5) for work in (pruned.predict, pruned.kneighbors))
    yield Row(
        f"`RangeKNN.predict`, {name}",
        f"{peer / ours:.1f}x {peer_name} ({ours / count * 1e6:.1f} against {peer / count * 1e6:.0f} µs); "
        f"accuracy {-loss:+.2f} points on exact",
        pruned_target,
    )
    yield Row(f"`kneighbors`, {name}", f"{peer / listing:.1f}x; recall {recall:.2f}")
    yield Row(f"`exact=True`, {name}", f"{peer / seconds(lambda: exact.predict(test), 3):.1f}x", exact_target)


def _parts(data: Path, found: peers.Vectors) -> Iterator[Row]:
    whole = RangeKNN().fit(found.train, found.train_labels)
    tenth = RangeKNN().fit(found.train[::10], found.train_labels[::10])
    queries, budget = sparse.csr_array(found.test), whole.budget_

    def cost(model: RangeKNN, own: Budget) -> float:
        return seconds(lambda: model.index_.search(queries, peers.K, own), 2)

    every_term = found.train.shape[1]
    gain = cost(whole, Budget(every_term, 0, 1)) / cost(whole, Budget(every_term, budget.ranges, 1))
    yield Row(
        f"{budget.ranges} class ranges alone against a scan of every posting, sogou", f"{gain:.1f}x", "3x"
    )
    growth = cost(whole, budget) / cost(tenth, budget)
    yield Row(
        "A query at 44,000 labelled pages against 4,400, same budget", f"{growth:.1f}x the time", "3x or less"
    )

    vectoriser = peers.tfidf().fit(peers.words(data, "sogou", "train"))
    spelled, sample = vectoriser.get_feature_names_out(), found.test[:30]
    ors = [
        whoosh_query.Or(
            [
                whoosh_query.Term("words", spelled[row.indices[i]], row.data[i])
                for i in np.argsort(-row.data)[:25]
            ]
        )
        for row in sample
    ]
    with stock_index(data).searcher() as searcher:
        stock = seconds(lambda: [searcher.search(own, limit=peers.K) for own in ors]) / len(ors)
    ours = cost(whole, budget) / queries.shape[0]
    yield Row(
        "Against stock Whoosh's boosted `Or` of 25 terms, sogou",
        f"{stock / ours:,.0f}x ({stock * 1e3:.0f} ms)",
    )
