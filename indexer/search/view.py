"""One state of a collection, ready to be searched. It never changes, so threads may share it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pagekin.core.page import Page
from pagekin.indexer.analysis.words import Words
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.search.anchors import Anchors, ReadAnchors
from pagekin.indexer.search.clauses import And, Filter, Or, Period
from pagekin.indexer.search.evaluation import Evaluation
from pagekin.indexer.search.facets import Facet, LabelFacets, date_facet, site_facet
from pagekin.indexer.search.matching import Matcher, Matches
from pagekin.indexer.search.query import Query
from pagekin.indexer.search.ranking import NO_GROUPS, Groups, rank
from pagekin.indexer.search.scoring import Scorer

Ticks = Mapping[str, Sequence[str]]  # the values chosen in each facet


class Listed(NamedTuple):
    row: int
    score: float
    copies: int = 0
    partial: bool = False


class Found(NamedTuple):
    total: int
    results: int
    listed: list[Listed]
    facets: dict[str, dict[str, int]]
    full_matches: int
    query: Query  # as it was run
    corrected: bool


class IndexView:
    """The part that labels and predictions leave alone. `read` gives the stored pages of keys."""

    def __init__(
        self,
        snapshot: Snapshot,
        words: Words,
        read: Callable[[Sequence[int]], dict[int, Page]],
        with_ports: dict[str, np.ndarray],
        read_anchors: ReadAnchors | None,
    ) -> None:
        self.snapshot, self.words = snapshot, words
        self.scorer = Scorer(snapshot, read)
        self.anchors = Anchors(read_anchors, snapshot.keys, words) if read_anchors else None
        self.site = site_facet(snapshot, with_ports)
        self.dates = snapshot.column("dates")
        self.groups = Groups.of(snapshot.column("stories"))

    @cached_property
    def date(self) -> Facet:
        return date_facet(self.dates)


class View:
    """Every facet in `facets` is counted, and can be ticked."""

    def __init__(self, index: IndexView, labels: LabelFacets, more: Mapping[str, Facet] = {}) -> None:
        self.index, self.labels = index, labels
        self.facets = {"category": labels.category, "site": index.site, "source": labels.source, **more}

    def with_facets(self, more: Mapping[str, Facet]) -> "View":
        return View(self.index, self.labels, self.facets | dict(more)) if more else self

    def evaluation(self) -> Evaluation:
        return Evaluation(self.index.scorer, self._filtered)

    def matching_rows(self, query: Query, ticks: Ticks) -> np.ndarray:
        rows = self._match(query).rows
        return rows[_passing(list(self._masks(rows, ticks).values()))]

    def find(self, query: Query, ticks: Ticks, sort: str, count: int, fold: bool) -> Found:
        """The first `count` hits, and the facets of all.

        The pages are chosen before the ticks apply, so that ticking a value gives the number beside it.
        Only where the ticks leave nothing are partial matches sought among the ticked pages.
        """
        found = self._match(query)
        masks = self._masks(found.rows, ticks)
        facets = self._counts(found.rows, masks, ticks)
        kept = _passing(list(masks.values()))
        if masks and query.words and not len(found.rows[kept]):
            ticked = [Or(tuple(Filter(name, value) for value in ticks[name])) for name in masks]
            inside = self._match(query.within(And(tuple(ticked))))
            if len(inside.rows):
                both = np.concatenate([found.rows, inside.rows])
                found, kept, facets = inside, slice(None), self._counts(both, self._masks(both, ticks), ticks)
        rows, scores = found.rows[kept], found.scores[kept]
        first_by = None
        if sort != "relevance":
            first_by = (self.index.dates if sort == "date" else self.labels.certainty).take(rows)
        results, places, copies = rank(
            rows, scores, count, first_by, self.index.groups if fold else NO_GROUPS
        )
        partial, full_matches = [False] * len(places), len(rows)
        if found.is_partial is not None:
            is_partial = found.is_partial[kept]
            partial, full_matches = (
                is_partial.take(places).tolist(),
                len(rows) - int(np.count_nonzero(is_partial)),
            )
        listed = list(
            map(Listed, rows.take(places).tolist(), scores.take(places).tolist(), copies.tolist(), partial)
        )
        return Found(len(rows), results, listed, facets, full_matches, found.query, found.corrected)

    def _counts(
        self, rows: np.ndarray, masks: dict[str, np.ndarray], ticks: Ticks
    ) -> dict[str, dict[str, int]]:
        """A facet's own ticks do not narrow its counts, so its other values stay in sight."""
        counts: dict[str, dict[str, int]] = {}
        tallies = {}
        for name, facet in self.facets.items():
            if facet.is_empty and name not in masks:
                counts[name] = {}
                continue
            kind = id(facet.codes), name if name in masks else ""  # facets that share codes share a tally
            if kind not in tallies:
                tallies[kind] = facet.tally(
                    rows[_passing([m for n, m in masks.items() if n != name])] if masks else rows
                )
            counts[name] = facet.counts(tallies[kind], ticks.get(name, ()))
        return counts

    def _match(self, query: Query) -> Matches:
        return Matcher(self.evaluation(), self.index.words, self.index.anchors).matches(query)

    def _filtered(self, clause: Filter | Period, rows: np.ndarray) -> np.ndarray:
        if isinstance(clause, Period):
            dates = self.index.dates.take(rows)
            return (dates >= clause.first) & (dates < clause.end)
        return self.facets[clause.facet].mask([clause.value], rows)

    def _masks(self, rows: np.ndarray, ticks: Ticks) -> dict[str, np.ndarray]:
        return {name: self.facets[name].mask(values, rows) for name, values in ticks.items() if values}


def _passing(masks: list[np.ndarray]) -> np.ndarray | slice:
    return np.logical_and.reduce(masks) if masks else slice(None)
