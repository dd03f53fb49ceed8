"""The methods of `Collection` that give labels and choose pages to label."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Unpack

from pagekin.collection.base import Base, Names, as_list, read_inputs
from pagekin.core.errors import UsageError

if TYPE_CHECKING:
    from pagekin.admin.info import AuditScore
    from pagekin.corpora.options import Reading
    from pagekin.indexer.catalog.labels import Batch
    from pagekin.indexer.catalog.rules import Rule
    from pagekin.ingest.inputs import Inputs
    from pagekin.labels.asking import Asked
    from pagekin.labels.categories import Category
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
        none: bool = False,
        keep: bool = False,
        force: bool = False,
        dry_run: bool = False,
        scheme: str | None = None,
    ) -> LabelResult:
        """Labels pages by id or URL, by prefix or by query. `none` says that they fit no category.

        `keep` saves the prefix or query as a rule, which also labels the pages that arrive later.
        """
        from pagekin.labels.label import chosen_edit, label

        return label(
            self._store(scheme, create=True),
            as_list(labels),
            chosen_edit(add, remove, none),
            as_list(pages),
            url_prefix,
            query,
            force,
            dry_run,
            keep,
        )

    def label_from(
        self,
        inputs: Inputs,
        *,
        add: bool = False,
        remove: bool = False,
        none: bool = False,
        force: bool = False,
        dry_run: bool = False,
        scheme: Names | None = None,
        **reading: Unpack[Reading],
    ) -> LabelResult:
        """Labels stored pages from rows that hold an id or URL, and labels."""
        from pagekin.labels.label import chosen_edit, label_from

        schemes = self._label_columns(scheme)
        items = read_inputs(inputs, reading, require_text=False, schemes=schemes)
        note = str(inputs) if isinstance(inputs, str | os.PathLike) else "the list"
        return label_from(
            self._store(schemes[0], create=True), items, chosen_edit(add, remove, none), note, force, dry_run
        )

    def rules(self, *, scheme: str | None = None) -> list[Rule]:
        """The rules that `label` was told to keep, in the order in which they apply."""
        return self._store(scheme).catalog.rules.all()

    def remove_rule(self, rule: int, *, scheme: str | None = None) -> Rule:
        """The labels that it has given stay."""
        return self._store(scheme).catalog.rules.remove(rule)

    def rename(self, old: str, new: str, *, dry_run: bool = False, scheme: str | None = None) -> LabelResult:
        """Renames a category and its subtree. A name that is taken merges the two."""
        from pagekin.labels.categories import rename

        return rename(self._store(scheme), old, new, dry_run)

    def categories(
        self,
        names: Names | Mapping[str, str | None] = (),
        *,
        about: str | None = None,
        scheme: str | None = None,
    ) -> list[Category]:
        """Declares any that are named, so that `train` can learn them without labels, then lists them all.

        `about` is a few words or a sentence on their subject. A dict gives each name its own.
        """
        from pagekin.labels.categories import categories, declare

        abouts = names if isinstance(names, Mapping) else dict.fromkeys(as_list(names), about)
        if about is not None and not abouts:
            raise UsageError("Name the category that --about describes.")
        if abouts:
            self.store.create(self._analysis)
            declare(self._store(scheme, create=True), abouts)
        return categories(self._store(scheme))

    def remove_categories(
        self, names: Names, *, labelled: bool = False, scheme: str | None = None
    ) -> LabelResult:
        """Removes categories with their subtrees. If a page has one as a label, it needs `labelled`."""
        from pagekin.labels.categories import remove_categories

        return remove_categories(self._store(scheme), as_list(names), labelled)

    def undo(self, batch: int | None = None, *, dry_run: bool = False, scheme: str | None = None) -> Batch:
        """Takes back a batch of labels or a rename, by default the newest."""
        return self._store(scheme).catalog.labels.undo(batch, dry_run)

    def batches(self, limit: int = 20, *, only: int | None = None, scheme: str | None = None) -> list[Batch]:
        """The newest batches of labels, or just the one with this number."""
        return self._store(scheme).catalog.labels.batches(limit, only)

    def review(
        self,
        limit: int = 20,
        *,
        record: bool = True,
        candidate: bool = False,
        without: Names = (),
        scheme: str | None = None,
    ) -> Review:
        """The labels likeliest to be wrong, and the pages most worth labelling.

        Unless `record` is false it notes which were offered, since their labels are no random sample.
        `candidate` asks the candidate model, if there is one, and `without` gives ids to leave out.
        """
        from pagekin.labels.review import review

        return review(self._store(scheme, create=record), limit, record, candidate, as_list(without))

    def ask(
        self,
        endpoint: str,
        model: str,
        *,
        pages: int = 200,
        jobs: int = 4,
        timeout: float = 120,
        dry_run: bool = False,
        scheme: str | None = None,
    ) -> Asked:
        """Has a language model label the pages that `review` would choose, and trains on its answers."""
        from pagekin.labels.asking import ask
        from pagekin.labels.chat import Endpoint

        return ask(
            self._store(scheme),
            Endpoint(endpoint, model, timeout),
            model,
            pages,
            jobs,
            dry_run,
            self.progress,
        )

    def audit(self, size: int, *, seed: int | None = None, scheme: str | None = None) -> list[ReviewItem]:
        """Draws unlabelled pages at random. Once labelled, they score the model in `info().audit`."""
        from pagekin.labels.review import draw_audit

        return draw_audit(self._store(scheme), size, seed)

    def audit_score(self, *, scheme: str | None = None) -> AuditScore | None:
        """How often the model was right on the pages that `audit` drew, of those labelled so far."""
        from pagekin.admin.info import audit_score

        return audit_score(self._store(scheme))

    def groups(self, *, scheme: str | None = None) -> list[tuple[Group, int]]:
        """The groups from the last `suggest`, each with how many of its pages have no label yet."""
        from pagekin.labels.groups import last_groups

        return last_groups(self._store(scheme))

    def suggest(self, groups: int | None = None, *, scheme: str | None = None) -> list[Group]:
        """Clusters the unlabelled pages."""
        from pagekin.labels.groups import suggest

        return suggest(self._store(scheme, create=True), groups)

    def name_group(
        self,
        group: int,
        label: str,
        *,
        stamp: str | None = None,
        dry_run: bool = False,
        scheme: str | None = None,
    ) -> LabelResult:
        """Labels the pages of a group from the last `suggest`, if it still has this `stamp`."""
        from pagekin.labels.groups import name_group

        return name_group(self._store(scheme, create=True), group, label, stamp, dry_run)
