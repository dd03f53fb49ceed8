"""The methods of `Collection` that give labels and choose pages to label."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Unpack

from pagekin.collection.base import Base, Names, as_list, read_inputs

if TYPE_CHECKING:
    from pagekin.corpora.options import Reading
    from pagekin.indexer.catalog.labels import Batch
    from pagekin.ingest.inputs import Inputs
    from pagekin.labels.groups import Group
    from pagekin.labels.label import LabelResult
    from pagekin.labels.review import Review, ReviewItem


class LabelMethods(Base):
    def label(
        self,
        labels: Names = (),
        *,
        pages: Names = (),
        url_prefix: str | None = None,
        query: str | None = None,
        add: bool = False,
        remove: bool = False,
        force: bool = False,
        dry_run: bool = False,
    ) -> LabelResult:
        """Labels pages by id or URL, by prefix or by query."""
        from pagekin.labels.label import Manner, label

        return label(
            self.store,
            as_list(labels),
            Manner(add, remove, force, dry_run),
            as_list(pages),
            url_prefix,
            query,
        )

    def label_from(
        self,
        inputs: Inputs,
        *,
        add: bool = False,
        remove: bool = False,
        dry_run: bool = False,
        **reading: Unpack[Reading],
    ) -> LabelResult:
        """Labels stored pages from rows that hold an id or URL, and labels."""
        from pagekin.labels.label import Manner, label_from

        items = read_inputs(inputs, reading, require_text=False)
        note = str(inputs) if isinstance(inputs, str | os.PathLike) else "the list"
        return label_from(self.store, items, Manner(add, remove, dry_run=dry_run), note)

    def rename(self, old: str, new: str, *, dry_run: bool = False) -> LabelResult:
        """Renames a category and its subtree. A name that is taken merges the two."""
        from pagekin.labels.label import rename

        return rename(self.store, old, new, dry_run)

    def undo(self, batch: int | None = None, *, dry_run: bool = False) -> Batch:
        """Takes back a batch of labels or a rename, by default the newest."""
        return self.store.catalog.labels.undo(batch, dry_run)

    def batches(self, limit: int = 20) -> list[Batch]:
        return self.store.catalog.labels.batches(limit)

    def review(self, limit: int = 20) -> Review:
        """The labels likeliest to be wrong, and the pages most worth labelling."""
        from pagekin.labels.review import review

        return review(self.store, limit)

    def audit(self, size: int, *, seed: int | None = None) -> list[ReviewItem]:
        """Draws unlabelled pages at random. Once labelled, they score the model in `info().audit`."""
        from pagekin.labels.review import draw_audit

        return draw_audit(self.store, size, seed)

    def suggest(self, groups: int | None = None) -> list[Group]:
        """Clusters the unlabelled pages."""
        from pagekin.labels.groups import suggest

        return suggest(self.store, groups)

    def name_group(self, group: int, label: str, *, dry_run: bool = False) -> LabelResult:
        """Labels the pages of a group from the last `suggest`."""
        from pagekin.labels.groups import name_group

        return name_group(self.store, group, label, dry_run)
