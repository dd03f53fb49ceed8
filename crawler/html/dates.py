"""The day on which a page was published."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from pagekin.core.dates import dates_in
from pagekin.crawler.html.text import all_text, opening_text
from pagekin.crawler.html.tree import Element

_PUBLISHED_NAMES = (
    *("article:published_time", "datepublished", "pubdate", "publishdate", "publish_date", "og:release_date"),
    *("dc.date.issued", "dcterms.issued", "citation_publication_date", "dc.date", "date"),
)
_PUBLISHED = re.compile(r"pub(?:lish|lic|_?time|-?date)|creat|issued|release|og:time|post_?(?:date|time)")
_MODIFIED = re.compile(r"modif|update|revised")
_BYLINE_CHARS = 2000  # how far after the headline its date may stand, white space included
_EARLIEST = "1980"  # an older date is one that the text speaks of
_MOST_TRIED = 20  # places of one kind
_ELEMENTS_SEARCHED = 1000
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{8,40})"')
_JSON_OTHER_DATE = re.compile(r'"(?:dateCreated|uploadDate|dateModified)"\s*:\s*"([^"]{8,40})"')
# Each label starts with a plain character, which lets the search skip ahead.
_LABELS = (
    *(f"{first}[布佈表稿帖](?:[于於]|[时時][间間]|日期)" for first in "发發"),
    *(rf"{label}(?<![\u4e00-\u9fff]..)\s{{0,9}}[:：]" for label in ("时间", "時間", "日期")),
    *("Published", "Posted", "PUBLISHED", "POSTED"),
)
_LABELLED = re.compile(rf"(?:{'|'.join(_LABELS)})(?:\W{{1,99}}on)?\W{{0,99}}(\w.{{7,29}})", re.DOTALL)
_TIME_IN_SCRIPT = re.compile(
    r"""["']((?:20\d\d[-/.年]\d|1\d{9})[^"'\\]{0,24})|[:=] ?(1\d{9}(?:\d{3})?)(?!\d)"""
)
_PUBLISHED_VARIABLE = re.compile(
    r"""(?:created?|pub(?:lish(?:ed)?)?|post|release)_?(?:time|date|at)[\\"'\s:=]*$""", re.IGNORECASE
)
_YEAR = re.compile(r"\d{4}")
_SCRIPT_CHARS = 100_000  # of each
_DATE_NAME = re.compile(r"(?<![a-z])(?:date|time)|Date|Time|(?:date|time)(?![a-z])")


def find_date(
    body: Element, meta: dict[str, str], linked_data: str, scripts: Sequence[str], title: str, url: str
) -> str:
    """YYYY-MM-DD, or "". `body` holds no scripts."""
    places = _places(body, meta, linked_data, scripts, title, url)
    days = (day for place in places if _YEAR.search(place, 0, 250) for day in dates_in(place))
    return next((day for day in days if day >= _EARLIEST), "")


def _places(
    body: Element, meta: dict[str, str], linked_data: str, scripts: Sequence[str], title: str, url: str
) -> Iterator[str]:
    """Texts that may hold the date, the most trusted first."""
    yield from (meta[name] for name in _PUBLISHED_NAMES if name in meta)
    yield from _JSON_DATE.findall(linked_data)
    yield from (content for name, content in meta.items() if _PUBLISHED.search(name))
    text = all_text(body)
    # The title may also stand in a breadcrumb trail, before the headline.
    parts = text.split(title, 3) if title else []
    yield from (" ".join(after[:_BYLINE_CHARS].split()) for after in parts[1:])
    for time in body.iter("time"):
        yield time.get("datetime") or time.text or ""
        break
    yield url or meta.get("og:url", "")
    yield from (found[1] for found in islice(_LABELLED.finditer(text), _MOST_TRIED))
    if len(parts) > 1:
        # Before the headline stand the menus, often with today's date. Only the nearest words are its own.
        yield " ".join(parts[0][-_BYLINE_CHARS:].split())[-30:]
        before = set(dates_in(parts[0].lstrip()))
        yield from (day for shown in _named_dates(body) for day in dates_in(shown) if day not in before)
    for script in scripts:
        for found in islice(_TIME_IN_SCRIPT.finditer(script, 0, _SCRIPT_CHARS), _MOST_TRIED):
            if _PUBLISHED_VARIABLE.search(script, max(0, found.start() - 30), found.start()):
                yield found[1] or found[2]
    yield from _JSON_OTHER_DATE.findall(linked_data)
    yield from (content for name, content in meta.items() if _MODIFIED.search(name))


def _named_dates(body: Element) -> Iterator[str]:
    """The texts of elements whose class calls them a date, outside links and lists."""
    elements = islice(body.iter("span", "div", "p", "abbr", "em", "small"), _ELEMENTS_SEARCHED)
    named = (el for el in elements if (names := el.get("class")) and _DATE_NAME.search(names, 0, 200))
    for element in islice(named, _MOST_TRIED):
        if next(element.iterancestors("a", "li", "aside"), None) is None:
            yield f"{element.get('title', '')} {opening_text(element, 40)}"
