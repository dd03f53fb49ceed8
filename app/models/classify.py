"""`classify`: answers for pages that are not stored."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from pagekin.classifier.evaluation.metrics import check_thresholds, threshold_for
from pagekin.classifier.inference.explaining import explain
from pagekin.classifier.inference.predictor import Answers, Predictor
from pagekin.core.explanation import Explanation
from pagekin.core.page import Record, Skip
from pagekin.indexer.index.counts import segment_counts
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


@dataclass(frozen=True)
class ClassifyOptions:
    exact: bool = False
    explain: bool = False
    min_confidence: float | None = None  # None keeps the model's own
    precision: float | None = None

    def __post_init__(self) -> None:
        check_thresholds(self.min_confidence, self.precision)

    def threshold(self, predictor: Predictor) -> float | None:
        if self.precision is None:
            return self.min_confidence
        return threshold_for(predictor.model.curve, self.precision)[0]


def classify(
    store: Store,
    items: Iterable[Record | Skip],
    options: ClassifyOptions,
    on_skip: Callable[[Skip], None],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Classified]:
    """In input order."""
    predictor = load_predictor(store)
    threshold, task = options.threshold(predictor), partial(analyse_block, store.catalog.analysis)
    for pages, segment, skips in Workers(jobs, scheduler).map(task, in_blocks(items, record_size)):
        for skip in skips:
            on_skip(skip)
        answers = predictor.predict(segment_counts(segment), options.exact, threshold)
        confidences, scores = (
            answers.confidences.astype(float).round(4).tolist(),
            predictor.top_scores(answers),
        )
        for row, (page_id, place, given) in enumerate(pages):
            explanation = _explanation(store, predictor, answers, row) if options.explain else None
            reason = answers.reasons.get(row, "")
            yield Classified(
                page_id, answers.labels[row], confidences[row], scores[row], reason, given, place, explanation
            )


def _explanation(store: Store, predictor: Predictor, answers: Answers, row: int) -> Explanation:
    explanation, keys = explain(predictor, answers.scored, row)
    catalog, copied = store.catalog, int(answers.copied[row])
    with catalog.db.read():
        pages, labels = catalog.pages.get([*keys, copied]), catalog.labels.of(keys)
    for neighbour, key in zip(explanation.neighbours, keys, strict=True):
        if key in pages and key in labels:
            neighbour.id, neighbour.title = pages[key].id, pages[key].heading
            neighbour.labels = labels[key].labels
    explanation.copy_of = pages[copied].id if copied in pages else ""
    return explanation
