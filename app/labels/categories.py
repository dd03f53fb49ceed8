"""`categories` and `label --rename`: the categories themselves, apart from their pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pagekin.core import limits
from pagekin.core.errors import InputError, NotFoundError, UsageError
from pagekin.core.labels import check_labels, clean_label, clean_labels, is_within, respeller
from pagekin.indexer.catalog.labels import Edit, Labelling, Origin
from pagekin.labels.label import LabelResult, write_labels
from pagekin.store.store import Store


@dataclass
class Category:
    name: str
    about: str
    labelled: int
    predicted: int  # pages without a given label
    declared: bool  # it can be learned from its name, with no labelled page
    model_labelled: int  # pages that a language model has put in it


class LabelledCategoriesError(InputError):
    def __init__(self, pages: int, names: Sequence[str]) -> None:
        super().__init__(
            f"{pages:,} pages are labelled with {', '.join(names)}. Nothing was removed. Give --yes "
            "(`labelled=True` in Python) to take those labels away, "
            "or merge categories with `pagekin label --rename`."
        )
        self.pages = pages


def categories(store: Store) -> list[Category]:
    """Those that were declared, and those that some page has, by name."""
    snapshot = store.snapshot()
    labels, declared = store.row_labels(snapshot), store.catalog.categories.declared()
    rows, kinds = (
        snapshot.live_rows,
        (labels.is_given & ~labels.by_model, labels.is_predicted, labels.by_model),
    )
    given, predicted, by_model = (labels.counts(rows[kind[rows]]) for kind in kinds)
    return [
        Category(name, declared.get(name, ""), given[name], predicted[name], name in declared, by_model[name])
        for name in sorted({*declared, *given, *predicted, *by_model})
    ]


def declare(store: Store, abouts: Mapping[str, str | None]) -> None:
    """Where nothing is said about a category, it keeps what was said before."""
    catalog, cleaned = store.catalog, {clean_label(name): about for name, about in abouts.items()}
    if "" in cleaned:
        raise UsageError("A category's name is empty.")
    check_labels(cleaned)
    if any(len(about or "") > limits.ABOUT_CHARS for about in cleaned.values()):
        raise InputError(f"A description has over {limits.ABOUT_CHARS:,} characters. Give a sentence or two.")
    with catalog.db.write():
        known = catalog.categories.declared()
        respell = respeller([*_in_use(store), *cleaned])
        catalog.categories.declare(
            {
                respell(name): known.get(respell(name), "") if about is None else " ".join(about.split())
                for name, about in cleaned.items()
            }
        )


def remove_categories(store: Store, names: Sequence[str], labelled: bool) -> LabelResult:
    """With their subtrees. `labelled` lets their labels go, in a batch that can be undone."""
    catalog, tops = store.catalog, clean_labels(names)
    if not tops:
        raise UsageError("Name the categories to remove.")
    with catalog.db.write():
        gone = tuple(dict.fromkeys(name for top in tops for name in _subtree(store, top)))
        pages = _pages_with(store, gone)
        if pages and not labelled:
            raise LabelledCategoriesError(len(pages), tops)
        catalog.categories.declare(dict.fromkeys(gone))
        wanted = [Labelling(page, gone, origin, edit=Edit.REMOVE) for page, origin in pages.items()]
        return write_labels(store, wanted, f"remove {', '.join(tops)}", force=True)


def rename(store: Store, old: str, new: str, dry_run: bool = False) -> LabelResult:
    """Renames a category and its subtree. A name that is taken merges the two."""
    catalog, old, new = store.catalog, clean_label(old), clean_label(new)
    if not new:
        raise UsageError("The new name is empty.")
    check_labels([new])
    with catalog.db.write():
        depth = old.count("/") + 1
        renamed = {
            key: clean_label("/".join([new, *name.split("/")[depth:]]))
            for key, name in catalog.categories.names().items()
            if is_within(name, old)
        }
        if not renamed:
            raise _no_such(old)
        pages = len(_pages_with(store, [old]))
        batch = None if dry_run else catalog.labels.rename(renamed, f"rename {old} to {new}")
    return LabelResult(pages, batch=batch, dry_run=dry_run)


def _in_use(store: Store) -> list[str]:
    catalog = store.catalog
    sets, used = catalog.categories.label_sets(), np.unique(catalog.labels.given().label_sets).tolist()
    return [*catalog.categories.declared(), *(name for key in used for name in sets[key])]


def _subtree(store: Store, top: str) -> list[str]:
    if names := [name for name in _in_use(store) if is_within(name, top)]:
        return names
    raise _no_such(top)


def _pages_with(store: Store, tops: Sequence[str]) -> dict[int, Origin]:
    """The pages labelled within any of these categories, each with its labels' origin."""
    sets, given = store.catalog.categories.label_sets(), store.catalog.labels.given()
    touched = [key for key, own in sets.items() if any(is_within(name, top) for name in own for top in tops)]
    chosen = np.isin(given.label_sets, touched)
    return dict(zip(given.pages[chosen].tolist(), map(Origin, given.origins[chosen].tolist()), strict=True))


def _no_such(name: str) -> NotFoundError:
    return NotFoundError(f"No category is called {name!r}. `pagekin categories` lists them.")
