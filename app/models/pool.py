"""Reads what `train` learns from besides the labels: a sample of the other pages, and the declared names."""

import numpy as np
from scipy import sparse

from pagekin.classifier.teaching.names import query_of
from pagekin.classifier.teaching.pool import Pool, Query
from pagekin.core.labels import NO_CATEGORY, deepest, lineage
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import words_for
from pagekin.indexer.catalog.labels import Origin
from pagekin.indexer.index.counts import snapshot_counts
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.labels.labelled import Labelled
from pagekin.models.embedding import Embedder
from pagekin.store.store import Store

MOST_PAGES = 20_000
_MOST_WORK = 600_000_000  # terms times classes, which bounds time and memory
_PAGE_OVERHEAD, _CLASS_OVERHEAD = 100, 10  # what is spent besides, in terms and in classes
_FEWEST_TO_SPARE, _PAGES_A_CONTROL, _MOST_CONTROLS = 300, 14, 400
_FEWEST_PAGES, _FEWEST_A_CLASS, _FEWEST_A_LABEL = 100, 5, 0.5
_FEWEST_LINKS_A_PAGE = 0.5


def read_pool(
    store: Store, labelled: Labelled, places: np.ndarray, embedder: Embedder | None = None
) -> Pool | None:
    """For the labelled pages at `places`. None if it would be too small to help, and no category needs it."""
    queries = declared_queries(store, labelled)
    hinted, hints = _hints(store, labelled)
    taught = {*queries, *(name for labels in hints for name in labels)}
    classes, rows = len({*labelled.classes, *taught}), unlabelled_rows(labelled)
    rows = rows[~np.isin(rows, hinted)]
    spare = min(len(rows) // _PAGES_A_CONTROL, _MOST_CONTROLS) if len(rows) >= _FEWEST_TO_SPARE else 0
    rows, controls = np.r_[hinted, rows[: len(rows) - spare]][:MOST_PAGES], rows[len(rows) - spare :]
    rows = within_terms(labelled.snapshot, rows, _MOST_WORK // (classes + _CLASS_OVERHEAD))
    enough = max(_FEWEST_PAGES, _FEWEST_A_CLASS * classes, _FEWEST_A_LABEL * len(labelled))
    if classes < 2 or len(rows) < (1 if hints or taught - set(labelled.classes) else enough):
        return None
    control = snapshot_counts(labelled.snapshot, controls) if spare else None
    keys = np.r_[labelled.given.pages[places], labelled.snapshot.keys[rows]]
    return Pool(
        snapshot_counts(labelled.snapshot, rows),
        queries,
        read_links(store, keys),
        control,
        hints[: len(rows)],
        embedder.meanings(labelled.snapshot, labelled.rows[places], rows, queries) if embedder else None,
    )


def _hints(store: Store, labelled: Labelled) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """The rows of the pages that a language model has labelled, and its labels."""
    given, sets = store.catalog.labels.decided(), store.catalog.categories.label_sets()
    rows = labelled.snapshot.rows_of(given.pages)
    chosen = (given.origins == Origin.MODEL) & (rows >= 0)
    return rows[chosen], [deepest(sets[key]) or (NO_CATEGORY,) for key in given.label_sets[chosen].tolist()]


def read_links(store: Store, keys: np.ndarray) -> sparse.csr_array | None:
    """The links among the pages with these keys, or None if they are too few to tell anything."""
    order = np.argsort(keys)
    sources, targets = (order[keys[order].searchsorted(ends)] for ends in store.catalog.links.edges(keys))
    if len(sources) < _FEWEST_LINKS_A_PAGE * len(keys):
        return None
    return sparse.csr_array((np.ones(len(sources), np.float32), (sources, targets)), (len(keys), len(keys)))


def declared_queries(store: Store, labelled: Labelled) -> dict[str, Query]:
    """A parent with no page of its own is only the sum of its children, and so is no class."""
    declared, words = store.catalog.categories.declared(), words_for(store.catalog.analysis)
    parents = {parent for name in [*declared, *labelled.classes] for parent in lineage(name)[:-1]}
    parents -= set(labelled.classes)
    return {name: query_of(name, about, words) for name, about in declared.items() if name not in parents}


def unlabelled_rows(labelled: Labelled) -> np.ndarray:
    """One page with words for each story that nothing was said about.

    They are shuffled by their keys, so that labelling one page leaves the others in their order.
    """
    snapshot, rows = labelled.snapshot, labelled.other_rows()
    if not len(rows):
        return rows
    rows = rows[snapshot.column("lengths", rows)[:, Field.TEXT] > 0]
    rows = rows[np.argsort(snapshot.keys[rows] * 2654435761 % (1 << 32))]
    stories, firsts = np.unique(snapshot.column("stories", rows), return_index=True)
    decided = snapshot.column("stories", np.r_[labelled.rows, labelled.outside_rows])
    return rows[np.sort(firsts[~np.isin(stories, decided)])]


def within_terms(snapshot: Snapshot, rows: np.ndarray, most: int) -> np.ndarray:
    """The first of these rows, until they hold `most` terms."""
    if not len(rows):
        return rows
    terms = snapshot.column("lengths", rows)[:, Field.TEXT].astype(np.int64) + _PAGE_OVERHEAD
    return rows[terms.cumsum() - terms < most]
