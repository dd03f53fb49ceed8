"""`export`, and one page with all that is known of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pagekin.browse.changes import Changed, Deleted
from pagekin.core.errors import NotFoundError
from pagekin.core.labels import stamp_of
from pagekin.core.page import Page
from pagekin.core.schemes import COLUMN_ENDINGS, DEFAULT_SCHEME
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.store.store import Store

_BLOCK_PAGES = 256
_COLUMNS = ("id", "url", "title", "date", "labels", "predicted", "confidence")
_LABEL_COLUMNS = ("label_none", "label_origin", "label_stamp")
_KINDS = {"labels": tuple, "predicted": tuple, "confidence": float, "label_none": bool, "deleted": bool}


@dataclass(slots=True)
class StoredPage(Page):
    labels: tuple[str, ...] = ()  # given
    predicted: tuple[str, ...] = ()
    confidence: float | None = None  # None if the current run has not seen this text
    label_none: bool = False  # it was said to belong in no category
    label_origin: str = ""  # how the labels were given: page, file, record, folder, prefix, query or model
    label_stamp: str = ""  # shows an import whether anyone has edited the labels
    schemes: dict[str, dict[str, Any]] = field(default_factory=dict)  # those six fields, in other schemes
    deleted: ClassVar[bool] = False  # as against the `Deleted` of a change feed


_UNDECIDED = {name: getattr(StoredPage(), name) for name in COLUMN_ENDINGS}


@dataclass(slots=True)
class PageWithTimes(StoredPage):
    fetched: str | None = None  # when a crawl last fetched it, in UTC
    changed: str | None = None  # when a crawl last found it new or changed


def stored_pages(store: Store, keys: np.ndarray | None = None) -> Iterator[StoredPage]:
    """These pages, or all of them, as they were at one moment."""
    catalog, snapshot = store.catalog, store.snapshot()
    with catalog.db.read():
        others, indexed = other_schemes(store), np.r_[snapshot.column("versions"), 0]
        keys = catalog.pages.keys() if keys is None else keys
        for start in range(0, len(keys), _BLOCK_PAGES):
            block = keys[start : start + _BLOCK_PAGES]
            pages, versions = catalog.pages.get(block), catalog.pages.versions(block)
            rows = snapshot.rows_of(block)
            rows[
                indexed[rows] != [versions.get(key, 0) for key in block.tolist()]
            ] = -1  # a writer is at work
            own, *more = (_decisions(scheme, snapshot, block, rows) for scheme in (store, *others.values()))
            for key in filter(pages.__contains__, block.tolist()):
                page = StoredPage(
                    *(getattr(pages[key], name) for name in Page.__dataclass_fields__), **own.get(key, {})
                )
                page.schemes = {
                    name: found[key] for name, found in zip(others, more, strict=True) if key in found
                }
                yield page


def other_schemes(store: Store) -> dict[str, Store]:
    """Those shown beside the default one. A scheme that was asked for by name stands alone."""
    return dict(list(store.schemes().items())[1:]) if store.scheme == DEFAULT_SCHEME else {}


def as_record(page: StoredPage | Deleted) -> dict[str, Any]:
    """As it is written: each further scheme's fields are named after the scheme."""
    record = {
        name: getattr(page, name) for name in page.__dataclass_fields__ if name != "deleted" or page.deleted
    }
    for scheme, own in record.pop("schemes", {}).items():
        record |= {scheme + COLUMN_ENDINGS[name]: value for name, value in own.items()}
    return record


def _decisions(
    store: Store, snapshot: Snapshot, keys: np.ndarray, rows: np.ndarray
) -> dict[int, dict[str, Any]]:
    """The fields of `StoredPage` that belong to a scheme, for the pages with a label or a prediction."""
    labels, found = store.row_labels(snapshot), defaultdict[int, dict[str, Any]](_UNDECIDED.copy)
    for key, own in store.catalog.labels.of(keys).items():
        if own.is_decided:
            origin, stamp = own.origin.name.lower(), stamp_of(own.labels)
            found[key] |= {
                "labels": own.labels,
                "label_none": own.none,
                "label_origin": origin,
                "label_stamp": stamp,
            }
    for key, row in zip(keys.tolist(), rows.tolist(), strict=True):
        if row >= 0 and (confidence := float(labels.confidences[row])) >= 0:
            found[key] |= {
                "predicted": labels.names[labels.predicted_sets[row]],
                "confidence": round(confidence, 4),
            }
    return found


def chosen_keys(
    store: Store, query: str, categories: list[str], sites: list[str], run: int | None
) -> np.ndarray | None:
    """The pages that meet every limit given, or None if none is."""
    keys = None
    if query or categories or sites:
        from pagekin.browse.search import matching_keys

        keys = matching_keys(store, query, categories=categories, sites=sites)
    if run is not None:
        from pagekin.runs.history import changed_in

        changed = changed_in(store, run)
        keys = changed if keys is None else np.intersect1d(keys, changed)
    return keys


def feed(store: Store, changed: Changed) -> Iterator[StoredPage | Deleted]:
    """No transaction is open between two records, so the reader may take its time, on any thread."""
    yield from map(Deleted, changed.gone)
    for start in range(0, len(changed.keys), 4 * _BLOCK_PAGES):
        yield from list(stored_pages(store, changed.keys[start : start + 4 * _BLOCK_PAGES]))


def export(
    store: Store,
    records: Iterable[StoredPage | Deleted],
    path: Path | None,
    format: str | None,
    text: bool,
    is_feed: bool,
) -> int:
    """Gives the number of pages. JSON and Parquet always have the text; other tables only if asked."""
    from pagekin.corpora.writers.json_values import write_json
    from pagekin.corpora.writers.output import TABLE_FORMATS, output_format
    from pagekin.corpora.writers.tables import write_table

    format = output_format(path, ("jsonl", "json", *TABLE_FORMATS), format)
    written = 0

    def pages() -> Iterator[dict[str, Any]]:
        nonlocal written
        for page in records:
            written += 1
            yield as_record(page)

    if format in TABLE_FORMATS:
        more = {name + end: own for name in other_schemes(store) for own, end in COLUMN_ENDINGS.items()}
        texts = ["description", "headings", "text"] if format == "parquet" else ["text"] * text
        columns = (*_COLUMNS, *_LABEL_COLUMNS, *more, "meta", *texts, *["deleted"] * is_feed)
        rows: Iterator[list[Any]] = ([page.get(column) for column in columns] for page in pages())
        if format == "parquet":
            from pagekin.corpora.writers.parquet import write_parquet

            kinds = _KINDS | {name: _KINDS.get(own, str) for name, own in more.items()}
            write_parquet(path, {name: kinds.get(name, str) for name in columns}, rows)
        else:
            write_table(path, format, chain([columns], rows))
    else:
        write_json(path, pages(), as_array=format == "json")
    return written


def stored_page(store: Store, reference: str) -> PageWithTimes:
    key = store.catalog.pages.key_of(reference)
    for page in list(stored_pages(store, np.array([key]))):
        times = (
            own and datetime.fromtimestamp(own, UTC).isoformat(timespec="seconds")
            for own in store.catalog.pages.times(key)
        )
        return PageWithTimes(*(getattr(page, own.name) for own in fields(page)), *times)
    raise NotFoundError(f"The page {reference!r} has just been removed.")
