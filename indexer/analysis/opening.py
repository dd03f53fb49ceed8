"""The units that open a page, singly and in pairs: they tell more than words on short pages."""

import numpy as np

from pagekin.indexer.analysis.tokens import Split, Tokens
from pagekin.indexer.ragged import owners, spans

OPENING_UNITS = 48
_FIRST_LATIN = 0x40000  # above every Han code point


def opening_tokens(
    split: Split, page_offsets: np.ndarray, stop_words: frozenset[str]
) -> tuple[Tokens, Tokens]:
    """The single units and the pairs. `page_offsets` counts units."""
    sizes = np.minimum(np.diff(page_offsets), OPENING_UNITS)
    pages = owners(sizes)
    values = split.unit_values(np.arange(len(split.stems), dtype=np.uint32) + _FIRST_LATIN)
    distinct, numbers = np.unique(values[spans(page_offsets[:-1], sizes)], return_inverse=True)

    def spell(value: int) -> str:
        latin = value - _FIRST_LATIN
        word = split.latin_words[latin] if latin >= 0 else chr(value)
        if word in stop_words:
            return ""
        return split.stems[latin] if latin >= 0 else word

    singles = [spell(value) for value in distinct.tolist()]
    within = np.flatnonzero(pages[1:] == pages[:-1])
    pairs, pair_numbers = np.unique(numbers[within] * len(singles) + numbers[within + 1], return_inverse=True)
    han_count = int(distinct.searchsorted(_FIRST_LATIN))

    def join(first: int, second: int) -> str:
        if not (singles[first] and singles[second]):
            return ""
        pair = singles[first] + ("" if first < han_count and second < han_count else " ") + singles[second]
        return "" if pair in stop_words else pair

    firsts, seconds = np.divmod(pairs, max(len(singles), 1))
    spelled = list(map(join, firsts.tolist(), seconds.tolist()))
    return Tokens(singles, numbers, pages), Tokens(spelled, pair_numbers, pages[within])
