"""Terms and phrases that are joined by OR. They are looked up together, and scored in one pass."""

from collections.abc import Callable, Sequence

import numpy as np

from pagekin.indexer.analysis.terms import Field, term_key
from pagekin.indexer.ragged import offsets_of
from pagekin.indexer.search.clauses import Phrase, Substring, Term
from pagekin.indexer.search.lookup import COUNTED, END, GATHERED, START, Probe, look_up, one_key, read_only
from pagekin.indexer.search.phrases import positions_starting_with, probes_of
from pagekin.indexer.search.scoring import Scored, Scorer
from pagekin.indexer.search.summing import PHRASE, SUBSTRING, TERM, add_up, phrase_postings

NO_ROWS, NO_SCORES = np.empty(0, np.int64), np.empty(0, np.float32)
_NO_POSITIONS = read_only(np.empty(0, np.uint32))
_NO_PHRASES = NO_ROWS, NO_SCORES, NO_ROWS


class Leaves:
    """`size` is the most rows that they can match. `spend` hears how many positions may be read in full."""

    def __init__(
        self, scorer: Scorer, boosted: Sequence[tuple[Term | Phrase, float]], spend: Callable[[int], None]
    ) -> None:
        self._scorer, self._gathered = scorer, _NO_POSITIONS
        leaves, boosts, prefixes = [], [], []
        probes: list[Probe] = []
        for clause, boost in boosted:
            first = len(probes)
            if isinstance(clause, Term):
                kind, field = TERM, clause.field
                if not scorer.has_field(field):
                    continue
                probes.append(one_key(COUNTED, term_key(clause.text, field)))
            else:
                kind = SUBSTRING if isinstance(clause, Substring) else PHRASE
                scorer.has_field(field := Field.TITLE if clause.in_title else Field.TEXT)
                probes += probes_of(clause)
                if probes[-1][0] == GATHERED:
                    prefixes.append((len(probes) - 1, clause.pieces[-1]))
            leaves.append((kind, field.value, first, len(probes)))
            boosts.append(boost)
        self._has_phrases = any(leaf[0] == PHRASE for leaf in leaves)
        self._runs, sizes = look_up(scorer.arrays, probes)
        for number, prefix in prefixes:
            sizes[number] = self._gather(number, prefix, spend)
        self.size = self._phrase_size = 0
        for kind, _, first, end in leaves:
            self.size += (least := min(sizes[first:end]))
            if kind != TERM and least:
                self._phrase_size += least * (kind == PHRASE)
                # The places of a single key can be searched, and the others must be read.
                unsorted = sum(sizes[n] for n in range(first, end) if probes[n][2] != probes[n][1] + 1)
                spend(max(least, unsorted))
        self._leaves, self._boosts, self._steps = np.array(leaves), np.array(boosts), sum(sizes)

    def matches(self) -> Scored:
        return Scored(*self._add_up(NO_ROWS)) if self.size else Scored(NO_ROWS, NO_SCORES)

    def scores_at(self, rows: np.ndarray) -> np.ndarray:
        return self._add_up(rows)[1] if self.size and len(rows) else np.zeros(len(rows), np.float32)

    def _add_up(self, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scorer, leaves, runs, gathered, steps = (
            self._scorer,
            self._leaves,
            self._runs,
            self._gathered,
            self._steps,
        )
        phrases = _NO_PHRASES
        if self._has_phrases:
            phrases = phrase_postings(steps, scorer.arrays, leaves, runs, gathered, self._phrase_size)
        most = min(self.size, scorer.size)
        return add_up(
            self.size + (len(among) or most),
            scorer.arrays,
            scorer.norms,
            leaves,
            self._boosts,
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
        self._gathered = read_only(np.concatenate([self._gathered, *found]))
        return int(offsets[-1])
