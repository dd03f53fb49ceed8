"""Finds and scores the rows that a clause matches.

A clause becomes a tree of nodes. Each can list its matches, or score rows that another has listed, where 0
means no match. So the rarest part of an AND names the candidates, and the other parts only check them.
"""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Protocol

import numpy as np

from pagekin.core.errors import InputError
from pagekin.indexer.index.segment import STRETCH_BITS
from pagekin.indexer.ragged import union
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
    Symbol,
    Term,
    Unscored,
)
from pagekin.indexer.search.leaves import Leaves
from pagekin.indexer.search.scoring import Scored, Scorer
from pagekin.indexer.search.symbols import count_symbol

BARE_MATCH = np.float32(1e-20)  # for a match that should not affect the ranking
_MIN_BOOST, _MAX_BOOST = 1e-8, 1e8  # nested boosts stay within what a float32 holds
_LEAVES = Term, Phrase
_WORTH_REMEMBERING = 100  # pages read for a symbol


class Node(Protocol):
    size: int  # about how many rows it matches

    def matches(self) -> Scored: ...

    def scores_at(self, rows: np.ndarray) -> np.ndarray: ...


class Evaluation:
    """The scoring of one query. `filtered` tells which of some rows pass a filter."""

    def __init__(self, scorer: Scorer, filtered: Callable[[Filter | Period, np.ndarray], np.ndarray]) -> None:
        self.scorer, self._filtered = scorer, filtered
        self._work_left = scorer.work_limit

    def matches(self, clause: Clause) -> Scored:
        """Of the pages that are not deleted."""
        found = self.node(clause).matches()
        return found.kept(self.scorer.is_live.take(found.rows)) if len(self.scorer.deleted) else found

    def node(self, clause: Clause, boost: float = 1.0) -> Node:
        match clause:
            case Or() | Boost() | Term() | Phrase():
                leaves: list[tuple[Term | Phrase, float]] = []
                others: list[Node] = []
                self._take_apart(clause, boost, leaves, others)
                own = Leaves(self.scorer, leaves, self._spend)
                return _Any([own, *others]) if others else own
            case And(()):
                return _Test(self.scorer.size, lambda rows: np.ones(len(rows), bool))
            case And(parts):
                return _All(self._parts(parts, boost))
            case Maybe(part, bonus):
                return _WithBonus(self.node(part, boost), _Deferred(0, partial(self.node, bonus, boost)))
            case Not(Not(part)):
                return self.node(part, boost)
            case Not(part):
                excluded = self.node(part, boost)
                return _Test(self.scorer.size, lambda rows: excluded.scores_at(rows) == 0)
            case Unscored(part):
                return _Unscored(self.node(part))
            case Symbol():
                return self._symbol(clause, boost)
        return _Test(self.scorer.size, lambda rows: self._filtered(clause, rows))

    def _parts(self, parts: tuple[Clause, ...], boost: float) -> list[Node]:
        """Of many words, the rarest one or two mostly leave no rows for the others to check."""
        terms = {n: term for n, part in enumerate(parts) if len(parts) > 2 and (term := _first_term(part))}
        sizes = dict(zip(terms, self.scorer.frequencies(terms.values()), strict=True))
        return [
            _Deferred(sizes[n], partial(self.node, part, boost)) if n in sizes else self.node(part, boost)
            for n, part in enumerate(parts)
        ]

    def _take_apart(
        self, clause: Clause, boost: float, leaves: list[tuple[Term | Phrase, float]], others: list[Node]
    ) -> None:
        for part in clause.parts if isinstance(clause, Or) else (clause,):
            own = boost
            while isinstance(part, Boost):
                own, part = min(max(own * part.factor, _MIN_BOOST), _MAX_BOOST), part.part
            if isinstance(part, _LEAVES):
                leaves.append((part, own))
            elif isinstance(part, Or):
                self._take_apart(part, own, leaves, others)
            else:
                others.append(self.node(part, own))

    def _symbol(self, symbol: Symbol, boost: float) -> Node:
        """Reads the pages that hold the bare word, which is slow enough to be worth remembering."""
        scorer = self.scorer
        if (known := scorer.symbols.get(symbol)) is None:
            rows = self.node(symbol.word).matches().rows
            self._spend(int(scorer.snapshot.column("stretches", rows).sum()) << STRETCH_BITS)
            counts = np.array([count_symbol(symbol, page) for page in scorer.pages(rows.tolist())])
            found, counts = rows[counts > 0], counts[counts > 0]
            known = Scored(
                found, scorer.text_scores(found, counts, scorer.idf(len(found)) if len(found) else 0)
            )
            if len(rows) >= _WORTH_REMEMBERING:
                scorer.symbols[symbol] = known
        return _Listed(Scored(known.rows, known.scores * np.float32(boost)))

    def _spend(self, positions: int) -> None:
        self._work_left -= positions
        if self._work_left < 0:
            raise InputError(
                "The query would read more than the whole index. "
                "Use fewer single characters and longer prefixes."
            )


def _first_term(clause: Clause) -> str | None:
    """The term that tells how common a word is. A single character is far commoner than its term."""
    first = clause.parts[0] if isinstance(clause, Or) and clause.parts else None
    return first.text if isinstance(first, Term) and len(first.text) > 1 else None


class _Deferred:
    """A node that is made only if it is used."""

    def __init__(self, size: int, make: Callable[[], Node]) -> None:
        self.size, self._make = size, make

    def matches(self) -> Scored:
        return self._make().matches()

    def scores_at(self, rows: np.ndarray) -> np.ndarray:
        return self._make().scores_at(rows)


class _All:
    def __init__(self, parts: list[Node]) -> None:
        self._first, *self._rest = sorted(parts, key=attrgetter("size"))
        self.size = self._first.size

    def matches(self) -> Scored:
        found = self._first.matches()
        for part in self._rest:
            if not len(found.rows):
                break
            scores = part.scores_at(found.rows)
            found = Scored(found.rows, found.scores + scores).kept(scores > 0)
        return found

    def scores_at(self, rows: np.ndarray) -> np.ndarray:
        total = self._first.scores_at(rows)
        for part in self._rest:
            scores = part.scores_at(rows)
            total = (total + scores) * (np.minimum(total, scores) > 0)
        return total


class _Any:
    def __init__(self, parts: list[Node]) -> None:
        self._parts, self.size = parts, sum(part.size for part in parts)

    def matches(self) -> Scored:
        found = [part.matches() for part in self._parts]
        rows = union([own.rows for own in found])
        scores = np.zeros(len(rows), np.float32)
        for own in found:
            scores[rows.searchsorted(own.rows)] += own.scores
        return Scored(rows, scores)

    def scores_at(self, rows: np.ndarray) -> np.ndarray:
        return sum((part.scores_at(rows) for part in self._parts), np.zeros(len(rows), np.float32))


class _WithBonus:
    def __init__(self, part: Node, bonus: Node) -> None:
        self._part, self._bonus, self.size = part, bonus, part.size

    def matches(self) -> Scored:
        rows, scores = found = self._part.matches()
        return Scored(rows, scores + self._bonus.scores_at(rows)) if len(rows) else found

    def scores_at(self, rows: np.ndarray) -> np.ndarray:
        scores = self._part.scores_at(rows)
        return scores + self._bonus.scores_at(rows) * (scores > 0) if scores.any() else scores


class _Test:
    """Any row may pass, so listing them tries all."""

    def __init__(self, size: int, passes: Callable[[np.ndarray], np.ndarray]) -> None:
        self.size, self._passes = size, passes

    def matches(self) -> Scored:
        rows = self._passes(np.arange(self.size)).nonzero()[0]
        return Scored(rows, np.full(len(rows), BARE_MATCH))

    def scores_at(self, rows: np.ndarray) -> np.ndarray:
        return self._passes(rows) * BARE_MATCH


class _Unscored:
    def __init__(self, part: Node) -> None:
        self._part, self.size = part, part.size

    def matches(self) -> Scored:
        rows = self._part.matches().rows
        return Scored(rows, np.full(len(rows), BARE_MATCH))

    def scores_at(self, rows: np.ndarray) -> np.ndarray:
        return (self._part.scores_at(rows) > 0) * BARE_MATCH


class _Listed:
    def __init__(self, found: Scored) -> None:
        self._found, self.size = found, len(found.rows)

    def matches(self) -> Scored:
        return self._found

    def scores_at(self, rows: np.ndarray) -> np.ndarray:
        return self._found.at(rows)
