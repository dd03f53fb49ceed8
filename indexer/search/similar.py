"""A page's nearest pages, by the cosine of tf-idf vectors over the title and text. It needs no model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pagekin.core.page import Page
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field, fields_of
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.ragged import locate, owners
from pagekin.indexer.search.view import IndexView

STRONGEST_TERMS = 48
SPARE_CANDIDATES = 60
MAX_CHARS = 20_000  # of a page's text that are compared


def nearest(
    index: IndexView,
    analysis: Analysis,
    key: int,
    read: Callable[[np.ndarray], dict[int, Page]],
    limit: int,
) -> tuple[list[int], list[float]]:
    """The rows most like the page with this key, and their cosines. `read` gives the pages of keys."""
    page = read(np.array([key]))[key]
    rows = _candidates(index, analysis, key, page, 2 * limit + SPARE_CANDIDATES)
    keys = index.snapshot.keys[rows]
    found = read(keys)
    # Postings run by term, so analysing a few pages again is the quick way to their whole vectors.
    _, _, terms, pages, weights = _vectors(index, analysis, [page, *(found[k] for k in keys.tolist())])
    own = np.zeros(terms.max(initial=0) + 1)
    own[terms[pages == 0]] = weights[pages == 0]
    cosines = np.bincount(pages, weights * own[terms], len(rows) + 1)[1:].clip(max=1)
    best = np.argsort(-cosines, kind="stable")[:limit]
    best = best[cosines[best] > 0]
    return rows[best].tolist(), cosines[best].tolist()


def _candidates(index: IndexView, analysis: Analysis, key: int, page: Page, count: int) -> np.ndarray:
    scorer = index.scorer
    keys, frequencies, terms, _, weights = _vectors(index, analysis, [page])
    shared = np.flatnonzero(frequencies[terms] > 1)
    scores = np.zeros(scorer.size)
    for n in shared[np.argsort(-weights[shared], kind="stable")[:STRONGEST_TERMS]].tolist():
        rows, counts = scorer.postings(int(keys[terms[n]]))
        scores[rows] += weights[n] * _weights(counts, len(rows), scorer.size)
    scores[scorer.deleted] = scores[index.snapshot.keys == key] = 0
    rows = np.flatnonzero(scores)
    # The square root of a page's length stands in for its vector's.
    lengths = scorer.text_lengths[rows]
    return rows[np.argsort(-scores[rows] / np.sqrt(lengths), kind="stable")[:count]]


def _vectors(index: IndexView, analysis: Analysis, pages: Sequence[Page]) -> tuple[np.ndarray, ...]:
    """The terms' keys and page frequencies; then each posting's term, page and unit-length weight."""
    cut = [replace(page, text=page.text[:MAX_CHARS]) for page in pages]
    table = build_segment(cut, analysis, positions=False).counted
    assert table.counts is not None
    keys = table.keys[fields_of(table.keys) == Field.TEXT]  # these come first
    frequencies = np.zeros(len(keys), np.int64)
    for segment in index.snapshot.segments:
        numbers = locate(segment.counted.keys, keys)
        sizes = segment.counted.offsets[numbers + 1] - segment.counted.offsets[numbers]
        frequencies += np.where(numbers >= 0, sizes, 0)
    terms = owners(np.diff(table.offsets[: len(keys) + 1]))
    places = table.places[: len(terms)]
    weights = _weights(table.counts[: len(terms)], frequencies[terms], index.scorer.size)
    weights /= np.sqrt(np.bincount(places, weights**2))[places]
    return keys, frequencies, terms, places, weights


def _weights(counts: np.ndarray, frequencies: np.ndarray | int, page_count: int) -> np.ndarray:
    return (1 + np.log(counts, dtype=float)) * (1 + np.log((page_count + 1) / (frequencies + 1)))
