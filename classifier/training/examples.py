"""Labelled pages, and how they are split to be scored honestly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pagekin.classifier.features.term_table import TermTable
from pagekin.classifier.features.vectors import without_empty_columns
from pagekin.indexer.index.counts import TermCounts
from pagekin.indexer.ragged import run_offsets

FOLDS = 5
_SEVERAL_LABELS_SHARE = 0.02
_LARGEST_GROUP_SHARE = 0.7


@dataclass
class Examples:
    counts: TermCounts
    targets: np.ndarray  # bool: a row a page, a column a class
    classes: list[str]
    folds: np.ndarray
    several_labels: bool

    @classmethod
    def of(
        cls,
        counts: TermCounts,
        labels: Sequence[tuple[str, ...]],
        stories: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        declared: Sequence[str] = (),
    ) -> "Examples":
        """Near-copies have equal `stories`. The pages of one folder or rule have equal `groups`, not 0.

        A `declared` category is a class even if no page has it.
        """
        classes = sorted({name for names in set(labels) for name in names}.union(declared))
        targets = targets_of(labels, classes)
        stories = np.arange(len(labels)) if stories is None else stories
        folds = assign_folds(targets, stories, np.zeros(len(labels), int) if groups is None else groups)
        return cls(counts, targets, classes, folds, has_several_labels(targets))

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def table(self) -> TermTable:
        return TermTable.of(self.counts, self.targets)

    def take(self, rows: np.ndarray) -> "Examples":
        counts = TermCounts(self.counts.keys, self.counts.matrix[rows], self.counts.sketches[rows])
        return replace(self, counts=counts, targets=self.targets[rows], folds=self.folds[rows])

    def sample(self, size: int) -> "Examples":
        """About `size` pages, with every class, and only the terms that they hold."""
        if size >= len(self):
            return self
        classes = self.targets.argmax(axis=1)
        share = (ranks_within(classes) - FOLDS) / np.bincount(classes)[classes]
        taken = self.take(np.sort(np.argsort(share, kind="stable")[:size]))
        taken.counts.matrix, used = without_empty_columns(taken.counts.matrix)
        taken.counts.keys = taken.counts.keys[used]
        return taken

    def splits(self, enough: int) -> Iterator[tuple["Examples", "Examples", np.ndarray]]:
        """The training part, held-out part and held-out rows of each fold, until `enough` were held out."""
        for fold in range(FOLDS):
            held = np.flatnonzero(self.folds == fold)
            if 0 < len(held) < len(self) and enough > 0:
                yield self.take(np.flatnonzero(self.folds != fold)), self.take(held), held
                enough -= len(held)


def targets_of(labels: Sequence[tuple[str, ...]], classes: list[str]) -> np.ndarray:
    """A row a page and a column a class. A name that repeats takes its first column."""
    columns = {name: column for column, name in reversed(list(enumerate(classes)))}
    rows = {names: row for row, names in enumerate(set(labels))}
    table = np.zeros((len(rows), len(classes)), bool)
    for names, row in rows.items():
        table[row, [columns[name] for name in names]] = True
    return table[[rows[names] for names in labels]]


def has_several_labels(targets: np.ndarray) -> bool:
    return bool(len(targets) and (targets.sum(axis=1) > 1).mean() >= _SEVERAL_LABELS_SHARE)


def ranks_within(classes: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """Each item's place among those of its class: by value, or else in a seeded shuffle."""
    order = np.lexsort((np.random.default_rng(0).random(len(classes)) if values is None else values, classes))
    offsets = run_offsets(classes[order])
    ranks = np.empty(len(classes), np.int64)
    ranks[order] = np.arange(len(classes)) - np.repeat(offsets[:-1], np.diff(offsets))
    return ranks


def _rarest_classes(targets: np.ndarray) -> np.ndarray:
    by_size = np.argsort(targets.sum(axis=0), kind="stable")
    return by_size[targets[:, by_size].argmax(axis=1)]


def held_together(targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Whether each page's whole folder or rule goes into one fold. One that is most of its class cannot."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    class_sizes = targets.sum(axis=0)[_rarest_classes(targets)]
    return (groups != 0) & (sizes[numbers] <= _LARGEST_GROUP_SHARE * class_sizes)


def assign_folds(targets: np.ndarray, stories: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each page's fold. Near-copies share one, and so do the pages that are `held_together`."""
    classes, together = _rarest_classes(targets), held_together(targets, groups)
    groups = np.unique(groups, return_inverse=True)[1]
    _, firsts, story_numbers = np.unique(stories, return_index=True, return_inverse=True)
    units = np.where(together[firsts], -1 - groups[firsts], firsts)[story_numbers]
    _, leaders, units, unit_sizes = np.unique(units, True, True, True)

    unit_folds = np.empty(len(leaders), np.int64)
    loads, totals = np.zeros((targets.shape[1], FOLDS)), np.zeros(FOLDS)
    shuffled = np.random.default_rng(0).permutation(len(leaders))
    large = shuffled[unit_sizes[shuffled] > 1]
    for unit in large[np.argsort(-unit_sizes[large], kind="stable")].tolist():
        own = classes[leaders[unit]]
        unit_folds[unit] = fold = (loads[own] + totals / (len(targets) + 1)).argmin()
        loads[own, fold] += unit_sizes[unit]
        totals[fold] += unit_sizes[unit]
    single = shuffled[unit_sizes[shuffled] == 1]
    single = single[np.argsort(classes[leaders[single]], kind="stable")]
    unit_folds[single] = (np.arange(len(single)) + totals.argmin()) % FOLDS
    return unit_folds[units]
