"""The arrays of the model's segment: labelled pages' weighted postings, ordered by class range."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from pagekin.indexer.compiled import Rows, frozen, kernel
from pagekin.indexer.ragged import offsets_of, owners

# The exact search may skip the commonest terms: as many as one of these.
HEAD_SIZES = (16, 32, 64, 128, 256, 512, 1024, 2048)
LEVELS = len(HEAD_SIZES)
_SHORT_TERMS = 24


class InvertedFile(NamedTuple):
    range_offsets: np.ndarray  # pages are numbered by range
    term_entries: np.ndarray  # offsets into the directory, which has an entry for each term and range
    entries: np.ndarray  # the term's largest weight in the range, over the range's 16-bit number
    entry_offsets: np.ndarray  # into `postings`
    postings: np.ndarray  # a rounded weight in the high bits, over a page number
    row_offsets: np.ndarray  # each page's whole vector, for rescoring
    row_terms: np.ndarray
    row_weights: np.ndarray
    term_levels: np.ndarray  # the smallest head that holds the term, or LEVELS
    head_norms: np.ndarray  # for each level and page, the length of its vector within that head
    usual_head_norms: np.ndarray

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray]) -> "InvertedFile":
        return cls(*(frozen(arrays[name], dtype) for name, dtype in zip(cls._fields, _TYPES, strict=True)))

    def __reduce__(self) -> tuple:
        """Pickle makes arrays writable, for which the kernels would be compiled again."""
        return InvertedFile.of, (self._asdict(),)

    @property
    def page_count(self) -> int:
        return len(self.row_offsets) - 1

    @property
    def term_count(self) -> int:
        return len(self.term_entries) - 1

    @property
    def has_short_pages(self) -> bool:
        return len(self.row_terms) <= _SHORT_TERMS * self.page_count

    @property
    def page_bits(self) -> int:
        return page_bits(self.page_count)

    def vectors(self) -> sparse.csr_array:
        return Rows(self.row_offsets, self.row_terms, self.row_weights).matrix(self.term_count)

    def vector(self, page: int) -> tuple[np.ndarray, np.ndarray]:
        """One page's terms and their weights."""
        span = slice(*self.row_offsets[page : page + 2])
        return self.row_terms[span], self.row_weights[span]

    def emptied(self, live: np.ndarray) -> "InvertedFile":
        """With no terms for the pages that are not `live`. A search finds what it would with that mask."""
        posted = live[self.postings & np.uint32((1 << self.page_bits) - 1)]
        listed = live[owners(np.diff(self.row_offsets))]
        return InvertedFile.of(
            self._asdict()
            | {
                "entry_offsets": offsets_of(posted)[self.entry_offsets],
                "postings": self.postings[posted],
                "row_offsets": offsets_of(listed)[self.row_offsets],
                "row_terms": self.row_terms[listed],
                "row_weights": self.row_weights[listed],
            }
        )

    def is_sound(self) -> bool:
        """Whether every index stays inside its array, as the kernels assume."""
        pages, terms, entries = self.page_count, self.term_count, len(self.entries)
        offsets = (
            (self.range_offsets, pages),
            (self.term_entries, entries),
            (self.entry_offsets, len(self.postings)),
            (self.row_offsets, len(self.row_terms)),
        )
        indices = (
            (self.entries & np.uint32(0xFFFF), len(self.range_offsets) - 1),
            (self.row_terms, terms),
            (self.term_levels, LEVELS + 1),
        )
        return (
            all(array.ndim == 1 for array in self if array is not self.head_norms)
            and all(len(a) and a[0] == 0 and a[-1] == end and (a[1:] >= a[:-1]).all() for a, end in offsets)
            and all(not len(array) or array.max() < limit for array, limit in indices)
            and entries == len(self.entry_offsets) - 1
            and len(self.row_weights) == len(self.row_terms)
            and len(self.term_levels) == terms
            and self.head_norms.shape == (LEVELS, pages)
            and len(self.usual_head_norms) == LEVELS
            and _runs_fit(self, self.page_bits)
        )


_TYPES = ("u4", "u4", "u4", "u4", "u4", "u4", "u4", "f4", "u1", "f4", "f4")


def page_bits(page_count: int) -> int:
    return max(page_count.bit_length(), 12)


def weight_steps(bits: int) -> int:
    return (1 << 32 - bits) - 1


def invert(vectors: sparse.csr_array, range_sizes: np.ndarray) -> InvertedFile:
    """`vectors` are in range order, have no negative weight, and are no longer than 1."""
    rows, (pages, terms) = Rows.of(vectors), vectors.shape
    range_offsets = offsets_of(range_sizes)
    frequencies = np.bincount(vectors.indices, minlength=terms)
    levels = np.full(terms, LEVELS, np.uint8)
    commonest = np.argsort(-frequencies, kind="stable")[: HEAD_SIZES[-1]]
    levels[commonest] = np.searchsorted(HEAD_SIZES, np.arange(len(commonest)), "right")

    bits, term_offsets = page_bits(pages), offsets_of(frequencies)
    postings = np.empty(len(rows.terms), np.uint32)
    squares = np.zeros((pages, LEVELS + 1), np.float32)
    _invert(rows, levels, bits, weight_steps(bits), term_offsets.astype(np.uint32), postings, squares)
    head_norms = np.sqrt(squares.cumsum(axis=1)[:, :LEVELS].T)

    page_ranges = owners(range_sizes).astype(np.uint16)
    term_entries, entry_ranges, entry_offsets, tops = _list_runs(postings, term_offsets, page_ranges, bits)
    entries = np.ceil(tops * (65534 / weight_steps(bits))).astype(np.uint32) << 16 | entry_ranges
    usual = np.quantile(head_norms, 0.9, axis=1) if pages else np.zeros(LEVELS)
    directory = term_entries.copy(), entries, entry_offsets.copy()
    arrays = range_offsets, *directory, postings, *rows, levels, head_norms, usual
    return InvertedFile.of(dict(zip(InvertedFile._fields, arrays, strict=True)))


@kernel
def _runs_fit(inverted: InvertedFile, bits: int) -> bool:
    """Whether each term has at most one run in a range, and each run only that range's pages."""
    faults, mask = 0, np.uint32((1 << bits) - 1)
    for term in range(len(inverted.term_entries) - 1):
        previous = -1
        for at in range(np.int64(inverted.term_entries[term]), np.int64(inverted.term_entries[term + 1])):
            number = inverted.entries[at] & 0xFFFF
            first, end = inverted.range_offsets[number], inverted.range_offsets[number + 1]
            faults, previous = faults + (number <= previous), number
            for i in range(np.uint64(inverted.entry_offsets[at]), np.uint64(inverted.entry_offsets[at + 1])):
                faults += (inverted.postings[i] & mask < first) | (inverted.postings[i] & mask >= end)
    return faults == 0


@kernel
def _invert(
    rows: Rows,
    levels: np.ndarray,
    bits: int,
    steps: int,
    cursors: np.ndarray,
    postings: np.ndarray,
    squares: np.ndarray,
) -> None:
    for page in range(len(rows.offsets) - 1):
        for i in range(rows.offsets[page], rows.offsets[page + 1]):
            term, weight = rows.terms[i], rows.weights[i]
            # Rounded up, so that a sum over postings is an upper bound.
            postings[cursors[term]] = min(int(np.float64(weight) * steps) + 1, steps) << bits | page
            cursors[term] += 1
            squares[page, levels[term]] += weight * weight


@kernel
def _list_runs(postings: np.ndarray, term_offsets: np.ndarray, page_ranges: np.ndarray, bits: int) -> tuple:
    term_entries = np.empty(len(term_offsets), np.uint32)
    ranges = np.empty(len(postings), np.uint16)
    offsets = np.empty(len(postings) + 1, np.uint32)
    tops = np.empty(len(postings), np.uint32)
    count = 0
    for term in range(len(term_offsets) - 1):
        term_entries[term], current = count, -1
        for i in range(term_offsets[term], term_offsets[term + 1]):
            own = page_ranges[postings[i] & ((1 << bits) - 1)]
            if own != current:
                ranges[count], offsets[count], tops[count] = own, i, 0
                count, current = count + 1, own
            tops[count - 1] = max(tops[count - 1], postings[i] >> bits)
    term_entries[-1], offsets[count] = count, len(postings)
    return term_entries, ranges[:count], offsets[: count + 1], tops[:count]
