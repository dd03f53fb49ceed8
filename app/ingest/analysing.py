"""The workers' part of classifying. It loads neither a model nor a kernel."""

from typing import NamedTuple

from pagekin.core.labels import NO_CATEGORY
from pagekin.core.page import Record, Skip
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.segment import Segment
from pagekin.ingest.parsing import parse_record


class Analysed(NamedTuple):
    pages: list[tuple[str, str, tuple[str, ...]]]  # each one's id, place and given labels
    segment: Segment
    skips: list[Skip]


def analyse_block(analysis: Analysis, items: list[Record | Skip]) -> Analysed:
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
    return Analysed(described, build_segment(pages, analysis, positions=False), skips)
