"""The collection's own words, for corrections and completions."""

from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from whoosh.support.levenshtein import damerau_levenshtein

from pagekin.indexer.analysis.folding import to_codes
from pagekin.indexer.index.segment import Segment

_known: "WeakKeyDictionary[Segment, LatinWords]" = WeakKeyDictionary()


def latin_words(segment: Segment) -> "LatinWords":
    """Kept for as long as the segment is, so that adding a page costs a running server little."""
    if (words := _known.get(segment)) is None:
        segment.verify("latin.letters")
        assert segment.latin.lexicon is not None
        words = _known[segment] = LatinWords(segment.latin.lexicon.letters.tobytes().decode(errors="replace"))
    return words


class LatinWords:
    """Unstemmed words, each closed by a newline."""

    def __init__(self, lines: str) -> None:
        self._lines = lines

    def near(self, word: str, edits: int) -> Iterator[tuple[int, str]]:
        """Each word within so many edits, after its distance. A swap of neighbours is one edit."""
        starts, lengths, letters, _ = self._arrays
        own = np.bitwise_or.reduce(_bits(to_codes(word)))
        # An edit brings at most one new letter, and takes away at most one.
        close = np.flatnonzero(np.bitwise_count(letters & ~own) <= edits)
        close = close[
            (np.abs(lengths[close] - len(word)) <= edits) & (np.bitwise_count(own & ~letters[close]) <= edits)
        ]
        for start, length in zip(starts[close].tolist(), lengths[close].tolist(), strict=True):
            other = self._lines[start : start + length]
            if (
                _shares_a_piece(word, other, edits)
                and (distance := damerau_levenshtein(word, other)) <= edits
            ):
                yield distance, other

    def containing(self, part: str) -> Iterator[str]:
        """The words of letters and digits that have this as a part: nova12 has nova and 12."""
        lines, start = self._mixed, -1
        while (start := lines.find(part, start + 1)) >= 0:
            end = start + len(part)
            if _is_edge(lines, start) and _is_edge(lines, end):
                yield lines[lines.rfind("\n", 0, start) + 1 : lines.index("\n", end)]

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each word's start and length, the set of its letters as bits, and its number of digits."""
        codes = to_codes(self._lines)
        ends = np.flatnonzero(codes == ord("\n"))
        starts = np.r_[0, ends + 1][:-1]
        bits = _bits(codes)
        bits[ends] = 0
        digits = np.add.reduceat(codes - np.uint32(ord("0")) < 10, starts, dtype=np.int32)
        return starts, ends - starts, np.bitwise_or.reduceat(bits, starts), digits

    @cached_property
    def _mixed(self) -> str:
        starts, lengths, _, digits = self._arrays
        mixed = (digits > 0) & (digits < lengths) & (lengths <= _LONGEST_MODEL_NAME)
        spans = zip(starts[mixed].tolist(), (starts + lengths + 1)[mixed].tolist(), strict=True)
        return "\n" + "".join(self._lines[start:end] for start, end in spans)


_LONGEST_MODEL_NAME = 20  # longer mixtures of letters and digits are hashes and serial numbers


def _bits(codes: np.ndarray) -> np.ndarray:
    return np.uint64(1) << (codes & 63).astype(np.uint64)


def _shares_a_piece(word: str, other: str, edits: int) -> bool:
    """A quick test: cut into edits + 1 pieces with a letter between, one piece survives the edits."""
    step = (len(word) + 1) // (edits + 1)
    return any(word[n * step : (n + 1) * step - 1] in other for n in range(edits + 1))


def _is_edge(lines: str, place: int) -> bool:
    before, after = lines[place - 1], lines[place]
    return "\n" in (before, after) or before.isdigit() != after.isdigit()
