"""`compare`: methods and settings on one split. It stores nothing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, product
from math import prod
from typing import Any

import numpy as np

from pagekin.classifier.evaluation.comparing import ComparisonRow, Split, compare_settings, part_of
from pagekin.classifier.features.channels import Channels
from pagekin.classifier.methods import METHODS, method_named
from pagekin.classifier.settings import Settings
from pagekin.classifier.training.checking import check_settings
from pagekin.classifier.training.examples import Examples
from pagekin.core.errors import InputError, UsageError
from pagekin.core.labels import deepest, respeller
from pagekin.core.page import Record, Skip
from pagekin.indexer.analysis.terms import Field, fields_of
from pagekin.indexer.index.counts import TermCounts
from pagekin.ingest.analysing import analyse_block
from pagekin.ingest.inputs import refuse
from pagekin.ingest.parsing import record_size
from pagekin.models.train import TrainingSet, read_training_set
from pagekin.parallel.workers import BLOCK_PAGES, Progress, in_blocks, map_blocks, no_progress
from pagekin.store.store import Store

MOST_ROWS = 200

Values = Sequence[Any] | str | int


@dataclass
class Comparison:
    rows: list[ComparisonRow]  # in the order asked for
    trained_on: int
    tested_on: int
    scope: str


def compare(
    store: Store,
    items: Iterable[Record | Skip] | None,
    *,
    methods: Values = (),
    k: Values = (),
    votes: Values = (),
    weightings: Values = (),
    selections: Values = (),
    on_skip: Callable[[Skip], None] = refuse,
    progress: Progress = no_progress,
) -> Comparison:
    lists = {"k": k, "vote": votes, "weighting": weightings, "select": selections}
    entries = _entries(_listed(methods), {name: own for name in lists if (own := _listed(lists[name]))})
    training_set, steps = read_training_set(store), count(1)
    if items is None:
        split, scope = (
            _hold_out(training_set),
            "A fold of the labelled pages was held out, near-copies together.",
        )
    else:
        split, scope = (
            _read(store, training_set.examples, items, on_skip),
            "The input's labelled pages were the test.",
        )
    rows = compare_settings(split, entries, lambda: progress(next(steps), len(entries)))
    return Comparison(rows, len(split.examples), len(split.given), scope)


def _listed(values: Values) -> list[Any]:
    return [values] if isinstance(values, str | int) else list(dict.fromkeys(values))


def _entries(methods: list[str], lists: dict[str, list[Any]]) -> list[Settings]:
    """Each method with every combination of the listed settings that it takes."""
    methods = methods or (["knn"] if lists else list(METHODS))
    refused = {method: method_named(method).refuses for method in methods}
    unwanted = {name for name in lists if all(name in own for own in refused.values())}
    entries: list[Settings] = []
    for method in methods:
        # A list that no method takes stays in, to be refused with the reason.
        own = {name: lists[name] for name in lists if name not in refused[method] or name in unwanted}
        if len(entries) + prod(map(len, own.values())) > MOST_ROWS:
            raise UsageError(f"These lists make more than {MOST_ROWS} rows. Vary fewer settings at a time.")
        for values in product(*own.values()):
            entries.append(Settings.chosen(method=method, **dict(zip(own, values, strict=True))))
            check_settings(entries[-1])
    return entries


def _hold_out(training_set: TrainingSet) -> Split:
    examples = training_set.examples
    held = examples.folds == examples.folds.min()
    if held.all() or len(examples.classes) < 2:
        raise InputError("Comparing needs two categories and several pages. Label more, or give a test file.")
    rows = np.flatnonzero(held)
    # As in `train`, the held-out pages are scored without their URLs and their channels' names.
    test = Channels.find(examples).remove(examples.take(rows).counts)
    text = np.flatnonzero(fields_of(test.keys) != Field.URL)
    parts = (slice(n, n + BLOCK_PAGES) for n in range(0, len(rows), BLOCK_PAGES))
    blocks = [TermCounts(test.keys[text], test.matrix[part][:, text], test.sketches[part]) for part in parts]
    return Split(
        part_of(examples, np.flatnonzero(~held)),
        blocks,
        training_set.labelled.labels(training_set.places[rows]),
    )


def _read(
    store: Store, examples: Examples, items: Iterable[Record | Skip], on_skip: Callable[[Skip], None]
) -> Split:
    split, respell = Split(examples, [], []), respeller(examples.classes)
    task = partial(analyse_block, store.catalog.analysis)
    for pages, counts, skips, _ in map_blocks(task, in_blocks(items, record_size)):
        for skip in skips:
            on_skip(skip)
        if given := {row: labels for row, (_, _, labels) in enumerate(pages) if labels}:
            split.blocks.append(counts.take(np.array(list(given))))
            split.given += [deepest(tuple(map(respell, own))) for own in given.values()]
    if not split.given:
        raise InputError(
            "No page of the input has a label to score against. Name the column with --label-column, "
            "or give --labels-from-folders."
        )
    return split
