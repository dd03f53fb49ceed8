"""What a search returns."""

from dataclasses import dataclass

SORTS = ("relevance", "date", "confidence")
MATCHES = ("auto", "all", "any")
SOURCES = GIVEN, PREDICTED, BY_MODEL = "given", "predicted", "model"

Span = tuple[int, int]  # start and end, in characters


@dataclass(frozen=True)
class Hit:
    id: str
    url: str
    title: str
    snippet: str  # a piece of the page's text, unaltered
    highlights: tuple[Span, ...]  # in the snippet; ascending and apart
    title_highlights: tuple[Span, ...]
    labels: tuple[str, ...]  # empty means unknown
    given: bool  # the labels were given, not predicted
    confidence: float | None  # of the prediction, where that is what `labels` shows
    date: str  # YYYY-MM-DD, or empty
    score: float
    copies: int  # matching near-copies folded into this hit
    partial: bool = False  # the page lacks some of the query's words
    cut_before: bool = False  # the page's text starts before the snippet
    cut_after: bool = False  # and goes on after it
    by_model: bool = False  # the labels are a language model's, and so neither given nor predicted


@dataclass(frozen=True)
class Results:
    total: int  # matching pages
    results: int  # hits left after folding, for paging
    hits: list[Hit]
    facets: dict[str, dict[str, int]]  # category, site, source and any asked for: counts, largest first
    relaxed: bool = False  # some of the pages lack some of the query's words
    corrected: str | None = None  # the query that was run, if a typo was corrected
    full_matches: int = 0  # how many of the pages hold every word


@dataclass(frozen=True)
class Completion:
    text: str  # the whole query, with its last word finished
    pages: int  # how many pages hold it
