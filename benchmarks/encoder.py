"""`train --encoder`, on the rows and draws of few_labels.py, which so gives the scores without it.

The encoder alone reads the same text through the same code. With labels it is a logistic regression on its
vectors, with the best of three values of C on the test pages. With names it takes the nearest name, centred
or not, whichever is better. A name is one more labelled example where there are both. Embedding is slow, so
it is scored on the first 1,000 test pages, and pagekin's score on those is given too.

The English names of sogou and headlines are the sets' own labels, with `it` spelled out.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import few_labels
from benchmarks.drawing import first_labels, unlabelled
from benchmarks.report import Row
from pagekin import Collection
from pagekin.classifier.teaching.space import unit_rows
from pagekin.models.embedding import page_text
from pagekin.models.encoder import named_encoder

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PEER_PAGES = 1000
TARGETS = {"headlines, names": "47", "headlines, 3 a class": "43", "headlines, 10 a class": "55"}
_loaded = cache(named_encoder)


class Experiment(few_labels.Experiment):
    ENCODER = ENCODER
    PEERS = ("on the peer's pages", "the encoder alone")

    def __init__(self, pages: list[dict], test: list[dict], names: dict[str, str]) -> None:
        super().__init__(pages, test, names)
        self.peer_pages = test[:PEER_PAGES]

    @cached_property
    def test_vectors(self) -> np.ndarray:
        return _loaded(ENCODER).encode(texts_of(unlabelled(self.peer_pages), self.peer_pages))

    def scores(self, right: np.ndarray, rows: np.ndarray, by_name: bool = False) -> tuple[float, ...]:
        names = self.names if by_name else []
        texts = [*texts_of(self.collection, [self.pages[row] for row in rows]), *names]
        known, labels = _loaded(ENCODER).encode(texts), np.array([*self.labels[rows], *names])
        test, truth = self.test_vectors, self.test.labels[:PEER_PAGES]
        if len(rows):
            answers = [
                LogisticRegression(C=c, max_iter=500).fit(known, labels).predict(test) for c in (1, 10, 100)
            ]
        else:
            centred = (test - test.mean(axis=0)) @ unit_rows(known - known.mean(axis=0)).T
            answers = [labels[likeness.argmax(axis=1)] for likeness in (test @ known.T, centred)]
        return right.mean(), right[:PEER_PAGES].mean(), max(np.mean(own == truth) for own in answers)


def texts_of(collection: Collection, pages: list[dict]) -> list[str]:
    keys = collection.page_keys([page["id"] for page in pages])
    stored = collection.store.catalog.pages.get(keys.values())
    return [page_text(stored[keys[page["id"]]]) for page in pages]


def english_names(data: Path, name: str) -> Row:
    pages, test = few_labels.halves(data, name)
    names = {label: label for label in first_labels(pages).tolist()} | {"it": "internet technology"}
    experiment = Experiment(pages, test, names)
    measured = experiment.beside_peers([experiment.drawn(0, True, 0)])
    without = few_labels.Experiment(pages, test, names).right(np.empty(0, int), by_name=True)
    return Row(f"{name}, English names", f"{measured}; without it {100 * without.mean():.1f}")


def run(data: Path) -> Iterator[Row]:
    for row in few_labels.run(data, Experiment):
        yield row._replace(target=TARGETS.get(row.work, "within 0.5 of few_labels"))
    for name in ("sogou", "headlines"):
        yield english_names(data, name)
