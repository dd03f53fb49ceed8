"""`review`: which labels to check, and which pages to label next."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pagekin.classifier.inference.predictor import Predictor
from pagekin.classifier.teaching.choosing import choose_pages
from pagekin.core.errors import PagekinError, UsageError
from pagekin.core.labels import NO_CATEGORY
from pagekin.indexer.index.counts import snapshot_counts
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.labels.labelled import Labelled
from pagekin.models.freshness import Freshness
from pagekin.models.pool import unlabelled_rows, within_terms
from pagekin.models.predicting import load_predictor
from pagekin.store.store import Store

_CANDIDATES, _DECIDED = 3000, 1000  # pages that are compared in choosing what to label
_TERMS_A_PAGE = 2000  # on average; of longer pages, fewer are read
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


def review(
    store: Store, limit: int = 20, record: bool = True, candidate: bool = False, without: Sequence[str] = ()
) -> Review:
    """Without a model there are no suspects, and the pages to label are typical ones of each subject."""
    if limit < 1:
        raise UsageError("The limit must be at least 1.")
    labelled = Labelled.of(store, store.snapshot(), by_models=True)
    model = store.catalog.models.newest_key if candidate else store.catalog.models.current_key
    predictor = load_predictor(store, model) if model else None
    left_out = [page.key for page in store.catalog.pages.stored(list(without)).values()]
    suspects = _suspects(store, labelled, predictor, left_out, limit) if predictor else []
    to_label = _items(store, _worth_labelling(labelled, predictor, left_out, limit))
    if record:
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


def audit_queue(store: Store) -> list[ReviewItem]:
    """Shuffled, so that those labelled so far are a random sample too."""
    drawn = np.random.default_rng(0).permutation(sorted(store.catalog.audit.sample()[1])).tolist()
    decided = {key for key, own in store.catalog.labels.of(drawn).items() if own.is_decided}
    return _items(store, [(key, (), None) for key in drawn if key not in decided])


def _suspects(
    store: Store, labelled: Labelled, predictor: Predictor, left_out: list[int], limit: int
) -> list[Guess]:
    trained, held, given = predictor.model.training_pages, predictor.model.held_out, labelled.given
    assert trained
    places, pages = Freshness.of(labelled, trained).places, trained.keys_of(held.rows)
    unchecked = (places >= 0) & ~np.isin(given.pages, [*store.catalog.labels.confirmed(), *left_out])
    doubted = held.given_probability < np.minimum(held.confidence, 0.5)
    found = np.flatnonzero(np.isin(pages, given.pages[unchecked]) & doubted)
    found = found[np.argsort(held.given_probability[found], kind="stable")[:limit]]
    names = [() if name == NO_CATEGORY else (name,) for name in predictor.overlay.names]
    return [(int(pages[n]), names[held.top_class[n]], float(held.confidence[n])) for n in found]


def _worth_labelling(
    labelled: Labelled, predictor: Predictor | None, left_out: list[int], limit: int
) -> list[Guess]:
    """One page for each story that nothing was said about. Past the candidates, the order is random."""
    snapshot, rows = labelled.snapshot, unlabelled_rows(labelled)
    rows = rows[~np.isin(snapshot.keys[rows], left_out)]
    if not len(rows):
        return []
    candidates = _first(snapshot, rows, _CANDIDATES)
    rows = rows[: max(len(candidates), limit)]
    labels: list[tuple[str, ...]] = [()] * len(rows)
    confidences, doubts = [None] * len(rows), np.ones(len(rows))
    # A label that was given last may not be in the model yet, so it matters most here.
    newest = labelled.rows[np.argsort(-labelled.given.batches, kind="stable")]
    inside, outside = (_first(snapshot, part, _DECIDED) for part in (newest, labelled.outside_rows[::-1]))
    counts = snapshot_counts(snapshot, np.r_[rows, inside, outside])
    if predictor:
        answers = predictor.predict(counts.take(slice(len(rows))), min_confidence=0)
        labels, confidences, doubts = answers.labels, answers.confidences.tolist(), 1 - answers.confidences
    mapped = counts.take(np.r_[: len(candidates), len(rows) : len(counts)])
    is_outside = np.arange(len(inside) + len(outside)) >= len(inside)
    chosen = choose_pages(mapped, doubts[: len(candidates)], is_outside, limit)
    order = np.r_[chosen, len(candidates) : len(rows)].tolist()
    return [(int(snapshot.keys[rows[n]]), labels[n], confidences[n]) for n in order]


def _first(snapshot: Snapshot, rows: np.ndarray, count: int) -> np.ndarray:
    return within_terms(snapshot, rows[:count], count * _TERMS_A_PAGE)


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
