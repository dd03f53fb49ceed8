"""`reclassify`: new predictions for the stored pages that have no given label."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from pagekin.classifier.inference.predictor import Predictor
from pagekin.core.errors import UsageError
from pagekin.indexer.catalog.predictions import PREDICTION, places_of
from pagekin.indexer.index.counts import TermCounts, segment_counts
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.models.classify import ClassifyOptions
from pagekin.models.precision import precision_threshold
from pagekin.models.predicting import load_predictor
from pagekin.models.train import prune_models
from pagekin.parallel.workers import BLOCK_PAGES, Progress, Workers, no_progress
from pagekin.runs.history import Run, held_out_scores
from pagekin.runs.moves import Difference
from pagekin.store.store import Store

Labels = list[tuple[str, ...]]
Predicted = tuple[np.ndarray, np.ndarray, Labels, np.ndarray]  # keys, versions, labels and confidences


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
    return rows[places_of(predictions, snapshot.keys[rows], snapshot.column("versions")[rows]) < 0]


def predict_block(
    predictor: Predictor, exact: bool, threshold: float | None, counts: TermCounts
) -> tuple[Labels, np.ndarray]:
    """Pure, so it runs in any worker."""
    answers = predictor.predict(counts, exact, threshold)
    return answers.labels, answers.confidences


def _predictions(
    task: Callable, snapshot: Snapshot, rows: np.ndarray, workers: Workers
) -> Iterator[Predicted]:
    """For ascending rows, in blocks of neighbours, which are the cheapest to read from postings."""
    by_segment = np.split(rows, rows.searchsorted(snapshot.first_rows[1:-1]))
    blocks = [
        (segment, pages)
        for segment, first, own in zip(snapshot.segments, snapshot.first_rows, by_segment, strict=False)
        if len(own)
        for pages in np.array_split(own - first, -(-len(own) // BLOCK_PAGES))
    ]
    results = workers.map(task, blocks, threads=True, load=lambda block: segment_counts(*block))
    for (labels, confidences), (segment, pages) in zip(results, blocks, strict=True):
        yield segment.columns.keys[pages], segment.columns.versions[pages], labels, confidences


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
        self.task = partial(predict_block, predictor, options.exact, threshold)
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
        for keys, versions, labels, confidences in self._predict(rows):
            predictions.write(run, self.model, keys, versions, labels, confidences)
        own = predictions.read(run, inherited=False)
        report = self._report(run, own, catalog.categories.label_sets())
        report.resumed = len(self.rows) - len(rows)
        catalog.runs.finish(run, own, self.last_block, report)
        report.created = catalog.runs.get(run).created
        return report

    def preview(self) -> Run:
        """Writes nothing, so label sets that the catalog lacks get negative keys."""
        sets = self.catalog.categories.label_sets()
        numbers, blocks = {names: key for key, names in sets.items()}, [np.empty(0, PREDICTION)]
        for keys, versions, labels, confidences in self._predict(self.rows):
            block = np.zeros(len(keys), PREDICTION)
            block["page"], block["version"], block["confidence"] = keys, versions, confidences
            block["label_set"] = [numbers.setdefault(names, -len(numbers)) for names in labels]
            blocks.append(block)
        sets |= {key: names for names, key in numbers.items()}
        own = np.concatenate(blocks)
        report = self._report(None, own[np.argsort(own["page"])], sets)
        report.state = "dry run"
        return report

    def _predict(self, rows: np.ndarray) -> Iterator[Predicted]:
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
