"""Fields, and the 64-bit keys that stand for terms in segments and models."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

import numpy as np
from xxhash import xxh3_64_intdigest


class Field(IntEnum):
    """The fields that hold counts. The numbers are part of the stored format."""

    TEXT = 0  # title and text together, so that pages with and without titles can be kin
    TITLE = 1
    HEADINGS = 2
    URL = 3  # the words of the path and query
    OPENING = 4  # the first Han characters and stems of the title and text
    PAIRS = 5  # neighbouring pairs of those
    SITE = 6


FIELD_SHIFT = 60  # a key is the field in 4 bits over a hash of the term
_HASH_MASK = (1 << FIELD_SHIFT) - 1
HAN_BITS = 18
POSITION_BITS = 64 - 2 * HAN_BITS  # a positional key and a position sort as one number
OPENING_UNITS = 48  # singly and in pairs, they tell more than words on short pages


def term_key(term: str, field: int = 0) -> int:
    return field << FIELD_SHIFT | xxh3_64_intdigest(term.encode()) & _HASH_MASK


def term_keys(terms: Sequence[str], field: int = 0) -> np.ndarray:
    return encoded_keys(map(str.encode, terms), len(terms)) | np.uint64(field << FIELD_SHIFT)


def encoded_keys(terms: Iterable[bytes], count: int) -> np.ndarray:
    """The text field's keys for terms in UTF-8."""
    return np.fromiter(map(xxh3_64_intdigest, terms), np.uint64, count) & np.uint64(_HASH_MASK)


def fields_of(keys: np.ndarray) -> np.ndarray:
    return (keys >> np.uint64(FIELD_SHIFT)).astype(np.uint8)


def han_key(character: str, following: str = "") -> int:
    """The positional key of a Han character and the one that touches it, if one does.

    All keys of one character lie from `han_key(character)` up to that plus `1 << HAN_BITS`.
    """
    return ord(character) << HAN_BITS | (ord(following) if following else 0)
