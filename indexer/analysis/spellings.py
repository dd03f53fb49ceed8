"""Numbers the distinct words of a block, so that Python has to handle each of them only once."""

from typing import NamedTuple

import numpy as np

from pagekin.indexer.compiled import Number, inlined, lean

_MIX = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BITS = 11


class Spellings(NamedTuple):
    """A hash table that grows within its arrays, so the memory that it does not need is never touched."""

    slots: np.ndarray  # one more than a word's number, or 0
    hashes: np.ndarray  # of each word; as with term keys, equal hashes are taken for equal words
    letters: np.ndarray  # the words in UTF-8, each closed by a newline
    sizes: np.ndarray  # the words, their bytes, and the bits of a slot's number


@inlined
def empty_spellings(words: int, characters: int) -> Spellings:
    """With room for this many words, of this many characters in all."""
    slots, sizes = np.empty(8 * words + (1 << _FIRST_BITS), np.uint32), np.zeros(3, np.uint64)
    slots[: 1 << _FIRST_BITS], sizes[2] = 0, _FIRST_BITS
    return Spellings(slots, np.empty(words, np.uint64), np.empty(4 * characters + words, np.uint8), sizes)


@inlined
def number_of(known: Spellings, codes: np.ndarray, start: int, stop: int) -> Number:
    """The number of the word `codes[start:stop]`, which is added if it is new."""
    own = np.uint64(0)
    for i in range(np.uint64(start), np.uint64(stop)):
        own = (own ^ own >> np.uint64(32) ^ np.uint64(codes[i])) * _MIX
    slot = _slot_for(known, own)
    if not known.slots[slot]:
        return _add(known, slot, own, codes, np.uint64(start), np.uint64(stop))
    return np.int64(known.slots[slot]) - 1


@inlined
def _slot_for(known: Spellings, own: Number) -> Number:
    bits, one = known.sizes[2], np.uint64(1)
    slot = own >> np.uint64(64) - bits
    while known.slots[slot] and known.hashes[known.slots[slot] - one] != own:
        slot = slot + one & (one << bits) - one
    return slot


@lean
def _add(known: Spellings, slot: int, own: int, codes: np.ndarray, start: int, stop: int) -> Number:
    number, end, letters = np.int64(known.sizes[0]), np.int64(known.sizes[1]), known.letters
    known.slots[slot], known.hashes[number] = number + 1, own
    for i in range(start, stop):
        code = np.int64(codes[i])
        more = np.int64(code >= 0x80) + np.int64(code >= 0x800) + np.int64(code >= 0x10000)
        letters[end] = (0xFF80 >> more) | code >> 6 * more if more else code
        for n in range(more):
            letters[end + more - n] = 0x80 | code >> 6 * n & 0x3F
        end += more + 1
    letters[end] = ord("\n")
    known.sizes[0], known.sizes[1] = number + 1, end + 1
    if 2 * number >= 1 << np.int64(known.sizes[2]):
        known.sizes[2] += np.uint64(2)
        known.slots[: 1 << np.int64(known.sizes[2])] = 0
        for other in range(number + 1):
            known.slots[_slot_for(known, known.hashes[other])] = other + 1
    return number
