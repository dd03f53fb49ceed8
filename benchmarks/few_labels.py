"""Accuracy from names or few labels, with default settings that are the same for every set.

The collection holds the first 20,000 pages of the training half, and the score is on the whole test half. It
is the mean of five draws of the labels, and an unknown page counts as wrong. Only the rows with names declare
any, from `names.json`; no other row's classes are read as words. Each draw for `review` adds the pages in
another order, and then five times over labels twice as many pages as there are classes, and trains.
The peers get the same pages and labels; see semi_supervised.py.

For Zipf's law, each draw ranks the classes at random, and keeps one in n of the nth class's pages in both
halves. For the small class, each of sogou's classes in turn has 3 labelled pages and the others have 200.
"""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import orjson

from benchmarks import datasets
from benchmarks.drawing import (
    TestPages,
    counts_of,
    draw,
    first_labels,
    give_labels,
    unlabelled,
    with_labels,
    without_pool,
)
from benchmarks.report import Row
from benchmarks.semi_supervised import SemiSupervisedPeers

PAGES, DRAWS, REVIEW_ROUNDS = 20_000, 5, 5
SETS = ("sogou", "headlines", "20ng", "webkb")
TARGETS = {  # by whether names are declared, and the labelled pages a class
    (True, 0): (81, 37, 73, None),
    (False, 3): (73, 30, 68, 41),
    (True, 3): (82, 41, 75, None),
    (False, 10): (82.5, 45, 77.5, 58),
    (False, 100): (88.5, 65, 85, 76),
}
REVIEW_TARGETS = (85, 46, 79, 65)


class Experiment:
    """Each trial gives pagekin's accuracy, and then those that `PEERS` names."""

    ENCODER: str | None = None
    PEERS = ("self-training", "spreading")

    def __init__(self, pages: list[dict], test: list[dict], names: dict[str, str]) -> None:
        self.classes = np.unique(first_labels(pages)).tolist()
        self.names = [names.get(label, f"class {number}") for number, label in enumerate(self.classes)]
        self.pages, self.test = self._renamed(pages), TestPages(self._renamed(test))
        self.labels, self.collection = first_labels(self.pages), unlabelled(pages)

    @cached_property
    def peers(self) -> SemiSupervisedPeers:
        return SemiSupervisedPeers(counts_of(self.collection, self.pages), self.test.counts, self.names)

    def _renamed(self, pages: list[dict]) -> list[dict]:
        return [page | {"labels": [self.names[self.classes.index(page["labels"][0])]]} for page in pages]

    def right(self, rows: np.ndarray, by_name: bool = False) -> np.ndarray:
        """For each test page, after training with these rows' labels."""
        if by_name:
            self.collection.categories(self.names)
        with with_labels(self.collection, [self.pages[row] for row in rows]):
            self.collection.train(encoder=self.ENCODER)
            right = self.test.right(self.collection)
        if by_name:
            self.collection.remove_categories(self.names)
        return right

    def scores(self, right: np.ndarray, rows: np.ndarray, by_name: bool = False) -> tuple[float, ...]:
        given = np.full(len(self.pages), -1)
        given[rows] = [self.names.index(label) for label in self.labels[rows]]
        truth = np.array([self.names.index(label) for label in self.test.labels])
        return right.mean(), *self.peers.accuracies(given, truth, by_name)

    def drawn(self, size: int, by_name: bool, seed: int) -> tuple[float, ...]:
        rows = draw(self.labels, size, seed)
        return self.scores(self.right(rows, by_name), rows, by_name)

    def reviewed(self, seed: int) -> tuple[float, ...]:
        places, rows = {page["id"]: row for row, page in enumerate(self.pages)}, []
        order = np.random.default_rng(seed).permutation(len(self.pages))
        with unlabelled([self.pages[row] for row in order]) as collection:
            for _ in range(REVIEW_ROUNDS):
                chosen = [places[item.id] for item in collection.review(2 * len(self.names)).to_label]
                give_labels(collection, [self.pages[row] for row in chosen])
                collection.train(encoder=self.ENCODER)
                rows += chosen
            return self.scores(self.test.right(collection), np.array(rows))

    def beside_peers(self, trials: list[tuple[float, ...]]) -> str:
        ours, *others = 100 * np.mean(trials, axis=0)
        peers = ", ".join(f"{peer} {score:.1f}" for peer, score in zip(self.PEERS, others, strict=True))
        return f"{ours:.1f} ({peers})"


def halves(data: Path, name: str) -> tuple[list[dict], list[dict]]:
    return datasets.pages(data, name, "train")[:PAGES], datasets.pages(data, name, "test")


def run(data: Path, kind: type[Experiment] = Experiment) -> Iterator[Row]:
    names = orjson.loads((data / "names.json").read_bytes())
    for column, name in enumerate(SETS):
        experiment = kind(*halves(data, name), names.get(name, {}))
        for (by_name, size), targets in TARGETS.items():
            if targets[column]:
                trials = [experiment.drawn(size, by_name, seed) for seed in range(DRAWS if size else 1)]
                given = " and ".join(["names"] * by_name + [f"{size} a class"] * bool(size))
                yield Row(f"{name}, {given}", experiment.beside_peers(trials), str(targets[column]))
        trials = [experiment.reviewed(seed) for seed in range(DRAWS)]
        yield Row(f"{name}, chosen by `review`", experiment.beside_peers(trials), str(REVIEW_TARGETS[column]))
        if name == "sogou":
            yield Row("sogou, recall of a class of 3 beside 200", _small_class_recall(experiment), "60")
        if name in ("sogou", "20ng"):
            alone, trials = zip(
                *(_thinned(kind, *halves(data, name), seed) for seed in range(DRAWS)), strict=True
            )
            measured = f"{experiment.beside_peers(trials)}; no pool {100 * np.mean(alone):.1f}"
            yield Row(f"{name} by Zipf's law, 10 a class", measured, "5 over no pool")


def _small_class_recall(experiment: Experiment) -> str:
    recalls = []
    for seed, small in enumerate(experiment.names):
        rows = draw(experiment.labels, 200, seed)
        own = experiment.labels[rows] == small
        right = experiment.right(np.r_[rows[~own], rows[own][:3]])
        recalls.append(100 * right[experiment.test.labels == small].mean())
    return f"{np.mean(recalls):.1f} (from {min(recalls):.0f} to {max(recalls):.0f})"


def _thinned(kind: type[Experiment], pages: list[dict], test: list[dict], seed: int) -> tuple[float, tuple]:
    """The accuracy with no pool, and the trial."""
    random, classes = np.random.default_rng(seed), np.unique(first_labels(pages))
    ranks = dict(zip(classes.tolist(), random.permutation(len(classes)) + 1, strict=True))
    kept = (
        [page for page in half if random.random() * ranks[page["labels"][0]] < 1] for half in (pages, test)
    )
    experiment = kind(*kept, {})
    rows = draw(experiment.labels, 10, seed)
    alone = experiment.test.right(without_pool([experiment.pages[row] for row in rows]))
    return alone.mean(), experiment.drawn(10, False, seed)
