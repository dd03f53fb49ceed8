"""Finds many keys in every segment at once, which costs little more than finding one."""

from collections.abc import Sequence
from operator import add, sub

import numpy as np

from pagekin.indexer.index.segment import Postings


class Lookup:
    def __init__(self, tables: Sequence[Postings], keys: Sequence[int]) -> None:
        # A missing key sorts to the same place as the number after it, which makes its run empty.
        edges = np.array([keys, [key + 1 for key in keys]], np.uint64)
        self.tables = tables
        self.bounds: list[list[list[int]]] = [
            t.offsets.take(t.keys.searchsorted(edges)).tolist() for t in tables
        ]
        self.sizes: list[int] = [0] * len(keys)  # of each key's places, in all tables
        for starts, ends in self.bounds:
            self.sizes = list(map(add, self.sizes, map(sub, ends, starts)))

    def places(self, table: int, key: int) -> np.ndarray:
        """Both arguments are numbers in the order given."""
        starts, ends = self.bounds[table]
        return self.tables[table].places[starts[key] : ends[key]]
