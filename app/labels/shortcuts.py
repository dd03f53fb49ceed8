"""Each category's place among the keys that label a page, which it keeps so that fingers can learn it."""

from contextlib import suppress
from itertools import count

from pagekin.core.errors import PagekinError
from pagekin.labels.categories import categories
from pagekin.store.store import Store

_SETTING = "shortcuts"


def shortcuts(store: Store, keep: bool) -> dict[str, int]:
    """By ascending place. Places follow renames, and new categories take the free ones, the largest first."""
    catalog = store.catalog
    sizes = {
        own.name: own.labelled
        for own in categories(store)
        if own.labelled or own.model_labelled or own.declared
    }
    names, stored, places = catalog.categories.names(), catalog.scheme.get(_SETTING) or [], dict[str, int]()
    for key, place in stored:
        if names.get(key) in sizes:
            places.setdefault(names[key], place)
    taken = set(places.values())
    new = [name for name in sizes if name not in places]
    if len(sizes) > 10:
        new.sort(key=lambda name: -sizes[name])
    places |= dict(zip(new, (place for place in count() if place not in taken), strict=False))
    ordered = dict(sorted(places.items(), key=lambda item: item[1]))
    if keep and new:
        keys = {name: key for key, name in reversed(names.items())}
        with suppress(PagekinError):  # a collection that cannot be written takes no labels either
            catalog.scheme.set(_SETTING, [[keys[name], place] for name, place in ordered.items()])
    return ordered
