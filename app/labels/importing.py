"""Decides which of the labels that come with imported pages are news, so that no correction is undone."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pagekin.core.labels import folded, refusal_of
from pagekin.core.page import RecordLabels
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.labels import Edit, Labelling, Origin
from pagekin.store.store import Store

_ORIGINS = {origin.name.lower(): origin for origin in Origin}


class SortedImports(NamedTuple):
    news: list[Labelling]
    protected: list[int]  # pages that keep a later decision
    refused: dict[int, str]  # pages whose new label cannot be one, with the reason


def by_scheme(
    store: Store, pages: Iterable[tuple[int, Mapping[str, RecordLabels]]]
) -> list[tuple[Store, dict[int, RecordLabels]]]:
    """Each scheme that these pages' records have labels for, with those. A page's last record counts."""
    imports: dict[str, dict[int, RecordLabels]] = {}
    for page, schemes in pages:
        for name, own in schemes.items():
            imports.setdefault(name or store.scheme, {})[page] = own
    return [(store.in_scheme(name, create=True), own) for name, own in imports.items()]


def sort_imports(catalog: Catalog, imports: Mapping[int, RecordLabels], force: bool = False) -> SortedImports:
    """`force` lets them replace later decisions too."""
    found = SortedImports([], [], {})
    current, history = catalog.labels.of(imports), catalog.labels.history(imports)
    for page, own in imports.items():
        new, old, states = _labelling(page, own), current.get(page), history.get(page, [])
        outranks = old and old.origin is Origin.MODEL and new.origin is not Origin.MODEL
        if old and not outranks and old.none == new.none and _is_state(new.labels, states[-1]):
            continue
        if (
            old
            and not (force or outranks)
            and not _replaces(new, old, states, exported=bool(own.exported_origin))
        ):
            found.protected.append(page)
        elif refusal := refusal_of(new.labels):
            found.refused[page] = refusal
        else:
            found.news.append(new)
    return found


def _labelling(page: int, own: RecordLabels) -> Labelling:
    origin = _ORIGINS.get(own.exported_origin, Origin.FOLDER if own.folder else Origin.RECORD)
    group = own.folder or " ".join([origin.name, *own.labels]) if origin.is_bulk else ""
    return Labelling(page, own.labels, origin, group, Edit.NONE if own.none else Edit.REPLACE, imported=True)


def _replaces(new: Labelling, old: Labelling, states: list[list[set[str]]], exported: bool) -> bool:
    if new.origin is Origin.MODEL and old.origin is not Origin.MODEL:
        return False
    if exported:  # it tells of some time past, so only an earlier import gives way
        return old.imported
    if new.origin.is_bulk and not old.origin.is_bulk:
        return False
    if old.imported:  # unless it is a person's decision that came in an export
        return old.origin in (Origin.RECORD, Origin.FOLDER)
    return not any(_is_state(new.labels, state) for state in states)


def _is_state(labels: tuple[str, ...], state: list[set[str]]) -> bool:
    """Whether the labels are those of a state, by any name that its categories have had."""
    names = set(map(folded, labels))
    return all(names & known for known in state) and names <= set().union(*state)
