"""The methods of `Collection` that serve a person who labels page after page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pagekin.collection.base import Names, as_list
from pagekin.collection.browse import BrowseMethods

if TYPE_CHECKING:
    from pagekin.labels.label import LabelResult
    from pagekin.labels.review import ReviewItem

_MOST_SKIPPED = 1000


class QueueMethods(BrowseMethods):
    def shortcuts(self, *, keep: bool = False, scheme: str | None = None) -> dict[str, int]:
        """The categories, each with the place of its key. `keep` stores the places of new ones."""
        from pagekin.labels.shortcuts import shortcuts

        return shortcuts(self._store(scheme), keep)

    def skipped(self, pages: Sequence[str] | None = None, *, scheme: str | None = None) -> list[str]:
        """The ids of the pages that were passed over in the queue, after replacing them with any given."""
        catalog = self._store(scheme).catalog
        if pages is not None:
            catalog.scheme.set("skipped", list(self.page_keys(pages[-_MOST_SKIPPED:]).values()))
        return list(self.page_ids(catalog.scheme.get("skipped") or []).values())

    def record_offer(self, pages: Names, *, scheme: str | None = None) -> None:
        """Notes that `review` chose these pages, if it was told not to record that itself."""
        self._store(scheme).catalog.audit.offer(as_list(pages))

    def audit_queue(self, *, scheme: str | None = None) -> list[ReviewItem]:
        """The pages that `audit` drew and that have no label yet."""
        from pagekin.labels.review import audit_queue

        return audit_queue(self._store(scheme))

    def label_results(
        self,
        labels: Names,
        pages: Names,
        *,
        query: str = "",
        add: bool = False,
        none: bool = False,
        scheme: str | None = None,
    ) -> LabelResult:
        """Labels pages that were picked from a search. Like a query's, they are no random sample."""
        from pagekin.labels.label import chosen_edit, label

        edit = chosen_edit(add, False, none)
        return label(self._store(scheme), as_list(labels), edit, as_list(pages), force=True, found_by=query)
