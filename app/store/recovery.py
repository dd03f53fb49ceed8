"""Brings the index, and a crawl's predictions, up to the catalog: after a kill, or from nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pagekin.core.page import Page
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.segment import Segment
from pagekin.indexer.index.writer import IndexWriter
from pagekin.parallel.workers import Progress, in_blocks, map_blocks, no_progress

if TYPE_CHECKING:
    from pagekin.store.store import Store

_CRAWLING_SINCE = "crawling_since"  # the pages' version when a crawl began that has not ended


def index_changes(
    catalog: Catalog,
    writer: IndexWriter,
    analysis: Analysis,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> None:
    """The caller commits. It holds the index lock, as does everyone who changes pages."""
    version = catalog.pages.version
    if writer.analysis != analysis.digest or writer.version > version:
        writer.clear(analysis.digest)
    writer.delete(np.array(catalog.pages.removed_since(writer.version)))
    blocks = in_blocks(catalog.pages.changed_since(writer.version), lambda row: len(row[2].text))
    done = 0
    for keys, versions, segment in map_blocks(partial(_build, analysis), blocks, jobs):
        if writer.version:
            writer.delete(keys)
        writer.add(segment, keys, versions)
        writer.merge(settle=False)
        done += len(keys)
        progress(done, None)
    writer.version = version
    writer.merge(settle=True)


def catch_up(catalog: Catalog, writer: IndexWriter) -> None:
    index_changes(catalog, writer, catalog.analysis)
    writer.commit()


@contextmanager
def predictions_caught_up(store: "Store") -> Iterator[None]:
    """Around a crawl. It stores pages and then predicts, so a kill in between leaves some for the next."""
    catalog = store.catalog
    if catalog.models.current_key:
        if (since := catalog.db.get(_CRAWLING_SINCE)) is not None:
            from pagekin.runs.reclassify import predict_missed

            predict_missed(store, since)
        catalog.db.set(_CRAWLING_SINCE, catalog.pages.version)
    yield
    catalog.db.set(_CRAWLING_SINCE, None)


def _build(analysis: Analysis, rows: list[tuple[int, int, Page]]) -> tuple[np.ndarray, np.ndarray, Segment]:
    keys, versions, pages = zip(*rows, strict=True)
    return np.array(keys), np.array(versions), build_segment(pages, analysis)
