"""`remove`: deletes pages."""

from collections.abc import Sequence
from dataclasses import dataclass

from pagekin.browse.search import matching_keys
from pagekin.core.errors import DamagedError, PagekinError, UsageError
from pagekin.core.urls import site_filter
from pagekin.store.store import Store

_EXAMPLES = 10


@dataclass
class Removed:
    removed: int
    labelled: int  # of those
    examples: list[str]
    unmatched: list[str]
    dry_run: bool


def remove(
    store: Store, pages: Sequence[str], sites: Sequence[str], query: str | None, labelled: bool, dry_run: bool
) -> Removed:
    """By id, or else whatever matches both the sites and the query. `labelled` lets labelled pages go."""
    catalog, query = store.catalog, (query or "").strip()
    if bool(pages) == bool(any(site.strip() for site in sites) or query):
        raise UsageError("Choose the pages by id, or with --site or --query.")
    # Only a query needs the index, so a damaged page that stops `rebuild` can always be removed.
    with store.index_writer("remove") if query else store.index_lock("remove"):
        found = catalog.pages.find(pages, retired=True)
        if pages:
            keys = sorted({key for own in found.values() for key in own})
        elif query:
            keys = matching_keys(store, query, sites=sites).tolist()
        else:
            keys = catalog.pages.on_sites(map(site_filter, sites))
        with catalog.db.write():
            labellings = (
                own for scheme in catalog.schemes().values() for own in scheme.labels.of(keys).values()
            )
            with_labels = len({labelling.page for labelling in labellings if labelling.is_decided})
            examples = list(catalog.pages.ids(keys[:_EXAMPLES]).values())
            result = Removed(len(keys), with_labels, examples, [p for p in pages if p not in found], dry_run)
            if dry_run or not keys:
                return result
            if with_labels and not labelled:
                raise LabelledPagesError(result)
            store.remove_pages(keys)
    try:
        store.snapshot()  # brings the index up to the catalog
    except DamagedError as error:
        raise DamagedError(f"The pages were removed. {error}") from error
    return result


class LabelledPagesError(PagekinError):
    def __init__(self, preview: Removed) -> None:
        super().__init__(
            f"{preview.labelled:,} of the {preview.removed:,} pages have labels, which would be lost. "
            "Nothing was removed. Give --yes (`labelled=True` in Python) to remove them."
        )
        self.preview = preview
