"""What scoring needs of a snapshot. The formula is BM25F as Whoosh has it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import numpy as np

from pagekin.core.page import Page
from pagekin.indexer.analysis.terms import Field, han_key, term_key
from pagekin.indexer.index.segment import STRETCH_BITS
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.ragged import locate
from pagekin.indexer.search.clauses import Symbol
from pagekin.indexer.search.lookup import COUNTED, HAN, look_up, one_key, segment_arrays
from pagekin.indexer.search.summing import K1, B, bm25, idf

_SPARE_WORK = 5_000_000  # so that no query is refused for the index being small
_PAGES_AT_ONCE, _WORDS_AT_ONCE = 20, 100_000


class Scored(NamedTuple):
    """The rows come segment by segment, in any order within one, since sorting them is slow."""

    rows: np.ndarray
    scores: np.ndarray  # float32

    def kept(self, mask: np.ndarray) -> "Scored":
        places = mask.nonzero()[0]
        return Scored(self.rows.take(places), self.scores.take(places))

    def ascending(self) -> "Scored":
        order = self.rows.argsort()
        return Scored(self.rows.take(order), self.scores.take(order))

    def at(self, rows: np.ndarray) -> np.ndarray:
        """Each of these rows' score, or 0."""
        own = self.ascending()
        return np.append(own.scores, np.float32(0))[locate(own.rows, rows)]


class Scorer:
    """Deleted pages count in the statistics, as they do in Whoosh."""

    def __init__(self, snapshot: Snapshot, read: Callable[[Sequence[int]], dict[int, Page]]) -> None:
        """`read` gives the stored pages of keys."""
        self.snapshot, self._read = snapshot, read
        for segment in snapshot.segments:
            # Checking the postings as well would take longer than the search: see `damage_explained`.
            segment.verify(*(f"columns.{n}" for n in vars(segment.columns) if n != "sketches"), "stretch_")
        self.segments, self.arrays = snapshot.segments, segment_arrays(snapshot)
        self.size = int(snapshot.first_rows[-1])
        self.text_lengths = self._lengths(Field.TEXT)
        self.work_limit = _SPARE_WORK + sum(len(s.stretch_pages) << STRETCH_BITS for s in self.segments)
        self.norms = np.zeros(len(Field) * self.size, np.float32)  # by field and row: see `has_field`
        self._fields: dict[Field, bool] = {}
        self.is_live = np.concatenate([np.empty(0, bool), *snapshot.live])
        self.deleted = np.flatnonzero(~self.is_live)
        self.symbols: dict[Symbol, Scored] = {}

    def has_field(self, field: Field) -> bool:
        """Whether any page has terms there. It also fills in what BM25 adds to a count in its divisor."""
        if (known := self._fields.get(field)) is None:
            lengths = self._lengths(field)
            mean = lengths.mean() if self.size else 0
            self.norms.reshape(len(Field), -1)[field] = (
                K1 * (1 - B + B * lengths / mean) if mean else K1 * (1 - B)
            )
            known = self._fields[field] = bool(mean)
        return known

    def _lengths(self, field: Field) -> np.ndarray:
        return np.concatenate([np.empty(0, np.uint32), *(s.columns.lengths[:, field] for s in self.segments)])

    def idf(self, pages: int) -> float:
        return idf(pages, self.size)

    def text_scores(self, rows: np.ndarray, counts: np.ndarray, weight: float) -> np.ndarray:
        """What a term of the text would score with these counts. `weight` is idf times boost."""
        self.has_field(Field.TEXT)
        return bm25(counts, self.norms.take(rows), weight).astype(np.float32)

    def frequencies(self, terms: Iterable[str]) -> list[int]:
        """How many pages hold each term in their title or text."""
        return look_up(self.arrays, [one_key(COUNTED, term_key(term)) for term in terms])[1]

    def pair_frequencies(self, pairs: Iterable[str]) -> list[int]:
        """How often each pair of Han characters occurs."""
        return look_up(self.arrays, [one_key(HAN, han_key(pair[0], pair[1])) for pair in pairs])[1]

    def page_batches(self, rows: Sequence[int]) -> Iterator[list[Page]]:
        """A few at a time, and fewer if they are long. An empty page stands for one that was removed."""
        keys: list[int] = []
        words = 0
        for number, row in enumerate(rows, 1):
            keys.append(self.snapshot.keys.item(row))
            words += self.text_lengths.item(row)
            if number == len(rows) or len(keys) == _PAGES_AT_ONCE or words > _WORDS_AT_ONCE:
                found = self._read(keys)
                yield [found.get(key) or Page() for key in keys]
                keys, words = [], 0

    def pages(self, rows: Sequence[int]) -> Iterator[Page]:
        return chain.from_iterable(self.page_batches(rows))

    def postings(self, key: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that hold a term, and how often."""
        rows, counts = [np.empty(0, np.intp)], [np.empty(0, np.uint8)]
        for segment, first_row in zip(self.segments, self.snapshot.first_rows, strict=False):
            table, run = segment.counted, segment.counted.run(key)
            assert table.counts is not None
            rows.append(table.places[run] + first_row)
            counts.append(table.counts[run])
        return np.concatenate(rows), np.concatenate(counts)


@contextmanager
def damage_explained(snapshot: Snapshot) -> Iterator[None]:
    """Where a number read from a segment is out of range, the checksums say which file is at fault."""
    try:
        yield
    except (IndexError, ValueError):
        for segment in snapshot.segments:
            segment.verify()
        raise
