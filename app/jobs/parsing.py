"""From records to pages. This runs in workers."""

from dataclasses import replace

from pagekin.core.errors import InputError
from pagekin.core.page import Page, Record, Skip

_FROM_HTML = ("title", "text", "headings", "description", "date")


def record_size(item: Record | Skip) -> int:
    """Roughly the work that a record takes, in characters of text."""
    if isinstance(item, Skip):
        return 0
    return len(item.page.text) + len(item.page.title) + len(item.html or "") // 3


def parse_record(record: Record) -> Page | Skip:
    if record.html is None:
        return record.page
    from pagekin.crawler.html.parse import parse_html

    page = record.page
    try:
        parsed = parse_html(record.html, page.url, record.content_type, links=False)
    except InputError as error:
        return Skip(record.place, str(error))
    return replace(page, **{name: getattr(page, name) or getattr(parsed, name) for name in _FROM_HTML})
