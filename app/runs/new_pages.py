"""Classifies newly stored pages into the current run, under that run's settings."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pagekin.core.errors import DamagedError, NotFoundError
from pagekin.indexer.catalog.predictions import places_of
from pagekin.indexer.index.counts import segment_counts
from pagekin.indexer.index.segment import Segment
from pagekin.indexer.ragged import locate
from pagekin.parallel.workers import BLOCK_PAGES
from pagekin.store.store import Store

_STORING_SINCE = "crawling_since"  # the pages' version when a job began that has not ended


def predict_new(store: Store, segment: Segment, pages: np.ndarray) -> None:
    """For these pages of a stored segment. Without a model it does nothing."""
    catalog = store.catalog
    if not len(pages) or not catalog.models.current_key:
        return
    from pagekin.models.predicting import load_predictor  # slow to import

    run = catalog.runs.all().get(catalog.predictions.current_run or 0)
    predictor, settings = load_predictor(store), run.settings if run else {}
    answers = predictor.predict(
        segment_counts(segment, pages), settings.get("exact", False), settings.get("min_confidence")
    )
    keys, versions = segment.columns.keys[pages], segment.columns.versions[pages]
    catalog.predictions.write(None, predictor.key, keys, versions, answers.labels, answers.confidences)


@contextmanager
def new_pages_predicted(store: Store, notes: list[str]) -> Iterator[None]:
    """Classifies what a job stores, and what a killed job left without a prediction."""
    catalog = store.catalog
    if not catalog.models.current_key:
        yield
        return
    if (since := catalog.db.get(_STORING_SINCE)) is None:
        catalog.db.set(_STORING_SINCE, since := catalog.pages.version)
    yield
    with unusable_model_noted(notes):
        if since < catalog.pages.version:
            _predict_missed(store, since)
    catalog.db.set(_STORING_SINCE, None)


@contextmanager
def unusable_model_noted(notes: list[str]) -> Iterator[None]:
    """Storing pages never fails for want of a model."""
    try:
        yield
    except (DamagedError, NotFoundError) as error:
        if (note := f"The new pages were not classified. {error}") not in notes:
            notes.append(note)


def _predict_missed(store: Store, since: int) -> None:
    predictions, snapshot = store.catalog.predictions, store.snapshot()
    known, given = predictions.read(predictions.current_run), store.catalog.labels.decided().pages
    for segment, live in zip(snapshot.segments, snapshot.live, strict=True):
        keys, versions = segment.columns.keys, segment.columns.versions
        new = np.flatnonzero(live & (versions > since))
        missed = new[(places_of(known, keys[new], versions[new]) < 0) & (locate(given, keys[new]) < 0)]
        for start in range(0, len(missed), BLOCK_PAGES):
            predict_new(store, segment, missed[start : start + BLOCK_PAGES])
