"""Shapes search results and categories for the templates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pagekin.collection import Collection
from pagekin.core.labels import UNKNOWN, deepest, lineage
from pagekin.indexer.search.results import GIVEN, Hit

KEYS = "1234567890qwertyiopadfghjklzxcvbm"  # s, u and n have other jobs


@dataclass
class Choice:
    label: str
    key: str
    score: float | None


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


def facet_rows(counts: Mapping[str, int], ticked: Sequence[str], limit: int) -> list[tuple[str, int]]:
    """The largest values, and the ticked ones even where they have no hits."""
    return [(name, counts.get(name, 0)) for name in dict.fromkeys([*[*counts][:limit], *ticked]) if name]


def as_tree(rows: Sequence[tuple[str, int]]) -> list[tuple[str, int]]:
    """Children follow their parent, the larger first. Unknown comes last."""
    counts = {above: 0 for name, _ in rows for above in lineage(name)} | dict(rows)

    def place(name: str) -> list[tuple[bool, int, str]]:
        return [(above == UNKNOWN, -counts[above], above) for above in lineage(name)]

    return [(name, counts[name]) for name in sorted(counts, key=place)]


def given_categories(collection: Collection) -> list[str]:
    counts = collection.search(sources=[GIVEN], limit=0, fold=False).facets["category"]
    return sorted(name for name, count in counts.items() if count and name != UNKNOWN)


def choices(categories: Sequence[str], scores: Mapping[str, float]) -> list[Choice]:
    """In a fixed order, so that fingers can learn the keys. Of too many, the likeliest are kept."""
    likeliest = sorted(deepest(tuple(categories)), key=lambda name: -scores.get(name, 0))[: len(KEYS)]
    return [Choice(name, key, scores.get(name)) for name, key in zip(sorted(likeliest), KEYS, strict=False)]
