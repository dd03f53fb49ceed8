"""Finds a query's words in pages' own characters, for many texts at once."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from pagekin.indexer.analysis.folding import SPACE, fold_codes, from_codes, is_han, to_codes
from pagekin.indexer.analysis.words import has_han, stem
from pagekin.indexer.search.clauses import Clause, Phrase, Symbol, Term, sought
from pagekin.indexer.search.loops import Array, Loop, empty, lean, zeros
from pagekin.indexer.search.symbols import occurrences

START, END, WORD = range(3)  # what is known of a mark. WORD says which of the query's words it is
# A pattern is folded characters and these, which folding never gives.
_ANY_SPACES, _SOME_SPACES, _REST_OF_WORD, _DONE = range(4)

lean(is_han)


class Marker:
    def __init__(self, clause: Clause) -> None:
        leaves = sought(clause)
        phrases = dict.fromkeys((p.pieces, p.prefix) for p in leaves if isinstance(p, Phrase))
        # A Chinese term comes with a phrase of the same characters.
        stems = sorted({t.text for t in leaves if isinstance(t, Term) and not has_han(t.text)})
        self._stems = dict(enumerate(stems, len(phrases)))
        # Stemming changes at most the last two letters that it keeps, as in "dying" to "die".
        patterns = [
            *(_pattern(*phrase) for phrase in phrases),
            *(_pattern((s[:-2] or s[0],), True) for s in stems),
        ]
        self._patterns = to_codes("".join(patterns))
        self._symbols = dict(enumerate((leaf for leaf in leaves if isinstance(leaf, Symbol)), len(patterns)))
        self.word_count = len(patterns) + len(self._symbols)

    def marks(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The texts' characters end to end, where each text starts in them, and the marks in order."""
        codes = to_codes(" ".join([*texts, ""]))
        offsets = np.array([0, *accumulate(len(text) + 1 for text in texts)])
        folded, origins = fold_codes(codes)
        bounds = offsets if origins is None else origins.searchsorted(offsets.astype(origins.dtype))
        (marks,) = _find(len(folded) // 4, folded, bounds, self._patterns)
        marks = marks.reshape(-1, 3)
        if self._stems:
            marks = self._with_right_stems(marks, from_codes(folded))
        if origins is not None:
            # A mark runs up to the next character that shows, so that it keeps its accents.
            marks[:, END] = np.maximum(origins[marks[:, END] - 1] + 1, origins[marks[:, END]])
            marks[:, START] = origins[marks[:, START]]
        if symbols := [
            (offset + found.start(), offset + found.end(), number)
            for number, symbol in self._symbols.items()
            for text, offset in zip(texts, offsets.tolist(), strict=False)
            for found in occurrences(symbol, text)
        ]:
            marks = np.concatenate([marks, symbols])
        if self.word_count > 1:
            marks = marks.take(np.lexsort(marks.T[::-1]), axis=0)
        return codes, offsets, marks

    def _with_right_stems(self, marks: np.ndarray, folded: str) -> np.ndarray:
        spelled = [(folded[start:end], number) for start, end, number in marks.tolist()]
        distinct = list({word for word, _ in spelled})
        stems = dict(zip(distinct, stem(distinct), strict=True))
        return marks.compress([self._stems.get(n) in (None, stems[word]) for word, n in spelled], axis=0)


def _pattern(pieces: tuple[str, ...], prefix: bool) -> str:
    text = pieces[0]
    for before, piece in pairwise(pieces):
        text += chr(_ANY_SPACES if has_han(before + piece) else _SOME_SPACES) + piece
    return text + chr(_REST_OF_WORD) * prefix + chr(_DONE)


@Loop
def _find(folded: Array, bounds: Array, patterns: Array) -> tuple[Array]:
    """The marks in folded texts, three numbers each. Each text ends with a space."""
    starts = [n for n in range(len(patterns)) if n == 0 or patterns[n - 1] == _DONE]
    may_start = zeros(1 << 12, np.bool_)  # by a character's lowest bits
    for start in starts:
        may_start[patterns[start] & 0xFFF] = True
    found = [0] * 0
    for n in range(len(bounds) - 1):
        text = folded[bounds[n] : bounds[n + 1]]
        place = _next_start(text, 0, may_start)
        while place < len(text):
            for word in range(len(starts)):
                end = _end_of_match(text, place, patterns, starts[word])
                if end and not _is_inside_word(text, end):
                    found.append(bounds[n] + place)
                    found.append(bounds[n] + end)
                    found.append(word)
            place = _next_start(text, place + 1, may_start)
    marks = empty(len(found), np.int64)
    for n, number in enumerate(found):
        marks[n] = number
    return (marks,)


@lean
def _next_start(text: Array, place: int, may_start: Array) -> int:
    for code in text[place:]:
        if may_start[code & 0xFFF] and not _is_inside_word(text, place):
            break
        place += 1
    return place


@lean
def _end_of_match(text: Array, place: int, patterns: Array, step: int) -> int:
    """0 if the pattern that starts at `step` does not match at `place`."""
    while patterns[step] != _DONE:
        if patterns[step] == _REST_OF_WORD:
            while _is_latin(text[place]):
                place += 1
        elif patterns[step] == _SOME_SPACES and text[place] != SPACE:
            return 0
        elif patterns[step] <= _SOME_SPACES:
            while text[place] == SPACE and place < len(text) - 1:
                place += 1
        elif patterns[step] == text[place]:
            place += 1
        else:
            return 0
        step += 1
    return place


@lean
def _is_inside_word(text: Array, place: int) -> bool:
    return place > 0 and _is_latin(text[place]) and _is_latin(text[place - 1])


@lean
def _is_latin(code: int) -> bool:
    return code != SPACE and not is_han(code)
