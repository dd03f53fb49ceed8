"""Every URL that a crawl knows, and what became of it. The caller runs the transactions."""

import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import Any, Protocol

import orjson

from pagekin.crawler.frontier.scope import MAX_REDIRECTS, site_key
from pagekin.crawler.html import EXTRACTOR
from pagekin.crawler.reasons import TRIED_NEXT_RUN, Reason
from pagekin.crawler.visit import Kind, Outcome, Visit

_VISIT = "url, kind, depth, priority, redirects, trap_score, etag, modified, labels"
RETRY_PRIORITY = -1.0  # last, so that URLs which always fail cannot hold up the others
LEADING_PRIORITY = 2.0  # what a refresh reads before it chooses pages: sitemaps and seeds
SUSPECT_PRIORITY = 3.0  # pages that the brake holds

Check = Callable[[Visit], Reason | None]


class State(IntEnum):
    """The numbers are part of the stored format."""

    QUEUED = 0
    TAKEN = 1
    REFUSED = 2  # by the scope, so never asked for
    VISITED = 3


class Connected(Protocol):
    @property
    def connection(self) -> sqlite3.Connection: ...


def crawl_names(db: Connected) -> list[str]:
    return [name for (name,) in db.connection.execute("SELECT name FROM crawls ORDER BY key")]


def count_backlog(db: Connected) -> int:
    """How many URLs all the crawls have yet to visit."""
    return db.connection.execute(f"SELECT count(*) FROM frontier WHERE state <= {State.TAKEN:d}").fetchone()[
        0
    ]


class Frontier:
    def __init__(self, db: Connected, name: str) -> None:
        self._db, connection = db, db.connection
        connection.execute("INSERT OR IGNORE INTO crawls (name, notes) VALUES (?, '{}')", (name,))
        (self.crawl,) = connection.execute("SELECT key FROM crawls WHERE name = ?", (name,)).fetchone()
        self.sites: dict[str, None] = {}  # those that may have queued URLs, oldest first
        self.run = 0
        self.least_priority = -math.inf  # of the URLs that `take` gives

    @property
    def connection(self) -> sqlite3.Connection:
        return self._db.connection

    @property
    def notes(self) -> dict[str, Any]:
        """What the crawl remembers from run to run."""
        return orjson.loads(self.sql("SELECT notes FROM crawls WHERE key = ?1").fetchone()[0])

    def note(self, **notes: Any) -> None:
        self.sql("UPDATE crawls SET notes = ?2 WHERE key = ?1", orjson.dumps(self.notes | notes))

    def start_run(self, revisit: bool, recheck: Check | None) -> None:
        """Queues what the last run left undone or failed at. `recheck` is the scope, if it has changed."""
        self.run = self.notes.get("run", 0) + 1
        notes = self.notes
        self.note(run=self.run, extractor=EXTRACTOR)
        # "Not modified" can only be taken at its word for a page that is stored as it would be today.
        self.sql(
            "UPDATE frontier SET etag = '', modified = '' WHERE crawl = ?1 AND etag || modified != ''"
            " AND (?2 OR NOT EXISTS (SELECT 1 FROM live_pages WHERE id = frontier.url))",
            notes.get("extractor") != EXTRACTOR,
        )
        queue = f"UPDATE frontier SET state = {State.QUEUED:d}"
        self.sql(f"{queue} WHERE crawl = ?1 AND state = {State.TAKEN:d}")
        visited = f"crawl = ?1 AND state = {State.VISITED:d}"
        retried = ", ".join(f"'{reason}'" for reason in TRIED_NEXT_RUN)
        self.sql(f"{queue}, priority = ?2 WHERE {visited} AND reason IN ({retried})", RETRY_PRIORITY)
        # A seed that gave no page is always worth another try.
        self.sql(f"{queue} WHERE {visited} AND (?2 OR kind = {Kind.SEED:d} AND reason NOT NULL)", revisit)
        if recheck:
            self._recheck(recheck)
        self.find_sites()

    def find_sites(self) -> None:
        rows = self.sql("SELECT DISTINCT site FROM frontier WHERE crawl = ?1 AND state = 0")
        self.sites = dict.fromkeys(site for (site,) in rows)

    def add(self, visits: Iterable[Visit], check: Check) -> None:
        """A known URL only gains: a shorter way to it, a higher priority, a place in the queue."""

        def rows() -> Iterator[tuple]:
            for visit in visits:
                site, reason = site_key(visit.url), check(visit)
                if not reason:
                    self.sites[site] = None
                state = State.REFUSED if reason else State.QUEUED
                labels = orjson.dumps(visit.labels) if visit.labels else None
                yield self.crawl, site, state, *visit[:-1], labels, reason, self.run

        refused = f"state = {State.REFUSED:d}"
        self.connection.executemany(
            f"INSERT INTO frontier (crawl, site, state, {_VISIT}, reason, run) VALUES ({'?, ' * 13}?)"
            " ON CONFLICT DO UPDATE SET depth = min(depth, excluded.depth),"
            " priority = iif(excluded.priority > 0, max(priority, excluded.priority), priority),"
            " trap_score = min(trap_score, excluded.trap_score), labels = coalesce(excluded.labels, labels),"
            f" kind = iif({refused} AND excluded.state = 0, excluded.kind, kind),"
            f" state = iif({refused}, excluded.state, state)"
            f" WHERE state != {State.VISITED:d} OR excluded.labels NOT NULL",
            rows(),
        )

    def take(self, site: str, count: int, deepest: int | None = None) -> list[Visit]:
        """The site's best queued URLs. Until `finish`, they are queued again by the next run."""
        rows = self.sql(
            f"SELECT key, {_VISIT} FROM frontier INDEXED BY frontier_queue WHERE crawl = ?1 AND state = 0"
            " AND site = ?2 AND (?3 IS NULL OR depth <= ?3) AND priority >= ?5"
            " ORDER BY priority DESC, depth, key LIMIT ?4",
            *(site, deepest, count, self.least_priority),
        ).fetchall()
        if len(rows) < count:
            self.sites.pop(site, None)
        taken = f"UPDATE frontier SET state = {State.TAKEN:d} WHERE key = ?"
        self.connection.executemany(taken, [row[:1] for row in rows])
        return [_visit(*row[1:]) for row in rows]

    def finish(self, outcomes: Iterable[Outcome]) -> None:
        def row(outcome: Outcome) -> tuple:
            visit, reason = outcome.visit, outcome.reason
            validators = ("", "") if reason else (visit.etag, visit.modified)
            detail = outcome.detail.encode(errors="replace").decode()
            redirect = outcome.target or None, outcome.permanent
            return reason, detail, *redirect, *validators, self.run, self.crawl, visit.url

        self.connection.executemany(
            f"UPDATE frontier SET state = {State.VISITED:d}, reason = ?, detail = ?, target = ?,"
            " permanent = ?, etag = ?, modified = ?, run = ?,"
            f" priority = iif(priority < {LEADING_PRIORITY}, priority, 0) WHERE crawl = ? AND url = ?",
            map(row, outcomes),
        )

    def reason_for(self, url: str) -> Reason | None:
        row = self.sql("SELECT reason FROM frontier WHERE crawl = ?1 AND url = ?2", url).fetchone()
        return Reason(row[0]) if row and row[0] else None

    def size(self) -> int:
        """The URLs that the crawl may ask for."""
        return self.count(f"state != {State.REFUSED:d}")

    def set_target(self, url: str, target: str) -> None:
        self.sql("UPDATE frontier SET target = ?3 WHERE crawl = ?1 AND url = ?2", url, target)

    def destination(self, url: str, permanent: bool = False) -> str | None:
        """Where the known redirects from a URL end. None if they do not, or not all as permanent as asked."""
        for _ in range(MAX_REDIRECTS + 2):
            row = self.sql(
                "SELECT target, permanent FROM frontier WHERE crawl = ?1 AND url = ?2", url
            ).fetchone()
            if not (row and row[0]):
                return url
            if permanent and not row[1]:
                break
            url = row[0]
        return None

    def labelled_or_moved(self) -> list[Visit]:
        """The visited URLs that came with labels or that redirect, oldest first."""
        rows = self.sql(
            f"SELECT {_VISIT} FROM frontier WHERE crawl = ?1 AND state = {State.VISITED:d}"
            " AND (labels NOT NULL OR target NOT NULL) ORDER BY key"
        )
        return [_visit(*row) for row in rows]

    def named_urls(self) -> Iterator[str]:
        sql = f"SELECT url FROM frontier WHERE crawl = ?1 AND kind IN ({Kind.SEED:d}, {Kind.LISTED:d})"
        return (url for (url,) in self.sql(sql + " AND NOT redirects"))

    def left_out(self, this_run: bool) -> Iterator[tuple[str, Kind, Reason, str]]:
        """The URL, kind, reason and detail of each that was not stored.

        A sitemap counts only if it went unread. The one that is tried on a guess counts only if it is there.
        """
        rows = self.sql(
            f"SELECT url, kind, reason, detail FROM frontier WHERE crawl = ?1 AND state >= {State.REFUSED:d}"
            f" AND reason NOT NULL AND run >= ?2 AND NOT (kind = {Kind.SITEMAP:d}"
            f" AND (reason = '{Reason.SITEMAP}' OR url LIKE '%/sitemap.xml'"
            f" AND reason NOT IN ('{Reason.TOO_LARGE}', '{Reason.UNREADABLE}'))) ORDER BY key",
            self.run if this_run else 0,
        )
        return ((url, Kind(kind), Reason(reason), detail or "") for url, kind, reason, detail in rows)

    def count_waiting(self) -> int:
        return self.count(f"state < {State.REFUSED:d}")

    def count_stored(self, kind: Kind) -> int:
        return self.count(f"state = {State.VISITED:d} AND reason IS NULL AND kind = {kind:d}")

    def count(self, condition: str) -> int:
        return self.sql(f"SELECT count(*) FROM frontier WHERE crawl = ?1 AND {condition}").fetchone()[0]

    def _recheck(self, check: Check) -> None:
        last = 0
        while rows := self.sql(
            f"SELECT key, state, reason, {_VISIT} FROM frontier NOT INDEXED"
            f" WHERE crawl = ?1 AND key > ?2 AND state != {State.VISITED:d} ORDER BY key LIMIT 10000",
            last,
        ).fetchall():
            changes = [
                (State.REFUSED if reason else State.QUEUED, reason, self.run, key)
                for key, state, before, *visit in rows
                if (reason := check(_visit(*visit))) != (before if state == State.REFUSED else None)
            ]
            self.connection.executemany(
                "UPDATE frontier SET state = ?, reason = ?, run = ? WHERE key = ?", changes
            )
            last = rows[-1][0]

    def sql(self, sql: str, *values: Any) -> sqlite3.Cursor:
        """`?1` is this crawl."""
        return self.connection.execute(sql, (self.crawl, *values))


def _visit(url: str, kind: int, *fields: Any) -> Visit:
    labels = tuple(orjson.loads(fields[-1])) if fields[-1] else ()
    return Visit._make((url, Kind(kind), *fields[:-1], labels))
