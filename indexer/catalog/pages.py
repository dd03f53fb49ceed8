"""Stored pages. A retired page is gone from its site: only its labels count, until it returns."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import orjson
import zstandard
from xxhash import xxh3_64_intdigest

from pagekin.core.errors import DamagedError, NotFoundError
from pagekin.core.page import Page
from pagekin.core.urls import is_url, loose_url, normalise_url, route_of, site_filters, site_of
from pagekin.indexer.catalog.change_log import ChangeLog
from pagekin.indexer.catalog.database import Database, as_list
from pagekin.indexer.catalog.links import Links
from pagekin.indexer.catalog.meta import packed_facets

_local = threading.local()


class Retired(IntEnum):
    """Why a page has left the index. The numbers are part of the stored format."""

    GONE = 1  # its site or source no longer has it; if it is labelled, models still learn from it
    NOINDEX = 2  # its site asked for it not to be used
    MOVED = 3  # another page has taken its place and its labels


class Packed(NamedTuple):
    """A page ready to store. Workers make these, since compressing takes time."""

    id: str
    url: str
    address: int
    site: str
    digest: int
    data: bytes
    facets: bytes | None

    @classmethod
    def of(cls, page: Page) -> "Packed":
        if not hasattr(_local, "compressor"):
            _local.compressor = zstandard.ZstdCompressor(1, write_checksum=True)
        data = orjson.dumps([page.title, page.text, page.headings, page.description, page.date, page.meta])
        return cls(
            page.id,
            page.url,
            address_of(page.url),
            site_of(page.url) if page.url else "",
            digest(page.url.encode() + data),
            _local.compressor.compress(data),
            packed_facets(page.meta),
        )


class Stored(NamedTuple):
    key: int
    source: str
    input_digest: int
    digest: int
    retired: int  # 0, or why it is `Retired`


class Change(NamedTuple):
    """A page to add or replace."""

    key: int
    version: int
    page: Packed
    source: str
    input_digest: int


def digest(data: bytes) -> int:
    return xxh3_64_intdigest(data) >> 1  # SQLite's integers are signed


def address_of(url: str) -> int:
    """Equal for the spellings of a URL, and seldom for others. It is short, which keeps its index small."""
    return digest(loose_url(url).encode()) >> 32 | 1 if url else 0


class Pages:
    def __init__(self, db: Database) -> None:
        self.db = db

    @property
    def version(self) -> int:
        """The number of the newest change to any page."""
        return self.db.get("version") or 0

    def count(self) -> int:
        return self.db.value("SELECT (SELECT count(*) FROM pages) - count(*) FROM pages WHERE retired")

    def stored(self, ids: Iterable[str]) -> dict[str, Stored]:
        rows = self.db.execute(
            "SELECT pages.id, pages.key, source, input_digest, digest, retired"
            " FROM json_each(?) JOIN pages ON pages.id = value",
            as_list(ids),
        )
        return {row[0]: Stored(*row[1:]) for row in rows}

    def find(self, references: Sequence[str], retired: bool = False) -> dict[str, list[int]]:
        """The keys for each id, or URL as people paste it. A page with that very id comes first."""
        table = "pages" if retired else "live_pages"
        spellings = {
            text: normalise_url(text) + route_of(text) if is_url(text) else text for text in references
        }
        sql = f"SELECT value, page.key FROM json_each(?) JOIN {table} page ON page.id = value"
        by_id = dict(self.db.execute(sql, as_list({*references, *spellings.values()})))
        by_url: dict[str, list[int]] = {}
        alike: dict[str, list[int]] = {}
        for key, url in self.db.execute(
            f"SELECT page.key, url FROM json_each(?) CROSS JOIN {table} page ON address = value"
            " WHERE address != 0",
            as_list(set(map(address_of, references))),
        ):
            by_url.setdefault(url, []).append(key)
            alike.setdefault(loose_url(url), []).append(key)
        found = {}
        for text, own in spellings.items():
            exact = [key for name in (text, own) for key in (by_id.get(name), *by_url.get(name, ())) if key]
            if keys := list(dict.fromkeys(exact)) or alike.get(loose_url(text)):
                found[text] = keys
        return found

    def key_of(self, reference: str) -> int:
        if keys := self.find([reference]).get(reference):
            return keys[0]
        raise NotFoundError(f"No page has the id or URL {reference!r}. `pagekin search` lists ids.")

    def addresses(self, since: int) -> Iterator[tuple[int, str, str]]:
        """The key, URL and id of each page stored after a version."""
        return self.db.execute("SELECT key, url, id FROM live_pages WHERE version > ?", since)

    def keys(self) -> np.ndarray:
        return np.fromiter(
            (key for (key,) in self.db.execute("SELECT key FROM live_pages ORDER BY key")), np.int64
        )

    def with_ports(self) -> dict[str, np.ndarray]:
        """The pages of each site that has a port of its own. The index knows only their hosts."""
        sql = "SELECT site, group_concat(key) FROM pages WHERE site GLOB '*:*[0-9]' GROUP BY site"
        return {site: np.fromstring(keys, np.int64, sep=",") for site, keys in self.db.execute(sql)}

    def on_sites(self, filters: Iterable[str]) -> list[int]:
        """The pages that any of these site filters takes in, retired ones too."""
        wanted, sites = set(filters), self.db.execute("SELECT DISTINCT site FROM pages").fetchall()
        chosen = [site for (site,) in sites if not wanted.isdisjoint(site_filters(site))]
        sql = "SELECT key FROM pages WHERE site IN (SELECT value FROM json_each(?)) ORDER BY key"
        return [key for (key,) in self.db.execute(sql, as_list(chosen))]

    def versions(self, keys: Any) -> dict[int, int]:
        """Of the live pages among these."""
        sql = "SELECT page.key, version FROM json_each(?) JOIN live_pages page ON page.key = value"
        return dict(self.db.execute(sql, as_list(keys)))

    def get(self, keys: Any, retired: bool = False) -> dict[int, Page]:
        """The pages that exist among these keys."""
        table = "pages" if retired else "live_pages"
        rows = self.db.execute(
            f"SELECT own.key, own.id, url, data FROM json_each(?) JOIN {table} own ON own.key = value"
            " JOIN contents ON page = value",
            as_list(keys),
        )
        return {key: self.unpack(*row) for key, *row in rows}

    def gone_with_labels(self) -> dict[int, int]:
        """The version of each page that has gone from its site and was ever labelled, by ascending key."""
        sql = (
            "SELECT key, version FROM pages INDEXED BY retired_pages WHERE retired"
            f" AND retired = {Retired.GONE:d}"
            " AND EXISTS (SELECT 1 FROM label_history WHERE page = key) ORDER BY key"
        )
        return dict(self.db.execute(sql))

    def from_source(self, path: str) -> dict[str, int]:
        """The key of each live page that came from this file, or from inside this folder or archive."""
        sql = "SELECT id, key FROM live_pages WHERE source = ?1 OR substr(source, 1, length(?2)) = ?2"
        return dict(self.db.execute(sql, path, path.rstrip("/") + "/"))

    def set_sources(self, sources: dict[str, str]) -> None:
        with self.db.write():
            self.db.connection.executemany(
                "UPDATE pages SET source = ?2 WHERE id = ?1 AND source != ?2", sources.items()
            )

    def note_fetched(self, changed: dict[str, bool]) -> None:
        """For each id, whether the page was found new or changed just now."""
        self.db.connection.executemany(
            "UPDATE pages SET fetched = ?3, changed = iif(?2, ?3, changed) WHERE id = ?1",
            [(*pair, time.time()) for pair in changed.items()],
        )

    def times(self, key: int) -> tuple[float | None, float | None]:
        """When a crawl last fetched the page, and when it last found it changed."""
        return self.db.execute("SELECT fetched, changed FROM pages WHERE key = ?", key).fetchone() or (
            None,
            None,
        )

    def ids(self, keys: Any) -> dict[int, str]:
        sql = "SELECT pages.key, pages.id FROM json_each(?) JOIN pages ON pages.key = value"
        return dict(self.db.execute(sql, as_list(keys)))

    def changed_since(self, version: int) -> Iterator[tuple[int, int, Page]]:
        """The key, version and page of each one stored after `version`, oldest first."""
        while rows := self.db.execute(
            "SELECT key, version, id, url, data FROM live_pages JOIN contents ON page = key"
            " WHERE version > ? ORDER BY version LIMIT 64",
            version,
        ).fetchall():
            for key, version, *row in rows:
                yield key, version, self.unpack(*row)

    def removed_since(self, version: int) -> list[int]:
        return [key for (key,) in self.db.execute("SELECT page FROM removals WHERE version > ?", version)]

    @property
    def next_key(self) -> int:
        """No page has had this key, or any above it."""
        return (self.db.value("SELECT seq FROM sqlite_sequence WHERE name = 'pages'") or 0) + 1

    def put(self, changes: Sequence[Change]) -> None:
        """Call it inside a write. Take versions from `reserve_versions`, and new keys from `next_key` on."""
        many, next_key = self.db.connection.executemany, self.next_key
        # REPLACE would keep a journal of its own for each row.
        many(
            "INSERT INTO pages (key, version, id, url, address, site, digest, source, input_digest)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (key) DO UPDATE SET version = ?2,"
            " url = ?4, address = ?5, site = ?6, digest = ?7, source = ?8, input_digest = ?9, retired = 0",
            [(key, version, *page[:5], source, read) for key, version, page, source, read in changes],
        )
        newest = {change.key: change.page for change in changes}
        many(
            "INSERT INTO contents VALUES (?1, ?2) ON CONFLICT DO UPDATE SET data = ?2",
            [(key, page.data) for key, page in newest.items()],
        )
        many("DELETE FROM page_facets WHERE page = ?", [(key,) for key in newest if key < next_key])
        many("INSERT INTO page_facets VALUES (?, ?)", [(k, p.facets) for k, p in newest.items() if p.facets])

    def set_input_digests(self, digests: dict[int, int]) -> None:
        """For pages that were read from other bytes than before, and came out the same."""
        self.db.connection.executemany("UPDATE pages SET input_digest = ?2 WHERE key = ?1", digests.items())

    def reserve_versions(self, count: int) -> int:
        """The first of `count` unused versions."""
        return self.db.advance("version", count) + 1

    def remove(self, keys: Sequence[int], retired: Retired | None = None) -> None:
        """Deletes pages with their labels. Retired pages only leave the index."""
        change = f"UPDATE pages SET retired = {retired:d}" if retired else "DELETE FROM pages"
        with self.db.write():
            ChangeLog(self.db).note(keys)
            first = self.reserve_versions(len(keys))
            self.db.connection.executemany("INSERT INTO removals VALUES (?, ?)", enumerate(keys, first))
            Links(self.db).forget(keys)
            self.db.execute(change + " WHERE key IN (SELECT value FROM json_each(?))", as_list(keys))
            for (scheme,) in self.db.execute("SELECT key FROM schemes").fetchall():
                self.db.advance("label_changes", scheme=scheme)

    def unpack(self, page_id: str, url: str, data: bytes) -> Page:
        if not hasattr(_local, "decompressor"):
            _local.decompressor = zstandard.ZstdDecompressor()
        try:
            return Page(page_id, url, *orjson.loads(_local.decompressor.decompress(data)))
        except (zstandard.ZstdError, ValueError, TypeError) as error:
            raise DamagedError(
                f"The page {page_id!r} in {self.db.path} is damaged. Remove it and add it again."
            ) from error
