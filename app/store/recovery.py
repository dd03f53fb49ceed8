"""Brings the index up to the catalog: after a kill, or from nothing."""

from functools import partial

import numpy as np

from pagekin.core.page import Page
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.segment import Segment
from pagekin.indexer.index.writer import IndexWriter
from pagekin.parallel.workers import Progress, in_blocks, map_blocks, no_progress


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


def _build(analysis: Analysis, rows: list[tuple[int, int, Page]]) -> tuple[np.ndarray, np.ndarray, Segment]:
    keys, versions, pages = zip(*rows, strict=True)
    return np.array(keys), np.array(versions), build_segment(pages, analysis)
