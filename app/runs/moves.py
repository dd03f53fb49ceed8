"""What moved between two sets of predictions."""

from dataclasses import dataclass

import numpy as np

from pagekin.indexer.catalog.pages import Pages
from pagekin.indexer.catalog.predictions import places_of
from pagekin.indexer.ragged import run_offsets

_MOVES_KEPT = 200
_EXAMPLES = 3


@dataclass
class Move:
    before: tuple[str, ...] | None  # None: no prediction; empty: unknown
    after: tuple[str, ...]
    pages: int
    examples: list[str]


class Difference:
    """A page has changed if its labels differ, in any order, or if its text had no prediction."""

    def __init__(self, before: np.ndarray, after: np.ndarray, sets: dict[int, tuple[str, ...]]) -> None:
        self._after = after
        self._names = sorted({tuple(sorted(names)) for names in sets.values()})
        numbers = {names: number for number, names in enumerate(self._names)}
        keys = np.array(sorted(sets))
        table = np.array([numbers[tuple(sorted(sets[key]))] for key in keys.tolist()], np.int32)
        places = places_of(before, after["page"], after["version"])
        known = places >= 0
        self._old = np.full(len(after), -1, np.int32)
        self._old[known] = table[keys.searchsorted(before["label_set"][places[known]])]
        self._new = table[keys.searchsorted(after["label_set"])]
        self._changed = np.flatnonzero(self._old != self._new)
        self.confidence_before = _mean(before["confidence"][places[known]])
        self.confidence_after = _mean(after["confidence"])

    @property
    def changed_pages(self) -> np.ndarray:
        return self._after["page"][self._changed]

    def moves(self, pages: Pages) -> list[Move]:
        """The from-and-to table, the largest first. The examples are the surest pages."""
        changed = self._changed[np.argsort(-self._after["confidence"][self._changed], kind="stable")]
        pairs = self._old[changed].astype(np.int64) * len(self._names) + self._new[changed]
        order = np.argsort(pairs, kind="stable")
        offsets, moves = run_offsets(pairs[order]), []
        for group in np.argsort(-np.diff(offsets), kind="stable")[:_MOVES_KEPT].tolist():
            members = changed[order[offsets[group] : offsets[group + 1]]]
            old, new = self._old[members[0]], self._new[members[0]]
            examples = list(pages.ids(self._after["page"][members[:_EXAMPLES]]).values())
            moves.append(
                Move(self._names[old] if old >= 0 else None, self._names[new], len(members), examples)
            )
        return moves


def _mean(values: np.ndarray) -> float | None:
    return round(float(values.mean(dtype=float)), 4) if len(values) else None
