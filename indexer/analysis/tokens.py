"""Splits a block of texts at once, so that Python does no more with a distinct token than to hash it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from pagekin.indexer.analysis.folding import SPACE, fold_many, from_codes, is_han, to_codes
from pagekin.indexer.analysis.terms import HAN_BITS, term_keys
from pagekin.indexer.analysis.words import Words, stem
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.ragged import grouped, offsets_of, owners, run_offsets, spans

Token = TypeVar("Token")

_FIRST_LONG = 1 << 2 * HAN_BITS  # above the number that any two characters make
_MIX = np.uint64(0x9E3779B97F4A7C15)
_END = ord("\n")  # it closes a term, and is below every letter


class Tokens(NamedTuple):
    """The tokens of a block, in no particular order."""

    terms: Lexicon  # not sorted, and with no field in its keys
    wanted: np.ndarray  # for each term, whether it is indexed
    numbers: np.ndarray  # into `terms`, for each token
    texts: np.ndarray  # the number of each token's text

    @classmethod
    def of(cls, terms: list[str], numbers: np.ndarray, texts: np.ndarray) -> "Tokens":
        """An empty term is left out."""
        lexicon = Lexicon.of(term_keys(terms), terms)
        return cls(lexicon, np.diff(lexicon.ends) > 1, numbers, texts)


def number(tokens: Iterable[Token]) -> tuple[list[Token], np.ndarray]:
    """The distinct tokens, and each token's place among them."""
    places: dict[Token, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(places.__getitem__, tokens), np.intp)
    return list(places), numbers


def _hashes(codes: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """64 bits for each span of code points."""
    places = spans(starts, sizes)
    mixed = ((places - np.repeat(starts, sizes)) << HAN_BITS | codes.take(places)).view(np.uint64)
    for _ in range(2):
        mixed *= _MIX
        mixed ^= mixed >> np.uint64(32)
    return np.add.reduceat(mixed, offsets_of(sizes)[:-1])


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
        self.unit_codes = self.codes.take(self.unit_starts)  # of each one's first character
        self.latin_units = np.flatnonzero(latin.take(self.unit_starts))
        self.latin_sizes = np.diff(self.latin_units.searchsorted(self.unit_offsets))
        latin[1:] |= latin[:-1]  # keeps what follows each word, to become a space
        spaced = self.codes.compress(latin)
        spaced[is_han(spaced)] = SPACE
        self.latin_words, self.latin_numbers = number(from_codes(spaced).split())
        self.stems = stem(self.latin_words)

    def words(self, words: Words) -> list[Tokens]:
        latin = words.latin_terms(self.latin_words, self.stems)
        return [self._han_words(words), Tokens.of(latin, self.latin_numbers, owners(self.latin_sizes))]

    def _han_words(self, words: Words) -> Tokens:
        """Most words have one or two characters, which make a number. The others are numbered by a hash."""
        codes, counts = self._cut(words)
        bounds = np.flatnonzero(codes == 0)
        starts, sizes = bounds[:-1] + 1, np.diff(bounds)  # each with the zero after it
        keys = codes.take(starts).astype(np.int64)
        keys <<= HAN_BITS
        keys |= codes[1:].take(starts)
        longer = np.flatnonzero(sizes > 3)
        hashes = _hashes(codes, starts.take(longer), sizes.take(longer))
        order = hashes.argsort()
        runs, longer = run_offsets(hashes.take(order)), longer.take(order)
        keys[longer] = owners(np.diff(runs)) + np.int64(_FIRST_LONG)
        keys, numbers, texts = grouped(keys, owners(counts))

        examples = longer.take(runs[:-1])
        keys = keys[: len(keys) - len(examples)]
        short = np.column_stack([keys >> HAN_BITS, keys % (1 << HAN_BITS), np.full(len(keys), _END)]).ravel()
        long = codes.take(spans(starts.take(examples), sizes.take(examples)))
        letters = np.r_[short.compress(short > 0), np.maximum(long, _END)].astype(np.uint32)
        terms = Lexicon.of_lines(from_codes(letters).encode())
        chinese = np.diff(is_han(letters).cumsum().compress(letters == _END), prepend=0) > 0
        return Tokens(terms, chinese & ~np.isin(terms.keys, words.stop_keys), numbers, texts)

    def _cut(self, words: Words) -> tuple[np.ndarray, np.ndarray]:
        """The segmenter's tokens, each between two zeros, and how many of them each text has."""
        # The segmenter makes a token of every space, so it gets each run of them as one.
        kept = self.codes != SPACE
        kept[1:] |= kept[:-1]
        chinese = np.diff(self.unit_offsets) > self.latin_sizes
        if not chinese.all():
            kept &= np.repeat(chinese, np.diff(self.offsets))
        places = np.flatnonzero(kept)
        text, bounds = from_codes(self.codes.take(places)), places.searchsorted(self.offsets).tolist()
        cuts = ["\0".join(words.cut(text[start:end])) for start, end in pairwise(bounds) if end > start]
        sizes = np.zeros(len(chinese), np.int64)
        # Joining has put one character between each two tokens.
        sizes[chinese] = np.fromiter(map(len, cuts), np.int64) - np.diff(bounds)[chinese] + 1
        return to_codes("\0".join(["", *cuts, ""]) if cuts else "\0"), sizes

    def unit_values(self, latin_values: np.ndarray) -> np.ndarray:
        """Each unit's code point, or its word's entry in `latin_values`."""
        values = self.unit_codes.copy()
        values[self.latin_units] = latin_values.take(self.latin_numbers)
        return values
