"""`review`: which labels to check, and which pages to label next."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pagekin.classifier.training.examples import ranks_within
from pagekin.core.errors import PagekinError, UsageError
from pagekin.core.labels import NO_CATEGORY
from pagekin.indexer.index.counts import snapshot_counts
from pagekin.labels.labelled import Labelled
from pagekin.models.freshness import Freshness
from pagekin.models.predicting import load_predictor
from pagekin.store.store import Store

_POOL_PAGES = 3000  # unlabelled pages scored in the search for unsure ones
Guess = tuple[int, tuple[str, ...], float | None]  # a page's key, predicted labels and confidence


@dataclass
class ReviewItem:
    id: str
    url: str
    title: str
    labels: tuple[str, ...]  # as given
    predicted: tuple[str, ...]
    confidence: float | None


@dataclass
class Review:
    suspects: list[ReviewItem]  # likeliest to be mislabelled first
    to_label: list[ReviewItem]


def review(store: Store, limit: int = 20) -> Review:
    """Without a model there are no suspects, and the pages to label are a spread of the collection."""
    if limit < 1:
        raise UsageError("The limit must be at least 1.")
    labelled = Labelled.of(store, store.snapshot())
    suspects = _suspects(store, labelled, limit) if store.catalog.models.current_key else []
    to_label = _items(store, _worth_labelling(store, labelled, limit))
    with suppress(PagekinError):  # a collection that cannot be written takes no labels either
        store.catalog.audit.offer([item.id for item in to_label])
    return Review(_items(store, suspects), to_label)


def draw_audit(store: Store, size: int, seed: int | None = None) -> list[ReviewItem]:
    """Draws unlabelled pages at random, and records the model's answers before anyone labels them.

    The answers are not shown, so that they cannot sway the labels.
    """
    if size < 1:
        raise UsageError("The sample must have at least 1 page.")
    predictor, snapshot = load_predictor(store), store.snapshot()
    rows = np.random.default_rng(seed).permutation(Labelled.of(store, snapshot).other_rows())[:size]
    if not len(rows):
        return []
    keys = snapshot.keys[rows].tolist()
    answers = predictor.predict(snapshot_counts(snapshot, rows), min_confidence=0)
    store.catalog.audit.start(predictor.key, dict(zip(keys, answers.labels, strict=True)))
    return _items(store, [(key, (), None) for key in keys])


def _suspects(store: Store, labelled: Labelled, limit: int) -> list[Guess]:
    predictor = load_predictor(store)
    trained, held, given = predictor.model.training_pages, predictor.model.held_out, labelled.given
    assert trained
    places, pages = Freshness.of(labelled, trained).places, trained.keys_of(held.rows)
    unchecked = (places >= 0) & ~np.isin(given.pages, store.catalog.labels.confirmed())
    doubted = held.given_probability < np.minimum(held.confidence, 0.5)
    found = np.flatnonzero(np.isin(pages, given.pages[unchecked]) & doubted)
    found = found[np.argsort(held.given_probability[found], kind="stable")[:limit]]
    names = [() if name == NO_CATEGORY else (name,) for name in predictor.overlay.names]
    return [(int(pages[n]), names[held.top_class[n]], float(held.confidence[n])) for n in found]


def _worth_labelling(store: Store, labelled: Labelled, limit: int) -> list[Guess]:
    """The least sure pages of each predicted class in turn, one for each story that has no label."""
    snapshot, rows = labelled.snapshot, labelled.other_rows()
    rows = rows[snapshot.column("lengths", rows).any(axis=1)] if len(rows) else rows
    stories, firsts = np.unique(snapshot.column("stories", rows), return_index=True)
    rows = rows[firsts[~np.isin(stories, labelled.column("stories"))]]
    # Shuffled by key, so that labelling one page leaves the others in their order.
    rows = rows[np.argsort(snapshot.keys[rows] * 2654435761 % (1 << 32))[: max(_POOL_PAGES, limit)]]
    if not len(rows) or not store.catalog.models.current_key:
        return [(key, (), None) for key in snapshot.keys[rows[:limit]].tolist()]
    answers = load_predictor(store).predict(snapshot_counts(snapshot, rows), min_confidence=0)
    classes = np.unique([labels[:1] or ("",) for labels in answers.labels], return_inverse=True)[1].ravel()
    turns = ranks_within(classes, answers.confidences)
    order = np.argsort(answers.confidences + turns / (2 * limit), kind="stable")[:limit].tolist()
    return [(int(snapshot.keys[rows[n]]), answers.labels[n], float(answers.confidences[n])) for n in order]


def _items(store: Store, guesses: list[Guess]) -> list[ReviewItem]:
    keys = [key for key, _, _ in guesses]
    pages, given = store.catalog.pages.get(keys), store.catalog.labels.of(keys)
    return [
        ReviewItem(
            pages[key].id,
            pages[key].url,
            pages[key].heading,
            given[key].labels if key in given else (),
            predicted,
            confidence and round(confidence, 4),
        )
        for key, predicted, confidence in guesses
        if key in pages
    ]
