"""`train --encoder`, by the protocol of few_labels.py, beside the model without it and the encoder alone.

The encoder alone reads the same text through the same code. With labels it is a logistic regression on its
vectors, with the best of three values of C on the test pages. With names it takes the nearest name, centred
or not, whichever is better. A name is one more labelled example where there are both. Embedding is slow, so
it is scored on the first 1,000 test pages, and pagekin's score on those is given too.

The English names of sogou and headlines are the sets' own labels, with `it` spelled out.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
from sklearn.linear_model import LogisticRegression

from benchmarks import datasets
from benchmarks.drawing import TestPages, draw, first_labels, unlabelled, with_labels
from benchmarks.few_labels import DRAWS, PAGES, SETS
from benchmarks.report import Row
from pagekin import Collection
from pagekin.classifier.teaching.space import unit_rows
from pagekin.models.embedding import page_text
from pagekin.models.encoder import Encoder, named_encoder

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PEER_PAGES = 1000
ROWS = ((True, 0), (False, 3), (True, 3), (False, 10), (False, 100))  # whether names are declared; labels
TARGETS = {("headlines", True, 0): "47", ("headlines", False, 3): "43", ("headlines", False, 10): "55"}


class Experiment:
    def __init__(self, pages: list[dict], test: list[dict], encoder: Encoder) -> None:
        self.pages, self.labels, self.encoder = pages, first_labels(pages), encoder
        self.collection, self.test = unlabelled(pages), TestPages(test)
        self.truth = self.test.labels
        self.plain = unlabelled(pages)  # a second collection, since dropping an encoder drops its vectors
        self.test_vectors = encoder.encode(texts_of(unlabelled(test[:PEER_PAGES]), test[:PEER_PAGES]))

    def row(self, names: dict[str, str], size: int, draws: int) -> str:
        scores = [self._scores(names, draw(self.labels, size, seed)) for seed in range(draws if size else 1)]
        taught, without, on_part, alone = 100 * np.mean(scores, axis=0)
        return f"{taught:.1f} (without it {without:.1f}; {on_part:.1f} against {alone:.1f} for it alone)"

    def _scores(self, names: dict[str, str], rows: np.ndarray) -> tuple[float, ...]:
        right = []
        spelled = {label: f"class {n}" for n, label in enumerate(np.unique(self.labels))} | names
        self.test.labels = np.array([spelled[label] for label in self.truth])
        labelled = [self.pages[row] | {"labels": [spelled[self.labels[row]]]} for row in rows]
        for collection, encoder in ((self.collection, ENCODER), (self.plain, None)):
            if names:
                collection.categories(list(names.values()))
            with with_labels(collection, labelled):
                collection.train(encoder=encoder)
                right.append(self.test.right(collection))
            if names:
                collection.remove_categories(list(names.values()))
        return right[0].mean(), right[1].mean(), right[0][:PEER_PAGES].mean(), self._alone(names, rows)

    def _alone(self, names: dict[str, str], rows: np.ndarray) -> float:
        texts = [*texts_of(self.collection, [self.pages[row] for row in rows]), *names.values()]
        known, labels = self.encoder.encode(texts), np.array([*self.labels[rows], *names])
        test, truth = self.test_vectors, self.truth[:PEER_PAGES]
        if len(rows):
            answers = [
                LogisticRegression(C=c, max_iter=500).fit(known, labels).predict(test) for c in (1, 10, 100)
            ]
        else:
            centred = (test - test.mean(axis=0)) @ unit_rows(known - known.mean(axis=0)).T
            answers = [labels[likeness.argmax(axis=1)] for likeness in (test @ known.T, centred)]
        return max(float(np.mean(own == truth)) for own in answers)


def texts_of(collection: Collection, pages: list[dict]) -> list[str]:
    keys = collection.page_keys([page["id"] for page in pages])
    stored = collection.store.catalog.pages.get(keys.values())
    return [page_text(stored[keys[page["id"]]]) for page in pages]


def run(data: Path) -> Iterator[Row]:
    all_names, encoder = orjson.loads((data / "names.json").read_bytes()), named_encoder(ENCODER)
    for name in SETS:
        halves = datasets.pages(data, name, "train")[:PAGES], datasets.pages(data, name, "test")
        experiment, names = Experiment(*halves, encoder), all_names.get(name, {})
        for by_name, size in ROWS:
            if names or not by_name:
                given = " and ".join(["names"] * by_name + [f"{size} a class"] * bool(size))
                target = TARGETS.get((name, by_name, size), "within 0.5 of without")
                yield Row(f"{name}, {given}", experiment.row(names if by_name else {}, size, DRAWS), target)
        if name in ("sogou", "headlines"):
            english = {label: "internet technology" if label == "it" else label for label in names}
            yield Row(f"{name}, English names", experiment.row(english, 0, 1))
