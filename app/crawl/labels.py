"""Takes the labels of a list of URLs to the pages where those led."""

from collections import Counter

from pagekin.core.page import RecordLabels
from pagekin.crawl.result import Crawled
from pagekin.crawler.frontier.frontier import Frontier
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.labels.importing import sort_imports


def label_listed(catalog: Catalog, frontier: Frontier, result: Crawled) -> list[str]:
    """Gives the URLs that have moved for good to a stored page. Repeating it changes nothing."""
    visits = frontier.labelled_or_moved()
    ends = {visit.url: frontier.destination(visit.url) or "" for visit in visits}
    stored = catalog.pages.stored({*ends, *ends.values()})
    ends = {url: end for url, end in ends.items() if end in stored and not stored[end].retired}
    moved = [url for url, end in ends.items() if end != url and frontier.destination(url, permanent=True)]
    # A short link stands for the one page that it leads to. A login page is where many URLs lead.
    crowds = Counter(ends.values())
    short_links = [url for url, end in ends.items() if url not in stored and crowds[end] == 1]
    listed = {visit.url: RecordLabels(visit.labels) for visit in visits if visit.labels}
    # A page's own labels come before those of the URLs that redirect to it.
    urls = [*(url for url, end in ends.items() if url == end), *moved, *short_links]
    imports = {stored[ends[url]].key: listed[url] for url in reversed(urls) if url in listed}
    with catalog.db.write():
        own = {stored[url].key for url, end in ends.items() if url == end}
        kept = {key for key, has in catalog.labels.of(imports).items() if not (has.imported or key in own)}
        if news := sort_imports(catalog, {key: imports[key] for key in imports if key not in kept}).news:
            catalog.labels.write(news, "crawl")
            result.count_labels(news, catalog)
    return moved
