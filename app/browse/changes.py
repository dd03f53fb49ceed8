"""The change feed: what a copy of the collection needs in order to catch up."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pagekin.core.errors import UsageError
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.row_labels import copies_of
from pagekin.store.store import Store


@dataclass(slots=True)
class Deleted:
    id: str
    deleted: bool = True


class Changed(NamedTuple):
    keys: np.ndarray  # of the live pages, ascending
    gone: list[str]


def _pages_in(store: Store, snapshot: Snapshot, categories: set[int]) -> np.ndarray:
    labels, members = store.row_labels(snapshot), store.catalog.categories.members()
    sets = [key for key, own in members.items() if not categories.isdisjoint(own)]
    return snapshot.keys[np.isin(labels.given_sets, sets) | np.isin(labels.predicted_sets, sets)]


def changed_since(store: Store, since: int, within: np.ndarray | None = None) -> Changed:
    """It may name a page needlessly, and never misses one. A page that is not `within` counts as gone."""
    catalog, log, snapshot = store.catalog, store.catalog.change_log, store.snapshot()
    with catalog.db.read():
        if not 0 <= since <= log.cursor:
            raise UsageError(
                f"{store.path} has no cursor {since}: its newest is {log.cursor}. If it was restored from a "
                "backup, empty the copy and start again from 0."
            )
        keys = catalog.pages.keys()
        if since:
            changed = [log.changed(since), copies_of(snapshot, log.relabelled(since))]
            if renamed := set(log.renamed(since).tolist()):
                changed += [_pages_in(own, snapshot, renamed) for own in store.schemes().values()]
            keys = keys[np.isin(keys, np.concatenate(changed))]
        wanted = np.ones(len(keys), bool) if within is None else np.isin(keys, within)
        return Changed(keys[wanted], [*log.gone(since), *catalog.pages.ids(keys[~wanted]).values()])
