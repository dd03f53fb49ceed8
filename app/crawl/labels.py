"""Takes labels to the pages where their URLs led."""

from pagekin.crawl.result import Crawled
from pagekin.crawler.frontier.frontier import Frontier
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.labels import Labelling, Origin, spelling_digest


def carry_labels(catalog: Catalog, frontier: Frontier, result: Crawled) -> list[str]:
    """Gives the URLs that have moved to a stored page. Repeating it changes nothing."""
    visits = frontier.labelled_or_moved()
    ends = {visit.url: frontier.destination(visit.url) or "" for visit in visits}
    stored = catalog.pages.stored({*ends, *ends.values()})
    arrived = [visit for visit in visits if (end := stored.get(ends[visit.url])) and not end.retired]
    keys = [page.key for page in stored.values()]
    with catalog.db.write():
        current, imported = catalog.labels.of(keys), catalog.labels.imported(keys)
        wanted: dict[int, Labelling] = {}
        # A page's own labels come before those of the URLs that redirect to it.
        for visit in sorted(arrived, key=lambda visit: ends[visit.url] != visit.url):
            key = stored[ends[visit.url]].key
            moved, has = ends[visit.url] != visit.url, current.get(key)
            earlier = current.get(stored[visit.url].key) if moved and visit.url in stored else None
            if earlier and earlier.labels and not has:
                wanted.setdefault(key, earlier._replace(page=key))
            elif visit.labels and not (moved and has and has.origin is not Origin.RECORD):
                wanted.setdefault(key, Labelling(key, visit.labels, Origin.RECORD))
        news = [new for key, new in wanted.items() if imported.get(key) != spelling_digest(new.labels)]
        if news:
            catalog.labels.write(news, "crawl")
    result.labelled += len(news)
    for name in (name for new in news for name in new.labels):
        result.categories[name] = result.categories.get(name, 0) + 1
    return [visit.url for visit in arrived if ends[visit.url] != visit.url]
