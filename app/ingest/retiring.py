"""Takes pages that have gone out of the index, and their labels to wherever their text went."""

from collections.abc import Mapping, Sequence

import numpy as np

from pagekin.core.page import Page
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.labels import Labelling
from pagekin.indexer.catalog.pages import Retired
from pagekin.indexer.copies import Bands, near_copies
from pagekin.ingest.brake import kept_share
from pagekin.ingest.result import Added
from pagekin.store.store import Store

_SAME_SHARE = 0.8  # of its text that a moved page keeps, with its title


def successors(store: Store, keys: Sequence[int]) -> dict[int, int]:
    """For each of these pages whose text another live page has, that page."""
    if not keys:
        return {}
    snapshot, pages = store.snapshot(), store.catalog.pages
    others, snapshot = snapshot.live_rows, store.with_gone_pages(snapshot)
    rows = snapshot.rows_of(np.array(keys))
    rows = rows[rows >= 0]
    others = others[~np.isin(snapshot.keys[others], keys)][::-1]  # the newest win a tie
    if not len(rows) or not len(others):
        return {}
    sketches, known = snapshot.column("sketches", rows), snapshot.column("sketches", others)
    nearest = near_copies(sketches, Bands.of(sketches), known, Bands.of(known))
    pairs = zip(
        snapshot.keys[rows[nearest >= 0]].tolist(),
        snapshot.keys[others[nearest[nearest >= 0]]].tolist(),
        strict=True,
    )
    return {old: new for old, new in pairs if _is_same(*pages.get([old, new], retired=True).values())}


def retire(store: Store, fates: Mapping[int, Retired], moves: Mapping[int, int], result: Added) -> None:
    """Retires live pages: each for its reason, or as moved to another page, which takes its labels.

    Then labels that lost their page, now or earlier, follow its text if that has come back.
    """
    catalog = store.catalog
    _retire(store, fates, moves, result)
    result.retired += len({*fates, *moves})
    returned = successors(store, list(catalog.pages.gone_with_labels()))
    _retire(store, {}, returned, result)
    lost = [key for key in fates if key not in moves and key not in returned]
    result.orphaned += len(
        {
            own.page
            for scheme in catalog.schemes().values()
            for own in scheme.labels.of(lost).values()
            if own.is_decided
        }
    )


def _retire(store: Store, fates: Mapping[int, Retired], moves: Mapping[int, int], result: Added) -> None:
    if fates := {**fates, **dict.fromkeys(moves, Retired.MOVED)}:
        with store.index_lock("retire"), store.catalog.db.write():
            for scheme in store.catalog.schemes().values():
                if carried := _carried(scheme, moves):
                    scheme.labels.write(carried, "labels of moved pages")
                    result.count_labels(carried, scheme)
            for why in set(fates.values()):
                store.remove_pages([key for key, own in fates.items() if own is why], why)


def _carried(scheme: Catalog, moves: Mapping[int, int]) -> list[Labelling]:
    """A page that has labels of its own keeps them."""
    current = scheme.labels.of([*moves, *moves.values()])
    carried: dict[int, Labelling] = {}
    for old, new in moves.items():
        if old in current and current[old].is_decided and new not in current:
            carried.setdefault(new, current[old]._replace(page=new))
    return list(carried.values())


def _is_same(old: Page, new: Page | None = None) -> bool:
    if new is None or not old.text:
        return False
    if old.text.split() == new.text.split():
        return True
    shares = kept_share(old.text, new.text), kept_share(new.text, old.text)
    return bool(old.title) and old.title == new.title and min(shares) >= _SAME_SHARE
