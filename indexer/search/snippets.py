"""Finds a query's words in a page's own characters, and cuts a snippet around them."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from pagekin.indexer.analysis.folding import fold_codes, from_codes, to_codes
from pagekin.indexer.analysis.words import LATIN_WORD, has_han, stem
from pagekin.indexer.search.clauses import Clause, Phrase, Symbol, Term, sought
from pagekin.indexer.search.results import Span
from pagekin.indexer.search.symbols import occurrences

HAN_WIDTH, LATIN_WIDTH = 110, 220  # characters in a snippet
_BLOCK, _OVERLAP = 20_000, 2_000  # a long page is read only as far as its first block with a match
MAX_CHARS = 500_000  # of a page's text that are searched for a snippet
_MAX_MARKS = 200  # for each word, in one block
# Where a snippet may start or end, the best kind first: after a sentence, a clause or a word.
_BREAKS = [
    re.compile(r"[。！？\n.!?][。！？.!?\"”’」』）)]*(?:\s+|(?<![.!?\")]))"),
    re.compile(r"[，；：、,;:](?:\s+|(?<![,;:]))"),
    re.compile(r"\s+"),
    re.compile(r"(?<![0-9A-Za-z])|(?![0-9A-Za-z])(?=.)"),
]
_VISIBLE = re.compile(r"\S")

_Mark = tuple[int, int, int]  # start, end, and which of the query's words it is


class Snippet(NamedTuple):
    text: str = ""
    highlights: tuple[Span, ...] = ()
    cut_before: bool = False
    cut_after: bool = False


class Highlighter:
    def __init__(self, clause: Clause) -> None:
        leaves = list(sought(clause))
        phrases = dict.fromkeys((p.pieces, p.prefix) for p in leaves if isinstance(p, Phrase))
        self._phrases = [(_pattern(pieces), prefix) for pieces, prefix in phrases]
        # A Chinese term comes with a phrase of the same characters.
        self._stems = sorted({t.text for t in leaves if isinstance(t, Term) and not has_han(t.text)})
        self._symbols = [leaf for leaf in leaves if isinstance(leaf, Symbol)]

    def highlights(self, text: str) -> tuple[Span, ...]:
        return _merged([(start, end) for start, end, _ in self._marks(text[:_BLOCK])])

    def snippet(self, text: str) -> Snippet:
        """A piece of the text, and the highlights in that piece."""
        marks = self._marks(text) if len(text) <= _BLOCK else self._first_marks(text)
        around = marks[0][0] if marks else 0
        width = HAN_WIDTH if has_han(text[around : around + HAN_WIDTH]) else LATIN_WIDTH
        start, end = _window(text, *_richest(marks, width * 3 // 4), width)
        inside = [(max(a, start) - start, min(b, end) - start) for a, b, _ in marks if a < end and b > start]
        return Snippet(text[start:end], _merged(inside), start > 0, bool(_VISIBLE.search(text, end)))

    def _first_marks(self, text: str) -> list[_Mark]:
        """Those of the first block that has any."""
        for offset in range(0, min(len(text), MAX_CHARS), _BLOCK):
            start = max(offset - _OVERLAP, 0)
            found = self._marks(text[start : offset + _BLOCK + _OVERLAP])
            # Marks near a block's edges may be parts of longer words.
            if marks := [(a + start, b + start, n) for a, b, n in found if 0 <= a + start - offset < _BLOCK]:
                return marks
        return []

    def _marks(self, text: str) -> list[_Mark]:
        if not text or not (self._phrases or self._stems or self._symbols):
            return []
        codes, origins = fold_codes(to_codes(text + " "))
        folded = from_codes(codes)
        finders = [_phrase_spans(folded, *phrase) for phrase in self._phrases]
        finders += [_stem_spans(folded, term) for term in self._stems]
        marks = [(a, b, n) for n, spans in enumerate(finders) for a, b in islice(spans, _MAX_MARKS)]
        if origins is not None:
            # A mark runs up to the next character that shows, so that it keeps its accents.
            marks = [(int(origins[a]), int(max(origins[b - 1] + 1, origins[b])), n) for a, b, n in marks]
        for n, symbol in enumerate(self._symbols, len(finders)):
            marks += [(*found.span(), n) for found in islice(occurrences(symbol, text), _MAX_MARKS)]
        return sorted(marks)


def _pattern(pieces: tuple[str, ...]) -> re.Pattern[str]:
    gaps = [" *" if has_han(left + right) else " +" for left, right in pairwise(pieces)]
    return re.compile("".join(re.escape(piece) + gap for piece, gap in zip(pieces, [*gaps, ""], strict=True)))


def _inside_word(folded: str, place: int) -> bool:
    return place > 0 and LATIN_WORD.fullmatch(folded, place - 1, place + 1) is not None


def _phrase_spans(folded: str, pattern: re.Pattern[str], prefix: bool) -> Iterator[Span]:
    place, is_han = 0, not LATIN_WORD.search(pattern.pattern)
    while found := pattern.search(folded, place):
        start, end = found.span()
        place = start + 1
        if is_han:
            yield start, end
        elif not _inside_word(folded, start):
            if prefix and (rest := LATIN_WORD.match(folded, end)):
                end = rest.end()
            if not _inside_word(folded, end):
                yield start, end


def _stem_spans(folded: str, term: str) -> Iterator[Span]:
    # Stemming changes at most the last two letters that it keeps, as in "dying" to "die".
    spans = list(_phrase_spans(folded, re.compile(re.escape(term[:-2] or term[0])), prefix=True))
    for span, found in zip(spans, stem([folded[a:b] for a, b in spans]), strict=True):
        if found == term:
            yield span


def _richest(marks: list[_Mark], width: int) -> Span:
    """The first stretch of at most `width` that has the most different words, or else the most marks."""
    best, best_worth, last = (0, 0), (0, 0), 0
    words = [word for _, _, word in marks]
    for first, (start, _, _) in enumerate(marks):
        before = last
        last = max(last, first)
        while last + 1 < len(marks) and marks[last + 1][1] <= start + width:
            last += 1
        if first and last == before:
            continue  # it is a part of the stretch before
        worth = len(set(words[first : last + 1])), last - first
        if worth > best_worth:
            best, best_worth = (start, max(end for _, end, _ in marks[first : last + 1])), worth
    return best


def _window(text: str, first: int, last: int, width: int) -> Span:
    """About `width` characters around a stretch, from and to the best breaks that are near."""
    start = max(min(first - max(width - (last - first), 0) * 2 // 3, len(text) - width), 0)
    if start:
        # Looking one character further lets a break end right at the stretch.
        for kind in _BREAKS:
            if (gap := kind.search(text, start - 1, first + 1)) and gap.end() <= first:
                start = gap.end()
                break
    end = max(start + width, min(last, start + 4 * width))
    if end >= len(text):
        return start, len(text)
    for kind in _BREAKS:
        if gaps_after := [gap.end() for gap in kind.finditer(text, max(last, end - width // 2), end + 1)]:
            return start, start + len(text[start : gaps_after[-1]].rstrip())
    return start, end


def _merged(spans: list[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            start, before = merged.pop()
            end = max(end, before)
        merged.append((start, end))
    return tuple(merged)
