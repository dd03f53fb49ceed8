"""A collection of unlabelled pages, draws of its labels, and scores on test pages that are analysed once."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from benchmarks.datasets import scratch
from pagekin import Collection
from pagekin.indexer.index.counts import TermCounts, snapshot_counts
from pagekin.models.predicting import load_predictor


def draw(labels: np.ndarray, size: int, seed: int) -> np.ndarray:
    """The rows of `size` pages of each class."""
    order = np.random.default_rng(seed).permutation(len(labels))
    return np.concatenate([order[labels[order] == label][:size] for label in np.unique(labels)])


def first_labels(pages: list[dict]) -> np.ndarray:
    return np.array([page["labels"][0] for page in pages])


def unlabelled(pages: list[dict]) -> Collection:
    collection = Collection(scratch())
    collection.add({name: value for name, value in page.items() if name != "labels"} for page in pages)
    return collection


def counts_of(collection: Collection, pages: list[dict]) -> TermCounts:
    """The counts of these stored pages, in their order."""
    keys, snapshot = collection.page_keys([page["id"] for page in pages]), collection.store.snapshot()
    return snapshot_counts(snapshot, snapshot.rows_of(np.array([keys[page["id"]] for page in pages])))


def give_labels(collection: Collection, pages: list[dict]) -> int | None:
    """The batch that gave these stored pages their labels."""
    return collection.label_from([{"id": page["id"], "labels": page["labels"]} for page in pages]).batch


@contextmanager
def with_labels(collection: Collection, pages: list[dict]) -> Iterator[None]:
    batch = give_labels(collection, pages) if pages else None
    yield
    if batch:
        collection.undo(batch)


def without_pool(labelled: list[dict]) -> Collection:
    """A trained collection of only these pages."""
    collection = Collection(scratch())
    collection.add(labelled)
    collection.train()
    return collection


class TestPages:
    def __init__(self, pages: list[dict]) -> None:
        self.labels, self.counts = first_labels(pages), counts_of(unlabelled(pages), pages)

    def right(self, collection: Collection) -> np.ndarray:
        """Whether the collection's model answers each page with its label alone. Unknown is wrong."""
        answers = load_predictor(collection.store).predict(self.counts).labels
        return np.array([labels == (label,) for labels, label in zip(answers, self.labels, strict=True)])
