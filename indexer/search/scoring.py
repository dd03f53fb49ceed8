"""BM25F over a snapshot's arrays, with Whoosh's formula.

A clause's result is one score a row, where 0 means no match, so each operator is a few whole-array passes.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

from pagekin.core.errors import InputError
from pagekin.core.page import Page
from pagekin.indexer.analysis.terms import Field, term_key
from pagekin.indexer.index.segment import STRETCH_BITS
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.search.clauses import (
    And,
    Boost,
    Clause,
    Filter,
    Maybe,
    Not,
    Or,
    Period,
    Phrase,
    Substring,
    Symbol,
    Term,
)
from pagekin.indexer.search.phrases import count_phrase, phrase_pages
from pagekin.indexer.search.symbols import count_symbol

K1, B = 1.2, 0.75
_SUBSTRING_SCORE = 1e-5  # an occurrence; a word scores thousands of times more
BARE_MATCH = np.float32(1e-20)  # for a match that should not affect the ranking
_MIN_BOOST, _MAX_BOOST = 1e-8, 1e8  # nested boosts stay within what a float32 holds
_SPARE_WORK = 5_000_000  # so that no query is refused for the index being small
_PAGES_AT_ONCE, _WORDS_AT_ONCE = 20, 100_000
_WORTH_REMEMBERING = 100  # pages read for a symbol

Counts = tuple[np.ndarray, np.ndarray]  # ascending rows or pages, and a count for each
_Add = Callable[[np.ndarray, Any], None]


class Scorer:
    """What scoring needs of a snapshot. Deleted pages count in the statistics, as they do in Whoosh."""

    def __init__(self, snapshot: Snapshot, read: Callable[[Sequence[int]], dict[int, Page]]) -> None:
        """`read` gives the stored pages of keys."""
        self._snapshot, self._read = snapshot, read
        for segment in snapshot.segments:
            # Checking the postings as well would take longer than the search: see `damage_explained`.
            segment.verify(*(f"columns.{n}" for n in vars(segment.columns) if n != "sketches"), "stretch_")
        self.segments, self.first_rows = snapshot.segments, snapshot.first_rows.tolist()
        self.size = self.first_rows[-1]
        self.lengths = snapshot.column("lengths").reshape(self.size, len(Field))
        self.fields = {Field(n) for n in np.flatnonzero(self.lengths.any(axis=0)).tolist()}
        self.work_limit = _SPARE_WORK + sum(len(s.stretch_pages) << STRETCH_BITS for s in self.segments)
        self.norms = cache(partial(_norms, self.lengths))
        self.is_live = np.concatenate([np.empty(0, bool), *snapshot.live])
        self.deleted = np.flatnonzero(~self.is_live)
        self.symbols: dict[Symbol, Counts] = {}

    def idf(self, pages: int) -> float:
        return math.log(self.size / (pages + 1)) + 1

    def frequency(self, key: int) -> int:
        """How many pages hold a term."""
        return sum(run.stop - run.start for run in (segment.counted.run(key) for segment in self.segments))

    def bm25(self, rows: np.ndarray, counts: np.ndarray, field: Field, weights: Any) -> np.ndarray:
        """The score of each posting. `weights` is idf times boost: one number, or one for each."""
        scores = counts.astype(np.float32)
        divisors = self.norms(field).take(rows)
        divisors += scores
        scores /= divisors
        scores *= weights * (K1 + 1)
        return scores

    def pages(self, rows: Sequence[int]) -> Iterator[Page]:
        """A few at a time, and fewer if they are long. An empty page stands for one that was removed."""
        keys: list[int] = []
        words = 0
        for number, row in enumerate(rows, 1):
            keys.append(self._snapshot.keys.item(row))
            words += self.lengths.item(row, Field.TEXT)
            if number == len(rows) or len(keys) == _PAGES_AT_ONCE or words > _WORDS_AT_ONCE:
                found = self._read(keys)
                yield from (found.get(key) or Page() for key in keys)
                keys, words = [], 0

    def postings(self, key: int) -> Counts:
        found = []
        for segment in self.segments:
            table = segment.counted
            assert table.counts is not None
            run = table.run(key)
            found.append((table.places[run], table.counts[run]))
        return self.joined(found)

    def joined(self, found: list[Counts]) -> Counts:
        """From each segment's pages to rows."""
        if len(found) == 1:
            return found[0][0].astype(np.intp), found[0][1]
        rows = [
            pages.astype(np.intp) + first for (pages, _), first in zip(found, self.first_rows, strict=False)
        ]
        none = np.empty(0, np.intp)
        return np.concatenate([none, *rows]), np.concatenate([none, *(counts for _, counts in found)])


@contextmanager
def damage_explained(snapshot: Snapshot) -> Iterator[None]:
    """Where a number read from a segment is out of range, the checksums say which file is at fault."""
    try:
        yield
    except (IndexError, ValueError):
        for segment in snapshot.segments:
            segment.verify()
        raise


def _norms(all_lengths: np.ndarray, field: Field) -> np.ndarray:
    """What BM25 adds to a count in its divisor, for each row."""
    lengths = all_lengths[:, field]
    return (K1 * (1 - B + B * lengths / (lengths.mean() or 1))).astype(np.float32)


class Evaluation:
    """The scoring of one query. `filtered` gives a filter's mask."""

    def __init__(self, scorer: Scorer, filtered: Callable[[Filter | Period], np.ndarray]) -> None:
        self.scorer, self.filtered = scorer, filtered
        self._work_left = scorer.work_limit

    def live_scores(self, clause: Clause) -> np.ndarray:
        scores = self.scores(clause)
        if len(self.scorer.deleted):
            scores[self.scorer.deleted] = 0
        return scores

    def scores(self, clause: Clause, boost: float = 1.0) -> np.ndarray:
        """Each row's score, deleted rows included."""
        match clause:
            case And((first, *rest)):
                total = self.scores(first, boost)
                for part in rest:
                    scores = self.scores(part, boost)
                    both = np.minimum(total, scores) > 0
                    total += scores
                    total *= both
                return total
            case And():
                return np.full(self.scorer.size, BARE_MATCH)
            case Maybe(part, bonus):
                total = self.scores(part, boost)

                def add_where_matched(rows: np.ndarray, extra: Any) -> None:
                    np.add.at(total, rows, extra * (total.take(rows) > 0))

                self._add(bonus, boost, add_where_matched)
                return total
            case Not(Not(part)):
                return self.scores(part, boost)
            case Not(part):
                return (self.scores(part, boost) == 0) * BARE_MATCH
            case Filter() | Period():
                return self.filtered(clause) * BARE_MATCH
        total = np.zeros(self.scorer.size, np.float32)
        self._add(clause, boost, partial(np.add.at, total))
        return total

    def _add(self, clause: Clause, boost: float, add: _Add) -> None:
        """Calls `add` with rows, which may repeat, and scores that add up to the clause's result."""
        scorer = self.scorer
        match clause:
            case Term():
                if clause.field in scorer.fields:
                    self._add_bm25(
                        *scorer.postings(term_key(clause.text, clause.field)), clause.field, boost, add
                    )
            case Boost():
                self._add(clause.part, min(max(boost * clause.factor, _MIN_BOOST), _MAX_BOOST), add)
            case Or():
                for part in clause.parts:
                    self._add(part, boost, add)
            case Substring():
                for segment, first in zip(scorer.segments, scorer.first_rows, strict=False):
                    rows = phrase_pages(segment, clause, self.spend).astype(np.intp)
                    add(rows + first if first else rows, np.float32(_SUBSTRING_SCORE * boost))
            case Phrase():
                found = [count_phrase(segment, clause, self.spend) for segment in scorer.segments]
                self._add_bm25(
                    *scorer.joined(found), Field.TITLE if clause.in_title else Field.TEXT, boost, add
                )
            case Symbol():
                self._add_bm25(*self._symbol(clause), Field.TEXT, boost, add)
            case _:
                scores = self.scores(clause, boost)
                rows = np.flatnonzero(scores > 0)
                add(rows, scores.take(rows))

    def _add_bm25(self, rows: np.ndarray, counts: np.ndarray, field: Field, boost: float, add: _Add) -> None:
        if len(rows):
            add(rows, self.scorer.bm25(rows, counts, field, self.scorer.idf(len(rows)) * boost))

    def _symbol(self, symbol: Symbol) -> Counts:
        """Reads the pages that hold the bare word, which is slow enough to be worth remembering."""
        scorer = self.scorer
        if known := scorer.symbols.get(symbol):
            return known
        found = [count_phrase(segment, symbol.word, self.spend) for segment in scorer.segments]
        for segment, (pages, _) in zip(scorer.segments, found, strict=True):
            self.spend(int(segment.columns.stretches.take(pages).sum()) << STRETCH_BITS)
        rows, _ = scorer.joined(found)
        counts = np.array([count_symbol(symbol, page) for page in scorer.pages(rows.tolist())], np.float32)
        known = rows[counts > 0], counts[counts > 0]
        if len(rows) >= _WORTH_REMEMBERING:
            scorer.symbols[symbol] = known
        return known

    def spend(self, positions: int) -> None:
        self._work_left -= positions
        if self._work_left < 0:
            raise InputError(
                "The query would read more than the whole index. "
                "Use fewer single characters and longer prefixes."
            )
