"""The day on which a page was published."""

import datetime
import re
from collections.abc import Iterator

from pagekin.crawler.html.text import all_text
from pagekin.crawler.html.tree import Element

_META_NAMES = (
    *("article:published_time", "datepublished", "pubdate", "publishdate", "publish_date", "og:release_date"),
    *("dc.date.issued", "dcterms.issued", "citation_publication_date", "dc.date", "date"),
)
_BYLINE_CHARS = 200  # how far after the headline its date may stand
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?P<year>19[89]\d|20\d\d)"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_FORMS = [
    re.compile(rf"(?<!\d){_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)"),
    re.compile(rf"\b{_MONTH} {_DAY},? {_YEAR}", re.IGNORECASE),
    re.compile(rf"\b{_DAY} {_MONTH},? {_YEAR}", re.IGNORECASE),
    re.compile(rf"(?:^|/){_YEAR}[-/]?(?P<month>\d\d)(?P<day>\d\d)(?!\d)"),
]
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')


def find_date(body: Element, meta: dict[str, str], linked_data: str, title: str, url: str) -> str:
    """YYYY-MM-DD, or "". `body` holds no scripts."""
    return next(filter(None, map(_read_date, _places(body, meta, linked_data, title, url))), "")


def _places(body: Element, meta: dict[str, str], linked_data: str, title: str, url: str) -> Iterator[str]:
    """Texts that may hold the date, the most trusted first."""
    yield from (meta[name] for name in _META_NAMES if name in meta)
    yield from _JSON_DATE.findall(linked_data)
    if title:
        # The title may also stand in a breadcrumb trail, before the headline.
        for after in all_text(body).split(title, 3)[1:]:
            yield " ".join(after[: 10 * _BYLINE_CHARS].split())
    for time in body.iter("time"):
        yield time.get("datetime") or time.text or ""
        break
    yield url


def _read_date(text: str) -> str:
    found = filter(None, (form.search(text[:_BYLINE_CHARS]) for form in _FORMS))
    for match in sorted(found, key=re.Match.start):
        month = match["month"].casefold()
        try:
            number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
            return datetime.date(int(match["year"]), number, int(match["day"])).isoformat()
        except ValueError:
            continue
    return ""
