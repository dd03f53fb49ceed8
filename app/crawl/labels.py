"""Takes labels to the pages where their URLs led."""

from collections import Counter

from pagekin.core.page import RecordLabels
from pagekin.crawl.result import Crawled
from pagekin.crawler.frontier.frontier import Frontier
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.labels import Labelling
from pagekin.labels.importing import sort_imports


def carry_labels(catalog: Catalog, frontier: Frontier, result: Crawled) -> list[str]:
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
    moves = {stored[url].key: stored[ends[url]].key for url in moved if url in stored}
    with catalog.db.write():
        for scheme in catalog.schemes().values():
            if carried := _carried(scheme, moves):
                scheme.labels.write(carried, "crawl")
                result.count_labels(carried, scheme)
        own = {stored[url].key for url, end in ends.items() if url == end}
        kept = {key for key, has in catalog.labels.of(imports).items() if not (has.imported or key in own)}
        if news := sort_imports(catalog, {key: imports[key] for key in imports if key not in kept}).news:
            catalog.labels.write(news, "crawl")
            result.count_labels(news, catalog)
    return moved


def _carried(scheme: Catalog, moves: dict[int, int]) -> list[Labelling]:
    current = scheme.labels.of([*moves, *moves.values()])
    carried: dict[int, Labelling] = {}
    for old, new in moves.items():
        if old in current and current[old].is_decided and new not in current:
            carried.setdefault(new, current[old]._replace(page=new))
    return list(carried.values())
