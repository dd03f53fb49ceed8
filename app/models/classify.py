"""`classify`: answers, with their reasons, for new pages and for stored ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from pagekin.classifier.decision.precision import check_thresholds
from pagekin.classifier.inference.explaining import explain
from pagekin.classifier.inference.predictor import Answers, Predictor
from pagekin.core.errors import NotFoundError
from pagekin.core.explanation import Explanation
from pagekin.core.page import Record, Skip
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.index.counts import TermCounts, segment_counts, snapshot_counts
from pagekin.ingest.analysing import analyse_block
from pagekin.ingest.parsing import record_size
from pagekin.models.predicting import load_predictor
from pagekin.parallel.workers import Workers, in_blocks
from pagekin.store.store import Store


@dataclass(slots=True)
class Classified:
    id: str
    labels: tuple[str, ...]  # likeliest first; empty is unknown
    confidence: float
    scores: dict[str, float] = field(default_factory=dict)  # the likeliest categories and their parents
    reason: str = ""  # why it is unknown
    given: tuple[str, ...] = ()  # labels that came with the page; they play no part in the answer
    place: str = ""
    explanation: Explanation | None = None


@dataclass(slots=True)
class InSchemes(Classified):
    schemes: dict[str, Classified] = field(default_factory=dict)


@dataclass(frozen=True)
class ClassifyOptions:
    exact: bool = False
    explain: bool = False
    min_confidence: float | None = None  # None keeps the model's own

    def __post_init__(self) -> None:
        check_thresholds(self.min_confidence, None)


def classify(
    predictor: Predictor,
    items: Iterable[Record | Skip],
    options: ClassifyOptions,
    on_skip: Callable[[Skip], None],
    workers: Workers,
    catalog: Catalog | None = None,
) -> Iterator[Classified]:
    """In input order. With a catalog, explanations also give their neighbours' ids and titles."""
    for counts, pages in _counted(predictor, items, on_skip, workers):
        yield from _classify_counts(predictor, counts, pages, options, catalog)


def classify_in_schemes(
    schemes: Mapping[Store, ClassifyOptions],
    items: Iterable[Record | Skip],
    on_skip: Callable[[Skip], None],
    workers: Workers,
) -> Iterator[Classified]:
    """Pages are parsed and counted once. An answer is the first scheme's, and holds all if there are more."""
    predictors = {store: load_predictor(store) for store in schemes}

    def answers() -> Iterator[Classified]:
        names = [store.scheme for store in schemes]
        for counts, pages in _counted(next(iter(predictors.values())), items, on_skip, workers):
            each = [
                _classify_counts(predictors[own], counts, pages, schemes[own], own.catalog) for own in schemes
            ]
            if len(each) == 1:
                yield from each[0]
                continue
            for page in zip(*each, strict=True):
                yield InSchemes(
                    **{name: getattr(page[0], name) for name in Classified.__dataclass_fields__},
                    schemes=dict(zip(names, page, strict=True)),
                )

    return answers()  # so that a missing model is an error now, and not at the first answer


def _counted(
    predictor: Predictor, items: Iterable[Record | Skip], on_skip: Callable[[Skip], None], workers: Workers
) -> Iterator[tuple[TermCounts, list[tuple[str, str, tuple[str, ...]]]]]:
    task = partial(analyse_block, predictor.model.analysis)
    for pages, segment, skips in workers.map(task, in_blocks(items, record_size)):
        for skip in skips:
            on_skip(skip)
        yield segment_counts(segment), pages


def explain_stored(store: Store, reference: str) -> Classified:
    """What the current model says of a stored page, and why."""
    predictor, snapshot, catalog = load_predictor(store), store.snapshot(), store.catalog
    key = catalog.pages.key_of(reference)
    rows = snapshot.rows_of(np.array([key]))
    if rows[0] < 0:
        raise NotFoundError(f"The page {reference!r} is not in the index. `pagekin search` lists ids.")
    counts, page = snapshot_counts(snapshot, rows), (catalog.pages.ids([key])[key], "", ())
    return next(_classify_counts(predictor, counts, [page], ClassifyOptions(explain=True), catalog))


def _classify_counts(
    predictor: Predictor,
    counts: TermCounts,
    pages: list[tuple[str, str, tuple[str, ...]]],
    options: ClassifyOptions,
    catalog: Catalog | None,
) -> Iterator[Classified]:
    answers = predictor.predict(counts, options.exact, options.min_confidence)
    confidences, scores = answers.confidences.astype(float).round(4).tolist(), predictor.top_scores(answers)
    for row, (page_id, place, given) in enumerate(pages):
        explanation = _explanation(predictor, answers, row, catalog) if options.explain else None
        reason = answers.reasons.get(row, "")
        yield Classified(
            page_id, answers.labels[row], confidences[row], scores[row], reason, given, place, explanation
        )


def _explanation(predictor: Predictor, answers: Answers, row: int, catalog: Catalog | None) -> Explanation:
    explanation, keys = explain(predictor, answers.scored, row)
    copied, captions = int(answers.copied[row]), predictor.overlay.captions
    if catalog is None:
        for neighbour, key in zip(explanation.neighbours, keys, strict=True):
            neighbour.id, neighbour.title = captions.get(key, ("", ""))
        explanation.copy_of = captions.get(copied, ("a labelled page",))[0] if copied else ""
        return explanation
    with catalog.db.read():
        pages, labels = catalog.pages.get([*keys, copied]), catalog.labels.of(keys)
    for neighbour, key in zip(explanation.neighbours, keys, strict=True):
        if key in pages and key in labels:
            neighbour.id, neighbour.title = pages[key].id, pages[key].heading
            neighbour.labels = labels[key].labels
    # A page that has gone from its site still votes, but is not shown.
    explanation.neighbours = [neighbour for neighbour in explanation.neighbours if neighbour.id]
    explanation.copy_of = pages[copied].id if copied in pages else ""
    return explanation
