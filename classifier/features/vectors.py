"""From term counts to vectors."""

import numpy as np
from scipy import sparse

from pagekin.indexer.compiled import Number, Rows, frozen, kernel

_BUCKETS = 2048
_COLUMN = np.dtype([("weight", "f4"), ("term", "i4")])  # side by side, for one cache miss


def weigh(
    counts: sparse.csr_array,
    count_weights: np.ndarray,
    column_weights: np.ndarray,
    column_fields: np.ndarray,
    field_weights: np.ndarray,
    column_terms: np.ndarray,
    term_count: int,
) -> sparse.csr_array:
    """Unit vectors, in which each field's part has a length in proportion to its weight.

    A column whose term is -1 is left out but counts towards the length, so a page of words that were
    never seen is far from everything.
    """
    columns = np.empty(len(column_terms), _COLUMN)
    columns["weight"], columns["term"] = column_weights, column_terms
    field_ends = column_fields.searchsorted(np.arange(len(field_weights), dtype=np.uint8), "right")
    if len(count_weights) != 256 or not field_ends[-1] == len(columns) == counts.shape[1]:
        raise ValueError("the weights do not fit these counts")
    counts.sort_indices()
    out = _empty_rows(counts.shape[0], len(counts.data) + 1)
    _weigh(
        frozen(counts.indptr, np.uint32),
        frozen(counts.indices, np.int32).view(np.uint32),
        frozen(counts.data, np.uint8),
        frozen(count_weights, np.float32),
        columns,
        field_ends,
        frozen(field_weights, np.float32),
        out,
    )
    return _matrix(out, term_count)


def weigh_unscaled(
    counts: sparse.csr_array,
    count_weights: np.ndarray,
    column_weights: np.ndarray,
    column_terms: np.ndarray,
    term_count: int,
) -> sparse.csr_array:
    """Each count's weight times its column's. A column whose term is -1 is left out."""
    counts.sort_indices()
    kept = np.flatnonzero((column_terms >= 0)[counts.indices])
    columns, offsets = counts.indices[kept], kept.searchsorted(counts.indptr).astype(np.int32)
    weights = (count_weights[counts.data[kept]] * column_weights[columns]).astype(np.float32)
    terms = column_terms.astype(np.int32)[columns]
    return sparse.csr_array((weights, terms, offsets), shape=(counts.shape[0], term_count))


def strongest_terms(vectors: sparse.csr_array, limit: int) -> sparse.csr_array:
    """Each row's largest weights, `limit` of them at most. No weight is negative."""
    out = _empty_rows(vectors.shape[0], min(vectors.nnz, vectors.shape[0] * limit) + 1)
    _strongest(Rows.of(vectors), limit, out)
    return _matrix(out, vectors.shape[1])


def unit_length(vectors: sparse.csr_array) -> sparse.csr_array:
    data = np.empty(len(vectors.data), np.float32)
    _normalise(Rows.of(vectors), data)
    return sparse.csr_array((data, vectors.indices, vectors.indptr), shape=vectors.shape)


def known_shares(vectors: sparse.csr_array) -> np.ndarray:
    """Each row's squared length, up to 1. A unit vector loses length with the terms that were never seen."""
    return _squared_lengths(Rows.of(vectors))


def without_empty_columns(matrix: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """The narrower matrix, and which columns it kept."""
    used = np.zeros(matrix.shape[1], bool)
    used[matrix.indices] = True
    columns = (np.cumsum(used, dtype=np.int32) - 1)[matrix.indices]
    return sparse.csr_array((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], used.sum())), used


def _empty_rows(count: int, room: int) -> Rows:
    return Rows(np.zeros(count + 1, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32))


def _matrix(rows: Rows, columns: int) -> sparse.csr_array:
    size = rows.offsets[-1]
    return Rows(rows.offsets, rows.terms[:size], rows.weights[:size]).matrix(columns)


@kernel
def _weigh(
    offsets: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    count_weights: np.ndarray,
    columns: np.ndarray,
    field_ends: np.ndarray,
    field_weights: np.ndarray,
    out: Rows,
) -> None:
    terms, weights, size, one = out.terms, out.weights, np.uint64(0), np.uint64(1)
    for row in range(len(offsets) - 1):
        i, stop, row_start, total = np.uint64(offsets[row]), np.uint64(offsets[row + 1]), size, np.float32(0)
        for field in range(len(field_ends)):
            start, squares, end, share = size, np.float32(0), field_ends[field], field_weights[field]
            while i < stop and indices[i] < end:
                if share > 0:
                    column = columns[indices[i]]
                    weight = count_weights[counts[i]] * column.weight
                    squares += weight * weight
                    terms[size], weights[size] = column.term, weight
                    size += np.uint64((column.term >= 0) & (weight > 0))
                i += one
            if squares > 0:
                total += share * share
                scale = share / np.sqrt(squares)
                for j in range(start, size):
                    weights[j] *= scale
        scale = np.float32(1) / np.sqrt(total)
        for j in range(row_start, size):
            weights[j] *= scale
        out.offsets[row + 1] = size


@kernel
def _strongest(rows: Rows, limit: int, out: Rows) -> None:
    histogram, size = np.zeros(_BUCKETS, np.int32), np.uint64(0)
    for row in range(len(rows.offsets) - 1):
        start, stop = np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])
        cut, ties = np.int64(-1), 0
        if stop - start > limit:
            top = np.int64(0)
            for i in range(start, stop):
                histogram[_bucket(rows.weights[i])] += 1
                top = max(top, _bucket(rows.weights[i]))
            cut, ties = top, limit
            while histogram[cut] < ties:
                ties -= histogram[cut]
                cut -= 1
            histogram[: top + 1] = 0
        for i in range(start, stop):
            bucket = _bucket(rows.weights[i])
            out.terms[size], out.weights[size] = rows.terms[i], rows.weights[i]
            tie = (bucket == cut) & (ties > 0)
            size += np.uint64((bucket > cut) | tie)
            ties -= tie
        out.offsets[row + 1] = size


@kernel
def _bucket(weight: float) -> Number:
    return min(max(np.int64(weight * np.float32(_BUCKETS)), 0), _BUCKETS - 1)


@kernel
def _squared_lengths(rows: Rows) -> np.ndarray:
    lengths = np.zeros(len(rows.offsets) - 1, np.float32)
    for row in range(len(lengths)):
        squares = np.float32(0)
        for i in range(np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])):
            squares += rows.weights[i] * rows.weights[i]
        lengths[row] = squares
    return np.minimum(lengths, np.float32(1))


@kernel
def _normalise(rows: Rows, out: np.ndarray) -> None:
    for row in range(len(rows.offsets) - 1):
        start, stop = np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])
        squares = 1e-300
        for i in range(start, stop):
            squares += np.float64(rows.weights[i]) ** 2
        scale = 1 / np.sqrt(squares)
        for i in range(start, stop):
            out[i] = rows.weights[i] * scale
