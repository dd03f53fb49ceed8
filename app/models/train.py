"""`train`: from the labels and the postings to a stored model."""

import secrets
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from pagekin.classifier.decision.precision import check_thresholds
from pagekin.classifier.evaluation.metrics import Evaluation, evaluate_labels
from pagekin.classifier.model import Model
from pagekin.classifier.settings import FIELD_NAMES, Settings
from pagekin.classifier.teaching.pool import Pool
from pagekin.classifier.training import train as training
from pagekin.classifier.training.checking import check_settings
from pagekin.classifier.training.examples import Examples, held_together, ranks_within
from pagekin.classifier.training.teaching import can_be_taught
from pagekin.classifier.training_pages import TrainingPages
from pagekin.core.errors import ChangedError, InputError
from pagekin.core.labels import NO_CATEGORY
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.catalog.labels import Origin
from pagekin.indexer.index.counts import TermCounts, snapshot_counts, spell
from pagekin.indexer.index.unstemming import commonest_word
from pagekin.labels.labelled import Labelled
from pagekin.models.embedding import Embedder, EncoderChoice, chosen_embedder, remember_encoder
from pagekin.models.learning_curve import Score, record_score
from pagekin.models.pool import declared_queries, read_pool
from pagekin.models.precision import precision_threshold
from pagekin.parallel.workers import Progress, no_progress
from pagekin.store.store import Store

MOST_CLASSES = 2000
_MOST_TERMS = 60_000_000  # occurrences in the pages trained on; bounds memory
_CHOSEN_SHARE = 0.1
_PAGE_OVERHEAD = 150  # what a page costs besides, in terms
_NO_COUNTS = TermCounts(np.empty(0, np.uint64), sparse.csr_array((0, 0), dtype=np.uint8), np.empty((0, 0)))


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
    coverage: float | None = None  # the share of pages at or over that confidence
    notes: list[str] = field(default_factory=list)
    learned: list[str] = field(default_factory=list)  # a tree or rules, as lines to read
    model: int = 0
    state: tuple[int, int] = (0, 0)  # see Labelled.state
    unlabelled: int = 0  # pages that it also learned from
    declared: dict[str, str] = field(default_factory=dict)  # the categories, with what was said of each
    precision: float | None = None  # that was asked for, and set `min_confidence`
    encoder: str | None = None  # that helped to teach it


@dataclass
class TrainingSet:
    """What training reads from a collection."""

    labelled: Labelled
    analysis: Analysis
    examples: Examples
    pool: Pool | None
    places: np.ndarray  # of the examples among the labelled pages
    sampled_out: np.ndarray
    scope: str
    notes: list[str]

    def train(self, settings: Settings, progress: Progress) -> training.Trained:
        steps, total = count(1), training.STEPS + training.TEACHING_STEPS * bool(self.pool)
        return training.train(self.examples, settings, lambda: progress(next(steps), total), self.pool)


def read_training_set(
    store: Store, settings: Settings | None = None, embedder: Embedder | None = None
) -> TrainingSet:
    """With `settings` that can be taught, it also holds the pool and the categories known only by name."""
    labelled = Labelled.of(store, store.snapshot(), outside=True)
    places = labelled.distinct(np.arange(len(labelled)))
    kept = _within_memory(labelled, places)
    teachable = settings is not None and can_be_taught(settings)
    pool = read_pool(store, labelled, kept, embedder) if teachable else None
    named = pool.found_names() if pool else []
    given, classes = labelled.given, sorted({*labelled.classes, *named})
    unlearned = [name for name in declared_queries(store, labelled) if name not in classes]
    notes = [_unlearned_note(unlearned, teachable)] if unlearned else []
    if not set(labelled.classes) - {NO_CATEGORY} and len(named) < 2:
        raise InputError(
            f"No page of {store.path} has a label. {''.join(f'{note} ' for note in notes)}"
            "Name two or more categories with `pagekin categories`, label pages with `pagekin label`, "
            "or start from `pagekin suggest`."
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"There are {len(classes)} categories, and the limit is {MOST_CLASSES}. Check which column held "
            "the labels, or merge categories with `pagekin label --rename`."
        )
    sampled_out = ~np.isin(labelled.copy_groups, labelled.copy_groups[kept])
    if len(kept) < len(places):
        notes.append(f"Trained on {len(kept):,} of {len(places):,} labelled pages, to bound memory.")
    counts = snapshot_counts(labelled.snapshot, labelled.rows[kept]) if len(kept) else _NO_COUNTS
    if len(kept) and not counts.matrix.nnz:
        raise InputError("The labelled pages have no words. Check them with `pagekin extract`.")
    stories = labelled.column("stories")[kept]
    examples = Examples.of(counts, labelled.labels(kept), stories, given.bulk[kept], named)
    targets = examples.targets
    together = held_together(targets, given.bulk[kept])

    scope = "Labelled pages, each scored by a model that saw neither it nor a near-copy"
    scope += ", nor the rest of its folder or rule." if together.any() else "."
    if ((given.bulk[kept] != 0) & ~together).any():
        scope += (
            " Some categories came from one folder or rule, so this speaks only for pages like those;"
            " the rest of the collection may score far lower. `pagekin review --random 50` measures it."
        )
    elif np.isin(given.pages, store.catalog.audit.offered()).sum() > _CHOSEN_SHARE * len(labelled):
        scope += (
            " Many were chosen by `review` and are no random sample, so the rest of the collection may score"
            " higher or lower. `pagekin review --random 50` measures it."
        )
    by_name = [name for name, size in zip(classes, targets.sum(axis=0), strict=True) if not size]
    if by_name:
        scope += f" It says nothing of the categories that have no labelled page, such as {by_name[0]!r}."
    if not len(kept):
        notes.append(
            "With no labelled page, the model has no score. To measure it, draw pages with "
            "`pagekin review --random 50` and label them."
        )
    elif len(classes) == 1:
        notes.append(
            f"Every label is {classes[0]!r}, so confidence is only a page's likeness to those pages, "
            "and unlike pages are unknown."
        )
    elif small := [
        n for n, size in zip(classes, targets.sum(axis=0), strict=True) if 0 < size < 5 and n != NO_CATEGORY
    ]:
        notes.append(f"Categories with fewer than 5 pages: {len(small)}, such as {small[0]!r}. Label more.")
    pool = pool if len(classes) > 1 else None
    if embedder and not pool:
        notes.append(
            "The encoder was not used, since it teaches through unlabelled pages and they are too few."
        )
    return TrainingSet(labelled, store.catalog.analysis, examples, pool, kept, sampled_out, scope, notes)


def _unlearned_note(names: list[str], teachable: bool) -> str:
    listed = ", ".join(map(repr, names))
    if not teachable:
        return f"Only the default method and weighting learn from names, so these are left out: {listed}."
    return (
        f"These names found no unlabelled page, and are left out: {listed}. Give each some words that its "
        "pages use, with `pagekin categories COLL NAME --about WORDS`."
    )


def _within_memory(labelled: Labelled, places: np.ndarray) -> np.ndarray:
    """Labels given by hand come first, then the classes take turns, so only large ones lose pages."""
    if not len(places):
        return places
    costs = labelled.column("lengths")[places, Field.TEXT].astype(np.int64) + _PAGE_OVERHEAD
    costs += len(labelled.classes) // 3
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
    scope = training_set.scope
    if len(trained.classifier.shortcuts.keys):
        scope += " The pages' URLs and channel names were hidden."
    return evaluate_labels(given, trained.classifier.cut.labels(shares, classes), shares.max(axis=1), scope)


def train(
    store: Store,
    settings: Settings,
    min_confidence: float | None = None,
    precision: float | None = None,
    progress: Progress = no_progress,
    candidate: bool = False,
    encoder: EncoderChoice = None,
    embedding_progress: Progress = no_progress,
) -> Training:
    check_thresholds(min_confidence, precision)
    check_settings(settings)
    catalog = store.catalog
    embedder = chosen_embedder(store, settings, encoder, embedding_progress)
    # A candidate changes nothing that others use, so they need not wait while it trains.
    with nullcontext() if candidate else store.model_lock("train"):
        current = catalog.models.current_key
        model, report = _fit(store, settings, min_confidence, precision, progress, embedder)
        with store.model_lock("train") if candidate else nullcontext():
            if current != catalog.models.current_key:
                raise ChangedError("Another model became current while the candidate was trained.")
            file = f"{secrets.token_hex(8)}.model"
            store.models_folder.mkdir(exist_ok=True)
            model.save(store.models_folder / file)
            report.model = catalog.models.add(file, report, candidate)
            if scores := report.held_out:
                record_score(catalog, Score(report.model, report.pages, scores.accuracy, scores.interval))
            if encoder is not None:
                remember_encoder(store, embedder)
            prune_models(store)
    return report


def _fit(
    store: Store,
    settings: Settings,
    min_confidence: float | None,
    precision: float | None,
    progress: Progress,
    embedder: Embedder | None,
) -> tuple[Model, Training]:
    catalog = store.catalog
    declared, training_set = catalog.categories.declared(), read_training_set(store, settings, embedder)
    examples, snapshot = training_set.examples, training_set.labelled.snapshot
    trained = training_set.train(settings, progress)
    with catalog.db.write():
        categories = catalog.categories.keys_of(name for name in examples.classes if name != NO_CATEGORY)
    model = _model(training_set, trained, np.array([categories.get(name, 0) for name in examples.classes]))
    sizes = dict(zip(examples.classes, examples.targets.sum(axis=0).tolist(), strict=True))
    chosen = trained.classifier.settings.as_dict()
    report = Training(
        settings.method,
        len(examples),
        len(training_set.labelled),
        {name: sizes[name] for name in categories},
        examples.several_labels,
        chosen | {"fields": dict(zip(FIELD_NAMES, chosen["fields"], strict=True))},
        held_out_evaluation(training_set, trained),
        notes=training_set.notes,
        learned=trained.classifier.fit.method.describe(
            lambda term: commonest_word(snapshot, model.lexicon.term(term)), examples.classes
        ),
        state=training_set.labelled.state,
        unlabelled=len(training_set.pool or ()),
        declared=declared,
        precision=precision,
        encoder=embedder.encoder.name if embedder and training_set.pool else None,
    )
    if precision is not None:
        min_confidence, report.coverage = precision_threshold(store, model, precision)
    elif min_confidence and len(model.held_out.rows):
        report.coverage = float(np.mean(model.held_out.confidence >= min_confidence))
    report.min_confidence = model.min_confidence = min_confidence or 0.0
    return model, report


def prune_models(store: Store) -> None:
    """The caller holds the model lock."""
    kept = store.catalog.models.prune()
    for path in store.models_folder.glob("*.model*"):
        if path.name not in kept:
            with suppress(OSError):  # Windows keeps a mapped file; the next pruning removes it
                path.unlink()


def _model(training_set: TrainingSet, trained: training.Trained, categories: np.ndarray) -> Model:
    labelled, analysis = training_set.labelled, training_set.analysis
    model = Model.of(
        trained, training_set.examples, analysis, partial(spell, labelled.snapshot), training_set.pool
    )
    pages = labelled.given.pages, labelled.column("versions"), labelled.given.label_sets
    model.training_pages = TrainingPages(*pages, training_set.sampled_out, training_set.places, categories)
    return model
