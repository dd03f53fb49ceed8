"""`similar`: a page's nearest pages among all pages."""

from pagekin.browse.search import read_hits
from pagekin.browse.viewing import viewing
from pagekin.core.errors import UsageError
from pagekin.indexer.search.clauses import EVERYTHING
from pagekin.indexer.search.marks import Marker
from pagekin.indexer.search.results import Hit
from pagekin.indexer.search.similar import nearest
from pagekin.indexer.search.view import Listed
from pagekin.store.store import Store

MAX_LIMIT = 1000


def similar(store: Store, page_id: str, limit: int = 10) -> list[Hit]:
    """The nearest first. A hit's score is its cosine, and its snippet is its opening."""
    if not 0 <= limit <= MAX_LIMIT:
        raise UsageError(f"The limit must be from 0 to {MAX_LIMIT}.")
    catalog = store.catalog
    with viewing(store) as view:
        key = catalog.pages.key_of(page_id)
        rows, cosines = nearest(view.index, catalog.analysis, key, catalog.pages.get, limit)
        shown = [Listed(row, cosine) for row, cosine in zip(rows, cosines, strict=True)]
        return read_hits(view, shown, Marker(EVERYTHING))
