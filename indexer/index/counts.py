"""Pages' term counts, read back from the postings."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pagekin.indexer.analysis.terms import FIELD_SHIFT, Field
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.index.segment import Postings, Segment
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.ragged import union


@dataclass
class TermCounts:
    keys: np.ndarray  # the term of each column, ascending
    matrix: sparse.csr_array  # a row a page, uint8
    sketches: np.ndarray

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def take(self, rows: np.ndarray | slice) -> "TermCounts":
        return TermCounts(self.keys, self.matrix[rows], self.sketches[rows])


class Counted(NamedTuple):
    """The part of a segment that classifying needs. It is small enough to send to a worker."""

    table: Postings
    sketches: np.ndarray

    @classmethod
    def of(cls, segment: Segment) -> "Counted":
        segment.verify("counted.", "columns.")
        return cls(replace(segment.counted, lexicon=None), segment.columns.sketches)


def segment_counts(segment: Segment, pages: np.ndarray | None = None) -> TermCounts:
    """The counts of all pages, or of distinct page numbers in the order given."""
    try:
        return page_counts(Counted.of(segment), np.arange(len(segment)) if pages is None else pages)
    except ValueError as error:
        raise segment.file.damaged() if segment.file else error from None


def page_counts(counted: Counted, pages: np.ndarray) -> TermCounts:
    """The site is left out. Postings that make no sense raise ValueError."""
    table, sketches = counted
    assert table.counts is not None
    terms = int(table.keys.searchsorted(np.uint64(Field.SITE << FIELD_SHIFT)))
    keys, offsets = table.keys[:terms], table.offsets[: terms + 1].astype(np.int32)
    places, counts = table.places[: offsets[-1]], table.counts[: offsets[-1]]
    if len(pages) < len(sketches):
        low, high = int(pages.min(initial=0xFFFF)), int(pages.max(initial=0))
        wanted = np.zeros(1 << 16, bool)
        wanted[pages] = True
        # Comparing is far cheaper than a look-up, and a block's pages lie close together.
        kept = np.flatnonzero(places - np.uint16(low) <= max(high - low, 0))
        if high - low >= len(pages):
            kept = kept[wanted.take(places.take(kept))]
        places, counts = places.take(kept), counts.take(kept)
        offsets = kept.searchsorted(offsets).astype(np.int32)
        used = np.flatnonzero(np.diff(offsets))
        keys, offsets = keys[used], np.r_[offsets[used], offsets[-1:]]
    rows = np.full(1 << 16, -1, np.int32)
    rows[pages] = np.arange(len(pages))
    by_term = sparse.csc_array((counts, rows.take(places), offsets), shape=(len(pages), len(keys)))
    by_term.check_format(full_check=True)  # SciPy's own loops trust their input
    return TermCounts(keys, by_term.tocsr(), sketches[pages])


def snapshot_counts(snapshot: Snapshot, rows: np.ndarray) -> TermCounts:
    """The counts of distinct rows, at least one, in the order given."""
    numbers = snapshot.first_rows.searchsorted(rows, "right") - 1
    parts = [
        segment_counts(snapshot.segments[n], rows[numbers == n] - snapshot.first_rows[n])
        for n in np.unique(numbers).tolist()
    ]
    if len(parts) == 1:
        return parts[0]
    return _stacked(parts).take(np.argsort(np.argsort(numbers, kind="stable")))


def _stacked(parts: list[TermCounts]) -> TermCounts:
    """It uses the parts up, to spare memory."""
    keys = union([part.keys for part in parts])
    for part in parts:
        matrix = part.matrix
        columns = keys.searchsorted(part.keys).astype(np.int32)[matrix.indices]
        part.matrix = sparse.csr_array((matrix.data, columns, matrix.indptr), shape=(len(part), len(keys)))
    matrix = sparse.vstack([part.matrix for part in parts], format="csr")
    return TermCounts(keys, matrix, np.concatenate([part.sketches for part in parts]))


class GrowingCounts:
    """`snapshot_counts` for rows that are mostly those of the last call. Scattered rows are slow to read."""

    def __init__(self) -> None:
        self._last: tuple[np.ndarray, TermCounts] | None = None  # the pages' versions, and their counts

    def of(self, snapshot: Snapshot, rows: np.ndarray) -> TermCounts:
        versions, last = snapshot.column("versions", rows), self._last
        known = np.isin(versions, last[0] if last else ())
        parts = [] if known.all() else [snapshot_counts(snapshot, rows[~known])]
        if last and known.any():
            order = np.argsort(last[0])
            parts.append(_trimmed(last[1].take(order[last[0].searchsorted(versions[known], sorter=order)])))
        counts = _stacked(parts).take(np.argsort(np.argsort(known, kind="stable")))
        self._last = versions, counts
        return counts


def _trimmed(counts: TermCounts) -> TermCounts:
    """Without the terms that none of the pages has."""
    used = np.flatnonzero(np.bincount(counts.matrix.indices, minlength=len(counts.keys)))
    return TermCounts(counts.keys[used], counts.matrix[:, used], counts.sketches)


def spell(snapshot: Snapshot, keys: np.ndarray) -> Lexicon:
    """The lexicon of ascending keys that the snapshot holds. The newest segments are the smallest."""
    return Lexicon.gather(keys, [s.counted.lexicon for s in snapshot.segments[::-1] if s.counted.lexicon])
