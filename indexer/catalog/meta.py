"""The values in pages' `meta` that can be filtered and counted."""

from typing import Any

import orjson

from pagekin.indexer.catalog.database import Database

MAX_VALUE_CHARS = 200  # a longer value is a text


def packed_facets(meta: dict[str, Any]) -> bytes | None:
    """A page's row of `page_facets`, which spares a search from unpacking every page."""
    return orjson.dumps(fields) if meta and (fields := _values(meta)) else None


def meta_fields(db: Database) -> dict[str, dict[int, tuple[str, ...]]]:
    """For each field, the values of each live page that has any."""
    fields: dict[str, dict[int, tuple[str, ...]]] = {}
    for key, data in db.execute("SELECT page, data FROM page_facets JOIN live_pages ON key = page"):
        try:
            own = orjson.loads(data)
        except orjson.JSONDecodeError as error:
            raise db.damaged("a page's facets cannot be read") from error
        for name, values in own.items():
            fields.setdefault(name, {})[key] = tuple(values)
    return fields


def _values(meta: dict[str, Any], prefix: str = "") -> dict[str, list[str]]:
    """Each field's short values, as text. The fields of an inner object are named as `author.name`."""
    fields: dict[str, list[str]] = {}
    for name, value in meta.items():
        if isinstance(value, dict):
            fields |= _values(value, f"{prefix}{name}.")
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
