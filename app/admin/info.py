"""`info`: the state of a collection. It loads no kernel."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pagekin.classifier.evaluation.metrics import Evaluation, accuracy_interval
from pagekin.classifier.training_pages import TrainingPages
from pagekin.core.errors import RETRAIN, DamagedError
from pagekin.core.labels import NO_CATEGORY, refusal_of
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.arrayfile import ArrayFile, within
from pagekin.indexer.catalog.categories import NO_LABELS
from pagekin.indexer.catalog.database import FORMAT
from pagekin.indexer.catalog.labels import Origin
from pagekin.labels.labelled import Labelled
from pagekin.models.freshness import Freshness
from pagekin.store.store import Store


@dataclass
class Health:
    status: str
    pages: int
    model: int | None


@dataclass
class ModelInfo:
    model: int
    method: str
    created: str
    pages: int
    held_out_accuracy: float | None
    held_out_interval: tuple[float, float] | None  # 95%
    held_out_scope: str  # which pages that speaks for
    changes: int  # pages labelled, relabelled, replaced or removed since
    retrain_due: bool
    renamed: bool = False  # a category has another name now, so the report's names are out of date


@dataclass
class AuditScore:
    model: int
    drawn: int
    labelled: int
    accuracy: float | None
    interval: tuple[float, float]  # 95%


@dataclass
class Info:
    pages: int
    labelled: int
    predicted: int  # pages without a given label that the current run has an answer for
    unknown: int  # of those, the pages for which that answer is no category
    outside: int  # pages that were said to belong in no category
    model_labelled: int  # pages that only a language model has labelled
    copies: int  # pages that are near-copies of an earlier one
    format: int
    categories: dict[str, int]  # given labels
    analysis: dict[str, Any]
    segments: int
    bytes: int
    run: int | None
    cursor: int  # for `export --since`
    model: ModelInfo | None = None
    audit: AuditScore | None = None
    notes: list[str] = field(default_factory=list)


def info(store: Store) -> Info:
    catalog, snapshot = store.catalog, store.snapshot()
    analysis = catalog.analysis
    labels, rows = store.row_labels(snapshot), snapshot.live_rows
    given = rows[labels.is_given[rows] & ~labels.by_model[rows]]
    outside = int((labels.given_sets[given] == NO_LABELS).sum())
    found = Info(
        pages=len(snapshot.live_rows),
        labelled=len(given) - outside,
        predicted=int(labels.is_predicted[rows].sum()),
        unknown=int((labels.is_predicted[rows] & (labels.sets[rows] == NO_LABELS)).sum()),
        outside=outside,
        model_labelled=int(labels.by_model[rows].sum()),
        copies=len(snapshot.live_rows) - len(np.unique(snapshot.column("stories", snapshot.live_rows))),
        format=FORMAT,
        categories=dict(sorted(labels.counts(given).items())),
        analysis={
            "segmenter": analysis.segmenter,
            "dictionary_words": len(analysis.dictionary),
            "stop_words": len(analysis.stop_words),
        },
        segments=len(snapshot.segments),
        bytes=_size(store),
        run=catalog.predictions.current_run,
        cursor=catalog.change_log.cursor,
        audit=audit_score(store),
        notes=store.library_changes(),
    )
    if refusal := refusal_of(found.categories):
        found.notes.append(f"{refusal} Rename it with `pagekin label --rename unknown other`.")
    if catalog.models.current_key:
        try:
            found.model = model_info(store)
        except DamagedError as error:
            found.notes.append(str(error))
    return found


def audit_score(store: Store) -> AuditScore | None:
    model, answers = store.catalog.audit.sample()
    if model is None:
        return None
    given = [
        labelling
        for labelling in store.catalog.labels.of(answers).values()
        if labelling.is_decided and labelling.origin is not Origin.MODEL
    ]
    right = sum(set(labelling.labels) == set(answers[labelling.page]) for labelling in given)
    accuracy = right / len(given) if given else None
    return AuditScore(model, len(answers), len(given), accuracy, accuracy_interval(right, len(given)))


def model_info(store: Store, key: int | None = None) -> ModelInfo:
    """Of the current model, or the one with this key."""
    key, name, report, created = store.catalog.models.get(key)
    labelled = Labelled.of(store, store.snapshot(), outside=True)
    file = ArrayFile(store.models_folder / name, RETRAIN)
    file.verify("training_pages.")
    trained = TrainingPages(**within(file.arrays, "training_pages"))
    freshness = Freshness.of(labelled, trained)
    names = store.catalog.categories.names()
    is_new = not set(labelled.classes) <= set(trained.class_names(names))
    is_new |= report.get("declared", {}) != store.catalog.categories.declared()
    due = freshness.is_due or is_new or Analysis(**file.meta["analysis"]) != store.catalog.analysis
    scores = Evaluation.from_dict(report["held_out"]) if report["held_out"] else None
    accuracy, interval, scope = (
        (scores.accuracy, scores.interval, scores.scope) if scores else (None, None, "")
    )
    method, pages = report["method"], report["pages"]
    renamed = [name for name in trained.class_names(names) if name != NO_CATEGORY] != list(report["classes"])
    return ModelInfo(key, method, created, pages, accuracy, interval, scope, freshness.changes, due, renamed)


def _size(store: Store) -> int:
    total = 0
    for path in store.path.rglob("*"):
        with suppress(FileNotFoundError):  # a writer may have just removed it
            total += path.stat().st_size
    return total
