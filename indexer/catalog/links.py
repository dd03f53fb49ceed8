"""The links between pages, and their anchor texts.

An anchor is a target with one wording. Menus repeat on every page of a site, so each anchor is stored once,
and a page keeps only its anchors' numbers. A target is a hash of an address, since the page at that address
may be stored later, or never.
"""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import zstandard
from xxhash import xxh3_64_intdigest

from pagekin.core.page import Link, Page
from pagekin.core.urls import is_url, loose_url
from pagekin.crawler.frontier.traps import without_tracking
from pagekin.indexer.catalog.database import Database, as_list

_INDEX_FILES = ("/index.html", "/index.htm")
_NONE = np.zeros(0, np.int64)

Anchor = tuple[int, int, str]  # the target, a short hash of the text, and the text


class PackedLinks(NamedTuple):
    """A page's links, ready to store. Workers make these, since hashing takes time."""

    anchors: list[Anchor]
    digest: int

    @classmethod
    def of(cls, page: Page, links: Iterable[Link]) -> "PackedLinks":
        """Links to the page itself are left out. Relative ones lead from its id, which is a file's path."""
        own = _target(page.url or page.id)
        if not page.url:
            links = [(url if is_url(url) else _beside(page.id, url), text) for url, text in links]
        anchors = [anchor for anchor in dict.fromkeys(map(_anchor, links)) if anchor[0] != own]
        # Tuples of integers hash alike in every process. Another Python's hash would only cost a rewrite.
        return cls(anchors, hash(tuple(anchor[:2] for anchor in anchors)))


class Links:
    """Only live pages have links: retiring or removing a page forgets those that it holds."""

    def __init__(self, db: Database) -> None:
        self.db = db

    @property
    def version(self) -> int:
        """Grows whenever a link changes. It is 0 in a collection that never had one."""
        return self.db.get("link_changes") or 0

    def edges(self, sources: Any, targets: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """The keys at both ends of each link from one of `sources` to one of `targets`, each pair once.

        `targets` defaults to `sources`. The time grows with these two, and not with the collection.
        """
        with self.db.read():
            pages, hashes = self.outgoing(sources)
            ends = self._targets_of(sources if targets is None else targets)
        # Where several pages share an address, the oldest stands for them all.
        keys = np.array(sorted(ends), np.int64)
        known, first = np.unique(np.array([ends[key] for key in keys.tolist()], np.int64), return_index=True)
        places = np.searchsorted(known, hashes)
        found = np.append(known, -1)[places] == hashes
        return pages[found], keys[first[places[found]]]

    def outgoing(self, keys: Any) -> tuple[np.ndarray, np.ndarray]:
        """For each link of these pages, its page's key and a number that stands for its target.

        The target need not be stored, so this also shows which pages link to the same places.
        """
        with self.db.read():
            held = self._anchors_on(keys)
            numbers, places = np.unique(np.concatenate([_NONE, *held.values()]), return_inverse=True)
            rows = self.db.execute(
                "SELECT target FROM json_each(?) each CROSS JOIN anchors ON anchors.key = value",
                as_list(numbers),
            )
            hashes, codes = np.unique(np.fromiter((row[0] for row in rows), np.int64), return_inverse=True)
        pages = np.repeat(np.arange(len(held)), list(map(len, held.values())))
        pairs = np.sort(pages << 32 | codes[places])
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]  # `unique` takes ten times as long
        return np.array(list(held), np.int64)[pairs >> 32], hashes[pairs & 0xFFFFFFFF]

    def anchor_texts(self, keys: Any) -> dict[int, dict[str, int]]:
        """The texts of the links to each of these live pages, and how many pages use each text."""
        with self.db.read():
            targets = self._targets_of(keys)
            texts: dict[int, dict[str, int]] = {}
            for target, text, pages in self.db.execute(
                "SELECT target, text, pages FROM json_each(?) JOIN anchors ON target = value"
                " WHERE text != ''",
                as_list(set(targets.values())),
            ):
                texts.setdefault(target, {})[text] = pages
        return {key: texts[target] for key, target in targets.items() if target in texts}

    def put(self, links: Mapping[int, PackedLinks]) -> None:
        """Replaces the links of these pages. The caller runs the transaction."""
        sql = "SELECT page, digest FROM json_each(?) JOIN links ON page = value"
        before = dict(self.db.execute(sql, as_list(links)))
        changed = {key: own for key, own in links.items() if before.get(key) != own.digest}
        uses = Counter(chain.from_iterable(own.anchors for own in changed.values()))
        numbers = self._count_in(uses)
        self.forget([key for key in changed if key in before])
        compress = zstandard.ZstdCompressor(1).compress
        rows = [
            (key, own.digest, compress(_gaps([numbers[anchor] for anchor in own.anchors])))
            for key, own in changed.items()
            if own.anchors
        ]
        self.db.connection.executemany("INSERT INTO links VALUES (?, ?, ?)", rows)
        if rows:
            self.db.advance("link_changes")

    def forget(self, keys: Sequence[int]) -> None:
        """Deletes the links of these pages. The caller runs the transaction."""
        for start in range(0, len(keys), 10_000):
            if held := self._anchors_on(keys[start : start + 10_000]):
                numbers, counts = np.unique(np.concatenate(list(held.values())), return_counts=True)
                self.db.connection.executemany(
                    "UPDATE anchors SET pages = pages - ? WHERE key = ?",
                    zip(counts.tolist(), numbers.tolist(), strict=True),
                )
                among = "IN (SELECT value FROM json_each(?))"
                self.db.execute(f"DELETE FROM anchors WHERE NOT pages AND key {among}", as_list(numbers))
                self.db.execute(f"DELETE FROM links WHERE page {among}", as_list(held))
                self.db.advance("link_changes")

    def _count_in(self, uses: Counter[Anchor]) -> dict[Anchor, int]:
        """Adds to the anchors' counts, and gives their numbers. New ones are numbered in page order."""
        self.db.connection.executemany(
            "INSERT INTO anchors (target, text_hash, text, pages) VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET pages = pages + excluded.pages",
            [(*anchor, count) for anchor, count in uses.items()],
        )
        find = self.db.connection.cursor().execute
        sql = "SELECT key FROM anchors WHERE target = ? AND text_hash = ?"
        return {anchor: find(sql, anchor[:2]).fetchone()[0] for anchor in uses}

    def _anchors_on(self, keys: Any) -> dict[int, np.ndarray]:
        decompress = zstandard.ZstdDecompressor().decompress
        rows = self.db.execute(
            "SELECT page, data FROM json_each(?) JOIN links ON page = value", as_list(keys)
        )
        try:
            return {key: np.frombuffer(decompress(data), "<i8").cumsum() for key, data in rows}
        except (zstandard.ZstdError, ValueError, TypeError) as error:
            raise self.db.damaged("a page's links cannot be read") from error

    def _targets_of(self, keys: Any) -> dict[int, int]:
        sql = "SELECT page.key, url, page.id FROM json_each(?) JOIN live_pages page ON page.key = value"
        return {key: _target(url or page_id) for key, url, page_id in self.db.execute(sql, as_list(keys))}


def _gaps(numbers: list[int]) -> bytes:
    """The steps between the sorted numbers. Most are 1, so they compress well."""
    steps = np.array(sorted(numbers), "<i8")
    steps[1:] -= steps[:-1].copy()
    return steps.tobytes()


@lru_cache(maxsize=1 << 14)
def _anchor(link: Link) -> Anchor:
    url, text = link
    return _target(url), xxh3_64_intdigest(text.encode()) >> 33, text


@lru_cache(maxsize=1 << 14)
def _target(address: str) -> int:
    """The same for the spellings of an address that servers redirect between, such as http and https."""
    if is_url(address):
        address = loose_url(without_tracking(address))
    if address.endswith(_INDEX_FILES):
        address = address.rpartition("/")[0]
    return xxh3_64_intdigest(address.encode(errors="replace")) >> 1


def _beside(file: str, link: str) -> str:
    path = unquote(link.partition("?")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), path)) if path else file
