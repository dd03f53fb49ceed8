"""Terms and phrases that are joined by OR. They are looked up together, and scored in one pass."""

from collections.abc import Callable, Sequence

import numpy as np

from pagekin.indexer.analysis.terms import FIELD_SHIFT, Field, term_key
from pagekin.indexer.ragged import offsets_of
from pagekin.indexer.search.clauses import Phrase, Substring, Term
from pagekin.indexer.search.lookup import (
    COUNTED,
    END,
    GATHERED,
    START,
    Probe,
    look_up,
    one_key,
    read_only,
    table_of,
)
from pagekin.indexer.search.phrases import positions_starting_with, probes_of
from pagekin.indexer.search.scoring import Scored, Scorer
from pagekin.indexer.search.summing import PHRASE, SUBSTRING, TERM, add_up, phrase_postings

NO_ROWS, NO_SCORES = np.empty(0, np.int64), np.empty(0, np.float32)
_NO_POSITIONS = read_only(np.empty(0), "u4")
_PHRASE_FIELDS = Field.TEXT, Field.TITLE
_NO_PHRASES = NO_ROWS, NO_SCORES, NO_ROWS


class Leaves:
    """`size` is the most rows that they can match. `spend` hears how many positions may be read in full."""

    def __init__(
        self, scorer: Scorer, boosted: Sequence[tuple[Term | Phrase, float]], spend: Callable[[int], None]
    ) -> None:
        self._scorer, self._gathered = scorer, _NO_POSITIONS
        leaves: list[tuple[int, int, int, int]] = []
        probes: list[Probe] = []
        boosts, phrases = [], []
        for clause, boost in boosted:
            if isinstance(clause, Term):
                key = term_key(clause.text)
                for field, weight in ((clause.field, 1), *clause.also):
                    if scorer.has_field(field):
                        leaves.append((TERM, field, len(probes), len(probes) + 1))
                        probes.append(one_key(COUNTED, field << FIELD_SHIFT | key))
                        boosts.append(boost * weight)
            else:
                scorer.has_field(field := _PHRASE_FIELDS[clause.in_title])
                kind, first = SUBSTRING if isinstance(clause, Substring) else PHRASE, len(probes)
                probes += probes_of(clause)
                leaves.append((kind, field, first, len(probes)))
                phrases.append((clause, leaves[-1]))
                boosts.append(boost)
        self._runs, sizes = look_up(scorer.arrays, probes)
        self._leaves, self._boosts = leaves, boosts
        self._phrase_size, self._phrase_steps, self.size = 0, 0, sum(sizes)
        for phrase, (kind, _, first, end) in phrases:
            own = sizes[first:end]
            self.size -= sum(own)
            if probes[end - 1][0] == GATHERED:
                own[-1] = self._gather(end - 1, phrase.pieces[-1], spend)
            self.size += (least := min(own))
            spend(max(least, _must_be_read(probes[first:end], own)) if least and len(own) > 1 else least)
            if kind == PHRASE:
                self._phrase_size += min(least, scorer.size)
                self._phrase_steps += sum(own) + 1

    def matches(self) -> Scored:
        return Scored(*self._add_up(NO_ROWS)) if self.size else Scored(NO_ROWS, NO_SCORES)

    def scores_at(self, rows: np.ndarray) -> np.ndarray:
        return self._add_up(rows)[1] if self.size and len(rows) else np.zeros(len(rows), np.float32)

    def _add_up(self, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scorer, leaves, runs, gathered = self._scorer, table_of(self._leaves), self._runs, self._gathered
        phrases = _NO_PHRASES
        if self._phrase_steps:
            phrases = phrase_postings(
                self._phrase_steps, scorer.arrays, leaves, runs, gathered, self._phrase_size
            )
        most = min(self.size, scorer.size)
        return add_up(
            self.size + (len(among) or most),
            scorer.arrays,
            scorer.norms,
            leaves,
            np.array(self._boosts),
            runs,
            gathered,
            phrases,
            among,
            most,
        )

    def _gather(self, probe: int, prefix: str, spend: Callable[[int], None]) -> int:
        """Points a probe's runs at the positions of the words with a prefix, and gives their number."""
        segments = self._scorer.segments
        found = positions_starting_with(segments, prefix)
        offsets = offsets_of(np.array([len(own) for own in found], np.int64))
        spend(sum(len(segment.latin.keys) for segment in segments) + int(offsets[-1]))
        self._runs[:, probe, START] = len(self._gathered) + offsets[:-1]
        self._runs[:, probe, END] = len(self._gathered) + offsets[1:]
        self._gathered = read_only(np.concatenate([self._gathered, *found]), "u4")
        return int(offsets[-1])


def _must_be_read(probes: Sequence[Probe], sizes: Sequence[int]) -> int:
    """The places of a single key can be searched, since they are ascending. The others cannot."""
    return sum(size for (_, low, high, _), size in zip(probes, sizes, strict=True) if high != low + 1)
