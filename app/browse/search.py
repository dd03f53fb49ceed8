"""`search`, `complete`, and the pages that a query picks out for other jobs."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from pagekin.browse.facets import with_named_facets
from pagekin.browse.synonyms import synonyms_of
from pagekin.browse.viewing import viewing
from pagekin.core.errors import UsageError
from pagekin.indexer.analysis.words import Words, words_for
from pagekin.indexer.search.completion import completions
from pagekin.indexer.search.marks import Marker
from pagekin.indexer.search.parsing import parse
from pagekin.indexer.search.periods import period
from pagekin.indexer.search.query import Query
from pagekin.indexer.search.results import MATCHES, SORTS, SOURCES, Completion, Hit, Results
from pagekin.indexer.search.snippets import Snippet, highlights_of, snippets_of
from pagekin.indexer.search.view import Listed, Ticks, View
from pagekin.store.store import Store

MAX_COMPLETIONS = 100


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
    with viewing(store) as view:
        parsed = parse_query(store, query, match, plain, view.index.words)
        if after or before:
            parsed = parsed.within(period(after, before))
        found = with_named_facets(store, view, ticks).find(parsed, ticks, sort, offset + limit, fold)
        marker = Marker(found.query.full_match) if snippets else None
        hits = read_hits(view, found.listed[offset:], marker)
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


def parse_query(
    store: Store, query: str, match: str = "auto", plain: bool = False, words: Words | None = None
) -> Query:
    words = words or words_for(store.catalog.analysis)
    synonyms = None if match == "all" else synonyms_of(store, words)
    return parse(query, words, match=match, plain=plain, synonyms=synonyms)


def read_hits(view: View, listed: Sequence[Listed], marker: Marker | None) -> list[Hit]:
    """Call it inside `viewing`."""
    labels, hits = view.labels, list[Hit]()
    for pages in view.index.scorer.page_batches([hit.row for hit in listed]):
        snippets = snippets_of(marker, [page.text for page in pages]) if marker else repeat(Snippet())
        titles = highlights_of(marker, [page.title for page in pages]) if marker else repeat(())
        for (row, score, copies, partial), page, snippet, in_title in zip(
            listed[len(hits) : len(hits) + len(pages)], pages, snippets, titles, strict=False
        ):
            confidence = labels.confidences.item(row)
            hits.append(
                Hit(
                    page.id,
                    page.url,
                    page.title,
                    snippet.text,
                    snippet.highlights,
                    in_title,
                    labels.of(row),
                    labels.given.item(row),
                    round(confidence, 6) if confidence >= 0 else None,
                    page.date,
                    round(score, 6),
                    copies,
                    partial,
                    snippet.cut_before,
                    snippet.cut_after,
                    labels.by_model.item(row),
                )
            )
    return hits
