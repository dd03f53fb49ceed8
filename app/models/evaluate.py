"""`evaluate`: scores on labelled input, or by cross-validation."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from pagekin.classifier.evaluation.metrics import Evaluation, evaluate_labels
from pagekin.core.errors import InputError
from pagekin.core.labels import NO_CATEGORY, deepest, respeller
from pagekin.core.page import Record, Skip
from pagekin.parallel.workers import Progress, Workers, no_progress
from pagekin.store.store import Store


def evaluate(
    store: Store,
    items: Iterable[Record | Skip],
    exact: bool,
    min_confidence: float | None,
    on_skip: Callable[[Skip], None],
    progress: Progress = no_progress,
) -> Evaluation:
    from pagekin.models.classify import ClassifyOptions, classify
    from pagekin.models.predicting import load_predictor

    respell = respeller(store.catalog.categories.names().values())
    ids, given, predicted, confidences, unlabelled = [], [], [], [], 0
    options = ClassifyOptions(exact, min_confidence=min_confidence)
    for answer in classify(load_predictor(store), items, options, on_skip, Workers()):
        if not answer.given:
            unlabelled += 1
            continue
        ids.append(answer.id)
        given.append(deepest(tuple(map(respell, answer.given))))
        # For a page that belongs in no category, unknown is the right answer.
        predicted.append(answer.labels or (NO_CATEGORY,) * (answer.given == (NO_CATEGORY,)))
        confidences.append(answer.confidence)
        progress(len(ids), None)
    if not given:
        raise InputError(
            "No page of the input has a label to score against. Name the column with --label-column, "
            "or give --labels-from-folders."
        )
    scope = "The labelled pages of the input."
    if unlabelled:
        scope += f" {unlabelled:,} without a label were left out."
    stored = [page.key for page in store.catalog.pages.stored(ids).values()]
    if seen := sum(bool(labelling.labels) for labelling in store.catalog.labels.of(stored).values()):
        scope += (
            f" {seen:,} have the id of a labelled page; if they are the same pages, the score is too high."
        )
    return evaluate_labels(given, predicted, np.array(confidences), scope)


def cross_validate(store: Store, exact: bool = False, progress: Progress = no_progress) -> Evaluation:
    """With the current model's method. Its own held-out scores serve while nothing has changed."""
    catalog = store.catalog
    report = catalog.models.get().report if catalog.models.current_key else {}
    if (
        report.get("held_out")
        and report["state"] == [catalog.labels.changes, catalog.pages.version]
        and not exact
    ):
        return Evaluation.from_dict(report["held_out"])

    from pagekin.classifier.settings import Settings
    from pagekin.models.embedding import Embedder
    from pagekin.models.encoder import remembered_encoder
    from pagekin.models.train import held_out_evaluation, read_training_set

    chosen = report.get("settings", {"given": []})
    settings = Settings.chosen(**{name: chosen[name] for name in chosen["given"]})
    if exact:
        settings = replace(settings, given=(*settings.given, "budget"))
    embedder = (
        Embedder(store, remembered_encoder(name), progress) if (name := report.get("encoder")) else None
    )
    training_set = read_training_set(store, settings, embedder)
    if not len(training_set.labelled):
        raise InputError(
            "With no labelled page there is nothing to score. Give a test file, or draw pages with "
            "`pagekin review --random 50` and label them."
        )
    if evaluation := held_out_evaluation(training_set, training_set.train(settings, progress)):
        return evaluation
    raise InputError(
        "Cross-validation needs two categories and several pages. Label more, or give a test file."
    )
