"""From named values to a record: every reader's ids, labels and limits are settled here."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import xxhash

from pagekin.core import limits
from pagekin.core.dates import iso_date
from pagekin.core.errors import InputError
from pagekin.core.labels import clean_labels, stamp_of
from pagekin.core.page import Page, Record, RecordLabels
from pagekin.core.schemes import DEFAULT_SCHEME
from pagekin.core.urls import is_url, normalise_url, route_of
from pagekin.corpora.cells import as_text
from pagekin.corpora.columns import CONTENT, ColumnMap, object_columns
from pagekin.corpora.options import DEFAULT_OPTIONS, ReadOptions
from pagekin.corpora.streams import too_large

_PATH_OR_HASH = re.compile(r"/|[A-Z]:/|[0-9a-f]{32}$")
_SCHEMELESS_URL = re.compile(r"www\.|[\w-]+(?:\.[\w-]+)+(?::\d+)?/")
_ADDRESS = re.compile(r"\w+://\S|\S*/\w\S*$|\S*\.[a-z]{2}\S*$", re.IGNORECASE)  # maybe a relative one
_SURROGATE = re.compile("[\ud800-\udfff]")
_NO = frozenset(["", "false", "0", "no", "n", "否", "falsch", "faux"])
_LONGER_THAN_A_TITLE = 200
_COLLECTIONS = (list, tuple, set, frozenset)
MAPPINGS = (dict, Mapping)  # the test for a dict is far quicker
_PAGE_TEXTS = ("id", "url", "title", "text", "headings", "description")
_NO_LABELS = RecordLabels()


def record_from(
    fields: Mapping[str, Any], place: str = "", source: str = "", options: ReadOptions = DEFAULT_OPTIONS
) -> Record:
    """A page given as a dict. Raises InputError if it is none; reads no file."""
    if not isinstance(fields, MAPPINGS):
        raise InputError('A page must be an object, such as {"text": "..."}.')
    columns = object_columns(tuple(map(str, fields)), options)
    return record_by_columns(columns, list(fields.values()), place, source, options)


def record_by_columns(
    columns: ColumnMap, values: Sequence[Any], place: str, source: str, options: ReadOptions
) -> Record:
    known = {field: values[column] for field, column in columns.fields.items()}
    meta = {name: values[column] for name, column in columns.others} if columns.others else {}
    if options.require_text and "text" not in known and "html" not in known:
        _check_no_text_is_missed(columns, meta, options)
    _check_is_one_page(known)
    if (own_meta := known.get("meta")) not in (None, ""):
        meta.update(own_meta if isinstance(own_meta, Mapping) else {"meta": own_meta})

    page = Page()
    for name in _PAGE_TEXTS:
        if name in known:
            setattr(page, name, _text(known, name))
    page.id, page.url = page.id.strip(), page.url and _url(page.url.strip())
    if options.require_text and page.url and not _ADDRESS.match(page.url[:_LONGER_THAN_A_TITLE]):
        meta.setdefault("url", page.url)  # such as 点击查看, which many rows may share
        page.url = ""
    if "date" in known and (spelled_date := as_text(known["date"])):
        page.date = iso_date(spelled_date)
        if not page.date:
            meta.setdefault("date", known["date"])
            _warn_of_dates(source)
    if meta:
        page.meta = _storable(meta, limits.META_DEPTH)
    html = known.get("html")
    html = (html if html is None or isinstance(html, bytes) else _text(known, "html")) or None
    own, named = _labels_by_scheme(known, options)
    labels = own.labels
    record = Record(page, html, None, labels, source, place, scheme_labels=named)
    record.label_none, record.exported_origin = own.none, own.exported_origin
    if given := page.id or page.url:
        record.bare_id = not (_PATH_OR_HASH.match(page.id) or is_url(given))
    record.only_amends = CONTENT.isdisjoint(known)
    if isinstance(known.get("labels"), str) and len(labels) == 1:
        record.unlisted_label = labels[0]
    if not options.require_text and not (page.id or page.url):
        raise InputError("It has no id or URL. Fill one in, or name its column with --url-column.")
    return identified(record, by_url=not options.ignore_ids)


def _labels_by_scheme(
    known: dict[str, Any], options: ReadOptions
) -> tuple[RecordLabels, dict[str, RecordLabels] | None]:
    """Those for the command's own scheme, and those of the columns that are named after other schemes."""
    if options.ignore_labels:
        return _NO_LABELS, None
    own = _record_labels(known, "", options)
    named = {
        field[7:]: _record_labels(known, field[6:], options) for field in known if field.startswith("labels:")
    }
    if options.scheme in named:
        own, named[DEFAULT_SCHEME] = named.pop(options.scheme), own
    return own, {scheme: found for scheme, found in named.items() if found.labels or found.none} or None


def _record_labels(known: dict[str, Any], ending: str, options: ReadOptions) -> RecordLabels:
    labels, stamp = labels_from(known.get("labels" + ending), options), known.get("label_stamp" + ending)
    none = not labels and as_text(known.get("label_none" + ending)).strip().lower() not in _NO
    return RecordLabels(
        labels, none, "", _text(known, "label_origin" + ending) if stamp and stamp == stamp_of(labels) else ""
    )


def identified(record: Record, by_url: bool = True) -> Record:
    """The record with its id set, if it is within the limits."""
    page = record.page
    content = record.html or page.text
    for part in (record.html or "", page.text):
        if len(part) * 4 > limits.PAGE_BYTES and len(_bytes(part)) > limits.PAGE_BYTES:
            raise too_large("The page", limits.PAGE_BYTES)
    if not page.url and is_url(page.id):
        page.url = _url(page.id)
    page.id = page.id or (page.url if by_url else "")
    if not page.id:
        heading = f"{page.url}{page.title}\0{page.description}\0"
        page.id = xxhash.xxh3_128_hexdigest(heading.encode() + _bytes(content))
    if len(page.id) > limits.ID_CHARS or len(page.url) > limits.ID_CHARS:
        raise InputError(f"Its id or URL is over {limits.ID_CHARS} characters. Shorten it.")
    return record


def labels_from(value: Any, options: ReadOptions) -> tuple[str, ...]:
    if value is None:
        return ()
    if isinstance(value, str):
        value = value.split(options.label_separator) if options.label_separator else [value]
    elif hasattr(value, "tolist"):  # NumPy's arrays and numbers
        value = value.tolist()
    values = value if isinstance(value, _COLLECTIONS) else [value]
    if any(isinstance(label, (Mapping, *_COLLECTIONS)) for label in values):
        raise InputError('Its labels must be text or numbers, such as ["sports", "news"].')
    labels = [_sound(as_text(label)) for label in values]
    if options.label_depth:
        levels = ([level for level in label.split("/") if level.strip()] for label in labels)
        labels = ["/".join(found[: options.label_depth]) for found in levels]
    return clean_labels(labels)


def _check_no_text_is_missed(columns: ColumnMap, meta: dict[str, Any], options: ReadOptions) -> None:
    """A title or an id is enough for a record, unless the text seems to be there under another name."""
    unread = [name for name, value in meta.items() if len(str(value)) > _LONGER_THAN_A_TITLE]
    if options.text_column or unread or not columns.suffices(options):
        names = ", ".join(repr(name[:40]) for name in (unread or [*columns.fields, *meta])[:12]) or "nothing"
        wanted = repr(options.text_column) if options.text_column else "'text' or 'html'"
        raise InputError(f"It has no {wanted}, but it has {names}. Name the text with --text-column.")


@lru_cache(maxsize=1)  # once for each file
def _warn_of_dates(source: str) -> None:
    logging.getLogger("pagekin").warning(
        f"Some dates in {source!r} are unreadable or could be two days, as 01/02/2024 could. "
        "They are kept in meta. Write them as 2024-02-01 to give the pages a date."
    )


def _check_is_one_page(known: dict[str, Any]) -> None:
    """A list of texts is a page's paragraphs, unless another list pairs up with it."""
    if isinstance(texts := known.get("text"), list) and len(texts) > 1:
        for field, values in known.items():
            if field != "text" and isinstance(values, list) and len(values) == len(texts):
                raise InputError(
                    f"Its text and {field} are lists of {len(texts)} items, so it may be several pages. "
                    "Write an object for each page, or join the text into one string."
                )


def _text(known: dict[str, Any], field: str) -> str:
    value = known.get(field)
    if value is None:
        return ""
    if isinstance(value, str):
        return _sound(value)
    if isinstance(value, list | tuple) and all(isinstance(line, str) for line in value):
        return _sound("\n".join(value))
    if isinstance(value, (Mapping, bytes, *_COLLECTIONS)):
        raise InputError(f"Its {field} must be a string, not {type(value).__name__}.")
    return as_text(value)


def _url(url: str) -> str:
    if not url or len(url) > limits.ID_CHARS:
        return url
    url = "http://" + url if _SCHEMELESS_URL.match(url) else url
    return normalise_url(url) + (route_of(url) if is_url(url) else "")


def _bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _sound(text: str) -> str:
    """The text without halves of surrogate pairs, which cannot be stored."""
    if not text.isascii():
        try:
            text.encode("utf-16-le")  # the quickest way to find one
        except UnicodeEncodeError:
            return _SURROGATE.sub("\ufffd", text)
    return text


def _storable(value: Any, depth: int) -> Any:
    """The value as JSON can hold it."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if -(1 << 63) <= value < 1 << 64 else str(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if not isinstance(value, (Mapping, *_COLLECTIONS)):
        return _storable(value.tolist(), depth) if hasattr(value, "tolist") else _sound(as_text(value))
    if not depth:
        raise InputError(f"Its fields are nested over {limits.META_DEPTH} deep. Flatten them.")
    if isinstance(value, Mapping):
        return {_sound(str(key)): _storable(item, depth - 1) for key, item in value.items()}
    return [_storable(item, depth - 1) for item in value]
