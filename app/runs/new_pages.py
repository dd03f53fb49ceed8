"""Classifies newly stored pages into the current run, under that run's settings."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pagekin.indexer.catalog.predictions import places_of
from pagekin.indexer.index.counts import segment_counts
from pagekin.indexer.index.segment import Segment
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
def predictions_caught_up(store: Store) -> Iterator[None]:
    """Around a job that stores pages and then predicts. A kill in between leaves some for the next."""
    catalog = store.catalog
    if catalog.models.current_key:
        if (since := catalog.db.get(_STORING_SINCE)) is not None:
            _predict_missed(store, since)
        catalog.db.set(_STORING_SINCE, catalog.pages.version)
    yield
    catalog.db.set(_STORING_SINCE, None)


def _predict_missed(store: Store, since: int) -> None:
    predictions, snapshot = store.catalog.predictions, store.snapshot()
    known = predictions.read(predictions.current_run)
    for segment, live in zip(snapshot.segments, snapshot.live, strict=True):
        keys, versions = segment.columns.keys, segment.columns.versions
        missed = np.flatnonzero(live & (versions > since) & (places_of(known, keys, versions) < 0))
        for start in range(0, len(missed), BLOCK_PAGES):
            predict_new(store, segment, missed[start : start + BLOCK_PAGES])
