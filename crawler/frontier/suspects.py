"""The frontier's side of the brake: visits that stay unfinished, and the evidence to judge them by."""

from collections.abc import Iterable

import orjson

from pagekin.crawler.frontier.frontier import SUSPECT_PRIORITY, Frontier, State
from pagekin.crawler.reasons import TRIED_NEXT_RUN, Reason


class Suspects:
    def __init__(self, frontier: Frontier, is_refresh: bool) -> None:
        """Evidence counts from this run, unless it finishes a killed one or a site is still undecided."""
        self._frontier, notes = frontier, frontier.notes
        self._since = frontier.run if is_refresh else notes.get("evidence") or frontier.run
        self._undecided: dict[str, int] = notes.get("undecided", {})
        frontier.note(evidence=self._since)

    def count_earlier(self) -> int:
        return self._frontier.count(f"state = {State.QUEUED:d} AND priority >= {SUSPECT_PRIORITY}")

    def hold(self, urls: Iterable[str]) -> None:
        """Unless this run finishes these visits, the next asks for the pages first, and in full."""
        self._update(f"priority = {SUSPECT_PRIORITY}, etag = '', modified = ''", urls)

    def disregard(self, urls: Iterable[str]) -> None:
        """Ends these visits as if they had not been made."""
        self._update(f"state = {State.VISITED:d}, priority = 0, target = NULL, reason = NULL", urls)

    def queue_duplicates_of(self, urls: Iterable[str]) -> bool:
        """Queues the URLs that were left out as duplicates of these. Says whether there are any."""
        found = self._frontier.sql(
            f"UPDATE frontier SET state = {State.QUEUED:d}, priority = 0, visited = 0, reason = NULL"
            " WHERE crawl = ?1 AND reason = ?2 AND detail IN (SELECT value FROM json_each(?3))",
            *(Reason.DUPLICATE, orjson.dumps(list(urls)).decode()),
        )
        self._frontier.find_sites()
        return found.rowcount > 0

    def evidence(self) -> dict[str, tuple[int, bool]]:
        """For each site, the pages found in order since it was last judged, and whether it has no others."""
        rows = self._frontier.sql(
            "SELECT site, total(visited >= since AND exposure AND reason IS NULL),"
            f" total(visited < since AND state < {State.REFUSED:d} AND url IN (SELECT id FROM live_pages))"
            " FROM (SELECT *, coalesce(?3 ->> ('$.' || json_quote(site)), ?2) AS since FROM frontier"
            f" WHERE crawl = ?1 AND state != {State.REFUSED:d} AND priority < ?4) GROUP BY site",
            *(self._since, orjson.dumps(self._undecided).decode(), SUSPECT_PRIORITY),
        )
        return {site: (int(sound), not unseen) for site, sound, unseen in rows}

    def unanswered(self) -> list[tuple[str, int, int]]:
        """For each site, the stored pages that now gave an error or a temporary redirect, and all visited."""
        faults = ", ".join(f"'{reason}'" for reason in TRIED_NEXT_RUN - {Reason.ROBOTS})
        return self._frontier.sql(
            f"SELECT site, count(*) FILTER (WHERE reason IN ({faults}) OR target NOT NULL AND NOT permanent),"
            f" count(*) FROM frontier WHERE crawl = ?1 AND run = ?2 AND state = {State.VISITED:d}"
            " AND url IN (SELECT id FROM live_pages) GROUP BY site",
            self._frontier.run,
        ).fetchall()

    def leave_undecided(self, sites: Iterable[str]) -> None:
        """Every other site has been judged."""
        undecided = {site: self._undecided.get(site, self._since) for site in sites}
        self._frontier.note(evidence=None, undecided=undecided)

    def _update(self, changes: str, urls: Iterable[str]) -> None:
        sql = f"UPDATE frontier SET {changes} WHERE crawl = ? AND url = ?"
        self._frontier.connection.executemany(sql, [(self._frontier.crawl, url) for url in urls])
