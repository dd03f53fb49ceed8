"""From named fields to a record."""

from collections.abc import Mapping
from typing import Any

import xxhash

from pagekin.core.labels import clean_labels
from pagekin.core.page import Page, Record
from pagekin.core.urls import is_url, normalise_url


def record_from(fields: Mapping[str, Any], place: str = "", source: str = "") -> Record:
    meta = dict(fields)
    names = ("id", "url", "title", "text", "headings", "description", "date")
    page = Page(**{name: str(meta.pop(name, "")) for name in names}, meta=meta)
    html = meta.pop("html", None)
    labels = meta.pop("labels", None) or meta.pop("label", ())
    labels = clean_labels([labels] if isinstance(labels, str) else map(str, labels))
    bare = bool(page.id) and not is_url(page.id)
    page.url = normalise_url(page.url)
    page.id = page.id or page.url or xxhash.xxh3_128_hexdigest((html or page.text).encode())
    return Record(page, html, None, labels, source, place, bare)
