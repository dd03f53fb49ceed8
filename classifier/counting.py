"""From pages that are to be classified to their term counts, without building a segment."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from pagekin.core.page import Page
from pagekin.indexer.analysis.counting import count_block
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.compiled import kernel
from pagekin.indexer.index.counts import TermCounts


def count_terms(pages: Sequence[Page], analysis: Analysis) -> TermCounts:
    block = count_block(pages, analysis)
    arrays = _by_page(block.offsets, block.pages, block.counts, len(pages))
    matrix = sparse.csr_array(arrays, shape=(len(pages), len(block.keys)))
    matrix.has_sorted_indices = True
    return TermCounts(block.keys, matrix, block.sketches)


@kernel
def _by_page(offsets: np.ndarray, pages: np.ndarray, counts: np.ndarray, page_count: int) -> tuple:
    """The counts, columns and row offsets of a matrix. For one page, SciPy's own checks would cost more."""
    row_offsets, one = np.zeros(page_count + 2, np.int32), np.uint32(1)
    for page in pages:
        row_offsets[page + one + one] += 1
    for row in range(page_count):
        row_offsets[row + 2] += row_offsets[row + 1]
    columns, data = np.empty(len(pages), np.int32), np.empty(len(pages), np.uint8)
    for column in range(len(offsets) - 1):
        for n in range(offsets[column], offsets[column + 1]):
            at = np.uint32(row_offsets[pages[n] + one])
            columns[at], data[at], row_offsets[pages[n] + one] = column, counts[n], at + one
    return data, columns, row_offsets[:-1]
