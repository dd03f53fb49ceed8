"""Splits a block of texts at once, so that Python handles each distinct token only once."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np

from pagekin.indexer.analysis.folding import SPACE, fold_many, from_codes, is_han
from pagekin.indexer.analysis.words import Words, stem
from pagekin.indexer.ragged import offsets_of, owners, run_offsets, spans


class Tokens(NamedTuple):
    distinct: list[str]  # "" marks one to leave out
    numbers: np.ndarray  # into `distinct`, for each token
    texts: np.ndarray  # the number of each token's text


def number(tokens: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct tokens, and each token's place among them."""
    places: dict[str, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(places.__getitem__, tokens), np.int32)
    return list(places), numbers


def _spell(codes: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> list[str]:
    letters = codes[spans(starts, lengths + 1)]
    letters[np.cumsum(lengths + 1) - 1] = ord("\n")
    return from_codes(letters).split("\n")[:-1]


class Split:
    """Texts as **units**: single Han characters and whole Latin words, in order."""

    def __init__(self, texts: list[str]) -> None:
        self.codes, self.offsets = fold_many(texts)
        self.han = is_han(self.codes)
        latin = (self.codes != SPACE) & ~self.han
        starts = self.han | latin
        starts[1:] &= ~(latin[1:] & latin[:-1])
        self.unit_starts = np.flatnonzero(starts)
        self.unit_offsets = self.unit_starts.searchsorted(self.offsets)
        self.unit_is_han = self.han[self.unit_starts]
        self.latin_units = np.flatnonzero(~self.unit_is_han)
        self.latin_sizes = np.diff(self.latin_units.searchsorted(self.unit_offsets))
        latin[1:] |= latin[:-1]  # keeps what follows each word, to become a space
        spaced = np.where(self.han[latin], np.uint32(SPACE), self.codes[latin])
        self.latin_words, self.latin_numbers = number(from_codes(spaced).split())
        self.stems = stem(self.latin_words)

    def words(self, words: Words) -> list[Tokens]:
        latin = words.latin_terms(self.latin_words, self.stems)
        return [self._han_words(words), Tokens(latin, self.latin_numbers, owners(self.latin_sizes))]

    def _han_words(self, words: Words) -> Tokens:
        """Keeps only the lengths of the segmenter's tokens, since hashing each string is slow."""
        # The segmenter makes a token of every space, so it gets each run of them as one.
        kept = self.codes != SPACE
        kept[1:] |= kept[:-1]
        chinese = np.diff(self.unit_offsets) > self.latin_sizes
        if not chinese.all():
            kept &= np.repeat(chinese, np.diff(self.offsets))
        sizes = np.add.reduceat(kept, self.offsets[:-1], dtype=np.int64)
        codes = np.concatenate([self.codes[kept], np.zeros(2, np.uint32)])
        text, bounds = from_codes(codes), offsets_of(sizes).tolist()
        cuts = (words.cut(text[start:end]) for start, end in pairwise(bounds) if end > start)
        lengths = np.fromiter(chain.from_iterable(map(len, tokens) for tokens in cuts), np.int32)
        starts = offsets_of(lengths)[:-1]
        wanted = np.flatnonzero(is_han(codes[starts]) | (lengths > 1))
        starts, lengths = starts[wanted], lengths[wanted]

        # Three characters fit in a number. The few longer words are numbered as strings.
        keys = codes[starts].astype(np.int64) << 42
        keys |= (codes[starts + 1] * (lengths > 1)).astype(np.int64) << 21
        keys |= codes[starts + 2] * (lengths > 2)
        longer = np.flatnonzero(lengths > 3)
        keys[longer] = number(_spell(codes, starts[longer], lengths[longer]))[1]
        order = keys.argsort()
        runs = run_offsets(keys[order])
        numbers, examples = np.empty(len(keys), np.int32), order[runs[:-1]]
        numbers[order] = owners(np.diff(runs))
        distinct = words.han_terms(_spell(codes, starts[examples], lengths[examples]))
        return Tokens(distinct, numbers, owners(np.diff(starts.searchsorted(bounds))))

    def unit_values(self, latin_values: np.ndarray) -> np.ndarray:
        """Each unit's code point, or its word's entry in `latin_values`."""
        values = self.codes[self.unit_starts]
        values[self.latin_units] = latin_values[self.latin_numbers]
        return values
