"""`reclassify`: new predictions for the stored pages that have no given label."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pagekin.classifier.inference.predictor import Predictor
from pagekin.core.errors import DamagedError, UsageError
from pagekin.indexer.catalog.predictions import PREDICTION, places_of
from pagekin.indexer.index.counts import Counted, page_counts
from pagekin.indexer.index.segment import REBUILD
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.ragged import number
from pagekin.models.classify import ClassifyOptions
from pagekin.models.precision import precision_threshold
from pagekin.models.predicting import load_predictor
from pagekin.models.train import prune_models
from pagekin.parallel.workers import BLOCK_PAGES, Progress, Workers, no_progress
from pagekin.runs.history import Run, held_out_scores
from pagekin.runs.moves import Difference
from pagekin.store.store import Store

_LEAST_TASKS = 4  # on a cluster


class Predicted(NamedTuple):
    """The answers for some pages, in a form that is cheap to send and to store."""

    label_sets: list[tuple[str, ...]]
    numbers: np.ndarray  # into `label_sets`, for each page
    confidences: np.ndarray


@dataclass(frozen=True)
class Selection:
    """A page must meet every limit that is given."""

    query: str = ""
    categories: Sequence[str] = ()
    sites: Sequence[str] = ()
    below: float | None = None  # a confidence; a page with no prediction is below any
    unseen: bool = False  # not yet classified by the current model

    def __post_init__(self) -> None:
        if self.below is not None and not 0 <= self.below <= 1:
            raise UsageError("--below takes a confidence from 0 to 1.")

    @property
    def searches(self) -> bool:
        return bool(self.query or self.categories or self.sites)

    @property
    def is_whole(self) -> bool:
        return not self.searches and self.below is None and not self.unseen

    def rows(self, store: Store, snapshot: Snapshot, before: np.ndarray, model: int) -> np.ndarray:
        """Ascending."""
        rows = snapshot.live_rows
        rows = rows[~np.isin(snapshot.keys[rows], store.catalog.labels.decided().pages)]
        if self.searches:
            from pagekin.browse.search import matching_keys

            keys = matching_keys(store, self.query, categories=self.categories, sites=self.sites)
            rows = rows[np.isin(snapshot.keys[rows], keys)]
        if self.below is not None:
            rows = _without(snapshot, rows, before[before["confidence"] >= self.below])
        if self.unseen:
            rows = _without(snapshot, rows, before[before["model"] == model])
        return rows


def _without(snapshot: Snapshot, rows: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """The rows that none of these predictions counts for."""
    if not len(predictions):
        return rows
    return rows[places_of(predictions, snapshot.keys[rows], snapshot.column("versions")[rows]) < 0]


def predict_pages(
    predictor: Predictor, exact: bool, threshold: float | None, part: tuple[Counted, np.ndarray]
) -> Predicted:
    """Pure, so it runs in any worker. Blocks of neighbours are the cheapest to read from postings."""
    counted, pages = part
    labels, confidences = [], []
    for block in _cut(pages, BLOCK_PAGES):
        try:
            counts = page_counts(counted, block)
        except ValueError:
            raise DamagedError(f"The index is damaged. {REBUILD}") from None
        answers = predictor.predict(counts, exact, threshold)
        labels += answers.labels
        confidences.append(answers.confidences)
    return Predicted(*number(labels), np.concatenate(confidences))


def _cut(pages: np.ndarray, most: int) -> list[np.ndarray]:
    return np.array_split(pages, -(-len(pages) // most)) if len(pages) else []


def _predictions(
    task: Callable, snapshot: Snapshot, rows: np.ndarray, workers: Workers
) -> Iterator[tuple[np.ndarray, np.ndarray, Predicted]]:
    """Keys, versions and answers for ascending rows.

    A task on a cluster is sent a whole segment's postings, so it takes as many of their pages as it can.
    """
    most = max(BLOCK_PAGES, 0 if workers.scheduler is None else -(-len(rows) // _LEAST_TASKS))
    by_segment = np.split(rows, rows.searchsorted(snapshot.first_rows[1:-1]))
    parts = [
        (segment, pages.astype(np.uint16))
        for segment, first, own in zip(snapshot.segments, snapshot.first_rows, by_segment, strict=False)
        for pages in _cut(own - first, most)
    ]
    results = workers.map(task, ((Counted.of(segment), pages) for segment, pages in parts), threads=True)
    for predicted, (segment, pages) in zip(results, parts, strict=True):
        yield segment.columns.keys[pages], segment.columns.versions[pages], predicted


def reclassify(
    store: Store,
    selection: Selection,
    options: ClassifyOptions,
    precision: float | None,
    dry_run: bool,
    workers: Workers,
    progress: Progress = no_progress,
    previewed: int | None = None,
) -> Run:
    """A dry run uses the model `previewed`, if one is given."""
    if dry_run:
        return _Job(store, selection, options, precision, workers, progress, previewed).preview()
    store.catalog.models.get()  # the lock's file belongs only in a collection
    with store.model_lock("reclassify"):
        run = _Job(store, selection, options, precision, workers, progress).run()
        store.catalog.runs.prune()
        prune_models(store)
    return run


class _Job:
    def __init__(
        self,
        store: Store,
        selection: Selection,
        options: ClassifyOptions,
        precision: float | None,
        workers: Workers,
        progress: Progress,
        model: int | None = None,
    ) -> None:
        catalog = self.catalog = store.catalog
        self.workers, self.progress, self.whole = workers, progress, selection.is_whole
        # Both are read before what they stand for, so that a change in between is never missed.
        self.last_block, label_changes = catalog.predictions.last_block, catalog.labels.changes
        predictor, self.snapshot = load_predictor(store, model), store.snapshot()
        self.model, threshold, self.coverage = predictor.key, options.min_confidence, None
        if precision is not None:
            threshold, self.coverage = precision_threshold(store, predictor.model, precision)
        self.task = partial(predict_pages, predictor, options.exact, threshold)
        self.parent = catalog.predictions.current_run
        self.before = catalog.predictions.read(self.parent)
        self.rows = selection.rows(store, self.snapshot, self.before, self.model)
        self.settings = asdict(selection) | {"exact": options.exact, "min_confidence": threshold}
        # What else an interrupted job must share with this one: the labels, and their pages' texts.
        labelled = self.snapshot.rows_of(catalog.labels.decided().pages)
        newest = int(self.snapshot.column("versions", labelled[labelled >= 0]).max(initial=0))
        self.basis = {"basis": [None if self.whole else self.parent, label_changes, newest]}

    def run(self) -> Run:
        catalog, predictions = self.catalog, self.catalog.predictions
        run = catalog.runs.start(self.model, self.whole, self.settings | self.basis)
        rows = _without(self.snapshot, self.rows, predictions.read(run, inherited=False))
        for keys, versions, predicted in self._predict(rows):
            predictions.write(run, self.model, keys, versions, *predicted)
        own = predictions.read(run, inherited=False)
        report = self._report(run, own, catalog.categories.label_sets())
        report.resumed = len(self.rows) - len(rows)
        catalog.runs.finish(run, self.before, own, self.last_block, report)
        report.created = catalog.runs.get(run).created
        return report

    def preview(self) -> Run:
        """Writes nothing, so label sets that the catalog lacks get negative keys."""
        sets = self.catalog.categories.label_sets()
        numbers, blocks = {names: key for key, names in sets.items()}, [np.empty(0, PREDICTION)]
        for keys, versions, (label_sets, places, confidences) in self._predict(self.rows):
            block = np.zeros(len(keys), PREDICTION)
            block["page"], block["version"], block["confidence"] = keys, versions, confidences
            block["label_set"] = np.take(
                [numbers.setdefault(own, -len(numbers)) for own in label_sets], places
            )
            blocks.append(block)
        sets |= {key: names for names, key in numbers.items()}
        own = np.concatenate(blocks)
        report = self._report(None, own[np.argsort(own["page"])], sets)
        report.state = "dry run"
        return report

    def _predict(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, Predicted]]:
        done = len(self.rows) - len(rows)
        for block in _predictions(self.task, self.snapshot, rows, self.workers):
            yield block
            done += len(block[0])
            self.progress(done, len(self.rows))

    def _report(self, run: int | None, own: np.ndarray, sets: dict[int, tuple[str, ...]]) -> Run:
        catalog = self.catalog
        own = own[np.isin(own["version"], self.snapshot.column("versions")[self.rows])]
        difference = Difference(self.before, own, sets)
        parent = catalog.runs.all().get(self.parent or 0)
        before, after = (
            held_out_scores(catalog, parent.model) if parent else None,
            held_out_scores(catalog, self.model),
        )
        return Run(
            run,
            self.model,
            self.settings,
            len(own),
            len(difference.changed_pages),
            difference.moves(catalog.pages),
            difference.confidence_before,
            difference.confidence_after,
            before.accuracy if before else None,
            after.accuracy if after else None,
            before.interval if before else None,
            after.interval if after else None,
            after.scope if after else "",
            self.coverage,
            unknown=int(np.isin(own["label_set"], [key for key, names in sets.items() if not names]).sum()),
        )
