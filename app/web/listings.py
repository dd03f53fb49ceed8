"""Shapes search results and categories for the templates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pagekin.collection import Collection
from pagekin.core.labels import UNKNOWN, lineage
from pagekin.indexer.search.results import Hit

KEYS = "1234567890qwertyiopadfghjklzcvbm"  # n, s, u and x have other jobs
_ALL_IN_SIGHT = 14


@dataclass
class Choice:
    label: str
    key: str
    score: float
    in_sight: bool


def titled(collection: Collection, hits: Sequence[Hit]) -> list[Hit]:
    """A page without a title goes by its first words."""
    return [
        hit if hit.title else replace(hit, title=collection.page(hit.id).heading or hit.id) for hit in hits
    ]


def without_echo(hit: Hit) -> Hit:
    """A page's text often opens with its title and date, which a hit shows anyway."""
    rest = hit.snippet.removeprefix(hit.title + "\n").removeprefix(hit.date + "\n")
    cut = len(hit.snippet) - len(rest)
    spans = tuple((max(start - cut, 0), end - cut) for start, end in hit.highlights if end > cut)
    return replace(hit, snippet=rest, highlights=spans)


def as_tree(rows: Sequence[tuple[str, int]]) -> list[tuple[str, int]]:
    """Children follow their parent, the larger first. Unknown comes last."""
    counts = {above: 0 for name, _ in rows for above in lineage(name)} | dict(rows)

    def place(name: str) -> list[tuple[bool, int, str]]:
        return [(above == UNKNOWN, -counts[above], above) for above in lineage(name)]

    return [(name, counts[name]) for name in sorted(counts, key=place)]


def choices(shortcuts: Mapping[str, int], given: Sequence[str], scores: Mapping[str, float]) -> list[Choice]:
    """In the order of their keys. Of many, the first ten, the page's own and the likeliest stay in sight."""
    few = len(shortcuts) <= _ALL_IN_SIGHT
    return [
        Choice(
            name,
            KEYS[place : place + 1],
            scores.get(name, 0),
            few or place < 10 or name in given or scores.get(name, 0) >= 0.01,
        )
        for name, place in shortcuts.items()
    ]
