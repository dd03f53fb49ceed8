"""Terms in the order of their keys, with their spellings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pagekin.indexer.ragged import chain_offsets, locate, offsets_of, spans

_END = ord("\n")


@dataclass(eq=False)
class Lexicon:
    keys: np.ndarray  # uint64, ascending
    letters: np.ndarray  # each term in UTF-8, closed by a newline
    ends: np.ndarray  # offsets into `letters`

    @classmethod
    def of(cls, keys: np.ndarray, terms: Sequence[str]) -> "Lexicon":
        return cls(keys, *_lines("\n".join([*terms, ""]).encode()))

    @classmethod
    def of_lines(cls, keys: np.ndarray, lines: bytes, numbers: np.ndarray) -> "Lexicon":
        """`numbers` says which line spells each key."""
        return cls(keys, *_taken(*_lines(lines), numbers))

    @classmethod
    def gather(cls, keys: np.ndarray, sources: Sequence["Lexicon"]) -> "Lexicon":
        """The lexicon of ascending `keys`, each spelled as in the first source that has it."""
        sizes = np.zeros(len(keys), np.int64)
        found = []
        for source in sources:
            places = np.flatnonzero(sizes == 0)
            if not len(places):
                break
            numbers = locate(source.keys, keys[places])
            places, numbers = places[numbers >= 0], numbers[numbers >= 0]
            sizes[places] = source.ends[numbers + 1] - source.ends[numbers]
            found.append((source, numbers, places))
        ends = offsets_of(sizes)
        letters = np.empty(ends[-1], np.uint8)
        for source, numbers, places in found:
            size = sizes[places]
            letters[spans(ends[places], size)] = source.letters[spans(source.ends[numbers], size)]
        return cls(keys, letters, ends.astype(np.uint32))

    @classmethod
    def chain(cls, parts: Sequence["Lexicon"]) -> "Lexicon":
        keys, letters = np.concatenate([p.keys for p in parts]), np.concatenate([p.letters for p in parts])
        return cls(keys, letters, chain_offsets([part.ends for part in parts]))

    def part(self, start: int, stop: int) -> "Lexicon":
        ends = self.ends[start : stop + 1]
        return Lexicon(self.keys[start:stop], self.letters[ends[0] : ends[-1]], ends - ends[0])

    def take(self, numbers: np.ndarray) -> "Lexicon":
        return Lexicon(self.keys.take(numbers), *_taken(self.letters, self.ends, numbers))

    def starting_with(self, prefix: str, count: int | None = None) -> np.ndarray:
        """The numbers of the terms with this prefix, among the first `count`."""
        first, *rest = prefix.encode()
        numbers = np.flatnonzero(self.letters.take(self.ends[:-1][:count]) == first)
        for n, byte in enumerate(rest, 1):
            numbers = numbers[self.letters.take(self.ends.take(numbers) + n) == byte]
        return numbers

    def term(self, number: int) -> str:
        return self.letters[self.ends[number] : self.ends[number + 1] - 1].tobytes().decode(errors="replace")

    def terms(self) -> list[str]:
        return self.letters.tobytes().decode(errors="replace").split("\n")[:-1]


def _lines(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    letters = np.frombuffer(text, np.uint8)
    return letters, np.r_[0, np.flatnonzero(letters == _END) + 1].astype(np.uint32)


def _taken(letters: np.ndarray, ends: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = ends.take(numbers).astype(np.int64)
    sizes = ends[1:].take(numbers) - starts
    return letters.take(spans(starts, sizes)), offsets_of(sizes).astype(np.uint32)
