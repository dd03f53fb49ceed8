"""Gives newly stored pages their categories in every scheme: by saved rules, and else by the models."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pagekin.core.errors import DamagedError, NotFoundError
from pagekin.indexer.catalog.predictions import places_of
from pagekin.indexer.index.segment import Segment
from pagekin.indexer.ragged import number
from pagekin.ingest.result import Added
from pagekin.labels.rules import apply_rules
from pagekin.parallel.workers import BLOCK_PAGES
from pagekin.store.store import Store

_STORING_SINCE = "crawling_since"  # the pages' version when a job began that has not ended


@contextmanager
def new_pages_classified(store: Store, result: Added) -> Iterator[None]:
    """Around a job that stores pages. It also sees to those that a killed job left."""
    catalog, schemes = store.catalog, store.schemes().values()
    if not any(own.catalog.models.current_key or own.catalog.rules.all() for own in schemes):
        yield
        return
    if (since := catalog.db.get(_STORING_SINCE)) is None:
        catalog.db.set(_STORING_SINCE, since := catalog.pages.version)
    # A job that was killed may have left predictions in any block, and this one only in new ones.
    last_block = catalog.predictions.last_block if since == catalog.pages.version else 0
    yield
    if since < catalog.pages.version:
        result.labelled += len({page for own in schemes for page in apply_rules(own, since)})
        _predict_missed(store, since, last_block, result)
    catalog.db.set(_STORING_SINCE, None)


def predict_new(store: Store, segment: Segment, pages: np.ndarray, result: Added) -> None:
    """Adds these pages of a stored segment to each scheme's current run."""
    _predict(dict.fromkeys(_with_models(store), pages), segment, result)


def _with_models(store: Store) -> list[Store]:
    return [own for own in store.schemes().values() if own.catalog.models.current_key]


def _predict_missed(store: Store, since: int, last_block: int, result: Added) -> None:
    """The pages stored after `since` that have no label, and no prediction in the blocks after that one."""
    snapshot = store.snapshot()
    known = {
        own: own.catalog.predictions.read(own.catalog.predictions.current_run, after=last_block)
        for own in _with_models(store)
    }
    for segment, live in zip(snapshot.segments, snapshot.live, strict=True):
        if segment.newest <= since:
            continue
        new = np.flatnonzero(live & (segment.columns.versions > since))
        for start in range(0, len(new), BLOCK_PAGES):
            pages = new[start : start + BLOCK_PAGES]
            keys, versions = segment.columns.keys[pages], segment.columns.versions[pages]
            missed = {
                own: pages[(places_of(predicted, keys, versions) < 0) & ~own.catalog.labels.are_decided(keys)]
                for own, predicted in known.items()
            }
            _predict(missed, segment, result)


def _predict(wanted: dict[Store, np.ndarray], segment: Segment, result: Added) -> None:
    """Under the settings of each scheme's current run. Storing pages never fails for want of a model."""
    counts = {}  # schemes mostly want the same pages
    for store, pages in wanted.items():
        if not len(pages):
            continue
        # These are slow to import.
        from pagekin.indexer.index.counts import segment_counts
        from pagekin.models.predicting import load_predictor

        try:
            predictor, catalog = load_predictor(store), store.catalog
        except (DamagedError, NotFoundError) as error:
            if (note := f"The new pages were not classified. {error}") not in result.notes:
                result.notes.append(note)
            continue
        if (which := pages.tobytes()) not in counts:
            counts[which] = segment_counts(segment, pages)
        run = catalog.runs.all().get(catalog.predictions.current_run or 0)
        settings = run.settings if run else {}
        answers = predictor.predict(
            counts[which], settings.get("exact", False), settings.get("min_confidence")
        )
        keys, versions = segment.columns.keys[pages], segment.columns.versions[pages]
        catalog.predictions.write(
            None, predictor.key, keys, versions, *number(answers.labels), answers.confidences
        )
