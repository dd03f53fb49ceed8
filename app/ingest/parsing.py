"""From records to pages. This runs in workers."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pagekin.core.errors import InputError
from pagekin.core.page import Page, Record, Skip

if TYPE_CHECKING:
    from pagekin.crawler.html.parse import Parsed

_FROM_HTML = ("title", "text", "headings", "description", "date")


def record_size(item: Record | Skip) -> int:
    """Roughly the work that a record takes, in characters of text."""
    if isinstance(item, Skip):
        return 0
    return len(item.page.text) + len(item.page.title) + len(item.html or "") // 3


def parse_record(record: Record) -> Page | Skip:
    return parse_with_links(record, links=False)[0]


def parse_with_links(record: Record, links: bool) -> tuple[Page | Skip, "Parsed | None"]:
    page = record.page
    if record.html is None:
        return page, None
    from pagekin.crawler.html.parse import parse_html

    try:
        parsed = parse_html(record.html, page.url, record.content_type, links=links)
    except InputError as error:
        return Skip(record.place, str(error)), None
    return replace(
        page, **{name: getattr(page, name) or getattr(parsed, name) for name in _FROM_HTML}
    ), parsed
