"""What a search returns."""

from dataclasses import dataclass

SORTS = ("relevance", "date", "confidence")
SOURCES = GIVEN, PREDICTED = "given", "predicted"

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


@dataclass(frozen=True)
class Results:
    total: int  # matching pages
    results: int  # hits left after folding, for paging
    hits: list[Hit]
    facets: dict[str, dict[str, int]]  # "category", "site" and "source": counts, largest first
