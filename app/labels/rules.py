"""Chooses pages by a URL prefix or a query, now or as they arrive."""

from collections.abc import Collection
from functools import lru_cache

from pagekin.core.urls import loose_url
from pagekin.store.store import Store


def matching(store: Store, url_prefix: str | None, query: str | None, since: int = 0) -> list[int]:
    """The keys of the live pages that match, among those stored after the version `since`."""
    pages = store.catalog.pages
    if url_prefix:
        return [key for key, url, page_id in pages.addresses(since) if _is_under(url, page_id, url_prefix)]
    from pagekin.browse.search import matching_keys  # slow to import

    keys = matching_keys(store, query or "")
    return (
        [key for key, version in pages.versions(keys).items() if version > since] if since else keys.tolist()
    )


def apply_rules(store: Store, since: int) -> Collection[int]:
    """Gives the pages that a saved rule has labelled. Whatever was decided page by page stays."""
    catalog, labelled = store.catalog, set[int]()
    for rule in catalog.rules.all():
        keys = matching(store, rule.url_prefix, rule.query, since)
        with catalog.db.write():
            decided = {key for key, own in catalog.labels.of(keys).items() if not own.origin.is_bulk}
            labelled.update(catalog.rules.apply(rule.rule, [key for key in keys if key not in decided]))
    return labelled


def _is_under(url: str, page_id: str, prefix: str) -> bool:
    """A prefix that ends in a slash, or is only a host, covers whole path segments alone."""
    if not url:
        return page_id.startswith(prefix)
    start, own = _loose_prefix(prefix), loose_url(url)
    is_whole = prefix.endswith("/") or "/" not in start
    return own.startswith(start) and not (is_whole and own[len(start) :][:1] not in ("", "/", "?", "#"))


_loose_prefix = lru_cache(maxsize=16)(loose_url)
