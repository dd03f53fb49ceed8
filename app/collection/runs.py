"""The methods of `Collection` that store predictions and roll them back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pagekin.collection.base import Base, Names, as_list

if TYPE_CHECKING:
    from pagekin.runs.history import RolledBack, Run


class RunMethods(Base):
    def reclassify(
        self,
        *,
        query: str = "",
        below: float | None = None,
        unseen: bool = False,
        categories: Names = (),
        sites: Names = (),
        exact: bool = False,
        min_confidence: float | None = None,
        precision: float | None = None,
        dry_run: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        scheme: str | None = None,
    ) -> Run:
        """Classifies the pages without a given label, as a new run."""
        from pagekin.classifier.decision.precision import check_thresholds
        from pagekin.runs.reclassify import ClassifyOptions, Selection, Workers, reclassify

        selection = Selection(query, as_list(categories), as_list(sites), below, unseen)
        check_thresholds(min_confidence, precision)
        options = ClassifyOptions(exact, False, min_confidence)
        return reclassify(
            self._store(scheme),
            selection,
            options,
            precision,
            dry_run,
            Workers(jobs, scheduler),
            self.progress,
        )

    def runs(self, *, scheme: str | None = None) -> list[Run]:
        """The runs that are kept, the newest first."""
        from pagekin.runs.history import runs

        return runs(self._store(scheme))

    def rollback(self, to: int | None = None, *, scheme: str | None = None) -> RolledBack:
        """Goes back one step, or to the run `to`, with its model. Labels stay."""
        from pagekin.runs.history import rollback

        return rollback(self._store(scheme), to)
