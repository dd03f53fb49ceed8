"""Finds phrases in one segment's positional tables."""

from collections.abc import Callable

import numpy as np

from pagekin.indexer.analysis.terms import HAN_BITS, han_key, term_key
from pagekin.indexer.analysis.words import has_han
from pagekin.indexer.index.segment import STRETCH_BITS, Segment
from pagekin.indexer.ragged import run_offsets, spans
from pagekin.indexer.search.clauses import Phrase

# A unit's distance from the phrase's start, its positions, and whether those are ascending.
_Probe = tuple[int, np.ndarray, bool]
_WORTH_NARROWING = 200  # positions for each wanted page, from which it is quicker to pick them out


def count_phrase(
    segment: Segment, phrase: Phrase, spend: Callable[[int], None]
) -> tuple[np.ndarray, np.ndarray]:
    """The pages that hold the phrase, ascending, and how often."""
    pages = np.sort(phrase_pages(segment, phrase, spend))
    runs = run_offsets(pages)
    starts = runs[:-1]
    return pages.take(starts), runs[1:] - starts


def phrase_pages(
    segment: Segment, phrase: Phrase, spend: Callable[[int], None], among: np.ndarray | None = None
) -> np.ndarray:
    """The page of each occurrence, in any order. `spend` hears of each array that is read in full.

    Pages outside `among`, which is ascending, may be left out.
    """
    probes = sorted(_probes(segment, phrase, spend), key=lambda probe: len(probe[1]))
    anchor, found, ascending = probes[0]
    if among is not None and len(found) > _WORTH_NARROWING * len(among):
        bounds = segment.position_bounds(among)
        if ascending:
            found = places_within(found, bounds)[0]
        else:  # comparing is far quicker than looking up each position's page
            found = found.compress(found - bounds[0, 0] < bounds[1, -1] - bounds[0, 0])
    spend(len(found))
    if not ascending and len(probes) > 1:
        found = np.sort(found)  # ascending look-ups are faster
    for distance, places, ascending in probes[1:]:
        if not len(found):
            break
        wanted = found + np.uint32((distance - anchor) & 0xFFFFFFFF)  # wraps round to subtract
        if not ascending:
            spend(len(places))
            places = np.sort(_near(segment, places, wanted))
        found = (
            found[places.take(places.searchsorted(wanted), mode="clip") == wanted] if len(places) else places
        )
    pages = segment.stretch_pages.take(found >> STRETCH_BITS)
    if phrase.in_title and len(pages):
        pages = pages[found - segment.first_positions.take(pages) < segment.columns.title_units.take(pages)]
    return pages


def places_within(places: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ascending positions that lie within each pair of bounds, and how many each pair has."""
    starts, ends = places.searchsorted(bounds)
    sizes = ends - starts
    indices = (ends - sizes.cumsum()).repeat(sizes)
    indices += np.arange(len(indices))
    return places.take(indices), sizes


def character_places(segment: Segment, character: str) -> np.ndarray:
    """A Han character's positions, in the order of the characters that follow it."""
    table, first = segment.han, han_key(character)
    bounds = np.array([first, first + (1 << HAN_BITS)], np.uint64)
    start, end = table.offsets.take(table.keys.searchsorted(bounds)).tolist()
    return table.places[start:end]


def _probes(segment: Segment, phrase: Phrase, spend: Callable[[int], None]) -> list[_Probe]:
    han, latin = segment.han, segment.latin
    probes: list[_Probe] = []
    distance = 0
    for number, piece in enumerate(phrase.pieces, 1):
        if not has_han(piece):
            if phrase.prefix and number == len(phrase.pieces):
                probes.append((distance, _starting_with(segment, piece, spend), False))
            else:
                probes.append((distance, latin.places[latin.run(term_key(piece))], True))
            distance += 1
            continue
        if len(piece) == 1:
            probes.append((distance, character_places(segment, piece), False))
        # Every pair, not every other one: only a pair's key says that its characters touch.
        for n in range(len(piece) - 1):
            probes.append((distance + n, han.places[han.run(han_key(piece[n], piece[n + 1]))], True))
        distance += len(piece)
    return probes


def _near(segment: Segment, places: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The places that share a stretch with a wanted position: far fewer to sort."""
    marked = np.zeros(len(segment.stretch_pages), bool)
    marked.put(wanted >> STRETCH_BITS, True, mode="clip")
    return places.compress(marked.take(places >> STRETCH_BITS))


def _starting_with(segment: Segment, prefix: str, spend: Callable[[int], None]) -> np.ndarray:
    segment.verify("latin.offsets")  # they decide how much memory is taken
    table, lexicon = segment.latin, segment.latin.lexicon
    assert lexicon is not None
    numbers = lexicon.starting_with(prefix)
    starts = table.offsets.take(numbers)
    sizes = table.offsets.take(numbers + 1) - starts
    spend(len(table.keys) + int(sizes.sum()))
    return table.places.take(spans(starts, sizes))
