"""Counts the terms of a block of pages, for the index and for classifying. Importing it loads Numba."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from pagekin.core.page import Page
from pagekin.indexer.analysis.folding import fold_many, from_codes, to_codes
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.sketching import sketch_pages
from pagekin.indexer.analysis.stop_words import BUILT_IN
from pagekin.indexer.analysis.terms import FIELD_SHIFT, Field, encoded_keys, term_keys
from pagekin.indexer.analysis.tokens import FIELD_BITS, TEXT_FIELDS, Units, list_tokens, split
from pagekin.indexer.analysis.words import Words, has_han, stem, url_words, words_for
from pagekin.indexer.compiled import frozen, kernel

_FIELDS = 1 << FIELD_BITS
_RUN_CHARACTERS = 1000


class BlockCounts(NamedTuple):
    """The postings of every field but the site, and what else was found on the way."""

    keys: np.ndarray  # of the terms, ascending
    offsets: np.ndarray  # of each term's run in `pages` and `counts`
    pages: np.ndarray
    counts: np.ndarray  # 255 means that or more
    lengths: np.ndarray  # each page's terms in each field
    spellings: np.ndarray  # each term's line in `lines`
    lines: bytes
    sketches: np.ndarray
    units: Units
    latin_words: list[str]
    latin_keys: np.ndarray


def count_block(pages: Sequence[Page], analysis: Analysis) -> BlockCounts:
    words = words_for(analysis)
    texts = [text for page in pages for text in (page.title, page.text, page.headings, url_words(page.url))]
    codes, offsets = fold_many(texts)
    units, letters = split(frozen(codes, np.uint32), frozen(offsets, np.int64))
    latin = _lines(letters.tobytes().decode())
    stems, user_stops = stem(latin), words.user_stop_words
    opening = ["" if word in user_stops else own for word, own in zip(latin, stems, strict=True)]
    lines = "\n".join([*chain(*zip(words.latin_terms(latin, stems), opening, strict=True)), ""])
    lengths = _piece_lengths(words, _runs(from_codes(units.chinese[: units.offsets[2, -1]])))
    stop_characters, stop_keys = _left_out(words)
    tokens, offsets, letters = list_tokens(units, lengths, to_codes(lines), stop_characters)
    spelled = letters.tobytes()
    terms = spelled.split(b"\n")
    hashes, latin_keys = encoded_keys(terms, len(terms) - 1), term_keys(latin)
    tallied = _tally(tokens, offsets, hashes, hashes.argsort(), stop_keys)
    return BlockCounts._make((*tallied, spelled, sketch_pages(units, latin_keys), units, latin, latin_keys))


def _lines(text: str) -> list[str]:
    return text.split("\n")[:-1]


def _runs(lines: str) -> list[str]:
    """Whole lines with their newlines. Short ones go together, since a call to the segmenter has a cost."""
    runs, start = [], 0
    while start < len(lines):
        end = lines.find("\n", start + _RUN_CHARACTERS) + 1 or len(lines)
        runs.append(lines[start:end])
        start = end
    return runs


def _piece_lengths(words: Words, texts: list[str]) -> np.ndarray:
    """Only the lengths of the segmenter's pieces are kept, since handling each string is slow."""
    lengths = bytearray()
    try:
        for text in texts:
            lengths += bytearray(map(len, words.cut(text)))
    except ValueError:  # a piece of over 255 characters
        return np.array([len(piece) for text in texts for piece in words.cut(text)], np.uint32)
    return np.frombuffer(lengths, np.uint8).astype(np.uint32)


@cache
def _left_out(words: Words) -> tuple[np.ndarray, np.ndarray]:
    """The characters that the opening goes without, and the keys of the other Han stop words and pairs."""
    own = list(words.user_stop_words)
    han = [word for word in (*BUILT_IN, *own) if has_han(word)]
    keys = np.concatenate([*(term_keys(han, field) for field in TEXT_FIELDS), term_keys(own, Field.PAIRS)])
    return np.array(sorted(ord(word) for word in own if len(word) == 1), np.uint32), np.unique(keys)


@kernel
def _tally(
    tokens: np.ndarray, offsets: np.ndarray, hashes: np.ndarray, order: np.ndarray, stop_keys: np.ndarray
) -> tuple:
    """The first six parts of `BlockCounts`."""
    pages, bits, one = len(offsets) - 1, np.uint64(FIELD_BITS), np.uint64(1)
    # Each page's distinct tokens. `cells` has each one's last place among them, counted from 1.
    cells, sizes = np.zeros(len(hashes) * _FIELDS, np.uint32), np.zeros(len(hashes) * _FIELDS, np.uint32)
    distinct, counts = np.empty(offsets[-1] + 2, np.uint32), np.zeros(offsets[-1] + 2, np.uint32)
    ends, end, fields = np.ones(pages + 1, np.uint64), one, np.uint64(0)
    for page in range(pages):
        for token in tokens[offsets[page] : offsets[page + 1]]:
            is_new = cells[token] < ends[page]
            cells[token] = place = end if is_new else np.uint64(cells[token])
            distinct[place], end = token, end + np.uint64(is_new)
            counts[place] += np.uint32(1)
            sizes[token] += np.uint32(is_new)
            fields |= one << np.uint64(token & _FIELDS - 1)
        ends[page + 1] = end

    # They are dealt out by term, which sorts them. Stop words go to the far end.
    keys, starts = np.empty(end, np.uint64), np.zeros(end, np.uint32)
    spellings = np.empty(end, np.uint32)
    column, stop, spare = 0, 0, np.uint32(end - one)
    for field in range(np.uint64(_FIELDS)):
        for spelling in order[: len(order) if fields >> field & one else 0]:
            token, key = (
                np.uint64(spelling) << bits | field,
                hashes[spelling] | field << np.uint64(FIELD_SHIFT),
            )
            if sizes[token]:
                while stop < len(stop_keys) and stop_keys[stop] < key:
                    stop += 1
                if stop < len(stop_keys) and stop_keys[stop] == key:
                    cells[token] = spare = np.uint32(spare - sizes[token])
                else:
                    keys[column], spellings[column], cells[token] = key, spelling, starts[column]
                    starts[column + 1], column = starts[column] + sizes[token], column + 1
    places, capped = np.empty(end, np.uint32), np.empty(end, np.uint8)
    lengths = np.zeros((pages, _FIELDS), np.uint32)
    for page in range(pages):
        for n in range(ends[page], ends[page + 1]):
            cell = cells[distinct[n]]
            places[cell], capped[cell], cells[distinct[n]] = page, min(counts[n], 255), cell + 1
            lengths[page, distinct[n] & _FIELDS - 1] += counts[n] * (cell < spare)
    return (
        keys[:column].copy(),
        starts[: column + 1],
        places[:spare],
        capped[:spare],
        lengths,
        spellings[:column],
    )
