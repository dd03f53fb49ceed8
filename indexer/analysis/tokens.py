"""Splits a block of texts at once, so that Python handles each distinct token only once."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from pagekin.indexer.analysis.folding import SPACE, fold_many, from_codes, is_han
from pagekin.indexer.analysis.words import Words, stem
from pagekin.indexer.ragged import owners


class Tokens(NamedTuple):
    distinct: list[str]  # "" marks one to leave out
    numbers: np.ndarray  # into `distinct`, for each token
    texts: np.ndarray  # the number of each token's text


def number(tokens: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct tokens, and each token's place among them."""
    places: dict[str, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(places.__getitem__, tokens), np.int32)
    return list(places), numbers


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
        folded, bounds = from_codes(self.codes), self.offsets.tolist()
        chinese = np.flatnonzero(np.diff(self.unit_offsets) > self.latin_sizes)
        sizes: list[int] = []

        def cut(text: int) -> list[str]:
            tokens = words.cut(folded[bounds[text] : bounds[text + 1]])
            sizes.append(len(tokens))
            return tokens

        distinct, numbers = number(chain.from_iterable(map(cut, chinese.tolist())))
        latin = words.latin_terms(self.latin_words, self.stems)
        return [
            Tokens(words.han_terms(distinct), numbers, np.repeat(chinese.astype(np.int32), sizes)),
            Tokens(latin, self.latin_numbers, owners(self.latin_sizes)),
        ]

    def unit_values(self, latin_values: np.ndarray) -> np.ndarray:
        """Each unit's code point, or its word's entry in `latin_values`."""
        values = self.codes[self.unit_starts]
        values[self.latin_units] = latin_values[self.latin_numbers]
        return values
