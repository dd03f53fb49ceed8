"""`train`: from the labels and the postings to a stored model."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from pagekin.classifier.evaluation.metrics import (
    Evaluation,
    check_thresholds,
    evaluate_labels,
    threshold_for,
)
from pagekin.classifier.model import Model
from pagekin.classifier.settings import FIELD_NAMES, Settings
from pagekin.classifier.training import train as training
from pagekin.classifier.training.checking import check_settings
from pagekin.classifier.training.examples import Examples, held_together, ranks_within
from pagekin.classifier.training_pages import TrainingPages
from pagekin.core.errors import InputError
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.catalog.labels import Origin
from pagekin.indexer.index.counts import snapshot_counts, spell
from pagekin.labels.labelled import Labelled
from pagekin.parallel.workers import Progress, no_progress
from pagekin.store.store import Store

MOST_CLASSES = 2000
_MOST_TERMS = 60_000_000  # occurrences in the pages trained on; bounds memory
_PAGE_OVERHEAD = 150  # what a page costs besides, in terms


@dataclass
class Training:
    method: str
    pages: int  # trained on: near-copies with the same labels count once
    labelled: int
    classes: dict[str, int]
    several_labels: bool
    settings: dict[str, Any]
    held_out: Evaluation | None
    min_confidence: float = 0.0
    coverage: float | None = None  # the share of held-out pages at or over that confidence
    notes: list[str] = field(default_factory=list)
    learned: list[str] = field(default_factory=list)  # a tree or rules, as lines to read
    model: int = 0
    state: tuple[int, int] = (0, 0)  # see Labelled.state
    last_batch: int = 0


@dataclass
class TrainingSet:
    """What training reads from a collection."""

    labelled: Labelled
    analysis: Analysis
    examples: Examples
    places: np.ndarray  # of the examples among the labelled pages
    sampled_out: np.ndarray
    scope: str
    notes: list[str]


def read_training_set(store: Store) -> TrainingSet:
    labelled = Labelled.of(store, store.snapshot())
    classes, given, notes = labelled.classes, labelled.given, []
    if not len(labelled):
        raise InputError(
            f"No page of {store.path} has a label. Add pages with labels, run `pagekin label`, "
            "or start from `pagekin suggest`."
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"There are {len(classes)} categories, and the limit is {MOST_CLASSES}. Check which column held "
            "the labels, or merge categories with `pagekin label --rename`."
        )
    everything = np.arange(len(labelled))
    places = labelled.distinct(everything)
    kept = _within_memory(labelled, places)
    sampled_out = ~np.isin(labelled.copy_groups, labelled.copy_groups[kept])
    if len(kept) < len(places):
        notes.append(f"Trained on {len(kept):,} of {len(places):,} labelled pages, to bound memory.")
    counts = snapshot_counts(labelled.snapshot, labelled.rows[kept])
    if not counts.matrix.nnz:
        raise InputError("The labelled pages have no words. Check them with `pagekin extract`.")
    examples = Examples.of(counts, labelled.labels(kept), labelled.column("stories")[kept], given.bulk[kept])
    classes, targets = examples.classes, examples.targets
    together = held_together(targets, given.bulk[kept])

    scope = "Labelled pages, each scored by a model that saw neither it nor a near-copy"
    scope += ", nor the rest of its folder or rule." if together.any() else "."
    if ((given.bulk[kept] != 0) & ~together).any():
        scope += (
            " Some categories came from one folder or rule, so this speaks only for pages like those;"
            " the rest of the collection may score far lower. `pagekin review --random 50` measures it."
        )
    if len(classes) == 1:
        notes.append(
            f"Every label is {classes[0]!r}, so confidence is only a page's likeness to those pages."
        )
    elif small := [name for name, size in zip(classes, targets.sum(axis=0), strict=True) if size < 5]:
        notes.append(f"Categories with fewer than 5 pages: {len(small)}, such as {small[0]!r}. Label more.")
    return TrainingSet(labelled, store.catalog.analysis, examples, kept, sampled_out, scope, notes)


def _within_memory(labelled: Labelled, places: np.ndarray) -> np.ndarray:
    """Labels given by hand come first, then the classes take turns, so only large ones lose pages."""
    costs = labelled.column("lengths")[places, Field.TEXT].astype(np.int64) + _PAGE_OVERHEAD
    costs += len(labelled.classes) // 2
    if costs.sum() <= _MOST_TERMS:
        return places
    turns = ranks_within(labelled.given.label_sets[places])
    order = np.argsort(np.where(labelled.given.origins[places] == Origin.PAGE, -1, turns), kind="stable")
    return np.sort(places[order[costs[order].cumsum() <= _MOST_TERMS]])


def held_out_evaluation(training_set: TrainingSet, trained: training.Trained) -> Evaluation | None:
    shares, classes = trained.held_shares, training_set.examples.classes
    if not len(shares) or len(classes) < 2:
        return None
    given = training_set.labelled.labels(training_set.places[trained.held_rows])
    return evaluate_labels(
        given, trained.classifier.cut.labels(shares, classes), shares.max(axis=1), training_set.scope
    )


def train(
    store: Store,
    settings: Settings,
    min_confidence: float | None = None,
    precision: float | None = None,
    progress: Progress = no_progress,
) -> Training:
    check_thresholds(min_confidence, precision)
    check_settings(settings)
    catalog, steps = store.catalog, count(1)
    with store.model_lock("train"):
        training_set = read_training_set(store)
        examples = training_set.examples
        trained = training.train(examples, settings, lambda: progress(next(steps), training.STEPS))
        with catalog.db.write():
            categories = catalog.categories.keys_of(examples.classes)
        model = _model(training_set, trained, np.array(list(categories.values())))
        chosen = trained.classifier.settings.as_dict()
        report = Training(
            settings.method,
            len(examples),
            len(training_set.labelled),
            dict(zip(examples.classes, examples.targets.sum(axis=0).tolist(), strict=True)),
            examples.several_labels,
            chosen | {"fields": dict(zip(FIELD_NAMES, chosen["fields"], strict=True))},
            held_out_evaluation(training_set, trained),
            notes=training_set.notes,
            learned=trained.classifier.fit.method.describe(model.lexicon.term, examples.classes),
            state=training_set.labelled.state,
            last_batch=int(training_set.labelled.given.batches.max()),
        )
        threshold = min_confidence or 0.0 if precision is None else threshold_for(model.curve, precision)[0]
        report.min_confidence = model.min_confidence = threshold
        if threshold and len(model.curve):
            report.coverage = float(model.curve[model.curve[:, 0] >= threshold, 1].max(initial=0))
        file = f"{secrets.token_hex(8)}.model"
        store.models_folder.mkdir(exist_ok=True)
        model.save(store.models_folder / file)
        report.model = catalog.models.add(file, report)
        prune_models(store)
    return report


def prune_models(store: Store) -> None:
    """The caller holds the model lock."""
    kept = store.catalog.models.prune()
    for path in store.models_folder.glob("*.model*"):
        if path.name not in kept:
            with suppress(OSError):  # Windows keeps a mapped file; the next pruning removes it
                path.unlink()


def _model(training_set: TrainingSet, trained: training.Trained, categories: np.ndarray) -> Model:
    labelled, analysis = training_set.labelled, training_set.analysis
    model = Model.of(trained, training_set.examples, analysis, partial(spell, labelled.snapshot))
    pages = labelled.given.pages, labelled.column("versions"), labelled.given.label_sets
    model.training_pages = TrainingPages(*pages, training_set.sampled_out, training_set.places, categories)
    return model
