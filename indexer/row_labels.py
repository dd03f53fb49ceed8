"""Each indexed page's given labels, and its prediction if that still counts."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.labels import GivenLabels, Origin
from pagekin.indexer.catalog.predictions import places_of
from pagekin.indexer.copies import COPY_CONFIDENCE
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.ragged import locate


class RowLabels(NamedTuple):
    """An entry for each row of a snapshot. A prediction counts only for the version that it was made for."""

    is_given: np.ndarray  # the page has labels, or was said to belong in no category
    by_model: np.ndarray  # it was a language model that said so
    given_sets: np.ndarray
    predicted_sets: np.ndarray
    confidences: np.ndarray  # -1 where there is no prediction
    names: dict[int, tuple[str, ...]]  # of the sets

    @classmethod
    def of(cls, snapshot: Snapshot, catalog: Catalog) -> "RowLabels":
        with catalog.db.read():
            predicted = catalog.predictions.read(catalog.predictions.current_run)
            given, names = catalog.labels.decided(), catalog.categories.label_sets()
        places = places_of(predicted, snapshot.keys, snapshot.column("versions"))
        sets = np.r_[predicted["label_set"], 0][places]
        confidences = np.r_[predicted["confidence"], np.float32(-1)][places]
        given_places = locate(given.pages, snapshot.keys)
        copies = np.flatnonzero((places >= 0) & (given_places < 0))
        originals = _labelled_copies(snapshot, given, copies)
        copies, copied_sets = copies[originals >= 0], given.label_sets[originals[originals >= 0]]
        confidences[copies[sets[copies] != copied_sets]] = COPY_CONFIDENCE
        sets[copies] = copied_sets
        return cls(
            given_places >= 0,
            np.r_[given.origins == Origin.MODEL, False][given_places],
            np.r_[given.label_sets, 0][given_places],
            sets,
            confidences,
            names,
        )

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


def _labelled_copies(snapshot: Snapshot, given: GivenLabels, rows: np.ndarray) -> np.ndarray:
    """For each row, the place in `given` of the near-copy that a person labelled last, or -1."""
    places = np.flatnonzero(~np.isin(given.origins, [Origin.RECORD, Origin.FOLDER, Origin.MODEL]))
    if not len(places) or not len(rows):
        return np.full(len(rows), -1)
    places = places[np.lexsort((-given.batches[places], given.origins[places] > Origin.FILE))]
    own_rows, stories = snapshot.rows_of(given.pages[places]), snapshot.column("stories")
    labelled, firsts = np.unique(stories[own_rows[own_rows >= 0]], return_index=True)
    return np.r_[places[own_rows >= 0][firsts], -1][locate(labelled, stories[rows])]
