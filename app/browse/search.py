"""`search`, `complete`, and the pages that a query picks out for other jobs."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from pagekin.browse.facets import with_named_facets
from pagekin.browse.synonyms import synonyms_of
from pagekin.core.errors import UsageError
from pagekin.core.schemes import DEFAULT_SCHEME
from pagekin.indexer.analysis.words import words_for
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.search.completion import completions
from pagekin.indexer.search.facets import LabelFacets
from pagekin.indexer.search.parsing import parse
from pagekin.indexer.search.periods import period
from pagekin.indexer.search.query import Query
from pagekin.indexer.search.results import MATCHES, SORTS, SOURCES, Completion, Hit, Results
from pagekin.indexer.search.scoring import damage_explained
from pagekin.indexer.search.snippets import Highlighter, Snippet
from pagekin.indexer.search.view import IndexView, Listed, Ticks, View
from pagekin.store.store import Store

MAX_COMPLETIONS = 100
_preparing = threading.Lock()  # after a change, one thread makes the new view and the rest wait for it


def search(
    store: Store,
    query: str = "",
    *,
    match: str = "auto",
    plain: bool = False,
    categories: Sequence[str] = (),
    sites: Sequence[str] = (),
    sources: Sequence[str] = (),
    facets: Ticks | None = None,
    after: str | None = None,
    before: str | None = None,
    sort: str = "relevance",
    limit: int = 10,
    offset: int = 0,
    fold: bool = True,
    snippets: bool = True,
) -> Results:
    """A page must match the query, and one of the values given for each facet that has any."""
    ticks = {store.scheme: categories, "site": sites, "source": sources}
    for name, values in (facets or {}).items():
        ticks[name] = [*ticks.get(name, ()), *values]
    if match not in MATCHES:
        raise UsageError(f"Cannot match by {match!r}. Choose from {', '.join(MATCHES)}.")
    if sort not in SORTS:
        raise UsageError(f"Cannot sort by {sort!r}. Choose from {', '.join(SORTS)}.")
    if wrong := [source for source in ticks["source"] if source not in SOURCES]:
        raise UsageError(
            f"No labels have the source {wrong[0]!r}. Choose {' or '.join(SOURCES)}. "
            "For a field of the pages that is called source, use the facet meta.source."
        )
    if limit < 0 or offset < 0:
        raise UsageError("The limit and the offset must be 0 or more.")
    parsed = parse_query(store, query, match, plain)
    if after or before:
        parsed = parsed.within(period(after, before))
    with viewing(store) as view:
        found = with_named_facets(store, view, ticks).find(parsed, ticks, sort, offset + limit, fold)
        highlighter = Highlighter(found.query.full_match) if snippets else None
        hits = read_hits(view, found.listed[offset:], highlighter)
    corrected = found.query.text if found.corrected else None
    relaxed = found.full_matches < found.total
    return Results(found.total, found.results, hits, found.facets, relaxed, corrected, found.full_matches)


def complete(store: Store, prefix: str, limit: int = 10) -> list[Completion]:
    if not 0 <= limit <= MAX_COMPLETIONS:
        raise UsageError(f"The limit must be from 0 to {MAX_COMPLETIONS}.")
    with viewing(store) as view:
        return completions(view, prefix, limit)


def matching_keys(
    store: Store, query: str = "", *, categories: Sequence[str] = (), sites: Sequence[str] = ()
) -> np.ndarray:
    """The keys of all pages that hold every word as it was typed, near-copies included, ascending."""
    parsed = parse_query(store, query, "all")
    with viewing(store) as view:
        rows = view.matching_rows(parsed, {store.scheme: categories, "site": sites})
        return np.sort(view.index.snapshot.keys[rows])


def parse_query(store: Store, query: str, match: str = "auto", plain: bool = False) -> Query:
    words = words_for(store.catalog.analysis)
    synonyms = None if match == "all" else synonyms_of(store, words)
    return parse(query, words, match=match, plain=plain, synonyms=synonyms)


@contextmanager
def viewing(store: Store) -> Iterator[View]:
    """The collection as it stands. Inside the block, the catalog answers for that same moment."""
    catalog = store.catalog
    store.snapshot()  # finishes a killed writer's work, which cannot be done inside a transaction
    with catalog.db.read():
        # The transaction's state is fixed by its first query, so it is no older than this index.
        snapshot = store.snapshot()
        schemes = store.schemes() | {store.scheme: store}
        state = {name: own.states(snapshot) for name, own in schemes.items()}
        index_state = state[store.scheme][0], catalog.links.version
        with damage_explained(snapshot):
            with _preparing:
                first = schemes[DEFAULT_SCHEME]  # all schemes share one view of the index
                index = first.remember("search index", index_state, lambda: _index_view(store, snapshot))
                view = store.remember("search", (state, index), lambda: _view(index, schemes, store.scheme))
            yield view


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


def read_hits(view: View, listed: Sequence[Listed], highlighter: Highlighter | None) -> list[Hit]:
    """Call it inside `viewing`."""
    labels, hits = view.labels, []
    pages = view.index.scorer.pages([hit.row for hit in listed])
    for (row, score, copies, partial), page in zip(listed, pages, strict=True):
        snippet = highlighter.snippet(page.text) if highlighter else Snippet()
        confidence = labels.confidences.item(row)
        hits.append(
            Hit(
                page.id,
                page.url,
                page.title,
                snippet.text,
                snippet.highlights,
                highlighter.highlights(page.title) if highlighter else (),
                labels.of(row),
                labels.given.item(row),
                round(confidence, 6) if confidence >= 0 else None,
                page.date,
                round(score, 6),
                copies,
                partial,
                snippet.cut_before,
                snippet.cut_after,
                bool(labels.by_model[row]),
            )
        )
    return hits
