"""Accuracy on the test halves, with default settings that are the same for every set.

The peer is LinearSVC on the same words with log tf-idf, at the best of four costs on the test half.
On headlines it is also given characters and their pairs, which pagekin reads too.
For several labels it takes a threshold a class from five-fold scores on the training half.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks import datasets, peers
from benchmarks.report import Row
from pagekin import Collection

HYBRID = {"sogou": "92.7", "headlines": "78.0", "20ng": "87.5", "webkb": "87.0"}
KNN = {"sogou": "90.3", "headlines": "71.5", "20ng": "83.0", "webkb": "76.0"}
DRAWS = 5
FEW_LABELS_TEST_PAGES = 4000


def run(data: Path) -> Iterator[Row]:
    for name in datasets.SINGLE_LABEL:
        collection, test = datasets.collection(data, name), datasets.pages(data, name, "test")
        collection.train("knn")
        yield Row(f"`--method knn`, {name}", f"{100 * collection.evaluate(test).accuracy:.1f}", KNN[name])
        collection.train()
        pruned, exact = collection.evaluate(test), collection.evaluate(test, exact=True)
        features = peers.with_characters if name == "headlines" else peers.vectors
        peer = peers.best_svm_accuracy(features(data, name))
        yield Row(f"Default, {name}", f"{100 * pruned.accuracy:.1f} (peer {100 * peer:.1f})", HYBRID[name])
        yield Row(
            f"Pruned against exact, {name}", f"{100 * (pruned.accuracy - exact.accuracy):+.2f}", "within 0.2"
        )
        limit = "0.04" if name == "20ng" else "0.03"
        yield Row(f"Calibration error, {name}", f"{pruned.calibration_error:.3f}", limit)
    yield _several_labels(data)
    for name in datasets.SINGLE_LABEL:
        for size in (10, 100):
            yield _few_labels(data, name, size)


def _several_labels(data: Path) -> Row:
    collection, found = datasets.collection(data, "reuters"), peers.vectors(data, "reuters")
    collection.train()
    ours, binariser = collection.evaluate(datasets.pages(data, "reuters", "test")), MultiLabelBinarizer()
    train = binariser.fit_transform(page["labels"] for page in datasets.pages(data, "reuters", "train"))
    test = binariser.transform(page["labels"] for page in datasets.pages(data, "reuters", "test"))
    predicted = np.column_stack([_thresholded_svm(found, column) for column in train.T])
    micro, macro = (
        100 * f1_score(test, predicted, average=kind, zero_division=0) for kind in ("micro", "macro")
    )
    measured = f"{100 * ours.micro_f1:.1f} / {100 * ours.macro_f1:.1f} (peer {micro:.1f} / {macro:.1f})"
    return Row("Default, reuters, micro / macro F1", measured, "89.0 / 63")


def _thresholded_svm(found: peers.Vectors, wanted: np.ndarray) -> np.ndarray:
    threshold = -0.5  # for a class too small to fold
    if wanted.sum() >= 5:
        scores = cross_val_predict(LinearSVC(), found.train, wanted, cv=KFold(5), method="decision_function")
        precision, recall, thresholds = precision_recall_curve(wanted, scores)
        threshold = thresholds[np.argmax((precision * recall / (precision + recall + 1e-9))[:-1])]
    return LinearSVC().fit(found.train, wanted).decision_function(found.test) >= threshold


def _few_labels(data: Path, name: str, size: int) -> Row:
    train, labels = datasets.pages(data, name, "train"), peers.first_labels(data, name, "train")
    test = datasets.pages(data, name, "test")[:FEW_LABELS_TEST_PAGES]
    ours, theirs = [], []
    for seed in range(DRAWS):
        order = np.random.default_rng(seed).permutation(len(train))
        rows = np.concatenate([order[labels[order] == label][:size] for label in np.unique(labels)])
        with Collection(datasets.scratch()) as collection:
            collection.add([train[row] for row in rows])
            collection.train()
            ours.append(collection.evaluate(test).accuracy)
        vectoriser, words = peers.tfidf(), peers.words(data, name, "train")
        drawn = vectoriser.fit_transform([words[row] for row in rows])
        held = vectoriser.transform(peers.words(data, name, "test")[: len(test)])
        truth = peers.first_labels(data, name, "test")[: len(test)]
        theirs.append(peers.best_svm_accuracy(peers.Vectors(drawn, labels[rows], held, truth)))
    measured = f"{100 * np.mean(ours):.1f} (peer {100 * np.mean(theirs):.1f})"
    return Row(
        f"{size} labelled pages a class, {name}", measured, "8 ahead" if name == "headlines" else "ahead"
    )
