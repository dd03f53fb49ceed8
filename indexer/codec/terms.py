"""Whoosh's terms reader and matcher, over any source of array postings."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from whoosh.codec import base
from whoosh.matching import LeafMatcher, ReadTooFar
from whoosh.reading import TermInfo, TermNotFound

from pagekin.indexer.analysis.terms import Field, fields_of, term_key
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.ragged import locate


class TermPostings(NamedTuple):
    pages: np.ndarray  # ascending
    weights: np.ndarray
    positions: Callable[[int], list[int]] | None = None  # in the nth of those pages


@dataclass(eq=False)
class Vocabulary:
    """One field's terms."""

    spellings: Callable[[], list[str]]  # in any order
    postings: Callable[[str], TermPostings | None]
    lengths: np.ndarray | None = None  # of the field in each page

    @cached_property
    def ordered(self) -> list[bytes]:
        """Our terms lie in the order of their keys, and Whoosh walks them in that of their bytes."""
        return sorted(map(str.encode, self.spellings()))


def keyed_vocabulary(
    lexicon: Lexicon,
    field: Field,
    postings: Callable[[int], tuple[np.ndarray, np.ndarray]],
    lengths: np.ndarray | None = None,
) -> Vocabulary:
    """The part of a lexicon that is in one field. `postings` takes a term's number in the lexicon."""

    def spellings() -> list[str]:
        return [lexicon.term(number) for number in np.flatnonzero(fields_of(lexicon.keys) == field).tolist()]

    def look_up(term: str) -> TermPostings | None:
        number = int(locate(lexicon.keys, np.array([term_key(term, field)], np.uint64))[0])
        return TermPostings(*postings(number)) if number >= 0 else None

    return Vocabulary(spellings, look_up, lengths)


class ArrayTermsReader(base.TermsReader):
    def __init__(self, vocabularies: Mapping[str, Vocabulary]) -> None:
        self._vocabularies = vocabularies

    def _find(self, fieldname: str, text: bytes) -> TermPostings | None:
        vocabulary = self._vocabularies.get(fieldname)
        found = vocabulary.postings(text.decode(errors="replace")) if vocabulary else None
        return found if found and len(found.pages) else None

    def __contains__(self, term: tuple[str, bytes]) -> bool:
        return self._find(*term) is not None

    def indexed_field_names(self) -> list[str]:
        return sorted(self._vocabularies)

    def term_info(self, fieldname: str, text: bytes) -> TermInfo:
        if not (found := self._find(fieldname, text)):
            raise KeyError((fieldname, text))
        pages, weights, _ = found
        lengths = self._vocabularies[fieldname].lengths
        lengths = np.ones(1) if lengths is None else lengths[pages]
        return TermInfo(
            weight=float(weights.sum()),
            df=len(pages),
            minlength=int(lengths.min()),
            maxlength=int(lengths.max()),
            maxweight=float(weights.max()),
            minid=int(pages[0]),
            maxid=int(pages[-1]),
        )

    def matcher(self, fieldname: str, text: bytes, format_: Any, scorer: Any = None) -> "ArrayMatcher":
        if not (found := self._find(fieldname, text)):
            raise TermNotFound(f"No term {fieldname}:{text!r}")
        return ArrayMatcher((fieldname, text), found, format_, scorer)

    def terms(self) -> Iterator[tuple[str, bytes]]:
        return self.terms_from("", b"")

    def terms_from(self, fieldname: str, prefix: bytes) -> Iterator[tuple[str, bytes]]:
        for name in self.indexed_field_names():
            if name >= fieldname:
                ordered = self._vocabularies[name].ordered
                first = bisect_left(ordered, prefix) if name == fieldname else 0
                yield from ((name, ordered[n]) for n in range(first, len(ordered)))

    def items(self) -> Iterator[tuple[tuple[str, bytes], TermInfo]]:
        return self.items_from("", b"")

    def items_from(self, fieldname: str, prefix: bytes) -> Iterator[tuple[tuple[str, bytes], TermInfo]]:
        return ((term, self.term_info(*term)) for term in self.terms_from(fieldname, prefix) if term in self)

    def cursor(self, fieldname: str, fieldobj: Any) -> "_Cursor":
        return _Cursor(self._vocabularies[fieldname].ordered, lambda text: self.term_info(fieldname, text))


class _Cursor(base.FieldCursor):
    def __init__(self, ordered: list[bytes], info: Callable[[bytes], TermInfo]) -> None:
        self._ordered, self._info, self._place = ordered, info, 0

    def first(self) -> str | None:
        return self.find("")

    def find(self, string: str | bytes) -> str | None:
        wanted = string if isinstance(string, bytes) else string.encode(errors="surrogatepass")
        self._place = bisect_left(self._ordered, wanted)
        return self.text()

    def next(self) -> str | None:
        self._place += 1
        return self.text()

    def is_valid(self) -> bool:
        return self._place < len(self._ordered)

    def text(self) -> str | None:
        return self._ordered[self._place].decode() if self.is_valid() else None

    term = text

    def term_info(self) -> TermInfo | None:
        return self._info(self._ordered[self._place]) if self.is_valid() else None


class ArrayMatcher(LeafMatcher):
    def __init__(self, term: tuple[str, bytes], postings: TermPostings, format_: Any, scorer: Any) -> None:
        self._term, self.format, self.scorer = term, format_, scorer
        self._pages, self._weights = postings.pages.tolist(), postings.weights.tolist()
        self._positions = postings.positions
        self._place = 0

    def is_active(self) -> bool:
        return self._place < len(self._pages)

    def reset(self) -> None:
        self._place = 0

    def copy(self) -> "ArrayMatcher":
        return copy(self)

    def id(self) -> int:
        return self._pages[self._place]

    def all_ids(self) -> Iterator[int]:
        return iter(self._pages[self._place :])

    def next(self) -> None:
        self._place += 1

    def skip_to(self, page: int) -> None:
        if not self.is_active():
            raise ReadTooFar
        self._place = bisect_left(self._pages, page, self._place)

    def weight(self) -> float:
        return float(self._weights[self._place])

    def score(self) -> float:
        return self.scorer.score(self) if self.scorer else self.weight()

    def value(self) -> bytes:
        if self._positions:
            return self.format.encode(self._positions(self._place))
        return int(self.weight()).to_bytes(4, "big")

    def value_as(self, astype: str) -> Any:
        if astype == "positions" and self._positions:
            return self._positions(self._place)
        return self.weight() if astype == "weight" else super().value_as(astype)

    # There are no blocks. Claiming any bound would let Whoosh's top-N search skip good pages, or hang.
    def supports_block_quality(self) -> bool:
        return False

    def max_quality(self) -> float:
        return math.inf
