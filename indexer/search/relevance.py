"""Scores for pages that hold only some of a query's words. All the words' postings are scored in one pass."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from pagekin.indexer.analysis.terms import FIELD_SHIFT, Field, han_key, term_key
from pagekin.indexer.analysis.words import LATIN_WORD
from pagekin.indexer.index.segment import STRETCH_BITS
from pagekin.indexer.ragged import run_offsets
from pagekin.indexer.search.lookup import Lookup
from pagekin.indexer.search.query import WEIGHTS, Query
from pagekin.indexer.search.scoring import Scorer

PAIR_WEIGHT = 0.5
# A commoner pair takes long to read, and ranked no better. The limit counts its occurrences.
RARE_PAIR_SHARE, RARE_PAIR_FLOOR = 0.02, 200


class Terms(Lookup):
    """Some terms in each weighted field. The text field's come first, in their order."""

    def __init__(self, scorer: Scorer, terms: Sequence[str], fields: Iterable[Field] = WEIGHTS) -> None:
        self.scorer, self.count = scorer, len(terms)
        self.fields = [field for field in fields if field is Field.TEXT or field in scorer.fields]
        hashes = [term_key(term) for term in terms]
        keys = [field << FIELD_SHIFT | key for field in self.fields for key in hashes]
        super().__init__([segment.counted for segment in scorer.segments], keys)

    def add_scores(self, total: np.ndarray, boosts: Sequence[float] | None = None) -> None:
        scorer, count = self.scorer, self.count
        for first, field in zip(range(0, len(self.sizes), count), self.fields, strict=True):
            pages, counts, weights, sizes, shifts = [], [], [], [], []
            for table, (starts, ends), first_row in zip(
                self.tables, self.bounds, scorer.first_rows, strict=False
            ):
                assert table.counts is not None
                for n in range(first, first + count):
                    if size := ends[n] - starts[n]:
                        pages.append(table.places[starts[n] : ends[n]])
                        counts.append(table.counts[starts[n] : ends[n]])
                        weights.append(
                            scorer.idf(self.sizes[n]) * WEIGHTS[field] * (boosts[n - first] if boosts else 1)
                        )
                        sizes.append(size)
                        shifts.append(first_row)
            if pages:
                rows = np.concatenate(pages, dtype=np.intp)
                if shifts[-1]:
                    rows += np.array(shifts).repeat(sizes)
                each = np.array(weights, np.float32).repeat(sizes)
                np.add.at(total, rows, scorer.bm25(rows, np.concatenate(counts), field, each))


class Pairs(Lookup):
    """Pairs of touching Han characters. They find a name however it was segmented, and words in a row."""

    def __init__(self, scorer: Scorer, runs: Iterable[str]) -> None:
        self.scorer = scorer
        self.numbers: dict[str, int] = {}
        for pair in _pairs_in(" ".join(runs)):
            self.numbers.setdefault(pair, len(self.numbers))
        keys = [han_key(pair[0], pair[1]) for pair in self.numbers]
        super().__init__([segment.han for segment in scorer.segments], keys)

    def numbers_in(self, text: str) -> list[int]:
        return [self.numbers[pair] for pair in _pairs_in(text)]

    def add_scores(self, total: np.ndarray) -> None:
        """Each rare pair scores as a word of the text would."""
        scorer = self.scorer
        most = max(scorer.size * RARE_PAIR_SHARE, RARE_PAIR_FLOOR)
        rare = [n for n, size in enumerate(self.sizes) if 0 < size <= most]
        found = []
        for segment, (starts, ends), first_row in zip(
            scorer.segments, self.bounds, scorer.first_rows, strict=False
        ):
            if own := [n for n in rare if ends[n] > starts[n]]:
                positions = np.concatenate([segment.han.places[starts[n] : ends[n]] for n in own])
                tagged = np.array([n << 32 | first_row for n in own]).repeat(
                    [ends[n] - starts[n] for n in own]
                )
                tagged += segment.stretch_pages.take(positions >> STRETCH_BITS)
                found.append(tagged)
        if found:
            tagged = np.concatenate(found)
            offsets = run_offsets(tagged)
            tagged = tagged.take(offsets[:-1])
            pairs, rows = tagged >> 32, tagged & 0xFFFFFFFF
            weights = np.array(
                [scorer.idf(pages) * PAIR_WEIGHT for pages in np.bincount(pairs).tolist()], np.float32
            )
            np.add.at(
                total, rows, scorer.bm25(rows, offsets[1:] - offsets[:-1], Field.TEXT, weights.take(pairs))
            )


def _pairs_in(folded: str) -> list[str]:
    return [run[n : n + 2] for run in LATIN_WORD.sub(" ", folded).split() for n in range(len(run) - 1)]


class Evidence:
    """Where the index has a query's words and pairs. Each is looked up when it is first needed."""

    def __init__(self, scorer: Scorer, query: Query) -> None:
        self._scorer, self._query = scorer, query

    @cached_property
    def terms(self) -> Terms:
        """One for each distinct word. A word that no term stands for gets one that no page has."""
        return Terms(
            self._scorer, [word.term if word.is_indexed else "" for word in self._query.distinct_words]
        )

    @cached_property
    def pairs(self) -> Pairs:
        runs = [piece for phrase in self._query.together for piece in phrase.pieces]
        return Pairs(self._scorer, [*runs, *(word.text for word in self._query.words)])
