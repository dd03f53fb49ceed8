"""The day on which a page was published."""

import re
from collections.abc import Iterator

from pagekin.core.dates import dates_in
from pagekin.crawler.html.text import all_text
from pagekin.crawler.html.tree import Element

_META_NAMES = (
    *("article:published_time", "datepublished", "pubdate", "publishdate", "publish_date", "og:release_date"),
    *("dc.date.issued", "dcterms.issued", "citation_publication_date", "dc.date", "date"),
)
_BYLINE_CHARS = 2000  # how far after the headline its date may stand, white space included
_EARLIEST = "1980"  # an older date is one that the text speaks of
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')


def find_date(body: Element, meta: dict[str, str], linked_data: str, title: str, url: str) -> str:
    """YYYY-MM-DD, or "". `body` holds no scripts."""
    places = _places(body, meta, linked_data, title, url)
    return next((day for place in places for day in dates_in(place) if day >= _EARLIEST), "")


def _places(body: Element, meta: dict[str, str], linked_data: str, title: str, url: str) -> Iterator[str]:
    """Texts that may hold the date, the most trusted first."""
    yield from (meta[name] for name in _META_NAMES if name in meta)
    yield from _JSON_DATE.findall(linked_data)
    if title:
        # The title may also stand in a breadcrumb trail, before the headline.
        for after in all_text(body).split(title, 3)[1:]:
            yield " ".join(after[:_BYLINE_CHARS].split())
    for time in body.iter("time"):
        yield time.get("datetime") or time.text or ""
        break
    yield url
