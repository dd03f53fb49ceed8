"""Cuts a snippet from each page, around the passage that has most of a query's words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pagekin.indexer.analysis.folding import is_han
from pagekin.indexer.search.loops import Array, Loop, helper, zeros
from pagekin.indexer.search.marks import END, START, WORD, Marker
from pagekin.indexer.search.results import Span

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


class Snippet(NamedTuple):
    text: str = ""
    highlights: tuple[Span, ...] = ()
    cut_before: bool = False
    cut_after: bool = False


class _Passage(NamedTuple):
    """The richest stretch of a text, the width that suits its script, and the marks near it."""

    first: int
    last: int
    width: int
    marks: list[list[int]]


def highlights_of(marker: Marker, texts: Sequence[str]) -> list[tuple[Span, ...]]:
    if not any(texts):
        return [()] * len(texts)
    passages = _passages(marker, [text[:_BLOCK] for text in texts], 0, _BLOCK)
    return [_merged(passage.marks, 0, _BLOCK) for passage in passages]


def snippets_of(marker: Marker, texts: Sequence[str]) -> list[Snippet]:
    found = []
    for text, passage in zip(texts, _block_passages(marker, texts, 0), strict=True):
        shift = 0
        if not passage.marks and len(text) > _BLOCK:
            shift, passage = _later_passage(marker, text) or (0, passage)
        start, end = _window(text, passage.first + shift, passage.last + shift, passage.width)
        marked = _merged(passage.marks, start - shift, end - shift)
        found.append(Snippet(text[start:end], marked, start > 0, bool(_VISIBLE.search(text, end))))
    return found


def _later_passage(marker: Marker, text: str) -> tuple[int, _Passage] | None:
    """That of the first block with a mark, after the place that its numbers count from."""
    for offset in range(_BLOCK, min(len(text), MAX_CHARS), _BLOCK):
        (passage,) = _block_passages(marker, [text], offset)
        if passage.marks:
            return offset - _OVERLAP, passage
    return None


def _block_passages(marker: Marker, texts: Sequence[str], offset: int) -> list[_Passage]:
    """A block is read with a margin, since marks near its edges may be parts of longer words."""
    margin = min(offset, _OVERLAP)
    blocks = [text[offset - margin : offset + _BLOCK + _OVERLAP] for text in texts]
    return _passages(marker, blocks, margin, margin + _BLOCK)


def _passages(marker: Marker, texts: Sequence[str], low: int, high: int) -> list[_Passage]:
    """Only the marks that start from `low` up to `high` count."""
    codes, offsets, marks = marker.marks(texts)
    (chosen,) = _choose(4 * len(marks), codes, offsets, marks, marker.word_count, low, high)
    spans = marks[:, :WORD].tolist()
    return [
        _Passage(first, last, width, spans[start:end]) for first, last, width, start, end in chosen.tolist()
    ]


@Loop
def _choose(codes: Array, offsets: Array, marks: Array, word_count: int, low: int, high: int) -> tuple[Array]:
    """For each text: its passage's first and last place and width, and the bounds of its marks.

    The marks that count are moved to the front of `marks`, with places that start anew in each text.
    """
    chosen, read, kept = zeros((len(offsets) - 1, 5), np.int64), 0, 0
    for n in range(len(offsets) - 1):
        first_kept, uses = kept, zeros(word_count, np.int64)
        while read < len(marks) and marks[read, START] < offsets[n + 1]:
            start, end, word = (
                marks[read, START] - offsets[n],
                marks[read, END] - offsets[n],
                marks[read, WORD],
            )
            if low <= start < high and uses[word] < _MAX_MARKS:
                marks[kept, START], marks[kept, END], marks[kept, WORD] = start, end, word
                uses[word] += 1
                kept += 1
            read += 1
        around, width = offsets[n] + (marks[first_kept, START] if kept > first_kept else 0), LATIN_WIDTH
        for code in codes[around : min(around + HAN_WIDTH, offsets[n + 1])]:
            if is_han(code):
                width = HAN_WIDTH
                break
        chosen[n, 0], chosen[n, 1] = _richest(marks, first_kept, kept, word_count, width * 3 // 4)
        chosen[n, 2], chosen[n, 3], chosen[n, 4] = width, first_kept, kept
    return (chosen,)


@helper
def _richest(marks: Array, start: int, end: int, word_count: int, width: int) -> Span:
    """The first stretch of at most `width` that has the most different words, or else the most marks."""
    best, best_worth = (0, 0), (0, 0)
    uses, words, after = zeros(word_count, np.int64), 0, start  # of the marks from `first` up to `after`
    for first in range(start, end):
        while after < end and (after == first or marks[after, END] <= marks[first, START] + width):
            words += uses[marks[after, WORD]] == 0
            uses[marks[after, WORD]] += 1
            after += 1
        if (words, after - first) > best_worth:
            last = 0
            for n in range(first, after):
                last = max(last, marks[n, END])
            best, best_worth = (marks[first, START], last), (words, after - first)
        uses[marks[first, WORD]] -= 1
        words -= uses[marks[first, WORD]] == 0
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


def _merged(marks: list[list[int]], low: int, high: int) -> tuple[Span, ...]:
    """The parts of the marks from `low` up to `high`, counted from `low`. Those that touch are one."""
    merged: list[Span] = []
    for start, end in marks:
        if start >= high:
            break
        if end > low:
            start, end = max(start, low) - low, min(end, high) - low
            if merged and start <= merged[-1][1]:
                start, before = merged.pop()
                end = max(end, before)
            merged.append((start, end))
    return tuple(merged)
