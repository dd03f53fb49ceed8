"""The values in pages' `meta` that can be filtered and counted."""

from typing import Any

import orjson

from pagekin.indexer.catalog.pages import Pages

MAX_VALUE_CHARS = 200  # a longer value is a text


def facet_values(meta: dict[str, Any], prefix: str = "") -> dict[str, list[str]]:
    """Each field's short values, as text. The fields of an inner object are named as `author.name`."""
    fields: dict[str, list[str]] = {}
    for name, value in meta.items():
        if isinstance(value, dict):
            fields |= facet_values(value, f"{prefix}{name}.")
            continue
        items = [
            item
            for item in (value if isinstance(value, list) else [value])
            if isinstance(item, str | int | float)
        ]
        texts = [item.strip() if isinstance(item, str) else orjson.dumps(item).decode() for item in items]
        if texts := [text for text in texts if 0 < len(text) <= MAX_VALUE_CHARS]:
            fields[prefix + name] = texts
    return fields


def meta_fields(pages: Pages) -> dict[str, dict[int, tuple[str, ...]]]:
    """For each field, the values of each page that has any."""
    fields: dict[str, dict[int, tuple[str, ...]]] = {}
    for key, _, page in pages.changed_since(0):
        for name, values in facet_values(page.meta).items():
            fields.setdefault(name, {})[key] = tuple(values)
    return fields
