"""`search`, and the pages that a query picks out for other jobs."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from pagekin.core.errors import UsageError
from pagekin.indexer.analysis.words import words_for
from pagekin.indexer.search.clauses import Clause
from pagekin.indexer.search.facets import LabelFacets
from pagekin.indexer.search.parsing import parse
from pagekin.indexer.search.results import SORTS, SOURCES, Hit, Results
from pagekin.indexer.search.scoring import damage_explained
from pagekin.indexer.search.snippets import Highlighter
from pagekin.indexer.search.view import IndexView, View
from pagekin.store.store import Store

_preparing = threading.Lock()  # after a change, one thread makes the new view and the rest wait for it


def search(
    store: Store,
    query: str = "",
    *,
    categories: Sequence[str] = (),
    sites: Sequence[str] = (),
    sources: Sequence[str] = (),
    sort: str = "relevance",
    limit: int = 10,
    offset: int = 0,
    fold: bool = True,
    snippets: bool = True,
) -> Results:
    """A page must match the query, and one of the values given for each facet."""
    if sort not in SORTS:
        raise UsageError(f"Cannot sort by {sort!r}. Choose from {', '.join(SORTS)}.")
    if wrong := [source for source in sources if source not in SOURCES]:
        raise UsageError(f"No labels have the source {wrong[0]!r}. Choose {' or '.join(SOURCES)}.")
    if limit < 0 or offset < 0:
        raise UsageError("The limit and the offset must be 0 or more.")
    clause = parse_query(store, query)
    with viewing(store) as view:
        ticks = {"category": categories, "site": sites, "source": sources}
        found = view.find(clause, ticks, sort, offset + limit, fold)
        shown = list(zip(found.rows, found.scores, found.copies, strict=True))[offset:]
        hits = read_hits(store, view, shown, Highlighter(clause) if snippets else None)
    return Results(found.total, found.results, hits, found.facets)


def matching_keys(
    store: Store, query: str = "", *, categories: Sequence[str] = (), sites: Sequence[str] = ()
) -> np.ndarray:
    """The keys of all matching pages, near-copies included, ascending."""
    clause = parse_query(store, query)
    with viewing(store) as view:
        rows = view.matching_rows(clause, {"category": categories, "site": sites})
        return np.sort(view.index.snapshot.keys[rows])


def parse_query(store: Store, query: str) -> Clause:
    return parse(query, words_for(store.catalog.analysis))


@contextmanager
def viewing(store: Store) -> Iterator[View]:
    """The collection as it stands. Inside the block, the catalog answers for that same moment."""
    catalog = store.catalog
    store.snapshot()  # finishes a killed writer's work, which cannot be done inside a transaction
    with catalog.db.read():
        # The transaction's state is fixed by its first query, so it is no older than this index.
        snapshot = store.snapshot()
        index_state, state = store.states(snapshot)
        with damage_explained(snapshot):
            with _preparing:
                index = store.remember(
                    "search index", index_state, lambda: IndexView(snapshot, catalog.pages.with_ports())
                )
                view = store.remember(
                    "search", state, lambda: View(index, LabelFacets(store.row_labels(snapshot)))
                )
            yield view


def read_hits(
    store: Store, view: View, shown: list[tuple[int, float, int]], highlighter: Highlighter | None
) -> list[Hit]:
    """A hit for each row, score and number of copies. Call it inside `viewing`."""
    labels, pages = view.labels, store.catalog.pages
    keys = view.index.snapshot.keys.take([row for row, _, _ in shown]).tolist()
    hits = []
    for key, (row, score, copies) in zip(keys, shown, strict=True):
        page = pages.get([key])[key]  # one at a time, for a page may be large
        snippet, highlights = highlighter.snippet(page.text) if highlighter else ("", ())
        confidence = float(labels.confidences[row])
        hits.append(
            Hit(
                page.id,
                page.url,
                page.title,
                snippet,
                highlights,
                highlighter.highlights(page.title) if highlighter else (),
                labels.of(row),
                bool(labels.given[row]),
                round(confidence, 6) if confidence >= 0 else None,
                page.date,
                round(score, 6),
                copies,
            )
        )
    return hits
