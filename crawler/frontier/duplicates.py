"""Remembers each text that a crawl has seen, so that one page under many URLs is stored once."""

import sqlite3

from pagekin.crawler.frontier.frontier import Frontier
from pagekin.crawler.frontier.scope import site_key
from pagekin.crawler.visit import Outcome

_ALIKE = "FROM crawl_texts WHERE crawl = ? AND site = ? AND wording = ? AND url != ?"


class DuplicateFilter:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier, self._crawl = frontier, frontier.crawl

    def _execute(self, sql: str, values: tuple) -> sqlite3.Cursor:
        return self._frontier.connection.execute(sql, values)

    def has_wording(self, outcome: Outcome) -> bool:
        """Whether another page of the site says the same, numbers aside."""
        return self._execute(f"SELECT 1 {_ALIKE} LIMIT 1", self._key(outcome)).fetchone() is not None

    def count_copy(self, outcome: Outcome) -> tuple[str, int]:
        """The URL that this page duplicates, and its duplicates so far. ("", 0) if there is none."""
        sql = f"SELECT rowid, url {_ALIKE} AND fingerprint = ? LIMIT 100"
        for row, url in self._execute(sql, (*self._key(outcome), outcome.fingerprint)).fetchall():
            if not _are_editions(url, outcome.visit.url):
                update = "UPDATE crawl_texts SET copies = copies + 1 WHERE rowid = ? RETURNING copies"
                return url, self._execute(update, (row,)).fetchone()[0]
        return "", 0

    def remember(self, outcome: Outcome) -> None:
        fingerprint = outcome.fingerprint if outcome.page else 0  # only a stored page can be an original
        self._execute(
            "REPLACE INTO crawl_texts (crawl, site, wording, url, fingerprint) VALUES (?, ?, ?, ?, ?)",
            (*self._key(outcome), fingerprint),
        )

    def forget(self, url: str) -> None:
        self._execute("DELETE FROM crawl_texts WHERE crawl = ? AND url = ?", (self._crawl, url))

    def _key(self, outcome: Outcome) -> tuple[int, str, int, str]:
        return self._crawl, site_key(outcome.visit.url), outcome.wording, outcome.visit.url


def _are_editions(first: str, second: str) -> bool:
    """Whether these are one file in two languages or versions, as /en/a.html and /fr/a.html are."""
    one, other = first.split("/")[3:], second.split("/")[3:]
    if len(one) != len(other) or not one[-1] or one[-1] != other[-1]:
        return False
    return sum(a != b for a, b in zip(one, other, strict=True)) == 1
