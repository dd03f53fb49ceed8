"""The `View` of a collection as it stands, made anew only when something that it shows has changed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pagekin.core.schemes import DEFAULT_SCHEME
from pagekin.indexer.analysis.words import words_for
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.search.facets import LabelFacets
from pagekin.indexer.search.scoring import damage_explained
from pagekin.indexer.search.view import IndexView, View
from pagekin.store.store import Store

_preparing = threading.Lock()  # after a change, one thread makes the new view and the rest wait for it


class _Checked(threading.local):
    """A view, and for each thread the catalog's stamp and the index at which it last proved current."""

    stamp: object = None
    snapshot: Snapshot

    def __init__(self, view: View) -> None:
        self.view = view


@contextmanager
def viewing(store: Store) -> Iterator[View]:
    """The collection as it stands. Inside the block, the catalog answers for that same moment."""
    db, known = store.catalog.db, store.recall("search")
    if known:
        with db.stamped_read() as stamp:
            if stamp == known.stamp and store.is_newest(known.snapshot):
                with damage_explained(known.snapshot):
                    yield known.view
                return
    store.snapshot()  # finishes a killed writer's work, which cannot be done inside a transaction
    with db.stamped_read() as stamp:
        # The transaction's state is fixed by now, so it is no older than this index.
        snapshot = store.snapshot()
        with damage_explained(snapshot):
            known = _current(store, snapshot)
            if not store.is_behind(snapshot):  # or else the next search must try to catch up again
                known.stamp, known.snapshot = stamp, snapshot
            yield known.view


def _current(store: Store, snapshot: Snapshot) -> _Checked:
    schemes = store.schemes() | {store.scheme: store}
    state = {name: own.states(snapshot) for name, own in schemes.items()}
    index_state = state[store.scheme][0], store.catalog.links.version
    with _preparing:
        first = schemes[DEFAULT_SCHEME]  # all schemes share one view of the index
        index = first.remember("search index", index_state, lambda: _index_view(store, snapshot))
        return store.remember("search", (state, index), lambda: _Checked(_view(index, schemes, store.scheme)))


def _view(index: IndexView, schemes: dict[str, Store], shown: str) -> View:
    """Hits show one scheme's labels, and each scheme is a facet."""
    facets = {name: LabelFacets(own.row_labels(index.snapshot)) for name, own in schemes.items()}
    return View(index, facets[shown], {name: own.category for name, own in facets.items()})


def _index_view(store: Store, snapshot: Snapshot) -> IndexView:
    catalog = store.catalog
    anchors = catalog.links.anchor_texts if catalog.links.version else None
    return IndexView(
        snapshot, words_for(catalog.analysis), catalog.pages.get, catalog.pages.with_ports(), anchors
    )
