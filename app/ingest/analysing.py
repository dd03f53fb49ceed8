"""The workers' part of classifying. It needs no model."""

from typing import NamedTuple

from pagekin.classifier.counting import count_terms
from pagekin.core.labels import NO_CATEGORY
from pagekin.core.page import Page, Record, Skip
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.index.counts import TermCounts
from pagekin.ingest.parsing import parse_record


class Analysed(NamedTuple):
    described: list[tuple[str, str, tuple[str, ...]]]  # each page's id, place and given labels
    counts: TermCounts
    skips: list[Skip]
    pages: list[Page]  # empty unless they were asked for


def analyse_block(analysis: Analysis, items: list[Record | Skip], with_pages: bool = False) -> Analysed:
    pages, described, skips = [], [], []
    for item in items:
        page = item if isinstance(item, Skip) else parse_record(item)
        if isinstance(page, Skip):
            skips.append(page)
        elif isinstance(item, Record):
            pages.append(page)
            given = (NO_CATEGORY,) if item.label_none else item.labels
            # A language model's answer is no truth to score against.
            described.append((page.id, item.place, () if item.exported_origin == "model" else given))
    return Analysed(described, count_terms(pages, analysis), skips, pages if with_pages else [])
