"""Each indexed page's given labels, and its prediction if that still counts."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.labels import GivenLabels, Origin
from pagekin.indexer.catalog.predictions import places_of
from pagekin.indexer.copies import COPY_CONFIDENCE
from pagekin.indexer.index.snapshot import Snapshot


class RowPredictions(NamedTuple):
    """An entry for each row of a snapshot. A prediction counts only for the version that it was made for.

    They are slow to read, so they are kept apart from the labels, which change far more often.
    """

    sets: np.ndarray
    confidences: np.ndarray  # -1 where there is no prediction

    @classmethod
    def of(cls, snapshot: Snapshot, catalog: Catalog) -> "RowPredictions":
        predicted = catalog.predictions.read(catalog.predictions.current_run)
        places = places_of(predicted, snapshot.keys, snapshot.column("versions"))
        return cls(
            np.r_[predicted["label_set"], np.int32(0)][places],
            np.r_[predicted["confidence"], np.float32(-1)][places],
        )


class RowLabels(NamedTuple):
    """An entry for each row of a snapshot, which holds only if the row is not deleted."""

    is_given: np.ndarray  # the page has labels, or was said to belong in no category
    by_model: np.ndarray  # it was a language model that said so
    given_sets: np.ndarray
    predicted_sets: np.ndarray
    confidences: np.ndarray  # -1 where there is no prediction
    names: dict[int, tuple[str, ...]]  # of the sets

    @classmethod
    def of(cls, snapshot: Snapshot, catalog: Catalog, predicted: RowPredictions) -> "RowLabels":
        with catalog.db.read():
            given, names = catalog.labels.decided(), catalog.categories.label_sets()
        rows, size = snapshot.rows_of(given.pages), len(predicted.sets)
        given, rows = GivenLabels(*(column[rows >= 0] for column in given)), rows[rows >= 0]
        is_given, by_model, given_sets = np.zeros(size, bool), np.zeros(size, bool), np.zeros(size, np.int32)
        is_given[rows], by_model[rows], given_sets[rows] = (
            True,
            given.origins == Origin.MODEL,
            given.label_sets,
        )
        copies, copied_sets = _copies_of_labelled(snapshot, given, rows)
        follows = ~is_given[copies] & (predicted.confidences[copies] >= 0)
        copies, copied_sets = copies[follows], copied_sets[follows]
        sets, confidences = predicted.sets.copy(), predicted.confidences.copy()
        confidences[copies[sets[copies] != copied_sets]] = COPY_CONFIDENCE
        sets[copies] = copied_sets
        return cls(is_given, by_model, given_sets, sets, confidences, names)

    @property
    def sets(self) -> np.ndarray:
        """What each page is listed under."""
        return np.where(self.is_given, self.given_sets, self.predicted_sets)

    @property
    def is_predicted(self) -> np.ndarray:
        """Whether that is a prediction, be it of no category."""
        return ~self.is_given & (self.confidences >= 0)

    def counts(self, rows: np.ndarray) -> Counter[str]:
        """How many of these rows are listed under each name."""
        counts: Counter[str] = Counter()
        for key, size in zip(*np.unique(self.sets[rows], return_counts=True), strict=True):
            counts.update(dict.fromkeys(self.names[key], int(size)))
        return counts


def copies_of(snapshot: Snapshot, keys: np.ndarray) -> np.ndarray:
    """The keys of these pages and of their near-copies."""
    if not len(keys):
        return keys
    rows, stories, live = snapshot.rows_of(keys), snapshot.column("stories"), snapshot.live_rows
    return snapshot.keys[live[np.isin(stories[live], stories[rows[rows >= 0]])]]


def _copies_of_labelled(
    snapshot: Snapshot, given: GivenLabels, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows in whose story a person labelled a page, and the set that was given last in that story."""
    places = np.flatnonzero(~np.isin(given.origins, [Origin.RECORD, Origin.FOLDER, Origin.MODEL]))
    if not len(places):
        return places, places
    places = places[np.lexsort((-given.batches[places], given.origins[places] > Origin.FILE))]
    stories = snapshot.column("stories")
    labelled, firsts = np.unique(stories[rows[places]], return_index=True)
    copies = np.flatnonzero(np.isin(stories, labelled))
    return copies, given.label_sets[places[firsts]][labelled.searchsorted(stories[copies])]
