"""A model's file, and `PageClassifier` against a scikit-learn pipeline.

The pipeline is TfidfVectorizer with pagekin's own segmenter, stemmer and HTML parser, then LinearSVC at the
best of four costs on the test half. Both predict the test half from raw pages, on one core.
They take turns, and each side's best time counts.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sklearn.svm import LinearSVC

from benchmarks import datasets, peers
from benchmarks.report import Row, seconds
from pagekin import Model, PageClassifier
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.words import words_for


def run(data: Path) -> Iterator[Row]:
    yield from _model_file(data)
    for name in datasets.SINGLE_LABEL:
        yield from _against_a_pipeline(data, name)


def _model_file(data: Path) -> Iterator[Row]:
    collection, test = datasets.collection(data, "sogou"), datasets.pages(data, "sogou", "test")
    collection.train()
    collection.add(test[:100])  # labels given since training
    exported = collection.export_model(datasets.scratch())
    answers = zip(Model.load(exported.path).classify(test), collection.classify(test), strict=True)
    yield Row(
        "Answers of sogou's file that differ from the collection's", str(sum(a != b for a, b in answers)), "0"
    )
    loading = seconds(partial(Model.load, exported.path), 3)
    yield Row(
        "Its size, and the time to load it once pagekin is imported",
        f"{exported.bytes / 1e6:.0f} MB, {loading:.2f} s",
    )


def _against_a_pipeline(data: Path, name: str) -> Iterator[Row]:
    train, test = (datasets.pages(data, name, part) for part in ("train", "test"))
    labels, truth = (peers.first_labels(data, name, part) for part in ("train", "test"))
    ours, terms = PageClassifier().fit(train, labels), words_for(Analysis()).terms
    vectoriser = peers.tfidf().set_params(analyzer=lambda page: terms(peers.text_of(page)))
    vectors, queries = vectoriser.fit_transform(train), vectoriser.transform(test)
    fits = (LinearSVC(C=cost).fit(vectors, labels) for cost in peers.COSTS)
    svm = max(fits, key=lambda fit: fit.score(queries, truth))
    measured = f"{100 * ours.score(test, truth):.1f} (peer {100 * svm.score(queries, truth):.1f})"
    yield Row(f"`PageClassifier`'s accuracy, {name}", measured, "ahead")
    turns = [
        (seconds(lambda: svm.predict(vectoriser.transform(test))), seconds(lambda: ours.predict(test)))
        for _ in range(2 if len(test) > 10_000 else 5)
    ]
    ratio = min(peer for peer, _ in turns) / min(own for _, own in turns)
    yield Row(f"Its pages a second over the pipeline's, {name}", f"{ratio:.2f}x", "1x")
