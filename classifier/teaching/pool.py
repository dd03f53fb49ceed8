"""The unlabelled pages that training learns from, and what the user has said of the categories."""

from dataclasses import dataclass, field

import numpy as np

from pagekin.indexer.index.counts import TermCounts

Query = dict[int, float]  # a weight for each term's key


@dataclass
class Pool:
    counts: TermCounts
    queries: dict[str, Query] = field(default_factory=dict)  # the words of each declared category

    def __len__(self) -> int:
        return len(self.counts)

    def query_keys(self) -> np.ndarray:
        return np.array([key for query in self.queries.values() for key in query], np.uint64)

    def found_names(self) -> list[str]:
        """The declared categories whose words some page holds."""
        held = set(np.intersect1d(self.counts.keys, self.query_keys()).tolist())
        return [name for name, query in self.queries.items() if not held.isdisjoint(query)]
