"""The labelled pages that models learn from, as arrays. Those gone from their sites are included."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pagekin.core.labels import NO_CATEGORY, deepest
from pagekin.indexer.catalog.labels import GivenLabels, Origin
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.store.store import Store


@dataclass
class Labelled:
    snapshot: Snapshot
    given: GivenLabels
    rows: np.ndarray
    names: dict[int, tuple[str, ...]]  # of the label sets in use, without a parent beside its own child
    state: tuple[int, int]  # differs whenever a label or a page does
    outside_rows: np.ndarray  # of the pages that were said to belong in no category, unless in `rows`
    indexed: Snapshot  # without the pages that have gone

    @classmethod
    def of(
        cls, store: Store, snapshot: Snapshot, outside: bool = False, by_models: bool = False
    ) -> "Labelled":
        """With `outside`, the pages that belong in no category count as labelled, with NO_CATEGORY.

        A page that only a language model has labelled counts as unlabelled, unless `by_models`.
        """
        catalog, indexed, snapshot = store.catalog, snapshot, store.with_gone_pages(snapshot)
        with catalog.db.read():
            given = catalog.labels.decided() if outside else catalog.labels.given()
            sets, state = catalog.categories.label_sets(), (catalog.labels.changes, snapshot.version)
            none = catalog.labels.outside()
        outside_rows = snapshot.rows_of(
            none.pages[:0] if outside else none.pages[by_models | (none.origins != Origin.MODEL)]
        )
        rows = np.where(by_models | (given.origins != Origin.MODEL), snapshot.rows_of(given.pages), -1)
        given = GivenLabels(*(column[rows >= 0] for column in given))
        names = {key: deepest(sets[key]) or (NO_CATEGORY,) for key in np.unique(given.label_sets).tolist()}
        return cls(snapshot, given, rows[rows >= 0], names, state, outside_rows[outside_rows >= 0], indexed)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def live_rows(self) -> np.ndarray:
        """Of the pages that have not gone."""
        return self.indexed.live_rows

    @cached_property
    def classes(self) -> list[str]:
        return sorted({name for names in self.names.values() for name in names})

    def other_rows(self) -> np.ndarray:
        """The rows of the pages that nothing was said about."""
        return np.setdiff1d(self.live_rows, np.r_[self.rows, self.outside_rows], assume_unique=True)

    def column(self, name: str) -> np.ndarray:
        return self.snapshot.column(name, self.rows)

    @cached_property
    def copy_groups(self) -> np.ndarray:
        """Equal for near-copies with the same labels, which count once."""
        return self.column("stories") << 24 | self.given.label_sets

    def distinct(self, places: np.ndarray) -> np.ndarray:
        """One of these places for each group of copies."""
        return np.sort(places[np.unique(self.copy_groups[places], return_index=True)[1]])

    def labels(self, places: np.ndarray) -> list[tuple[str, ...]]:
        return [self.names[key] for key in self.given.label_sets[places].tolist()]
