"""Turns a block of pages into a segment, by sorting."""

from collections.abc import Sequence
from itertools import compress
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
        for distinct, numbers, texts in split.words(words):
            for parity, field in enumerate(fields):
                chosen = slice(None) if field is Field.TEXT else texts & 1 == parity
                found.append((field, Tokens(distinct, numbers[chosen], texts[chosen] >> 1)))
    singles, pairs = opening_tokens(body, body.unit_offsets[::2], words.user_stop_words)
    site_tokens = Tokens(*number(sites), np.arange(len(pages)))
    return [*found, (Field.OPENING, singles), (Field.PAIRS, pairs), (Field.SITE, site_tokens)]


def _count(fields: list[tuple[Field, Tokens]], page_count: int) -> tuple[Postings, np.ndarray]:
    lengths = np.zeros((page_count, len(Field)), np.uint32)
    terms: list[str] = []
    keys, numbers, pages = [], [], []
    for field, tokens in fields:
        used = np.zeros(len(tokens.distinct), bool)
        used[tokens.numbers] = True
        if used.any():
            used &= np.fromiter(map(bool, tokens.distinct), bool, len(used))
        kept = used[tokens.numbers]
        numbers.append((np.cumsum(used) + (len(terms) - 1))[tokens.numbers[kept]])
        pages.append(tokens.texts[kept])
        spelled = list(compress(tokens.distinct, used.tolist())) if len(pages[-1]) else []
        keys.append(term_keys(spelled) | np.uint64(field << FIELD_SHIFT))
        terms += spelled
        lengths[:, field] += np.bincount(pages[-1], minlength=page_count).astype(np.uint32)
    lexicon, ranks = _order(np.concatenate(keys), terms)
    packed = (ranks << 16)[np.concatenate(numbers)]
    packed |= np.concatenate(pages)
    packed.sort()
    runs = run_offsets(packed)
    packed = packed[runs[:-1]]
    counts = np.minimum(np.diff(runs), 255).astype(np.uint8)
    offsets = run_offsets(packed >> 16).astype(np.uint32)
    return Postings(lexicon.keys, offsets, packed.astype(np.uint16), counts, lexicon), lengths


def _order(keys: np.ndarray, terms: list[str]) -> tuple[Lexicon, np.ndarray]:
    """The lexicon, and each term's number in it."""
    ordered, ranks = np.unique(keys, return_inverse=True)
    examples = np.empty(len(ordered), np.int64)
    examples[ranks] = np.arange(len(ranks))
    return Lexicon.of(keys, terms).take(examples), ranks


def _place(body: Split, latin_keys: np.ndarray, stretches: np.ndarray) -> tuple[Postings, Postings]:
    shifts = np.repeat((offsets_of(stretches)[:-1] << STRETCH_BITS) - body.unit_offsets[:-1:2], 2)
    shifts[1::2] += 1
    positions = np.repeat(shifts.astype(np.uint32), np.diff(body.unit_offsets))
    positions += np.arange(len(positions), dtype=np.uint32)

    han_keys = body.codes[body.han].astype(np.uint64) << np.uint64(HAN_BITS)
    han_keys |= (body.codes[1:] * body.han[1:])[body.han[:-1]]
    han = _sort_positions(han_keys, positions[body.unit_is_han])

    lexicon, ranks = _order(latin_keys, body.latin_words)
    latin = _sort_positions(ranks.astype(np.uint64)[body.latin_numbers], positions[body.latin_units])
    latin.keys, latin.lexicon = lexicon.keys, lexicon
    return han, latin


def _sort_positions(keys: np.ndarray, positions: np.ndarray) -> Postings:
    keys <<= np.uint64(_POSITION_BITS)
    keys |= positions
    keys.sort()
    positions = keys.astype(np.uint32) & np.uint32((1 << _POSITION_BITS) - 1)
    keys >>= np.uint64(_POSITION_BITS)
    offsets = run_offsets(keys)
    return Postings(keys[offsets[:-1]], offsets.astype(np.uint32), positions)
