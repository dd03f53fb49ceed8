"""Turns a block of pages into a segment."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pagekin.core.page import Page
from pagekin.core.urls import host_of
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import POSITION_BITS, Field, term_keys
from pagekin.indexer.copies import Bands
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.index.segment import STRETCH_BITS, Columns, Postings, Segment
from pagekin.indexer.ragged import number, offsets_of, owners, run_offsets

if TYPE_CHECKING:
    from pagekin.indexer.analysis.counting import BlockCounts

_NO_POSITIONS = Postings(np.empty(0, np.uint64), np.zeros(1, np.uint32), np.empty(0, np.uint32))


def build_segment(pages: Sequence[Page], analysis: Analysis, positions: bool = True) -> Segment:
    """The pages' keys, versions and stories are left at 0, for the writer to fill in."""
    # These load Numba, which a command can do without until it has a page to index.
    from pagekin.indexer.analysis.counting import count_block
    from pagekin.indexer.analysis.tokens import TEXTS

    block = count_block(pages, analysis)
    sites, by_site = _sites(pages)
    lengths = block.lengths[:, : len(Field)].copy()
    lengths[:, Field.SITE] = sites > 0
    title_units, text_units = np.diff(block.units.offsets[0]).reshape(-1, TEXTS).T[:2]
    # One position after the title is left free, and one after the text.
    stretches = ((title_units + text_units + 1 >> STRETCH_BITS) + 1).astype(np.uint32)
    han = latin = _NO_POSITIONS
    if positions:
        han, latin = _place(block, stretches, int(title_units.sum() + text_units.sum()))
    unset = np.zeros(len(pages), np.int64)
    columns = Columns(
        keys=unset,
        versions=unset,
        stories=unset,
        dates=np.array([_date_number(page.date) for page in pages], np.int32),
        sites=sites,
        lengths=lengths,
        stretches=stretches,
        title_units=title_units.astype(np.uint32),
        sketches=block.sketches,
    )
    lexicon = Lexicon.of_lines(block.keys, block.lines, block.spellings)
    counted = Postings(block.keys, block.offsets, block.pages.astype(np.uint16), block.counts, lexicon)
    stretch_pages = owners(stretches).astype(np.uint16)
    return Segment(
        columns, Postings.chain([counted, by_site]), han, latin, stretch_pages, Bands.of(block.sketches)
    )


def _date_number(date: str) -> int:
    digits = date[:10].replace("-", "")
    return int(digits) if len(digits) == 8 and digits.isdecimal() else 0


def _sites(pages: Sequence[Page]) -> tuple[np.ndarray, Postings]:
    """The key of each page's site, or 0, and the postings of those keys. They follow all other fields'."""
    hosts, numbers = number(host_of(page.url) if page.url else "" for page in pages)
    keys = (term_keys(hosts, Field.SITE) * np.array(list(map(bool, hosts)), bool))[numbers]
    places = np.argsort(keys, kind="stable")[np.count_nonzero(keys == 0) :]
    table = _postings(keys[places], places.astype(np.uint16))
    lexicon = Lexicon.of(table.keys, [hosts[n] for n in numbers[places[table.offsets[:-1]]].tolist()])
    return keys, replace(table, counts=np.ones(len(places), np.uint8), lexicon=lexicon)


def _place(block: "BlockCounts", stretches: np.ndarray, size: int) -> tuple[Postings, Postings]:
    """The positions of Han characters and of Latin words. One sort serves both, with the words first."""
    from pagekin.indexer.analysis.positions import list_positions

    order = block.latin_keys.argsort()
    keys = np.empty(size, np.uint64)
    list_positions(block.units, order.argsort(), offsets_of(stretches) << STRETCH_BITS, keys)
    keys.sort()
    places = keys.astype(np.uint32) & np.uint32((1 << POSITION_BITS) - 1)
    keys >>= np.uint64(POSITION_BITS)
    words = int(keys.searchsorted(np.uint64(len(order))))
    latin = _postings(keys[:words], places[:words])
    used = order[latin.keys]
    lexicon = Lexicon.of(block.latin_keys[used], [block.latin_words[n] for n in used.tolist()])
    return _postings(keys[words:], places[words:]), replace(latin, keys=lexicon.keys, lexicon=lexicon)


def _postings(keys: np.ndarray, places: np.ndarray) -> Postings:
    offsets = run_offsets(keys)
    return Postings(keys.take(offsets[:-1]), offsets.astype(np.uint32), places)
