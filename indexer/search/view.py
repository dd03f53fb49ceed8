"""One state of a collection, ready to be searched. It never changes, so threads may share it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.search.clauses import Clause, Filter
from pagekin.indexer.search.facets import LabelFacets, site_facet
from pagekin.indexer.search.ranking import copy_groups, rank
from pagekin.indexer.search.scoring import Scorer

Ticks = Mapping[str, Sequence[str]]  # the values chosen in each facet


class Found(NamedTuple):
    total: int
    results: int
    rows: list[int]
    scores: list[float]
    copies: list[int]
    facets: dict[str, dict[str, int]]


class IndexView:
    """The part that labels and predictions leave alone."""

    def __init__(self, snapshot: Snapshot, with_ports: dict[str, np.ndarray]) -> None:
        self.snapshot = snapshot
        self.scorer = Scorer(snapshot)
        self.site = site_facet(snapshot, with_ports)
        self.dates = snapshot.column("dates")
        self.groups = copy_groups(snapshot.column("stories"))
        self.deleted = np.flatnonzero(~np.concatenate([np.empty(0, bool), *snapshot.live]))


class View:
    def __init__(self, index: IndexView, labels: LabelFacets) -> None:
        self.index, self.labels = index, labels
        self._facets = {"category": labels.category, "site": index.site, "source": labels.source}

    def matching_rows(self, clause: Clause, ticks: Ticks) -> np.ndarray:
        rows, _ = self._match(clause)
        return _passing(rows, list(self._masks(rows, ticks).values()))

    def find(self, clause: Clause, ticks: Ticks, sort: str, count: int, fold: bool) -> Found:
        """The first `count` hits, and the facets of all."""
        rows, scores = self._match(clause)
        masks = self._masks(rows, ticks)
        facets = self._counts(rows, masks, ticks)
        rows = _passing(rows, list(masks.values()))
        scores = scores.take(rows)
        first_by = None
        if sort != "relevance":
            first_by = (self.index.dates if sort == "date" else self._certainty).take(rows)
        results, places, copies = rank(
            scores, first_by, self.index.groups.take(rows) if fold else None, count
        )
        return Found(
            len(rows), results, rows.take(places).tolist(), scores.take(places).tolist(), copies, facets
        )

    def _counts(
        self, rows: np.ndarray, masks: dict[str, np.ndarray], ticks: Ticks
    ) -> dict[str, dict[str, int]]:
        """A facet's own ticks do not narrow its counts, so its other values stay in sight."""

        def tally(name: str) -> np.ndarray:
            return self._facets[name].tally(_passing(rows, [m for n, m in masks.items() if n != name]))

        tallies = {"category": tally("category"), "site": tally("site")}
        tallies["source"] = tally("source") if masks else tallies["category"]
        return {
            name: facet.counts(tallies[name], ticks.get(name, ())) for name, facet in self._facets.items()
        }

    @cached_property
    def _certainty(self) -> np.ndarray:
        """A given label outranks any prediction."""
        return np.where(self.labels.given, np.float32(2), self.labels.confidences)

    def _match(self, clause: Clause) -> tuple[np.ndarray, np.ndarray]:
        """The matching rows, and every row's score."""
        scores = self.index.scorer.scores(clause, self._filtered)
        scores[self.index.deleted] = 0
        return (scores > 0).nonzero()[0], scores

    def _filtered(self, clause: Filter) -> np.ndarray:
        return self._facets[clause.facet].mask([clause.value])

    def _masks(self, rows: np.ndarray, ticks: Ticks) -> dict[str, np.ndarray]:
        return {name: self._facets[name].mask(values, rows) for name, values in ticks.items() if values}


def _passing(rows: np.ndarray, masks: list[np.ndarray]) -> np.ndarray:
    return rows[np.logical_and.reduce(masks)] if masks else rows
