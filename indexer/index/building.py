"""Turns a block of pages into a segment, by sorting."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from urllib.parse import unquote

import numpy as np

from pagekin.core.page import Page
from pagekin.core.urls import host_of, is_url
from pagekin.indexer.analysis.opening import opening_tokens
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import FIELD_SHIFT, HAN_BITS, Field, term_key, term_keys
from pagekin.indexer.analysis.tokens import Split, Tokens, number
from pagekin.indexer.analysis.words import Words, words_for
from pagekin.indexer.copies import Bands, sketch
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.index.segment import STRETCH_BITS, Columns, Postings, Segment
from pagekin.indexer.ragged import offsets_of, owners, run_offsets

_POSITION_BITS = 64 - 2 * HAN_BITS  # a key and a position sort as one number
_NO_POSITIONS = Postings(np.empty(0, np.uint64), np.zeros(1, np.uint32), np.empty(0, np.uint32))


def build_segment(pages: Sequence[Page], analysis: Analysis, positions: bool = True) -> Segment:
    """The pages' keys, versions and stories are left at 0, for the writer to fill in."""
    words = words_for(analysis)
    body = Split([text for page in pages for text in (page.title, page.text)])
    page_offsets = body.unit_offsets[::2]
    sites = [host_of(page.url) if page.url else "" for page in pages]
    counted, lengths = _count(_field_tokens(pages, sites, body, words), len(pages))
    latin_keys = term_keys(body.latin_words)
    sketches = sketch(body.unit_values(latin_keys.astype(np.uint32)), np.diff(page_offsets))
    # One free position after the title and one after the text keep phrases from crossing them.
    stretches = ((np.diff(page_offsets) + 1 >> STRETCH_BITS) + 1).astype(np.uint32)
    han, latin = _place(body, latin_keys, stretches) if positions else (_NO_POSITIONS, _NO_POSITIONS)
    unset = np.zeros(len(pages), np.int64)
    columns = Columns(
        keys=unset,
        versions=unset,
        stories=unset,
        dates=np.array([_date_number(page.date) for page in pages], np.int32),
        sites=np.array([term_key(site, Field.SITE) if site else 0 for site in sites], np.uint64),
        lengths=lengths,
        stretches=stretches,
        title_units=np.diff(body.unit_offsets)[::2].astype(np.uint32),
        sketches=sketches,
    )
    return Segment(columns, counted, han, latin, owners(stretches).astype(np.uint16), Bands.of(sketches))


def url_words(url: str) -> str:
    """What follows the host."""
    return unquote(url.split("/", 3)[-1]) if is_url(url) and url.count("/") > 2 else ""


def _date_number(date: str) -> int:
    digits = date[:10].replace("-", "")
    return int(digits) if len(digits) == 8 and digits.isdecimal() else 0


def _field_tokens(
    pages: Sequence[Page], sites: list[str], body: Split, words: Words
) -> list[tuple[Field, Tokens]]:
    """Each field's tokens, with `texts` holding page numbers."""
    extras = Split([text for page in pages for text in (page.headings, url_words(page.url))])
    found = []
    for split, fields in ((body, (Field.TITLE, Field.TEXT)), (extras, (Field.HEADINGS, Field.URL))):
        for tokens in split.words(words):
            for parity, field in enumerate(fields):
                chosen = slice(None) if field is Field.TEXT else np.flatnonzero(tokens.texts & 1 == parity)
                own = tokens._replace(numbers=tokens.numbers[chosen], texts=tokens.texts[chosen] >> 1)
                found.append((field, own))
    singles, pairs = opening_tokens(body, body.unit_offsets[::2], words.user_stop_words)
    site_tokens = Tokens.of(*number(sites), np.arange(len(pages)))
    return [*found, (Field.OPENING, singles), (Field.PAIRS, pairs), (Field.SITE, site_tokens)]


def _count(fields: list[tuple[Field, Tokens]], page_count: int) -> tuple[Postings, np.ndarray]:
    terms = Lexicon.chain(
        [replace(own.terms, keys=own.terms.keys | np.uint64(field << FIELD_SHIFT)) for field, own in fields]
    )
    lexicon, ranks = _order(terms, np.flatnonzero(np.concatenate([_used(own) for _, own in fields])))
    ranks <<= 16
    firsts = offsets_of(np.array([len(own.wanted) for _, own in fields]))
    packed = np.concatenate(
        [ranks[first:].take(own.numbers) | own.texts for first, (_, own) in zip(firsts, fields, strict=False)]
    )
    packed.sort()
    # Where each field's tokens start, and then where those start that are left out.
    first_terms = lexicon.keys.searchsorted(np.arange(len(Field) + 1, dtype=np.uint64) << FIELD_SHIFT)
    bounds = packed.searchsorted(first_terms << 16)
    lengths = [np.bincount(packed[a:b] & 0xFFFF, minlength=page_count) for a, b in pairwise(bounds)]
    runs = run_offsets(packed[: bounds[-1]])
    packed = packed.take(runs[:-1])
    counts = np.minimum(np.diff(runs), 255).astype(np.uint8)
    offsets = run_offsets(packed >> 16).astype(np.uint32)
    counted = Postings(lexicon.keys, offsets, packed.astype(np.uint16), counts, lexicon)
    return counted, np.column_stack(lengths).astype(np.uint32)


def _used(tokens: Tokens) -> np.ndarray:
    used = np.zeros(len(tokens.wanted), bool)
    used[tokens.numbers] = True
    return used & tokens.wanted


def _order(terms: Lexicon, chosen: np.ndarray) -> tuple[Lexicon, np.ndarray]:
    """The lexicon of the chosen terms, and each term's number in it. The others' lie past its end."""
    chosen = chosen.take(terms.keys.take(chosen).argsort())
    runs = run_offsets(terms.keys.take(chosen))
    ranks = np.full(len(terms.keys), len(runs))
    ranks[chosen] = owners(np.diff(runs))
    return terms.take(chosen.take(runs[:-1])), ranks


def _place(body: Split, latin_keys: np.ndarray, stretches: np.ndarray) -> tuple[Postings, Postings]:
    """One sort serves both tables: a Latin word sorts by its rank, which is below every Han key."""
    lexicon, ranks = _order(Lexicon.of(latin_keys, body.latin_words), np.arange(len(latin_keys)))
    keys = body.unit_codes.astype(np.uint64)
    keys <<= np.uint64(HAN_BITS)
    keys |= (body.codes * body.han)[1:].take(body.unit_starts)
    keys[body.latin_units] = ranks.take(body.latin_numbers)

    shifts = np.repeat((offsets_of(stretches)[:-1] << STRETCH_BITS) - body.unit_offsets[:-1:2], 2)
    shifts[1::2] += 1
    positions = np.repeat(shifts.astype(np.uint32), np.diff(body.unit_offsets))
    positions += np.arange(len(positions), dtype=np.uint32)

    keys <<= np.uint64(_POSITION_BITS)
    keys |= positions
    keys.sort()
    positions = keys.astype(np.uint32) & np.uint32((1 << _POSITION_BITS) - 1)
    keys >>= np.uint64(_POSITION_BITS)
    han, latin = (
        _postings(keys[own], positions[own])
        for own in (slice(len(body.latin_units), None), slice(len(body.latin_units)))
    )
    return han, replace(latin, keys=lexicon.keys, lexicon=lexicon)


def _postings(keys: np.ndarray, positions: np.ndarray) -> Postings:
    offsets = run_offsets(keys)
    return Postings(keys.take(offsets[:-1]), offsets.astype(np.uint32), positions)
