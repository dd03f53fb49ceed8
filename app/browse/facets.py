"""The facets that a search asks for by name: the date, and fields of the pages' `meta`."""

from collections.abc import Iterable

from pagekin.core.errors import UsageError
from pagekin.indexer.catalog.meta import meta_fields
from pagekin.indexer.search.facets import Facet, meta_facet
from pagekin.indexer.search.view import View
from pagekin.store.store import Store

_NAMES_SHOWN = 30


def with_named_facets(store: Store, view: View, names: Iterable[str]) -> View:
    """`meta.site` names a field that a built-in facet hides."""
    return view.with_facets(
        {
            name: view.index.date if name == "date" else _meta_facet(store, view, name)
            for name in names
            if name not in view.facets
        }
    )


def meta_facet_names(store: Store, view: View) -> list[str]:
    return [f"meta.{own}" if own in (*view.facets, "date") else own for own in sorted(_fields(store, view))]


def _fields(store: Store, view: View) -> dict[str, dict[int, tuple[str, ...]]]:
    return store.remember("meta fields", view.index, lambda: meta_fields(store.catalog.db))


def _meta_facet(store: Store, view: View, name: str) -> Facet:
    state = view.index
    fields = _fields(store, view)
    field = name if name in fields else name.removeprefix("meta.")
    if field not in fields:
        known = [*view.facets, "date", *meta_facet_names(store, view)]
        raise UsageError(
            f"No facet or meta field is called {name[:40]!r}. Choose from {', '.join(known[:_NAMES_SHOWN])}."
        )
    return store.remember(f"facet {field}", state, lambda: meta_facet(view.index.snapshot, fields[field]))
