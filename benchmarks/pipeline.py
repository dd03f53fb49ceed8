"""Adding, training and classifying from end to end. pagekin runs as a whole process, start-up included.

pagekin reads plain JSON Lines. So does tantivy, as a whole process too: see `tantivy_add.py`. The other
peers run warm in this process, on a sample where they are slow. Everything is on one core unless said.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import jieba
import rjieba
import trafilatura
from jieba.analyse import ChineseAnalyzer
from sklearn.svm import LinearSVC
from whoosh import fields, index

from benchmarks import datasets, peers
from benchmarks.cluster import client_share, two_workers
from benchmarks.datasets import command
from benchmarks.extraction import load, truly_decoded
from benchmarks.report import Row, seconds
from benchmarks.scale import on_cores
from pagekin.indexer.analysis.stop_words import BUILT_IN

STOCK_PAGES, PEER_PAGES = 2000, 3000
_TURNS = 2  # the best counts
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(data: Path) -> Iterator[Row]:
    yield from adding(data)
    train = datasets.pages(data, "sogou", "train")
    jieba.setLogLevel("WARNING")
    jieba.initialize()
    collection, found = datasets.collection(data, "sogou"), peers.vectors(data, "sogou")
    path, text_bytes = collection.store.path, sum(len(page["text"].encode()) for page in train)
    arguments = [sys.executable, "-c", _PEAK, sys.executable, "-m", "pagekin", "train", path]
    peak = int(subprocess.check_output(arguments)) * 1024
    yield Row(
        "sogou with its model against its UTF-8 text",
        f"{collection.info().bytes / text_bytes:.2f}x",
        "3x or less",
    )
    ours = seconds(lambda: command("train", path, cores=1))
    svm = seconds(lambda: LinearSVC().fit(found.train, found.train_labels))
    measured = f"{ours / svm:.1f}x its time ({ours:.1f} against {svm:.1f} s), {peak / 1e9:.1f} GB"
    yield Row("`train` on sogou against one LinearSVC fit", measured, "10x or less, 3 GB")

    test, peer = datasets.pages(data, "sogou", "test"), _jieba_knn(train)
    theirs = seconds(lambda: peer([page["text"] for page in test[:PEER_PAGES]])) / PEER_PAGES
    ours = seconds(
        lambda: command("classify", path, datasets.unpacked(data, "sogou", "test"), cores=1), 2
    ) / len(test)
    measured = f"{theirs / ours:.1f}x ({1 / ours:,.0f} pages a second)"
    yield Row("`classify` from text against jieba and scikit-learn's kNN", measured, "8x")

    archives = (data / "extraction" / f"{name}.tar.xz" for name in ("articles-zh", "legacy-zh"))
    documents = [truly_decoded(html) for archive in archives for html in load(archive)[0]]
    theirs = seconds(lambda: peer([trafilatura.extract(html) or "" for html in documents]), 2)
    ours = seconds(lambda: collection.classify([{"html": html} for html in documents], jobs=1), 3)
    yield Row("HTML to label, warm, against trafilatura and the same", f"{theirs / ours:.1f}x", "5x")


def adding(data: Path) -> Iterator[Row]:
    train, source = datasets.pages(data, "sogou", "train"), datasets.unpacked(data, "sogou", "train")

    def rate(work: Callable[[Path], object]) -> float:
        folder = datasets.scratch()
        taken = seconds(lambda: work(folder))
        shutil.rmtree(folder)
        return len(train) / taken

    def with_tantivy(folder: Path) -> None:
        with on_cores(1):
            subprocess.run([sys.executable, "-m", "benchmarks.tantivy_add", folder, source], check=True)

    sides = (
        with_tantivy,
        lambda folder: command("add", folder, source, cores=1),
        lambda folder: command("add", folder, source, cores=2),
    )
    theirs, one, two = map(max, zip(*([rate(side) for side in sides] for _ in range(_TURNS)), strict=True))
    yield Row(
        "`add` of sogou against rjieba and tantivy, with positions and stored text",
        f"{one / theirs:.2f}x ({one:,.0f} against {theirs:,.0f} pages a second)",
        "1x",
    )
    jieba.setLogLevel("WARNING")
    jieba.initialize()
    stock = STOCK_PAGES / seconds(lambda: _stock_add(train[:STOCK_PAGES]))
    yield Row(
        "The same against stock Whoosh with jieba, which cuts more slowly than rjieba",
        f"{one / stock:.1f}x ({stock:.0f} pages a second)",
        "15x",
    )
    yield Row("`add` on two cores against one", f"{two / one:.2f}x", "1.7x")
    with two_workers() as address:
        client_share(address, "add", datasets.scratch(), datasets.unpacked(data, "headlines", "test"))
        share = client_share(address, "add", datasets.scratch(), source)
    yield Row("The client's share of its CPU time on Dask", share, "20% or less")


def _stock_add(pages: list[dict]) -> None:
    folder = datasets.scratch()
    folder.mkdir()
    schema = fields.Schema(id=fields.ID(stored=True), text=fields.TEXT(ChineseAnalyzer(), stored=True))
    with index.create_in(folder, schema).writer() as writer:
        for page in pages:
            writer.add_document(id=page["id"], text=page["text"])


def _jieba_knn(train: list[dict]) -> Callable[[list[str]], object]:
    """Its training pages are cut by rjieba, which gives the same words sooner and is not timed."""

    def words(tokens: list[str]) -> str:
        return " ".join(token for token in tokens if token.isalnum() and token not in BUILT_IN)

    vectoriser = peers.tfidf()
    vectors = vectoriser.fit_transform(words(rjieba.cut(page["text"])) for page in train)
    knn = peers.brute_force_knn(vectors, [page["labels"][0] for page in train])
    return lambda texts: knn.predict(vectoriser.transform(words(jieba.lcut(text)) for text in texts))
