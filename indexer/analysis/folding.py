"""Folds case, width, accents and traditional script, and turns punctuation into spaces.

Each character folds on its own, so a run of text folds the same in a query as in any page.
"""

import unicodedata
from functools import cache
from typing import Any

import numpy as np

from pagekin.indexer.ragged import offsets_of, owners

SPACE = ord(" ")
_UNSEEN, _NOT_ONE_CHARACTER = 0, 1
_table = np.zeros(0x110000, np.uint32)  # filled as characters turn up


def to_codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_codes(codes: np.ndarray) -> str:
    return str(codes.data, "utf-32-le")


def is_han(codes: Any) -> Any:
    """Whether code points (an array, or one) are written without spaces: Han, kana or bopomofo."""
    return ((codes >= 0x3005) & (codes <= 0x9FFF)) | ((codes >= 0x20000) & (codes <= 0x3FFFF))


def fold(text: str) -> str:
    return from_codes(fold_codes(to_codes(text))[0])


def fold_codes(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The folded code points, and the index that each came from (None where that is its own)."""
    folded = _table.take(codes)
    odd = (folded <= _NOT_ONE_CHARACTER).nonzero()[0]
    if len(odd):
        for code in np.flatnonzero(np.bincount(codes[odd])).tolist():
            result = _fold_character(chr(code))
            _table[code] = ord(result) if len(result) == 1 else _NOT_ONE_CHARACTER
        folded[odd] = _table.take(codes[odd])
        odd = odd[folded[odd] == _NOT_ONE_CHARACTER]
    if not len(odd):
        return folded, None
    results = [_fold_character(chr(code)) for code in codes[odd].tolist()]
    widths = np.ones(len(codes), np.int32)
    widths[odd] = [len(result) for result in results]
    origins = owners(widths)
    folded = folded.take(origins)
    folded[folded == _NOT_ONE_CHARACTER] = to_codes("".join(results))
    return folded, origins


def fold_many(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The texts folded end to end, each closed by a space, and their offsets."""
    offsets = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    folded, origins = fold_codes(to_codes(" ".join([*texts, ""])))
    return folded, offsets if origins is None else origins.searchsorted(offsets.astype(origins.dtype))


@cache
def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef":
        return ""  # soft hyphens, joiners and variation selectors are invisible
    plain = unicodedata.normalize("NFKD", character).casefold()
    plain = unicodedata.normalize("NFC", "".join(c for c in plain if not "\u0300" <= c <= "\u036f"))
    if len(plain) == 1 and is_han(ord(plain)):
        # Unassigned here may be a character of a newer Unicode.
        return _simplify(plain) if plain.isalnum() or unicodedata.category(plain) == "Cn" else " "
    if category[0] not in "LMN":
        return " "
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)


def _simplify(character: str) -> str:
    # Twice, because a few simplified forms are also traditional ones.
    return _converter().convert(_converter().convert(character))


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
