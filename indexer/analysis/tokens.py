"""The kernels that turn a block's folded texts into tokens. A page is one text for each of TEXT_FIELDS."""

from typing import NamedTuple

import numpy as np

from pagekin.indexer.analysis import folding
from pagekin.indexer.analysis.folding import SPACE
from pagekin.indexer.analysis.spellings import Spellings, empty_spellings, number_of
from pagekin.indexer.analysis.terms import OPENING_UNITS, Field
from pagekin.indexer.compiled import Number, inlined, kernel, lean

TEXT_FIELDS = (Field.TITLE.value, Field.TEXT.value, Field.HEADINGS.value, Field.URL.value)
FIELD_BITS = 3  # a token is the number of its spelling, over its field
TEXTS = len(TEXT_FIELDS)
_TEXT, _OPENING, _PAIRS = Field.TEXT.value, Field.OPENING.value, Field.PAIRS.value
FIRST_LATIN = 0x40000  # above every Han code point
_is_han = inlined(folding.is_han)


class Units(NamedTuple):
    """The texts as single Han characters and whole Latin words, and as the segmenter is to read them."""

    values: np.ndarray  # a Han code point, or FIRST_LATIN plus the number of a Latin word
    following: np.ndarray  # beside a Han character, the one that touches it, or 0
    latin: np.ndarray  # the numbers of the Latin words alone
    chinese: np.ndarray  # the texts that have a Han character, each closed by a newline
    offsets: np.ndarray  # where each text starts: a row each for `values`, `latin` and `chinese`


@kernel
def split(codes: np.ndarray, offsets: np.ndarray) -> tuple[Units, np.ndarray]:
    """The units of folded texts that end in a space, and the letters of their distinct Latin words."""
    size, count = len(codes), len(offsets)
    values, latin = np.empty(size, np.uint32), np.empty(size // 2 + 1, np.uint32)
    following, chinese = np.empty(size, np.uint32), np.empty(size + count, np.uint32)
    units = Units(values, following, latin, chinese, np.zeros((3, count), np.int64))
    words = empty_spellings(len(latin), size)
    _split(codes, offsets, units, words)
    return units, words.letters[: words.sizes[1]]


@lean
def _split(codes: np.ndarray, offsets: np.ndarray, units: Units, words: Spellings) -> None:
    values, latin, chinese, one = units.values, units.latin, units.chinese, np.uint64(1)
    unit = word = kept = np.uint64(0)
    for text in range(len(offsets) - 1):
        i, stop, after_space = np.uint64(offsets[text]), np.uint64(offsets[text + 1]), True
        others, kept_before = unit - word, kept
        while i < stop:
            code, start = codes[i], i
            han = _is_han(code)
            if han | (code == SPACE):
                # The segmenter makes a token of every space, so it gets each run of them as one.
                after = codes[i + np.uint64(han)]
                values[unit], units.following[unit], chinese[kept] = code, after * _is_han(after), code
                unit, kept, i = unit + np.uint64(han), kept + np.uint64(han | (not after_space)), i + one
                after_space = not han
                continue
            while codes[i] != SPACE and not _is_han(codes[i]):
                chinese[kept], kept, i = codes[i], kept + one, i + one
            latin[word] = number = number_of(words, codes, start, i)
            values[unit], unit, word, after_space = FIRST_LATIN + number, unit + one, word + one, False
        if unit - word > others:
            chinese[kept - one] = ord("\n")  # in place of its last space
        else:
            kept = kept_before
        units.offsets[0, text + 1], units.offsets[1, text + 1], units.offsets[2, text + 1] = unit, word, kept


@kernel
def list_tokens(
    units: Units, lengths: np.ndarray, stems: np.ndarray, left_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each page's tokens, their offsets, and the letters of their spellings.

    `lengths` are those of the segmenter's pieces. `stems` has two lines for each Latin word, which spell it
    in the word fields and in the opening, or are empty. `left_out` has the ascending Han characters that
    the opening goes without.
    """
    pages, ends = units.offsets.shape[1] // TEXTS, np.flatnonzero(stems == ord("\n"))
    opening, longest = min(OPENING_UNITS * pages, units.offsets[0, -1]), 1
    for n in range(len(ends)):
        longest = max(longest, ends[n] - (ends[n - 1] if n else -1))
    room = len(lengths) + units.offsets[1, -1] + opening
    known = empty_spellings(room + opening, units.offsets[2, -1] + len(stems) + 3 * longest * opening)
    tokens, offsets = np.empty(2 * room, np.uint32), np.zeros(pages + 1, np.int64)
    numbers, pair = np.full(len(ends), -1, np.int32), np.empty(2 * longest + 1, np.uint32)
    _list_tokens(units, lengths, stems, ends, left_out, numbers, pair, known, tokens, offsets)
    return tokens, offsets, known.letters[: known.sizes[1]]


@lean
def _list_tokens(
    units: Units,
    lengths: np.ndarray,
    stems: np.ndarray,
    ends: np.ndarray,
    left_out: np.ndarray,
    numbers: np.ndarray,
    pair: np.ndarray,
    known: Spellings,
    tokens: np.ndarray,
    offsets: np.ndarray,
) -> None:
    chinese, starts, one = units.chinese, units.offsets, np.uint64(1)
    size = piece = np.uint64(0)
    for page in range(len(offsets) - 1):
        for part in range(TEXTS):
            text, field, first = page * TEXTS + part, TEXT_FIELDS[part], size
            i, stop = np.uint64(starts[2, text]), np.uint64(starts[2, text + 1])
            while i < stop:
                start, i, piece = i, i + np.uint64(lengths[piece]), piece + one
                if _is_han(chinese[start]) or _has_han(chinese, start, i):
                    tokens[size], size = number_of(known, chinese, start, i) << FIELD_BITS | field, size + one
            for word in units.latin[starts[1, text] : starts[1, text + 1]]:
                line = 2 * np.int64(word)
                begin = ends[line - 1] + 1 if line else 0
                if begin < ends[line]:
                    if numbers[line] < 0:
                        numbers[line] = number_of(known, stems, begin, ends[line])
                    tokens[size], size = numbers[line] << FIELD_BITS | field, size + one
            for n in range(first, size if part == 0 else first):  # the text field holds the title too
                tokens[size], size = tokens[n] - field + _TEXT, size + one

        first_unit, held, after_han = starts[0, page * TEXTS], np.int64(0), False
        for unit in units.values[first_unit : min(starts[0, page * TEXTS + 2], first_unit + OPENING_UNITS)]:
            # `pair` starts with the `held` letters of the unit before, and this one's go after them.
            han, pair[held] = unit < FIRST_LATIN, SPACE
            begin = end = held + np.int64(not (han and after_han))
            if not han:
                line = 2 * (np.int64(unit) - FIRST_LATIN) + 1
                for code in stems[ends[line - 1] + 1 : ends[line]]:
                    pair[end], end = code, end + 1
            elif not _holds(left_out, unit):
                pair[end], end = unit, end + 1
            if end > begin:
                tokens[size], size = number_of(known, pair, begin, end) << FIELD_BITS | _OPENING, size + one
                if held:
                    tokens[size], size = number_of(known, pair, 0, end) << FIELD_BITS | _PAIRS, size + one
            held, after_han = end - begin, han
            for n in range(held):
                pair[n] = pair[begin + n]
        offsets[page + 1] = size


@inlined
def _has_han(codes: np.ndarray, start: int, stop: int) -> Number:
    found = False
    for i in range(start, stop):
        found |= _is_han(codes[i])
    return found


@inlined
def _holds(ordered: np.ndarray, value: int) -> Number:
    low, high = 0, len(ordered)
    while low < high:
        middle = low + high >> 1
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low < len(ordered) and ordered[low] == value
