"""Keeps the rows of one import from overwriting each other."""

from collections.abc import Iterable, Iterator

import numpy as np

from pagekin.core.page import Record, Skip
from pagekin.indexer.ragged import locate

_OTHER_PAGE = (
    "An earlier row gave the id {!r} to another page. Give --ignore-ids to keep both, or --replace to keep "
    "this one."
)
_OTHER_LABELS = (
    "An earlier row gave the same page other labels. "
    "Put all its labels in one row, or give --replace to keep these."
)

Claim = tuple[int, int, str]  # hashes of what a row speaks of and of what it says, and the reason to refuse


def without_clashes(blocks: Iterable[list[Record | Skip]]) -> Iterator[list[Record | Skip]]:
    """Refuses a row that has the id of an earlier row, but another text or other labels."""
    earlier = _Said()
    for block in blocks:
        claims = [_claims(item) if isinstance(item, Record) and item.is_row else [] for item in block]
        said = earlier.about([subject for own in claims for subject, _, _ in own])
        known = len(said)
        for n, (item, own) in enumerate(zip(block, claims, strict=True)):
            for subject, value, reason in own:
                if said.setdefault(subject, value) != value and isinstance(item, Record):
                    block[n] = Skip(item.place, reason.format(item.page.id))
                    break
        earlier.add([*said][known:], [*said.values()][known:])
        yield block


def _claims(row: Record) -> list[Claim]:
    page = row.page
    content = hash(page.id), hash((page.url, page.title, page.text, row.html)), _OTHER_PAGE
    claims = [] if row.only_amends else [content]
    for name, own in row.labels_by_scheme.items():
        claims.append((hash((page.id, name)), hash(frozenset(own.labels)), _OTHER_LABELS))
    return claims


class _Said:
    """A mapping of hashes in a few sorted arrays. A dict would take seven times the memory."""

    def __init__(self) -> None:
        self._runs: list[tuple[np.ndarray, np.ndarray]] = []  # each under half the size of the one before

    def about(self, subjects: list[int]) -> dict[int, int]:
        wanted, found = np.sort(np.array(subjects, np.int64)), dict[int, int]()
        for keys, values in self._runs:
            places = locate(keys, wanted)
            found.update(zip(wanted[places >= 0].tolist(), values[places[places >= 0]].tolist(), strict=True))
        return found

    def add(self, subjects: list[int], said: list[int]) -> None:
        keys, values = np.array(subjects, np.int64), np.array(said, np.int64)
        while self._runs and len(self._runs[-1][0]) <= 2 * len(keys):
            more_keys, more_values = self._runs.pop()
            keys, values = np.r_[more_keys, keys], np.r_[more_values, values]
        order = keys.argsort(kind="stable")
        self._runs.append((keys[order], values[order]))
