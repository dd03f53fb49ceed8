"""`classify`: answers, with their reasons, for new pages and for stored ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import unquote

from pagekin.classifier.counting import count_terms
from pagekin.classifier.decision.precision import check_thresholds
from pagekin.classifier.inference.explaining import explain
from pagekin.classifier.inference.predictor import Predictor
from pagekin.core.errors import NotFoundError
from pagekin.core.explanation import Explanation
from pagekin.core.labels import deepest, respeller
from pagekin.core.page import Page, Record, Skip
from pagekin.indexer.analysis.own_words import OwnWords
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.words import words_for
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.ingest.analysing import Analysed, analyse_block
from pagekin.ingest.parsing import record_size
from pagekin.models.predicting import load_predictor
from pagekin.parallel.workers import Workers, in_blocks
from pagekin.store.store import Store

_RESPELLED_CHARS = 500_000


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
    for block in _counted(predictor, items, on_skip, workers, options.explain):
        yield from _classify_block(predictor, block, options, catalog)


def classify_in_schemes(
    predictors: Mapping[Store, Predictor],
    options: Mapping[Store, ClassifyOptions],
    items: Iterable[Record | Skip],
    on_skip: Callable[[Skip], None],
    workers: Workers,
) -> Iterator[Classified]:
    """Pages are parsed and counted once. An answer is the first scheme's, and holds all if there are more."""
    names, first = [store.scheme for store in predictors], next(iter(predictors))
    for block in _counted(predictors[first], items, on_skip, workers, options[first].explain):
        each = [
            _classify_block(predictor, block, options[own], own.catalog if options[own].explain else None)
            for own, predictor in predictors.items()
        ]
        if len(each) == 1:
            yield from each[0]
            continue
        for page in zip(*each, strict=True):
            yield InSchemes(
                **{name: getattr(page[0], name) for name in Classified.__dataclass_fields__},
                schemes=dict(zip(names, page, strict=True)),
            )


def _counted(
    predictor: Predictor,
    items: Iterable[Record | Skip],
    on_skip: Callable[[Skip], None],
    workers: Workers,
    explained: bool,
) -> Iterator[Analysed]:
    task = partial(analyse_block, predictor.model.analysis, with_pages=explained)
    for block in workers.map(task, in_blocks(items, record_size)):
        for skip in block.skips:
            on_skip(skip)
        yield block


def explain_stored(
    store: Store,
    reference: str,
    categories: Sequence[str] = (),
    against: Sequence[str] = (),
    candidate: bool = False,
) -> Classified:
    """What the current model, or the candidate if there is one, says of a stored page, and why."""
    catalog = store.catalog
    predictor = load_predictor(store, catalog.models.candidate_key if candidate else None)
    key = catalog.pages.key_of(reference)
    if not (pages := list(catalog.pages.get([key]).values())):
        raise NotFoundError(f"The page {reference!r} is not in the index. `pagekin search` lists ids.")
    # For one page, counting its words again is quicker than finding it in all the postings.
    block = Analysed([(pages[0].id, "", ())], count_terms(pages, predictor.model.analysis), [], pages)
    respell = respeller(predictor.categories)
    sides = deepest(tuple(map(respell, categories))), tuple(map(respell, against))
    return next(_classify_block(predictor, block, ClassifyOptions(explain=True), catalog, *sides))


def _classify_block(
    predictor: Predictor,
    block: Analysed,
    options: ClassifyOptions,
    catalog: Catalog | None,
    categories: Sequence[str] = (),
    against: Sequence[str] = (),
) -> Iterator[Classified]:
    answers = predictor.predict(block.counts, options.exact, options.min_confidence, options.explain)
    confidences, scores = answers.confidences.astype(float).round(4).tolist(), predictor.top_scores(answers)
    for row, (page_id, place, given) in enumerate(block.described):
        explanation, labels, reason = None, answers.labels[row], answers.reasons.get(row, "")
        if options.explain:
            several = labels if len(labels) > 1 and not answers.copied[row] else ()
            explanation, keys = explain(predictor, answers.scored, row, categories or several, against)
            _name_pages(explanation, keys, int(answers.copied[row]), predictor, catalog)
            _respell(explanation, block.pages[row], predictor.model.analysis)
        yield Classified(page_id, labels, confidences[row], scores[row], reason, given, place, explanation)


def _respell(explanation: Explanation, page: Page, analysis: Analysis) -> None:
    """Puts the page's own words in place of the terms."""
    text = "\n".join([page.title, page.text[:_RESPELLED_CHARS], page.headings, unquote(page.url)])
    spelled = OwnWords(words_for(analysis), text).spelled
    lists = [
        terms for own in (explanation, *explanation.others) for terms in (own.terms_for, own.terms_against)
    ]
    for terms in lists + [neighbour.shared_terms for neighbour in explanation.neighbours]:
        terms[:] = [(spelled(term), value) for term, value in terms]


def _name_pages(
    explanation: Explanation, keys: list[int], copied: int, predictor: Predictor, catalog: Catalog | None
) -> None:
    captions = predictor.overlay.captions
    if catalog is None:
        for neighbour, key in zip(explanation.neighbours, keys, strict=True):
            neighbour.id, neighbour.title = captions.get(key, ("", ""))
        explanation.copy_of = captions.get(copied, ("a labelled page",))[0] if copied else ""
        return
    with catalog.db.read():
        pages, labels = catalog.pages.get([*keys, copied]), catalog.labels.of(keys)
    for neighbour, key in zip(explanation.neighbours, keys, strict=True):
        if key in pages and key in labels:
            neighbour.id, neighbour.title = pages[key].id, pages[key].heading
            neighbour.labels = labels[key].labels
    # A page that has gone from its site still votes, but is not shown.
    explanation.neighbours = [neighbour for neighbour in explanation.neighbours if neighbour.id]
    explanation.copy_of = pages[copied].id if copied in pages else ""
