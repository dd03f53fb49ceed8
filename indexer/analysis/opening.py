"""The units that open a page, singly and in pairs: they tell more than words on short pages."""

import numpy as np

from pagekin.indexer.analysis.terms import term_keys
from pagekin.indexer.analysis.tokens import Split, Tokens
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.ragged import grouped, owners, spans

OPENING_UNITS = 48
_FIRST_LATIN = 0x40000  # above every Han code point


def opening_tokens(
    split: Split, page_offsets: np.ndarray, stop_words: frozenset[str]
) -> tuple[Tokens, Tokens]:
    """The single units and the pairs. `page_offsets` counts units."""
    sizes = np.minimum(np.diff(page_offsets), OPENING_UNITS)
    pages = owners(sizes)
    values = split.unit_values(np.arange(len(split.stems), dtype=np.uint32) + _FIRST_LATIN)
    distinct, ranks, places = grouped(values.take(spans(page_offsets[:-1], sizes)), np.arange(len(pages)))
    numbers = np.empty_like(ranks)
    numbers[places] = ranks

    def spell(value: int) -> str:
        latin = value - _FIRST_LATIN
        word = split.latin_words[latin] if latin >= 0 else chr(value)
        if word in stop_words:
            return ""
        return split.stems[latin] if latin >= 0 else word

    singles = Tokens.of([spell(value) for value in distinct.tolist()], numbers, pages)
    within = np.flatnonzero(pages[1:] == pages[:-1])
    pairs, pair_numbers, pair_pages = grouped(
        numbers.take(within) * len(distinct) + numbers[1:].take(within), pages.take(within)
    )
    first, second = np.divmod(pairs, max(len(distinct), 1))
    is_latin = distinct >= _FIRST_LATIN
    terms = _joined(singles.terms, first, second, spaced=is_latin[first] | is_latin[second])
    wanted = singles.wanted[first] & singles.wanted[second] & ~np.isin(terms.keys, term_keys([*stop_words]))
    return singles, Tokens(terms, wanted, pair_numbers, pair_pages)


def _joined(terms: Lexicon, first: np.ndarray, second: np.ndarray, spaced: np.ndarray) -> Lexicon:
    """Pairs of terms. Where a pair is spaced, the first one's newline becomes the space."""
    halves = np.column_stack([first, second])
    sizes = np.diff(terms.ends).astype(np.int64)[halves]
    sizes[:, 0] -= ~spaced
    letters = terms.letters.take(spans(terms.ends[halves].ravel(), sizes.ravel()))
    letters[sizes.cumsum()[::2][spaced] - 1] = ord(" ")
    return Lexicon.of_lines(letters.tobytes())
