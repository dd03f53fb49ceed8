"""Shapes a search's facets for the filters beside its results."""

from collections.abc import Sequence
from dataclasses import dataclass

from pagekin.core.facets import facet_choices
from pagekin.core.labels import folded
from pagekin.indexer.search.results import Results
from pagekin.web.listings import as_tree
from pagekin.web.parameters import Search

_ROWS = 12  # of a facet, before "more"


@dataclass
class Row:
    value: str  # as the form sends it
    name: str
    text: str
    count: int
    depth: int
    ticked: bool


@dataclass
class Panel:
    name: str
    parameter: str
    rows: list[Row]
    more: list[Row]


def narrowed(asked: Search) -> Search:
    """Ticking a value inside a ticked one narrows the search, so the wider tick goes."""
    return asked.model_copy(update={"category": _deepest(asked.category), "facet": _deepest(asked.facet)})


def _deepest(values: Sequence[str]) -> list[str]:
    def holds(value: str, other: str) -> bool:
        return folded(other).startswith(folded(value) + ("-" if value.startswith("date=") else "/"))

    return [value for value in values if not any(holds(value, other) for other in values)]


def panels(found: Results, asked: Search, scheme: str) -> list[Panel]:
    """The shown scheme comes first. A facet with nothing to choose from is left out."""
    named, made = facet_choices(asked.facet), []
    own = {
        scheme: ("category", asked.category),
        "site": ("site", asked.site),
        "source": ("source", asked.source),
    }
    for name in sorted(found.facets, key=lambda name: name != scheme):
        parameter, ticks = own.get(name) or ("facet", named.get(name, []))
        ticked, prefix = {folded(value) for value in ticks}, f"{name}=" * (parameter == "facet")
        counts = [(value, count) for value, count in found.facets[name].items() if value]
        if name == "date":
            counts.sort(key=lambda row: (row[0][:4], row[0][4:] or "~"), reverse=True)
        elif is_tree := name == scheme or _is_tree(counts):
            counts = as_tree(counts)
        mark = "-" if name == "date" else "/" if is_tree else "\n"
        rows = [
            Row(prefix + value, value, _text(value, mark), count, value.count(mark), folded(value) in ticked)
            for value, count in counts
        ]
        if rows:
            made.append(Panel(name, parameter, *_divided(rows, mark)))
    return made


def _is_tree(counts: list[tuple[str, int]]) -> bool:
    names = {name for name, _ in counts}
    return all(name.rpartition("/")[0] in names for name in names if "/" in name)


def _text(value: str, mark: str) -> str:
    return value if mark == "-" else value.rpartition(mark)[2]


def _divided(rows: list[Row], mark: str) -> tuple[list[Row], list[Row]]:
    """In sight are the ticked rows with their parents, then the ticked ones' children and the top levels."""
    ticked = [row.name for row in rows if row.ticked]

    def urgency(row: Row) -> int:
        if any((name + mark).startswith(row.name + mark) for name in ticked):
            return -2
        return -1 if row.name.rpartition(mark)[0] in ticked else row.depth

    first = sorted(rows, key=urgency)
    shown = {row.name for row in first[: max(_ROWS, sum(urgency(row) == -2 for row in rows))]}
    more = [row for row in rows if row.name not in shown]
    for row in more:  # away from its parent, a row needs its whole name
        row.text, row.depth = row.name, 0
    return [row for row in rows if row.name in shown], more
